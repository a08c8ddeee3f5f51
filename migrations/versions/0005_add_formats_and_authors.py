"""Add a profile's format, where tools move in an impact, and more about who did what."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

COLUMNS: list[tuple[str, str, type[sa.types.TypeEngine[Any]]]] = [
    ("profiles", "format", sa.Text),
    ("revision_impacts", "locations", sa.Text),
    ("revisions", "by_token", sa.Boolean),
    ("waiting_definitions", "rejected_by", sa.Text),
    ("waiting_definitions", "rejected_at", sa.DateTime),
    ("waiting_definitions", "rejected_because", sa.Text),
]


def upgrade() -> None:
    for table, name, kind in COLUMNS:
        op.add_column(table, sa.Column(name, kind))
    op.drop_index("ix_activity_watched")  # nothing looks rows up by it


def downgrade() -> None:
    op.execute("CREATE INDEX ix_activity_watched ON activity (at) WHERE watched != ''")
    for table, name, _ in COLUMNS:
        op.drop_column(table, name)
