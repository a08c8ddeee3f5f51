"""The audit log's events and the policy's revisions, in one order."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, func, literal, or_, select, tuple_

from ...base.errors import invalid
from ...base.times import moment
from ..revisions.tables import revisions
from ..sql.versions import columns_of, exists
from .audit import Event
from .tables import audit_events

REVISION = "policy.changed"
_OF_REVISIONS, _OF_EVENTS = 0, 1


class Position(NamedTuple):
    """An entry's place in the order, which later entries do not move."""

    at: datetime
    table: int
    id: int

    def __str__(self) -> str:
        return f"{self.at:%Y%m%dT%H%M%S.%f}_{self.table}_{self.id}"

    @classmethod
    def parse(cls, text: str, now: datetime) -> Self:
        at, *numbers = text.split("_")
        if len(numbers) != 2 or not all(one.isdecimal() and len(one) < 19 for one in numbers):
            raise invalid("before", "is not a place in the audit log")
        return cls(moment(at, "before", now), *map(int, numbers))


class Entry(NamedTuple):
    position: Position
    event: Event


class Selection(NamedTuple):
    """With no `kinds`, any will do. `name` is an actor's or a subject's."""

    start: datetime | None = None
    end: datetime | None = None
    kinds: tuple[str, ...] = ()
    name: str | None = None
    before: Position | None = None


def newest(connection: Connection, wanted: Selection, most: int) -> list[Entry]:
    found = [*_events(connection, wanted, most), *_revisions(connection, wanted, most)]
    return sorted(found, key=lambda entry: entry.position, reverse=True)[:most]


def _events(connection: Connection, wanted: Selection, most: int) -> Iterator[Entry]:
    if not exists(connection, audit_events):
        return
    c = audit_events.c
    query = select(audit_events).where(*_conditions(wanted, c.at, _OF_EVENTS, c.id, c.actor, c.subject))
    if wanted.kinds:
        query = query.where(c.kind.in_(wanted.kinds))
    for row in connection.execute(query.order_by(c.at.desc(), c.id.desc()).limit(most)):
        event = Event(row.at, row.actor, row.by_token, row.kind, row.subject, json.loads(row.details))
        yield Entry(Position(row.at, _OF_EVENTS, row.id), event)


def _revisions(connection: Connection, wanted: Selection, most: int) -> Iterator[Entry]:
    if wanted.kinds and REVISION not in wanted.kinds:
        return
    c = revisions.c
    query = select(*columns_of(connection, revisions))
    query = query.where(*_conditions(wanted, c.created_at, _OF_REVISIONS, c.number, c.author))
    for row in connection.execute(query.order_by(c.created_at.desc(), c.number.desc()).limit(most)):
        details = {
            "revision": row.number,
            "message": row.message,
            "changes": row.change_count,
            "reverts": getattr(row, "reverts", None),
            "overrode_contracts": bool(json.loads(row.broken_contracts)),
        }
        by_token = bool(getattr(row, "by_token", None))
        event = Event(row.created_at, row.author, by_token, REVISION, str(row.number), details)
        yield Entry(Position(row.created_at, _OF_REVISIONS, row.number), event)


def _conditions(
    wanted: Selection, at: ColumnElement[Any], table: int, id: ColumnElement[Any], *names: ColumnElement[Any]
) -> Iterator[ColumnElement[bool]]:
    if wanted.start:
        yield at >= wanted.start
    if wanted.end:
        yield at <= wanted.end
    if wanted.name:
        yield or_(*(func.lower(name) == func.lower(wanted.name) for name in names))
    if before := wanted.before:
        yield at <= before.at
        yield (at < before.at) | (tuple_(literal(table), id) < tuple_(*map(literal, before[1:])))
