"""What a request works with: the service, one snapshot of the policy, and who is calling."""

from collections.abc import Callable
from typing import TypeVar

from flask import current_app, g, request
from sqlalchemy import Connection

from ..policy.decide.finding import Finding
from ..service.caller import Caller
from ..service.reading import findings_of
from ..service.service import Service
from ..store import waiting
from ..store.activity.reading import is_readable
from ..store.snapshot import Snapshot

T = TypeVar("T")


def service() -> Service:
    found: Service = current_app.extensions["toolpolicy"]
    return found


def public_address() -> str:
    """Where people and runtimes reach this server, with no slash at the end."""
    return service().settings.public_url or request.url_root.rstrip("/")


def snapshot() -> Snapshot:
    """Read once, so that a whole page shows one revision."""
    if "snapshot" not in g:
        g.snapshot = service().reader.current()
    found: Snapshot = g.snapshot
    return found


def recorded(read: Callable[[Connection], T]) -> T | None:
    """Something about the activity. None where the database has none to read."""
    with service().database.reading() as connection:
        return read(connection) if is_readable(connection) else None


def waiting_definitions() -> list[waiting.Waiting]:
    return waiting.find(service().database, snapshot().policy)


def findings() -> list[Finding]:
    return findings_of(service(), snapshot())


def user() -> Caller:
    found: Caller = g.user
    return found


def can(role: str) -> bool:
    return "user" in g and user().can(role)
