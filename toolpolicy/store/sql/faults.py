"""What went wrong with a database, in words that say what to do next."""

import sqlite3
from typing import NamedTuple

from ...base.errors import DatabaseUnavailableError, NotWritableError, UpgradeNeededError
from .versions import SCHEMA_VERSION, is_older

# SQLite has no code for a missing table but its general one, so these count only when the stamp is read.
_NO_TABLE = (sqlite3.SQLITE_ERROR, "42P01")
_READ_ONLY = (sqlite3.SQLITE_READONLY, "25006", "42501")  # on Postgres: a transaction, and a role


class LockedError(DatabaseUnavailableError):
    """Another connection holds a lock on the SQLite file, so another try may succeed."""


class Fault(NamedTuple):
    cause: str
    kind: type[DatabaseUnavailableError] = DatabaseUnavailableError


def of_schema(version: str | None) -> Fault:
    """For a schema that will not do. The version is None if there is no schema at all."""
    if version is None:
        return Fault("it has no toolpolicy tables; `toolpolicy db upgrade` sets them up", UpgradeNeededError)
    if is_older(version):
        cause = f"its schema ({version}) is too old for this; run `toolpolicy db upgrade`"
        return Fault(cause, UpgradeNeededError)
    return Fault(
        f"its schema ({version}) is newer than this release's ({SCHEMA_VERSION}), or another program's;"
        " upgrade toolpolicy"
    )


def of_driver(error: BaseException, *, is_file: bool, writes: bool) -> Fault:
    """For an error from SQLAlchemy, the driver or the operating system."""
    code = _code_of(error)
    if is_file and isinstance(error, FileNotFoundError):
        return Fault("it does not exist; `toolpolicy apply` or `toolpolicy serve` would create it")
    if is_file and (code == sqlite3.SQLITE_CORRUPT or isinstance(error, UnicodeDecodeError)):
        # While any process holds a replaced file open, SQLite goes by the old one's size.
        advice = "restore a backup or, if the file was just replaced, restart everything that uses it"
        return Fault(f"the file is malformed; {advice}")
    cause = str(getattr(error, "orig", None) or getattr(error, "strerror", None) or error)
    cause = cause.strip().partition("\n")[0].rstrip(".")
    if is_file and code == sqlite3.SQLITE_READONLY:
        cause += "; check the modes of the file, its -wal and -shm, and its folder"
    if writes and code in _READ_ONLY:
        return Fault(cause, NotWritableError)
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return Fault(cause, LockedError)
    return Fault(cause)


def is_missing_table(error: BaseException | None) -> bool:
    return _code_of(error) in _NO_TABLE


def _code_of(error: BaseException | None) -> int | str | None:
    """SQLite's primary result code, or Postgres's SQLSTATE from psycopg or a caller's psycopg2."""
    driver_error = getattr(error, "orig", error)
    if extended_code := getattr(driver_error, "sqlite_errorcode", None):
        return int(extended_code) & 0xFF
    return getattr(driver_error, "sqlstate", None) or getattr(driver_error, "pgcode", None)
