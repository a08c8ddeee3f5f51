"""The transaction in which activity is changed, and the sums by the hour that each change keeps in step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, text

from ..sql.database import STAMP_QUERY, Database
from ..sql.versions import VERSIONS
from .tables import SINCE

HOUR = 3600
DROPPED = "dropped"
_LOCK = int.from_bytes(b"toolact")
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
        with database.writing(since=SINCE) as connection:
            # Or copies of a value would stay in the pages that it has left, where no erase could find them.
            connection.exec_driver_sql("PRAGMA secure_delete = ON")
            yield connection
        return
    with database.connection("BEGIN ISOLATION LEVEL READ COMMITTED", writes=True) as connection:
        try:
            version = connection.exec_driver_sql(STAMP_QUERY).one()[1]
            if version not in VERSIONS or version < SINCE:
                raise database.wrong_schema(version)
            connection.execution_options(schema_version=version)
            # A runtime that freezes here must not hold up every other's recording for good.
            connection.exec_driver_sql(
                "SELECT set_config('idle_in_transaction_session_timeout', '30s', true),"
                " set_config('lock_timeout', '10s', true)"
            )
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
            yield connection
            connection.exec_driver_sql("COMMIT")
        except BaseException:
            connection.invalidate()
            raise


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
