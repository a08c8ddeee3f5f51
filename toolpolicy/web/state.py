"""What a request works with: the store, one snapshot of it, and who is asking."""

from flask import current_app, g

from ..answers.snapshot import Snapshot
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


def user() -> User:
    found: User = g.user
    return found


def can(role: str) -> bool:
    return "user" in g and user().can(role)
