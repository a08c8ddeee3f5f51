"""What an edit may ask of the store: the revisions since it began."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from sqlalchemy import Connection, select

from ..policy.edit.past import Past, Step
from .history import change_of
from .sql.tables import revision_changes as changes
from .sql.tables import revisions


class StoredPast(Past):
    """As of the revision `latest`. Nothing is read until it is asked for."""

    def __init__(self, connect: Callable[[], AbstractContextManager[Connection]], latest: int) -> None:
        self._connect, self._latest = connect, latest

    def since(self, revision: int) -> list[Step]:
        if revision >= self._latest:
            return []
        query = (
            select(changes, revisions.c.author)
            .join(revisions, revisions.c.number == changes.c.revision)
            .where(changes.c.revision.between(max(revision, 0) + 1, self._latest))
            .order_by(changes.c.revision, changes.c.position)
        )
        with self._connect() as connection:
            rows = connection.execute(query).all()
        return [Step(row.revision, row.author, row.before_key, row.after_key, change_of(row)) for row in rows]
