"""What a request works with: the store, one snapshot of it, and who is asking."""

from collections.abc import Callable
from typing import TypeVar

from flask import current_app, g
from sqlalchemy import Connection

from ..policy.decide.finding import Finding
from ..store import waiting
from ..store.accounts.users import User
from ..store.activity.reading import is_readable
from ..store.reader import Reader
from ..store.snapshot import Snapshot

T = TypeVar("T")


def reader() -> Reader:
    found: Reader = current_app.extensions["toolpolicy"]
    return found


def snapshot() -> Snapshot:
    """Read once, so that a whole page shows one revision."""
    if "snapshot" not in g:
        g.snapshot = reader().current()
    found: Snapshot = g.snapshot
    return found


def recorded(read: Callable[[Connection], T]) -> T | None:
    """Something about the activity. None where the database has none to read."""
    with reader().database.reading() as connection:
        return read(connection) if is_readable(connection) else None


def waiting_definitions() -> list[waiting.Waiting]:
    return waiting.find(reader().database, snapshot().policy)


def findings() -> list[Finding]:
    """Lint's, errors first, and then one for each definition that waits."""
    return [*snapshot().findings, *waiting.findings(reader().database, snapshot().policy)]


def user() -> User:
    found: User = g.user
    return found


def can(role: str) -> bool:
    return "user" in g and user().can(role)
