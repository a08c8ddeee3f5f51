"""The audit log: who did what, of the things that are no change to the policy."""

import json
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from ...base.shapes import Json
from ..sql.versions import exists
from .tables import audit_events as table

c = table.c

ITSELF = "toolpolicy"  # the actor when no person asked, as for the first admin


class Event(NamedTuple):
    at: datetime
    actor: str
    by_token: bool  # a token and a user may have the same name
    kind: str  # such as run.stopped
    subject: str  # what it was done to
    details: Json


def add(connection: Connection, event: Event) -> None:
    """Call it in the transaction that makes the event happen."""
    if exists(connection, table):
        connection.execute(table.insert(), event._asdict() | {"details": json.dumps(event.details)})


def note(connection: Connection, at: datetime, by: str, kind: str, subject: str, **details: object) -> None:
    """Add an event whose actor is not a token."""
    add(connection, Event(at, by, False, kind, subject, details))


def newest(connection: Connection, *conditions: ColumnElement[bool], most: int | None = None) -> list[Event]:
    if not exists(connection, table):
        return []
    query = select(*(c[name] for name in Event._fields)).where(*conditions).order_by(c.id.desc()).limit(most)
    return [
        Event(**row._asdict() | {"details": json.loads(row.details)}) for row in connection.execute(query)
    ]
