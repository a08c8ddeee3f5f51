"""One database: its transactions, its stamp, and its faults as clear errors."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from time import monotonic
from typing import Any
from weakref import WeakSet

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from ...base.errors import DatabaseUnavailableError, NotWritableError, UpgradeNeededError
from ...base.times import Clock, system_clock
from . import postgres, triggers
from .engine import LOCK_TIMEOUT, Target, checked_timeout, describe, file_of, make_engine, url_of
from .forks import Lock
from .sqlite_file import SQLiteFile, empty_log
from .versions import FIRST_VERSION, POLICY_VERSION, SCHEMA_VERSION, VERSIONS

STAMP_QUERY = "SELECT value, version_num FROM stamp, alembic_version"
_WRITE_LOCK = int.from_bytes(b"toolpol")
# SQLite has no code for a missing table but its general one, so these count only when the stamp is read.
_NO_TABLE = (sqlite3.SQLITE_ERROR, "42P01")
_READ_ONLY = (sqlite3.SQLITE_READONLY, "25006", "42501")  # on Postgres: a transaction, and a role


class LockedError(DatabaseUnavailableError):
    """Another connection holds a lock on the SQLite file, so another try may succeed."""


class Database:
    """The connections to one database. `timeout` is how many seconds it may leave a read unanswered.

    A caller's `Engine` lends its pool, unless it is for an SQLite file. Then only its URL is used, because a
    pool that is not ours could not be emptied when the file is replaced or the process forks.
    """

    _memory_lock = Lock()  # threads share the one connection of a database in memory, so they take turns

    def __init__(self, target: Target, *, timeout: float | None = None, clock: Clock = system_clock) -> None:
        self.now = clock  # for every time that is stored, or compared with a stored one
        url = url_of(target)
        self.name = describe(url)
        self.path = file_of(url)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.timeout = checked_timeout(timeout)
        if isinstance(target, Engine) and not self.path:
            # Without its listeners, for SQLite: a common one begins transactions of its own.
            self.engine = Engine(target.pool, target.dialect, url) if self.is_sqlite else target
            self._borrowed = True
        else:
            self.engine, self._borrowed = make_engine(url, self.timeout), False
        self._file = SQLiteFile(self.path, self.engine) if self.path else None
        self._driver_errors = (SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error, OSError, UnicodeError)
        self._lock_timeout = float(str(url.query.get("timeout", LOCK_TIMEOUT))) if self.path else LOCK_TIMEOUT
        self._writer_lock = Lock()  # so that writers who wait cannot take all of the pool from the readers
        mark = "NULL" if self._file else triggers.MARKS[self.engine.name]  # a file's comes with its rows
        self._stamp_columns = f"value, version_num, {mark}"
        self._stamp_query = f"SELECT {self._stamp_columns} FROM stamp, alembic_version"
        _databases.add(self)

    def close(self) -> None:
        if self._file:
            self._file.close()
        elif not self._borrowed:
            self.engine.dispose()

    def stamp(self) -> str:
        """The value that changes whenever the policy does, or the triggers that watch it."""
        return self._read_stamp(self._stamp_query, ())[0]

    def stamp_and_row(self, query: str, *parameters: str) -> tuple[str, Sequence[Any]]:
        """The stamp and a query's one row, in a single read. Where it finds no row, each value is None."""
        tables = f"stamp CROSS JOIN alembic_version LEFT JOIN ({query}) AS found ON true"
        try:
            stamp, row = self._read_stamp(f"SELECT {self._stamp_columns}, found.* FROM {tables}", parameters)
        except DatabaseUnavailableError as error:
            if _code_of(error.__cause__) in _NO_TABLE:
                self.stamp()  # raises the better error if it is the stamp's table that is missing
            raise
        return stamp, row[3:]

    def stamp_in(self, connection: Connection) -> str:
        """The stamp as this transaction sees it."""
        query = f"SELECT value, {triggers.MARKS[self.engine.name]} FROM stamp"
        value, mark = connection.exec_driver_sql(query).one()
        return f"{value} {mark}"

    def is_unchanged(self, connection: Connection, stamp: str) -> bool:
        """Whether this transaction began with the policy of a stamp that was read just before."""
        return stamp.startswith(f"{connection.get_execution_options()['stamp_value']} ")

    def _read_stamp(self, query: str, parameters: tuple[str, ...]) -> tuple[str, Any]:
        """One read in no transaction, on the driver's own cursor, which is several times as fast as Core."""
        rows: Sequence[Any]
        mark = None
        try:
            if self._file:
                rows, mark = self._file.rows(query, parameters)
            elif self.is_sqlite:
                rows = self._rows_by_core(query, parameters)
            else:
                rows = self._postgres_rows(query.replace("?", "%s"), parameters)
        except self._driver_errors as error:
            raise self._translate(error, query) from error
        row = self._require_schema(rows[0] if rows else None, FIRST_VERSION)
        return f"{row[0]} {row[2] if mark is None else mark}", row

    def _require_schema(self, stamp_row: Any, since: str) -> Any:
        if stamp_row is None:
            raise self.unavailable("its stamp or its schema version is missing; restore it from a backup")
        if stamp_row[1] not in VERSIONS or stamp_row[1] < since:
            raise self.wrong_schema(str(stamp_row[1]))
        return stamp_row

    def _postgres_rows(self, query: str, parameters: tuple[str, ...]) -> Sequence[Any]:
        connection = self.engine.raw_connection()
        try:
            with self._time_limit(connection.driver_connection, writes=False):
                cursor = connection.cursor()
                cursor.execute(query, parameters)
                rows = cursor.fetchall()
                if self._borrowed:  # it may not be in autocommit
                    connection.rollback()
            return rows
        except BaseException as error:
            connection.invalidate()
            if isinstance(error, TimeoutError) or not isinstance(error, self._driver_errors):
                raise
        finally:
            connection.close()
        # The server may have restarted. Core notices that, and renews the pool's other connections too.
        return self._rows_by_core(query, parameters)

    def _rows_by_core(self, query: str, parameters: tuple[str, ...]) -> Sequence[Any]:
        with self.reading(since=None) as connection:
            return connection.exec_driver_sql(query, parameters).all()

    def _time_limit(self, driver_connection: Any, *, writes: bool) -> AbstractContextManager[None]:
        """Our own Postgres connections have the limit for reading already. A writer also waits for locks."""
        if self.is_sqlite or not (self._borrowed or writes):
            return nullcontext()
        seconds = self.timeout + (self._lock_timeout if writes else 0)
        return postgres.time_limit(driver_connection, seconds, may_prepare=not self._borrowed)

    @contextmanager
    def connection(self, *first: str, writes: bool = False, often: bool = False) -> Iterator[Connection]:
        """A connection in autocommit, which has run `first`."""
        try:
            with ExitStack() as stack:
                if self.is_sqlite and not self._file:
                    stack.enter_context(self._memory_lock.held())
                try:
                    connection = stack.enter_context(self._connect(first, often))
                except SQLAlchemyError as error:
                    if not getattr(error, "connection_invalidated", False):
                        raise
                    connection = stack.enter_context(self._connect(first, often))
                with self._time_limit(connection.connection.driver_connection, writes=writes):
                    yield connection
        except self._driver_errors as error:
            raise self._translate(error, getattr(error, "statement", None), writes=writes) from error

    @contextmanager
    def _connect(self, statements: tuple[str, ...], often: bool) -> Iterator[Connection]:
        with self._file.connection(keep=often) if self._file else self.engine.connect() as connection:
            try:
                with self._time_limit(connection.connection.driver_connection, writes=False):
                    if self._borrowed and not self.is_sqlite:
                        connection.execution_options(isolation_level="AUTOCOMMIT")
                    for statement in statements:
                        connection.exec_driver_sql(statement)
            except BaseException:
                self._roll_back(connection)
                raise
            yield connection

    def _roll_back(self, connection: Connection) -> None:
        """Leave no open transaction behind in the pool."""
        try:
            if self.is_sqlite:  # where a ROLLBACK fails if the fault has already ended the transaction
                connection.connection.rollback()
            else:
                connection.exec_driver_sql("ROLLBACK")
        except self._driver_errors:
            connection.invalidate()

    @contextmanager
    def _transaction(self, connection: Connection, since: str | None, *first: str) -> Iterator[None]:
        try:
            for statement in first:
                connection.exec_driver_sql(statement)
            if since:
                row = self._require_schema(connection.exec_driver_sql(STAMP_QUERY).first(), since)
                connection.execution_options(stamp_value=row[0], schema_version=row[1])
            yield
            connection.exec_driver_sql("COMMIT")
        except BaseException:
            self._roll_back(connection)
            raise

    @contextmanager
    def reading(self, *, since: str | None = FIRST_VERSION) -> Iterator[Connection]:
        """One consistent view. `since` is the oldest schema that will do; None takes any database at all."""
        # Begun by hand, because sqlite3's own transactions start late and lose concurrent updates.
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self.connection(begin) as connection, self._transaction(connection, since):
            yield connection

    @contextmanager
    def writing(self, *, since: str | None = POLICY_VERSION, often: bool = False) -> Iterator[Connection]:
        """One transaction, under the lock that every writer takes. Only a migration has no `since`.

        A write that is made `often` stays in SQLite's log: to move it into the file would make every process
        open the file again.
        """
        deadline = monotonic() + self._lock_timeout
        with ExitStack() as stack:
            if not stack.enter_context(self._writer_lock.held(self._lock_timeout)):
                raise self.unavailable("the database is locked by another writer")
            if self._file:
                # Alembic alters a table by copying and dropping it, which foreign keys would not survive.
                keys = f"PRAGMA foreign_keys = {'ON' if since else 'OFF'}"
                connection = self._begin_file_write(stack, keys, deadline, often)
                lock = [f"PRAGMA busy_timeout = {int(self._lock_timeout * 1000)}"]
            else:
                begin = "BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN ISOLATION LEVEL READ COMMITTED"
                connection = stack.enter_context(self.connection(begin, writes=True))
                wait = f"SET LOCAL lock_timeout = {max(int((deadline - monotonic()) * 1000), 100)}"
                lock = [] if self.is_sqlite else [f"{wait}; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"]
            with self._transaction(connection, since, *lock):
                yield connection
            if self._file and not often:
                empty_log(connection)

    def _begin_file_write(self, stack: ExitStack, first: str, deadline: float, often: bool) -> Connection:
        """Wait in short tries, since a fork has to wait for any thread that is inside SQLite."""
        while True:
            try:
                begin = first, "PRAGMA busy_timeout = 50", "BEGIN IMMEDIATE"
                return stack.enter_context(self.connection(*begin, writes=True, often=often))
            except LockedError:
                if monotonic() > deadline:
                    raise

    def unavailable(
        self, cause: str, kind: type[DatabaseUnavailableError] = DatabaseUnavailableError
    ) -> DatabaseUnavailableError:
        return kind(f"The database {self.name} cannot be used: {cause}.")

    def wrong_schema(self, version: str | None) -> DatabaseUnavailableError:
        if version is None:
            cause = "it has no toolpolicy tables; `toolpolicy db upgrade` sets them up"
            return self.unavailable(cause, UpgradeNeededError)
        if is_older(version):
            cause = f"its schema ({version}) is too old for this; run `toolpolicy db upgrade`"
            return self.unavailable(cause, UpgradeNeededError)
        return self.unavailable(
            f"its schema ({version}) is newer than this release's ({SCHEMA_VERSION}), or another program's;"
            " upgrade toolpolicy"
        )

    def _translate(
        self, error: BaseException, statement: str | None, *, writes: bool = False
    ) -> DatabaseUnavailableError:
        code = _code_of(error)
        if code in _NO_TABLE and statement in (STAMP_QUERY, self._stamp_query):
            return self.wrong_schema(None)
        if self._file and isinstance(error, FileNotFoundError):
            return self.unavailable(
                "it does not exist; `toolpolicy apply` or `toolpolicy serve` would create it"
            )
        if self._file and (code == sqlite3.SQLITE_CORRUPT or isinstance(error, UnicodeDecodeError)):
            # While any process holds a replaced file open, SQLite goes by the old one's size.
            advice = "restore a backup or, if the file was just replaced, restart everything that uses it"
            return self.unavailable(f"the file is malformed; {advice}")
        cause = str(getattr(error, "orig", None) or getattr(error, "strerror", None) or error)
        cause = cause.strip().partition("\n")[0].rstrip(".")
        if self._file and code == sqlite3.SQLITE_READONLY:
            cause += "; check the modes of the file, its -wal and -shm, and its folder"
        if writes and code in _READ_ONLY:
            return self.unavailable(cause, NotWritableError)
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return self.unavailable(cause, LockedError)
        return self.unavailable(cause)


def _code_of(error: BaseException | None) -> int | str | None:
    """SQLite's primary result code, or Postgres's SQLSTATE from psycopg or a caller's psycopg2."""
    driver_error = getattr(error, "orig", error)
    if extended_code := getattr(driver_error, "sqlite_errorcode", None):
        return int(extended_code) & 0xFF
    return getattr(driver_error, "sqlstate", None) or getattr(driver_error, "pgcode", None)


def is_older(version: str) -> bool:
    return version.isdigit() and len(version) == len(SCHEMA_VERSION) and version < SCHEMA_VERSION


_databases: WeakSet[Database] = WeakSet()


def _drop_inherited_connections() -> None:
    """Postgres connections stay the parent's."""
    for database in list(_databases):
        if not database.is_sqlite:
            database.engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_inherited_connections)
