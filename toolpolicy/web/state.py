"""What a request works with: the store, one snapshot of it, and who is asking."""

from flask import current_app, g

from ..answers.snapshot import Snapshot
from ..policy.decide.finding import Finding
from ..store import waiting
from ..store.accounts.users import User
from ..store.reader import Reader


def reader() -> Reader:
    found: Reader = current_app.extensions["toolpolicy"]
    return found


def snapshot() -> Snapshot:
    """Read once, so that a whole page shows one revision."""
    if "snapshot" not in g:
        g.snapshot = reader().current()
    found: Snapshot = g.snapshot
    return found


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
