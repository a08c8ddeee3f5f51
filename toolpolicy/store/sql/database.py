"""One database: its transactions, its stamp, and its faults as clear errors."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from weakref import WeakSet

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from ...base.errors import DatabaseUnavailableError
from .engine import LOCK_TIMEOUT, Target, describe, file_of, make_engine, url_of
from .sqlite_file import SQLiteFile, empty_log
from .tables import SCHEMA_VERSION

STAMP_QUERY = "SELECT value, version_num FROM stamp, alembic_version"
_WRITE_LOCK = int.from_bytes(b"toolpol")
_NO_TABLES = re.compile(
    r'no such table: (stamp|alembic_version)$|relation "(stamp|alembic_version)" does not'
)


class Database:
    # Threads share the one connection of a database in memory, so they take turns.
    _memory_lock = threading.RLock()

    def __init__(self, target: Target) -> None:
        url = url_of(target)
        self.name = describe(url)
        self.path = file_of(url)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.reload_lock = threading.Lock()
        # A caller's pool for a file is not used: it could not be emptied when the file is replaced.
        if isinstance(target, Engine) and not self.path:
            # Without its listeners, for SQLite: a common one begins transactions of its own.
            self.engine = Engine(target.pool, target.dialect, url) if self.is_sqlite else target
            self._borrowed = True
        else:
            self.engine, self._borrowed = make_engine(url), False
        self._file = SQLiteFile(self.path, self.engine) if self.path else None
        self._faults = (SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error, OSError, UnicodeError)
        _databases.add(self)

    def close(self) -> None:
        if self._file:
            self._file.close()
        elif not self._borrowed:
            self.engine.dispose()

    def stamp(self) -> str:
        """The value that changes whenever the policy does."""
        return self._stamp_in(self.first_row(STAMP_QUERY))

    def _stamp_in(self, row: Any) -> str:
        if row is None:
            raise self.unavailable("its stamp or its schema version is missing; restore it from a backup")
        if row[1] != SCHEMA_VERSION:
            raise self.wrong_schema(str(row[1]))
        return row[0]  # type: ignore[no-any-return]

    def first_row(self, query: str, *parameters: str) -> Any:
        """One read in no transaction, on the driver's own cursor, which is several times as fast as Core."""
        try:
            if self._file:
                rows: Sequence[Any] = self._file.rows(query, parameters)
            elif self.is_sqlite:
                rows = self._rows_by_core(query, parameters)
            else:
                rows = self._postgres_rows(query.replace("?", "%s"), parameters)
        except self._faults as error:
            raise self._fault(error) from error
        return rows[0] if rows else None

    def _postgres_rows(self, query: str, parameters: tuple[str, ...]) -> Sequence[Any]:
        connection = self.engine.raw_connection()
        try:
            cursor = connection.cursor()
            cursor.execute(query, parameters)
            rows = cursor.fetchall()
            if self._borrowed:  # it may not be in autocommit
                connection.rollback()
            return rows
        except BaseException as error:
            connection.invalidate()
            if not isinstance(error, self._faults):
                raise
        finally:
            connection.close()
        # The server may have restarted. Core notices that, and renews the pool's other connections too.
        return self._rows_by_core(query, parameters)

    def _rows_by_core(self, query: str, parameters: tuple[str, ...]) -> Sequence[Any]:
        with self.reading(any_schema=True) as connection:
            return connection.exec_driver_sql(query, parameters).all()

    @contextmanager
    def connection(self, *first: str) -> Iterator[Connection]:
        """A connection in autocommit, which has run `first`."""
        turn = self._file.in_use() if self._file else self._memory_lock if self.is_sqlite else nullcontext()
        try:
            with turn:
                try:
                    connection = self._connect(first)
                except SQLAlchemyError as error:
                    if not getattr(error, "connection_invalidated", False):
                        raise
                    connection = self._connect(first)
                with connection:
                    yield connection
        except self._faults as error:
            raise self._fault(error) from error

    def _connect(self, statements: tuple[str, ...]) -> Connection:
        connection = self.engine.connect()
        try:
            if self._borrowed and not self.is_sqlite:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            for statement in statements:
                connection.exec_driver_sql(statement)
        except BaseException:
            self._abandon(connection)
            connection.close()
            raise
        return connection

    def _abandon(self, connection: Connection) -> None:
        """Leave no open transaction behind in the pool."""
        try:
            if self.is_sqlite:  # where a ROLLBACK fails if the fault has already ended the transaction
                connection.connection.rollback()
            else:
                connection.exec_driver_sql("ROLLBACK")
        except self._faults:
            connection.invalidate()

    @contextmanager
    def _transaction(self, *begin: str, any_schema: bool, writes: bool = False) -> Iterator[Connection]:
        # Begun by hand, because sqlite3's own transactions start late and lose concurrent updates.
        with self.connection(*begin) as connection:
            try:
                if not any_schema:
                    self._stamp_in(connection.exec_driver_sql(STAMP_QUERY).first())
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                self._abandon(connection)
                raise
            if writes and self._file:
                empty_log(connection)

    def reading(self, *, any_schema: bool = False) -> AbstractContextManager[Connection]:
        """One consistent view."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        return self._transaction(begin, any_schema=any_schema)

    def writing(self, *, migration: bool = False) -> AbstractContextManager[Connection]:
        """One transaction, under the lock that every writer takes."""
        if self._file:
            # Alembic alters an SQLite table by copying and dropping it, which foreign keys would not survive.
            begin = [f"PRAGMA foreign_keys = {'OFF' if migration else 'ON'}", "BEGIN IMMEDIATE"]
        elif self.is_sqlite:
            begin = ["BEGIN IMMEDIATE"]
        else:
            begin = [
                "BEGIN ISOLATION LEVEL READ COMMITTED",
                f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}s'",
                f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})",
            ]
        return self._transaction(*begin, any_schema=migration, writes=True)

    def unavailable(self, cause: str) -> DatabaseUnavailableError:
        return DatabaseUnavailableError(f"The database {self.name} cannot be used: {cause}.")

    def wrong_schema(self, version: str | None) -> DatabaseUnavailableError:
        if version is None:
            return self.unavailable("it has no toolpolicy tables; `toolpolicy db upgrade` sets them up")
        if is_older(version):
            return self.unavailable(f"its schema ({version}) is too old; run `toolpolicy db upgrade`")
        return self.unavailable(
            f"its schema ({version}) is newer than this release's ({SCHEMA_VERSION}), or another program's;"
            " upgrade toolpolicy"
        )

    def _fault(self, error: BaseException) -> DatabaseUnavailableError:
        if self._file and isinstance(error, FileNotFoundError):
            return self.unavailable(
                "it does not exist; `toolpolicy apply` or `toolpolicy serve` would create it"
            )
        cause = str(getattr(error, "orig", None) or getattr(error, "strerror", None) or error)
        cause = cause.strip().partition("\n")[0].rstrip(".")
        if self._file and "readonly" in cause:
            return self.unavailable(
                f"{cause}; check the modes of the file, its -wal and -shm, and its folder"
            )
        if self._file and (isinstance(error, UnicodeDecodeError) or "malformed" in cause):
            # While any process holds a replaced file open, SQLite goes by the old one's size.
            advice = "restore a backup or, if the file was just replaced, restart everything that uses it"
            return self.unavailable(f"the file is malformed; {advice}")
        return self.wrong_schema(None) if _NO_TABLES.match(cause) else self.unavailable(cause)


def is_older(version: str) -> bool:
    return version.isdigit() and len(version) == len(SCHEMA_VERSION) and version < SCHEMA_VERSION


_databases: WeakSet[Database] = WeakSet()


def _in_child() -> None:
    """Another thread may have held a lock, and Postgres connections stay the parent's."""
    Database._memory_lock = threading.RLock()
    for database in list(_databases):
        database.reload_lock = threading.Lock()
        if not database.is_sqlite:
            database.engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
