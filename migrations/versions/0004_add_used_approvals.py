"""Add the approvals that runtimes have reported and used."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "used_approvals",
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("attempt", sa.Text),
        sa.Column("used_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_used_approvals"),
    )
    op.create_index("ix_used_approvals_used_at", "used_approvals", ["used_at"])
    if op.get_bind().dialect.name == "postgresql":
        grant_to_recorders()


def grant_to_recorders() -> None:
    """A role that could record can use approvals. One that could only read gains nothing."""
    roles = op.get_bind().exec_driver_sql(
        "SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
        " FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))"
        " WHERE pg_class.oid = 'activity'::regclass AND privilege_type = 'INSERT'"
    )
    for role in roles.scalars().all():
        op.execute(f"GRANT SELECT, INSERT, DELETE ON used_approvals TO {role}")


def downgrade() -> None:
    op.drop_table("used_approvals")
