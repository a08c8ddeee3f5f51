"""The names in the history: those that one record has had, and those that a search may have meant."""

from sqlalchemy import Connection, func, select, true

from ...base.fields import key_of
from ...base.words import nearest
from ..sql.columns import LARGEST_INTEGER
from .tables import revision_changes as changes

MOST_SUGGESTIONS = 8


def lineage(connection: Connection, kind: str | None, name: str) -> dict[str, int]:
    """The keys of this name and of the record's earlier ones, each with the last revision that it had it."""
    renames = select(changes.c.revision, changes.c.before_key, changes.c.after_key).where(
        changes.c.kind == kind if kind else true(), changes.c.before_key != changes.c.after_key
    )
    names = {key_of(name): LARGEST_INTEGER}
    for revision, old, new in connection.execute(renames.order_by(changes.c.revision.desc())):
        if names.get(new, -1) > revision:  # at that very revision, the name passed to another record
            names.setdefault(old, revision)
    return names


def all_names(connection: Connection, kind: str | None, name: str) -> dict[str, dict[str, int]]:
    """For each kind in which a record has had this name, the whole `lineage` of the last to have it."""
    return {
        held_as: lineage(connection, held_as, _latest_key(connection, held_as, key_of(name), revision))
        for held_as, revision in _last_held(connection, kind, name).items()
    }


def _last_held(connection: Connection, kind: str | None, name: str) -> dict[str, int]:
    """By kind, the last revision that stored a record under this name."""
    held = select(changes.c.kind, func.max(changes.c.revision)).where(
        changes.c.kind == kind if kind else true(), changes.c.after_key == key_of(name)
    )
    return dict(connection.execute(held.group_by(changes.c.kind)).all())


def _latest_key(connection: Connection, kind: str, key: str, held_at: int) -> str:
    renames = select(changes.c.revision, changes.c.before_key, changes.c.after_key).where(
        changes.c.kind == kind, changes.c.before_key != changes.c.after_key, changes.c.revision > held_at
    )
    for revision, old, new in connection.execute(renames.order_by(changes.c.revision)):
        if old == key and revision > held_at:  # at that very revision, another record gave the name up
            key, held_at = new, revision
    return key


def similar(connection: Connection, kind: str | None, name: str) -> list[str]:
    """Names of any time that hold this text, or else the nearest. None for a name that a record has had."""
    if _last_held(connection, kind, name):
        return []
    every = select(changes.c.name).where(changes.c.kind == kind if kind else true()).distinct()
    known = sorted(connection.scalars(every), key=lambda other: (len(other), other))
    if holding := [other for other in known if key_of(name) in key_of(other)]:
        return holding[:MOST_SUGGESTIONS]
    return [near] if (near := nearest(name, known)) else []
