"""Noting when each token was last used."""

from contextlib import suppress
from datetime import datetime, timedelta
from threading import Thread
from time import monotonic

from ..base.errors import DatabaseUnavailableError
from ..store.accounts import tokens
from ..store.sql.database import Database

EVERY = timedelta(minutes=5)
PATIENCE = 2  # seconds for which closing waits


class LastSeen:
    """It writes on a thread of its own, so a locked or read-only database delays and fails no request."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tried: dict[str, tuple[datetime, Thread]] = {}  # by the secret's hash, since names are reused

    def note(self, secret: str, stored: datetime | None) -> None:
        """`stored` is what the token's row says, which any server may have written."""
        now = self._database.now()
        if stored and abs(now - stored) < EVERY:
            return
        key = tokens.hash_of(secret)
        if key in self._tried and abs(now - self._tried[key][0]) < EVERY:
            return
        writer = Thread(target=self._write, args=(key, now), name="toolpolicy-last-seen", daemon=True)
        self._tried[key] = now, writer
        with suppress(RuntimeError):  # there are too many threads, or Python is exiting
            writer.start()

    def _write(self, secret_hash: str, now: datetime) -> None:
        with suppress(DatabaseUnavailableError):
            tokens.note_seen(self._database, secret_hash, now)

    def close(self) -> None:
        deadline = monotonic() + PATIENCE
        for _, writer in list(self._tried.values()):
            if writer.is_alive():
                writer.join(max(deadline - monotonic(), 0))
