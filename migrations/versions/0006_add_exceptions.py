"""Add a guardrail's exceptions."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("guardrails", sa.Column("exceptions", sa.Text))


def downgrade() -> None:
    op.drop_column("guardrails", "exceptions")
