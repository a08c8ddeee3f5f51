"""Add limits and `after`, what runs have spent and their marks, stopped runs and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

COLUMNS = {
    "guardrails": ("limits", "after"),
    "revision_impacts": ("limits", "after"),
    "stamp": ("stopped_runs",),
}


def texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def upgrade() -> None:
    for table, names in COLUMNS.items():
        for name in names:
            op.execute(f'ALTER TABLE {table} ADD COLUMN "{name}" TEXT')
    op.create_table(
        "spending",
        *texts("counter", "scope"),
        sa.Column("number", sa.BigInteger, nullable=False, autoincrement=False),
        *texts("amount", "total", "caller"),
        sa.Column("run", sa.Text),
        sa.Column("until", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("counter", "scope", "number", name="pk_spending"),
    )
    op.create_index("ix_spending_span", "spending", ["counter", "scope", "until", "number"])
    op.create_index("ix_spending_run", "spending", ["run"])
    op.create_table(
        "marks",
        *texts("run", "caller", "tool", "ability"),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("until", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("run", "caller", "tool", "ability", name="pk_marks"),
    )
    op.create_table(
        "done_once",
        *texts("key"),
        sa.Column("until", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_done_once"),
    )
    for table in ("spending", "marks", "done_once"):
        op.create_index(f"ix_{table}_until", table, ["until"])
    op.create_table(
        "audit_events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), sa.Identity(), nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        *texts("actor"),
        sa.Column("by_token", sa.Boolean, nullable=False),
        *texts("kind", "subject", "details"),
        sa.PrimaryKeyConstraint("id", name="pk_audit_events"),
    )
    for name in ("at", "subject"):
        op.create_index(f"ix_audit_events_{name}", "audit_events", [name])
    if op.get_bind().dialect.name == "postgresql":
        for like in ("revisions", "users", "activity"):
            grant("SELECT, INSERT, UPDATE, DELETE ON spending, marks, done_once", like)
        for like in ("revisions", "users", "tokens"):
            grant("SELECT, INSERT ON audit_events", like)
        grant("SELECT, INSERT, DELETE ON audit_events", "sign_in_failures")  # old failures are trimmed


def grant(what: str, like: str) -> None:
    """To the roles that can add a row to `like`."""
    roles = op.get_bind().exec_driver_sql(
        "SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
        " FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))"
        f" WHERE pg_class.oid = '{like}'::regclass AND privilege_type = 'INSERT'"
    )
    for role in roles.scalars().all():
        op.execute(f"GRANT {what} TO {role}")


def downgrade() -> None:
    for table in ("audit_events", "done_once", "marks", "spending"):
        op.drop_table(table)
    for table, names in COLUMNS.items():
        for name in names:
            op.execute(f'ALTER TABLE {table} DROP COLUMN "{name}"')
