"""The names under which one profile's or one tool's activity was recorded. A rename changes no row."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, Table, and_, func, or_, select

from ...base.fields import key_of
from ...policy.edit.renames import Rename
from ...policy.model.records import Profile, Projection
from ..revisions.tables import revision_changes as changes
from ..revisions.tables import revisions
from .tables import activity, totals


class Held(NamedTuple):
    """A name's key, and the revisions that bound a record's hold on it, where another record has had it."""

    key: str
    start: int | None = None
    end: int | None = None


def renames(connection: Connection) -> list[Rename]:
    """Oldest first."""
    query = select(changes.c.revision, changes.c.kind, changes.c.before_key, changes.c.name)
    query = query.where(changes.c.before_key != changes.c.after_key).order_by(changes.c.revision)
    return [Rename(*row) for row in connection.execute(query)]


def of_profile(connection: Connection, table: Table, name: str, *, later: bool) -> ColumnElement[bool]:
    """The rows with this name in any letter case, and the same profile's under its other names."""
    held = _Names(connection, Profile.kind).of(name, later)
    spelt = (totals if table is activity else table).c.profile  # the sums are quicker to read than the rows
    recorded = list(connection.scalars(select(spelt).where(spelt.is_not(None)).distinct()))
    return _under(connection, table.c.profile, held, recorded)


def of_tool(connection: Connection, table: Table, name: str, *, later: bool) -> ColumnElement[bool]:
    held = _Names(connection, Projection.kind).of(name, later)
    stored = select(changes.c.name).where(
        changes.c.kind == Projection.kind, changes.c.after_key.in_([one.key for one in held])
    )
    return _under(connection, table.c.tool, held, [name, *connection.scalars(stored.distinct())])


def later_name(connection: Connection, kind: str, name: str) -> str | None:
    """What the last record to have this name was last renamed to, if it was."""
    later = list(_Names(connection, kind).later(key_of(name)))
    return later[-1].name if later else None


class _Names:
    """Follows a record of one kind through its renames: one step in a revision, as names can be swapped."""

    def __init__(self, connection: Connection, kind: str) -> None:
        self._connection, self._kind = connection, kind
        self._renames = [one for one in renames(connection) if one.kind == kind]

    def of(self, name: str, later: bool) -> list[Held]:
        """This name at any time, and the other names of the last record to have it."""
        key = key_of(name)
        found = [Held(key), *(self._held(one.old_key, one.revision - 1) for one in self.earlier(key))]
        return found + [self._held(key_of(one.name), one.revision) for one in self.later(key) if later]

    def earlier(self, key: str) -> Iterator[Rename]:
        at = self._last_stored(key)
        for one in reversed(self._renames):
            if key_of(one.name) == key and (self._held(key, at).start or 0) <= one.revision <= at:
                yield one
                key, at = one.old_key, one.revision - 1

    def later(self, key: str) -> Iterator[Rename]:
        at = self._last_stored(key)
        for one in self._renames:
            if one.old_key == key and one.revision > at:
                yield one
                key, at = key_of(one.name), one.revision

    def _held(self, key: str, at: int) -> Held:
        """By the record that had the name at this revision."""
        given_up = [one.revision for one in self._renames if one.old_key == key]
        start = max((revision for revision in given_up if revision <= at), default=None)
        end = min((revision for revision in given_up if revision > at), default=None)
        return Held(key, start, end if end and self._last_stored(key) >= end else None)

    def _last_stored(self, key: str) -> int:
        which = (changes.c.kind == self._kind, changes.c.after_key == key)
        return self._connection.scalar(select(func.max(changes.c.revision)).where(*which)) or 0


def was_shared(connection: Connection, profile: str) -> bool:
    """Whether one of its other names was another profile's too. The sums by the hour mix those two."""
    return any(one.start or one.end for one in _Names(connection, Profile.kind).of(profile, later=True))


def _under(
    connection: Connection, column: Column[str], held: list[Held], spellings: list[str]
) -> ColumnElement[bool]:
    def named(*keys: str) -> ColumnElement[bool]:
        return column.in_(sorted({name for name in spellings if key_of(name) in keys}))

    def since(revision: int) -> ColumnElement[bool]:
        if "revision" in column.table.c:
            return column.table.c.revision >= revision
        stored = select(revisions.c.created_at).where(revisions.c.number == revision)
        at: float = connection.execute(stored).scalar_one().timestamp()
        return column.table.c.at >= at

    any_of_them = named(*(one.key for one in held))
    if not any(one.start or one.end for one in held):
        return any_of_them
    each = (
        and_(named(key), *([since(start)] if start else []), *([~since(end)] if end else []))
        for key, start, end in held
    )
    return and_(any_of_them, or_(*each))
