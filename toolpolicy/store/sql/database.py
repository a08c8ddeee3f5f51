"""One database: its connections, its transactions and its stamp."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from time import monotonic
from typing import Any
from weakref import WeakSet

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from ...base.errors import DatabaseUnavailableError
from ...base.times import Clock, system_clock
from . import faults, postgres, triggers
from .engine import LOCK_TIMEOUT, Target, checked_timeout, describe, file_of, make_engine, url_of
from .faults import LockedError
from .forks import Lock
from .sqlite_file import SQLiteFile, empty_log
from .versions import FIRST_VERSION, POLICY_VERSION, VERSIONS

STAMP_QUERY = "SELECT value, version_num FROM stamp, alembic_version"
_WRITE_LOCK = int.from_bytes(b"toolpol")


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
        # For a file, `SQLiteFile.rows` gives the triggers' mark more cheaply than a query could.
        mark = "NULL" if self._file else triggers.MARKS[self.engine.name]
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
            if faults.is_missing_table(error.__cause__):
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
        """A connection in autocommit, which has run the statements in `first`."""
        try:
            with ExitStack() as stack:
                if self.is_sqlite and not self._file:
                    stack.enter_context(self._memory_lock.held())
                try:
                    connection = stack.enter_context(self._connect(first, writes, often))
                except SQLAlchemyError as error:
                    if not getattr(error, "connection_invalidated", False):
                        raise
                    # The server has closed the pool's connection, as it does when it restarts.
                    connection = stack.enter_context(self._connect(first, writes, often))
                yield connection
        except self._driver_errors as error:
            raise self._translate(error, getattr(error, "statement", None), writes=writes) from error

    @contextmanager
    def _connect(self, first: tuple[str, ...], writes: bool, often: bool) -> Iterator[Connection]:
        with self._file.connection(keep=often) if self._file else self.engine.connect() as connection:
            driver: Any = connection.connection.driver_connection
            # SQLite's own driver is much quicker. For Postgres it takes Core to notice a lost connection.
            execute = driver.execute if self.is_sqlite else connection.exec_driver_sql
            with self._time_limit(driver, writes=writes):
                try:
                    if self._borrowed and not self.is_sqlite:
                        connection.execution_options(isolation_level="AUTOCOMMIT")
                    for statement in first:
                        execute(statement).close()
                    yield connection
                except BaseException:
                    self._roll_back(connection)
                    raise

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
    def transaction(
        self, *begin: str, since: str | None, writes: bool = False, often: bool = False
    ) -> Iterator[Connection]:
        """`since` is the oldest schema that will do. None takes any database at all.

        The statements in `begin` start it, since sqlite3's own transactions start late and lose updates.
        """
        with self.connection(*begin, writes=writes, often=often) as connection:
            if since:
                row = self._require_schema(connection.exec_driver_sql(STAMP_QUERY).first(), since)
                connection.execution_options(stamp_value=row[0], schema_version=row[1])
            yield connection
            connection.exec_driver_sql("COMMIT")
            if self._file and writes and not often:
                empty_log(connection)

    def reading(self, *, since: str | None = FIRST_VERSION) -> AbstractContextManager[Connection]:
        """A transaction with one consistent view."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        return self.transaction(begin, since=since)

    @contextmanager
    def writing(self, *, since: str | None = POLICY_VERSION, often: bool = False) -> Iterator[Connection]:
        """A transaction under the lock that every writer takes. Only a migration has no `since`.

        A write that is made `often` stays in SQLite's log: to move it into the file would make every process
        open the file again.
        """
        deadline = monotonic() + self._lock_timeout
        with self._writer_lock.held(self._lock_timeout) as taken, ExitStack() as stack:
            if not taken:
                raise self.unavailable("the database is locked by another writer")
            begin = self._begin_writing(deadline, migrates=since is None)
            while True:
                transaction = self.transaction(*begin, since=since, writes=True, often=often)
                try:
                    connection = stack.enter_context(transaction)
                    break
                except LockedError:
                    if not self._file or monotonic() > deadline:
                        raise
            yield connection

    def _begin_writing(self, deadline: float, *, migrates: bool) -> list[str]:
        if not self.is_sqlite:
            return [postgres.begin_with_lock(_WRITE_LOCK, max(deadline - monotonic(), 0.1))]
        if not self._file:
            return ["BEGIN IMMEDIATE"]
        return [
            # Alembic alters a table by copying and dropping it, which foreign keys would not survive.
            *(["PRAGMA foreign_keys = OFF"] if migrates else []),
            # Each try for the lock is short, since a fork has to wait for any thread that is inside SQLite.
            "PRAGMA busy_timeout = 50",
            "BEGIN IMMEDIATE",
            f"PRAGMA busy_timeout = {int(self._lock_timeout * 1000)}",
        ]

    def unavailable(
        self, cause: str, kind: type[DatabaseUnavailableError] = DatabaseUnavailableError
    ) -> DatabaseUnavailableError:
        return kind(f"The database {self.name} cannot be used: {cause}.")

    def wrong_schema(self, version: str | None) -> DatabaseUnavailableError:
        return self.unavailable(*faults.of_schema(version))

    def _translate(
        self, error: BaseException, statement: str | None, *, writes: bool = False
    ) -> DatabaseUnavailableError:
        if faults.is_missing_table(error) and statement in (STAMP_QUERY, self._stamp_query):
            return self.wrong_schema(None)
        return self.unavailable(*faults.of_driver(error, is_file=bool(self._file), writes=writes))


_databases: WeakSet[Database] = WeakSet()


def _drop_inherited_connections() -> None:
    """Postgres connections stay the parent's."""
    for database in list(_databases):
        if not database.is_sqlite:
            database.engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_inherited_connections)
