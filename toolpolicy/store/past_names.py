"""The names in the history: those that one record has had, and those that a search may have meant."""

from sqlalchemy import Connection, select, true

from ..base.fields import key_of
from ..base.words import nearest
from .sql.tables import LARGEST_INTEGER
from .sql.tables import revision_changes as changes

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


def was_held(connection: Connection, kind: str | None, name: str) -> bool:
    """Whether a record has ever had this name."""
    held = select(changes.c.revision).where(
        changes.c.kind == kind if kind else true(), changes.c.after_key == key_of(name)
    )
    return connection.scalar(held.limit(1)) is not None


def similar(connection: Connection, kind: str | None, name: str) -> list[str]:
    """Names of any time that hold this text, or else the nearest. None for a name that a record has had."""
    if was_held(connection, kind, name):
        return []
    every = select(changes.c.name).where(changes.c.kind == kind if kind else true()).distinct()
    known = sorted(connection.scalars(every), key=lambda other: (len(other), other))
    if holding := [other for other in known if key_of(name) in key_of(other)]:
        return holding[:MOST_SUGGESTIONS]
    return [near] if (near := nearest(name, known)) else []
