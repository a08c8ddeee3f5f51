"""Add the record of what runtimes asked."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TABLES = ("activity", "activity_requests", "activity_totals", "activity_uses")


def texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def upgrade() -> None:
    create_activity()
    op.create_table(
        "activity_requests",
        *texts("key", "request"),
        sa.PrimaryKeyConstraint("key", name="pk_activity_requests"),
    )
    op.create_table(
        "activity_totals",
        sa.Column("at", sa.Double, nullable=False),
        *texts("caller", "profile", "outcome"),
        sa.Column("count", sa.BigInteger, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("last_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("at", "caller", "profile", "outcome", name="pk_activity_totals"),
    )
    op.create_table(
        "activity_uses",
        *texts("profile", "tool"),
        sa.Column("at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("profile", "tool", name="pk_activity_uses"),
    )
    if op.get_bind().dialect.name == "postgresql":
        grant_to_writers()


def create_activity() -> None:
    op.create_table(
        "activity",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), sa.Identity(), nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        *texts("caller", "run", "profile", "request", "tool", "action", "outcome", "reasons", "watched"),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("arguments", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_activity"),
    )
    op.execute("CREATE INDEX ix_activity_at ON activity (at)")
    for name in ("caller", "profile", "tool"):
        op.execute(f"CREATE INDEX ix_activity_{name} ON activity ({name}, at)")
    for name, usual in (("run", ""), ("request", ""), ("outcome", "allowed")):
        op.execute(f"CREATE INDEX ix_activity_{name} ON activity ({name}, at) WHERE {name} != '{usual}'")
    op.execute("CREATE INDEX ix_activity_watched ON activity (at) WHERE watched != ''")


def grant_to_writers() -> None:
    """A role that could change the policy can record. One that could only read it sees no arguments."""
    roles = op.get_bind().exec_driver_sql(
        "SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
        " FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))"
        " WHERE pg_class.oid = 'profiles'::regclass AND privilege_type = 'INSERT'"
    )
    for role in roles.scalars().all():
        op.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {', '.join(TABLES)} TO {role}")


def downgrade() -> None:
    for table in TABLES:
        op.drop_table(table)
