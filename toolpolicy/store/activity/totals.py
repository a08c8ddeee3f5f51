"""The transaction in which activity is changed, and the sums by the hour that each change keeps in step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, text

from ..sql import postgres
from ..sql.database import Database
from ..sql.sqlite_file import leave_no_copies
from .tables import SINCE

HOUR = 3600
DROPPED = "dropped"
_LOCK = int.from_bytes(b"toolact")
# A runtime that freezes in its transaction must not hold up every other's recording for good.
_BEGIN_ON_POSTGRES = (
    f"{postgres.begin_with_lock(_LOCK, 10)}; SET LOCAL idle_in_transaction_session_timeout = '30s'"
)
_ADD = text(
    "INSERT INTO activity_totals (at, caller, profile, outcome, count, size, last_at)"
    " VALUES (:at, :caller, :profile, :outcome, :count, :size, :last_at)"
    " ON CONFLICT (at, caller, profile, outcome) DO UPDATE SET"
    " count = activity_totals.count + excluded.count, size = activity_totals.size + excluded.size,"
    " last_at = CASE WHEN excluded.last_at > activity_totals.last_at"
    " THEN excluded.last_at ELSE activity_totals.last_at END"
)


@contextmanager
def changing(database: Database) -> Iterator[Connection]:
    """SQLite has one writer at a time. On Postgres recorders queue apart from policy writes."""
    if database.is_sqlite:
        transaction = database.writing(since=SINCE)
    else:
        transaction = database.transaction(_BEGIN_ON_POSTGRES, since=SINCE, writes=True)
    with transaction as connection:
        leave_no_copies(connection)
        yield connection


class Totals:
    """Amounts to add to the sums. They are negative for rows that are removed."""

    def __init__(self) -> None:
        self._sums: dict[tuple[float, str, str, str], list[Any]] = {}

    def add(self, at: float, caller: str, profile: str, outcome: str, count: int, size: int = 0) -> None:
        key = (at // HOUR * HOUR, caller, profile, outcome)
        if sums := self._sums.get(key):
            sums[0] += count
            sums[1] += size
            if at > sums[2]:
                sums[2] = at
        else:
            self._sums[key] = [count, size, at]

    def save(self, connection: Connection) -> None:
        names = ("at", "caller", "profile", "outcome", "count", "size", "last_at")
        if rows := [dict(zip(names, (*key, *sums), strict=True)) for key, sums in self._sums.items()]:
            connection.execute(_ADD, rows)
