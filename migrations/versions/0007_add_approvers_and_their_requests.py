"""Add approvers, users' groups, tokens' owners, and the requests that approvers answer."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("guardrails", sa.Column("approvers", sa.Text))
    op.add_column("revision_impacts", sa.Column("approvers", sa.Text))
    op.add_column("users", sa.Column("groups", sa.Text))
    op.add_column("tokens", sa.Column("owner", sa.Text))
    required = ("id", "key", "terms", "state", "caller", "tool", "call", "reasons", "approvers")
    op.create_table(
        "approval_requests",
        *(sa.Column(name, sa.Text, nullable=False) for name in required),
        *(sa.Column(name, sa.Text) for name in ("owner", "run", "profile", "answered_by", "note", "attempt")),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.Column("answered_at", sa.DateTime),
        sa.Column("closed_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_approval_requests"),
    )
    for name in ("key", "run", "expires_at"):
        op.create_index(f"ix_approval_requests_{name}", "approval_requests", [name])


def downgrade() -> None:
    op.drop_table("approval_requests")
    op.drop_column("tokens", "owner")
    op.drop_column("users", "groups")
    op.drop_column("revision_impacts", "approvers")
    op.drop_column("guardrails", "approvers")
