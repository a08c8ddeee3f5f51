"""The messages that wait to be posted as webhooks. Whatever writes here holds the write lock.

A process that makes an event need not have the webhook's settings. It learns from the sender's row that
some server has them. Without that row nothing is queued, so there is no history to send later.
"""

import json
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from ...base.shapes import Json
from ..sql.versions import exists, may, may_read
from .tables import webhook_messages as table
from .tables import webhook_sender as sender

SINCE = table.info["since"]
TRIED_FOR = timedelta(days=3)  # and for so long after a sender was last seen, messages are queued
KEPT_FOR = timedelta(days=30)
MOST_KEPT = 10_000

c = table.c


@dataclass(frozen=True)
class Message:
    id: str
    type: str
    content: Json  # its plain `text`, the `path` of its page, and its `data`
    created_at: datetime
    number: int = 0
    tries: int = 0
    due_at: datetime | None = None  # None once it is delivered
    error: str | None = None  # of the latest try

    @classmethod
    def new(cls, now: datetime, type: str, text: str, path: str, data: Json) -> "Message":
        return cls(f"msg_{secrets.token_hex(12)}", type, {"text": text, "path": path, "data": data}, now)

    def state(self, now: datetime) -> str:
        if self.due_at is None:
            return "delivered"
        return "waiting" if self.created_at > now - TRIED_FOR else "failed"


def add(connection: Connection, message: Message) -> None:
    """In the event's own transaction, so that there is never one without the other."""
    now = message.created_at
    if not is_on(sender_seen_at(connection), now):
        return
    number = (connection.scalar(select(func.max(c.number))) or 0) + 1
    connection.execute(
        table.delete().where((c.number <= number - MOST_KEPT) | (c.created_at < now - KEPT_FOR))
    )
    row = vars(message) | {"number": number, "content": json.dumps(message.content), "due_at": now}
    connection.execute(table.insert().values(row))


def may_add(connection: Connection) -> bool:
    """False for a Postgres role that was not granted these tables."""
    return may_read(connection, sender) and may(connection, "INSERT", table)


def is_on(seen_at: datetime | None, now: datetime) -> bool:
    return seen_at is not None and seen_at > now - TRIED_FOR


def sender_seen_at(connection: Connection) -> datetime | None:
    return connection.scalar(select(sender.c.seen_at)) if exists(connection, sender) else None


def note_sender(connection: Connection, now: datetime) -> None:
    if not connection.execute(sender.update().values(seen_at=now)).rowcount:
        connection.execute(sender.insert().values(seen_at=now, busy_until=now))


def next_due(connection: Connection, now: datetime) -> Message | None:
    """None while any server is sending. A new message goes ahead of those that have failed."""
    is_free = select(sender).where(sender.c.busy_until <= now).exists()
    query = select(table).where(is_free, c.due_at <= now, c.created_at > now - TRIED_FOR)
    row = connection.execute(query.order_by(c.tries, c.number).limit(1)).first()
    return _message_of(row) if row else None


def begin_try(connection: Connection, until: datetime) -> None:
    """If the sender dies, another takes over at `until`."""
    connection.execute(sender.update().values(busy_until=until))


def end_try(
    connection: Connection,
    message: Message,
    held_until: datetime,
    now: datetime,
    error: str | None,
    again_at: datetime,
) -> None:
    """A sender that stalled past its time neither frees its successor's turn nor undoes a delivery."""
    connection.execute(sender.update().where(sender.c.busy_until == held_until).values(busy_until=now))
    undelivered = table.update().where(c.number == message.number, c.due_at.is_not(None))
    connection.execute(undelivered.values(tries=c.tries + 1, error=error, due_at=again_at if error else None))


def newest(connection: Connection, *conditions: ColumnElement[bool]) -> list[Message]:
    return list(
        map(_message_of, connection.execute(select(table).where(*conditions).order_by(c.number.desc())))
    )


def _message_of(row: Row[Any]) -> Message:
    return Message(**row._asdict() | {"content": json.loads(row.content)})
