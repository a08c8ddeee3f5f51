"""What an edit may ask of the store: the revisions since it began."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from sqlalchemy import Connection, Row, select

from ...policy.edit.past import Past, Step
from ..sql.versions import columns_of
from .history import change_of
from .tables import revision_changes as changes
from .tables import revisions


class StoredPast(Past):
    """As of the revision `latest`. Nothing is read until it is asked for."""

    def __init__(self, connect: Callable[[], AbstractContextManager[Connection]], latest: int) -> None:
        self._connect, self._latest = connect, latest

    def since(self, revision: int) -> list[Step]:
        if revision >= self._latest:
            return []
        query = (
            select(changes)
            .join(revisions, revisions.c.number == changes.c.revision)
            .where(changes.c.revision.between(max(revision, 0) + 1, self._latest))
            .order_by(changes.c.revision, changes.c.position)
        )
        with self._connect() as connection:
            who = (c for c in columns_of(connection, revisions) if c.name in ("author", "by_token"))
            rows = connection.execute(query.add_columns(*who)).all()
        return [Step(r.revision, _author(r), r.before_key, r.after_key, change_of(r)) for r in rows]


def _author(row: Row[Any]) -> str:
    return f"the token {row.author}" if getattr(row, "by_token", None) else str(row.author)
