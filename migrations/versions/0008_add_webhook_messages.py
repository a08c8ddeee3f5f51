"""Add the messages for webhooks, and grant them and approvers' requests to the roles that need them."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "webhook_messages",
        sa.Column("number", sa.Integer, nullable=False, autoincrement=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("id", "type", "content")),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("due_at", sa.DateTime),
        sa.Column("error", sa.Text),
        sa.PrimaryKeyConstraint("number", name="pk_webhook_messages"),
    )
    for name in ("created_at", "due_at"):
        op.create_index(f"ix_webhook_messages_{name}", "webhook_messages", [name])
    op.create_table(
        "webhook_sender",
        sa.Column("seen_at", sa.DateTime, nullable=False),
        sa.Column("busy_until", sa.DateTime, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        grant("webhook_messages, webhook_sender", like="revisions")
        # To write a request is to be able to approve it. A role that can add a user could do that anyway.
        grant("approval_requests, webhook_messages, webhook_sender", like="users")


def grant(tables: str, like: str) -> None:
    """To the roles that can add a row to `like`."""
    roles = op.get_bind().exec_driver_sql(
        "SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
        " FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))"
        f" WHERE pg_class.oid = '{like}'::regclass AND privilege_type = 'INSERT'"
    )
    for role in roles.scalars().all():
        op.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {tables} TO {role}")


def downgrade() -> None:
    op.drop_table("webhook_sender")
    op.drop_table("webhook_messages")
