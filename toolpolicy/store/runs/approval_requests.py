"""The requests that approvers answer."""

import json
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from ...base.shapes import Json
from ...policy.decide.approvers import Lists
from ..sql.columns import json_columns
from ..sql.sqlite_file import leave_no_copies
from ..sql.versions import exists
from .tables import approval_requests as table

SINCE = table.info["since"]
KEPT_FOR = timedelta(days=90)  # after it has expired
_JSON = json_columns(table)

c = table.c


@dataclass(frozen=True)
class ApprovalRequest:
    """One question about exactly one call."""

    id: str
    key: str  # a hash of all that it is bound to
    terms: str  # a hash of the tool's definition and the approvers, as they were at the question
    state: str  # pending, approved, declined, used, cancelled or expired
    caller: str
    owner: str | None  # of the caller's token
    run: str | None
    profile: str | None
    tool: str
    call: Json  # its `arguments` without credentials, and its `source` and folders if it has any
    reasons: list[Json]  # why it was asked: each a `code`, a `message` and perhaps a `guardrail`
    approvers: Lists
    revision: int
    created_at: datetime
    expires_at: datetime
    answered_by: str | None = None
    answered_at: datetime | None = None
    note: str | None = None
    closed_at: datetime | None = None  # when it was used or cancelled
    attempt: str | None = None  # a hash of the Idempotency-Key that it was used with


def is_pending(now: datetime) -> ColumnElement[bool]:
    return (c.state == "pending") & (c.expires_at > now)


def is_open(now: datetime) -> ColumnElement[bool]:
    """Whether it could still let its call run."""
    return c.state.in_(("pending", "approved")) & (c.expires_at > now)


def newest(
    connection: Connection, now: datetime, *conditions: ColumnElement[bool], most: int | None = None
) -> list[ApprovalRequest]:
    if not exists(connection, table):
        return []
    query = select(table).where(*conditions).order_by(c.created_at.desc(), c.id).limit(most)
    return [_request_of(row, now) for row in connection.execute(query)]


def who_is_asked(
    connection: Connection, *conditions: ColumnElement[bool]
) -> list[tuple[str, Lists, str | None]]:
    """Oldest first, each request's id, approvers and owner. It reads no call, since those can be large."""
    if not exists(connection, table):
        return []
    query = select(c.id, c.approvers, c.owner).where(*conditions).order_by(c.created_at, c.id)
    return [
        (id, tuple(map(tuple, json.loads(lists))), owner) for id, lists, owner in connection.execute(query)
    ]


def count_pending(connection: Connection, now: datetime, caller: str) -> int:
    return connection.execute(select(func.count()).where(is_pending(now), c.caller == caller)).scalar_one()


def backlog(connection: Connection, now: datetime) -> tuple[int, datetime | None]:
    """How many are pending, and when the oldest of them was made."""
    if not exists(connection, table):
        return 0, None
    count, oldest = connection.execute(
        select(func.count(), func.min(c.created_at)).where(is_pending(now))
    ).one()
    return count, oldest


def add(connection: Connection, request: ApprovalRequest) -> None:
    leave_no_copies(connection)
    connection.execute(table.delete().where(c.expires_at < request.created_at - KEPT_FOR))
    row = {field.name: getattr(request, field.name) for field in fields(request)}
    connection.execute(table.insert().values(row | {name: json.dumps(row[name]) for name in _JSON}))


def update(connection: Connection, id: str, **values: object) -> None:
    _update(connection, c.id == id, **values)


def _update(connection: Connection, which: ColumnElement[bool], **values: object) -> int:
    leave_no_copies(connection)
    return connection.execute(table.update().where(which).values(values)).rowcount


def state_at(stored: str, expires_at: datetime, now: datetime) -> str:
    """No process has to be running for a request to expire."""
    return "expired" if stored in ("pending", "approved") and expires_at <= now else stored


def cancel_open(connection: Connection, which: ColumnElement[bool], now: datetime) -> int:
    """Cancel those of these requests that are open, and return how many there were."""
    if not exists(connection, table):
        return 0
    return _update(connection, which & is_open(now), state="cancelled", closed_at=now)


def _request_of(row: Row[Any], now: datetime) -> ApprovalRequest:
    values = row._asdict() | {name: json.loads(getattr(row, name)) for name in _JSON}
    values["approvers"] = tuple(map(tuple, values["approvers"]))
    values["state"] = state_at(row.state, row.expires_at, now)
    return ApprovalRequest(**values)


def forget_user(connection: Connection, name: str) -> None:
    """So that a later user of that name is not shown the calls that this one answered or owned."""
    if exists(connection, table):
        _update(connection, c.answered_by == name, answered_by=f"{name} (removed)")
        _update(connection, c.owner == name, owner=None)
