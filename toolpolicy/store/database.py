"""One database: its transactions, its stamp, and its faults as clear errors."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any
from weakref import WeakSet

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from ..policy.errors import DatabaseUnavailableError
from .engine import LOCK_TIMEOUT, Target, describe, file_of, make_engine, require_supported, url_of
from .tables import SCHEMA_VERSION

STAMP_QUERY = "SELECT value, version_num FROM stamp, alembic_version"
_WRITE_LOCK = int.from_bytes(b"toolpol")


class Database:
    def __init__(self, target: Target) -> None:
        url = target.url if isinstance(target, Engine) else url_of(target)
        require_supported(url)
        self.engine = target if isinstance(target, Engine) else make_engine(url)
        self.name = describe(url)
        self.path = file_of(url)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.reload_lock = threading.Lock()
        self._owns_engine = not isinstance(target, Engine)
        self._faults = (SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error)
        self._file_state: tuple[int, int, int] | None = None
        _open_databases.add(self)

    def close(self) -> None:
        if self._owns_engine:
            self.engine.dispose()

    def stamp(self) -> str:
        """The value that changes whenever the policy does."""
        row = self.first_row(STAMP_QUERY)
        if row is None:
            raise self.unavailable("its stamp row is missing; restore it from a backup")
        if row[1] != SCHEMA_VERSION:
            raise self.wrong_schema(row[1])
        return row[0]  # type: ignore[no-any-return]

    def first_row(self, query: str, *parameters: str) -> Any:
        """One read in no transaction, on the driver's own cursor, which is several times as fast as Core."""
        self._notice_new_file()
        try:
            return self._first_row(query if self.is_sqlite else query.replace("?", "%s"), parameters)
        except self._faults as error:
            raise self._fault(error) from error

    def _first_row(self, query: str, parameters: tuple[str, ...], retry: bool = True) -> Any:
        connection = self.engine.raw_connection()
        try:
            cursor = connection.cursor()
            cursor.execute(query, parameters)
            rows = cursor.fetchall()
            return rows[0] if rows else None
        except self._faults:
            if self.is_sqlite or not retry:
                raise
            connection.invalidate()
        finally:
            connection.close()
        self.engine.dispose()  # the server may have restarted since these connections were made
        return self._first_row(query, parameters, retry=False)

    def _notice_new_file(self) -> None:
        """An open SQLite connection goes on reading a file that has been deleted, replaced or copied over."""
        if self.path:
            try:
                stat = os.stat(self.path)  # noqa: PTH116 (on every call's path)
            except (OSError, ValueError) as error:
                self._file_state = None
                self.engine.dispose()
                missing = "it does not exist; `toolpolicy apply` or `toolpolicy serve` would create it"
                raise self.unavailable(
                    missing if isinstance(error, FileNotFoundError) else str(error)
                ) from None
            state = (stat.st_ino, stat.st_mtime_ns, stat.st_size)
            if state != self._file_state:
                self.engine.dispose()
                self._file_state = state

    @contextmanager
    def connection(self, *first: str) -> Iterator[Connection]:
        """A connection in autocommit, which has run `first`."""
        self._notice_new_file()
        try:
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
            connection.execution_options(isolation_level="AUTOCOMMIT")
            for statement in statements:
                connection.exec_driver_sql(statement)
        except BaseException:
            _abandon(connection)
            connection.close()
            raise
        return connection

    @contextmanager
    def _transaction(
        self, *begin: str, any_schema: bool = False, writes: bool = False
    ) -> Iterator[Connection]:
        # Begun by hand, because sqlite3's own transactions start late and lose concurrent updates.
        with self.connection(*begin) as connection:
            try:
                if not any_schema:
                    version = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
                    if version != SCHEMA_VERSION:
                        raise self.wrong_schema(version)
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                _abandon(connection)
                raise
            if writes and self.path:
                _empty_log(connection)

    def reading(self, *, any_schema: bool = False) -> AbstractContextManager[Connection]:
        """One consistent view."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        return self._transaction(begin, any_schema=any_schema)

    def writing(self, *, migration: bool = False) -> AbstractContextManager[Connection]:
        """One transaction, under the lock that every writer takes."""
        if self.is_sqlite:
            # Alembic alters an SQLite table by copying and dropping it, which foreign keys would not survive.
            begin = [f"PRAGMA foreign_keys = {'OFF' if migration else 'ON'}", "BEGIN IMMEDIATE"]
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
        if version.isdigit() and version < SCHEMA_VERSION:
            return self.unavailable(f"its schema ({version}) is too old; run `toolpolicy db upgrade`")
        return self.unavailable(
            f"its schema ({version}) is newer than this release's ({SCHEMA_VERSION}), or another program's;"
            " upgrade toolpolicy"
        )

    def _fault(self, error: BaseException) -> DatabaseUnavailableError:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
        absent = "no such table" in cause or "does not exist" in cause
        if absent and ("stamp" in cause or "alembic_version" in cause) and "database" not in cause:
            return self.wrong_schema(None)
        return self.unavailable(cause)


def _abandon(connection: Connection) -> None:
    """Leave no open transaction behind in the pool."""
    try:
        connection.exec_driver_sql("ROLLBACK")
    except SQLAlchemyError:
        connection.invalidate()


def _empty_log(connection: Connection) -> None:
    """Move SQLite's write-ahead log into the file, so that at rest the file alone is the whole database.

    Otherwise a copy of the file would lack this write, and the log would be laid over a restored copy.
    """
    with suppress(SQLAlchemyError):  # the write is safe in the log, whatever happens here
        patience = connection.exec_driver_sql("PRAGMA busy_timeout").scalar()
        try:
            connection.exec_driver_sql("PRAGMA busy_timeout = 250")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {patience}")


_open_databases: WeakSet[Database] = WeakSet()


def _before_fork() -> None:
    # SQLite's file locks do not pass to a child, but its record of them does. So none may be held.
    for database in list(_open_databases):
        if database.path:
            database.engine.dispose()


def _in_child() -> None:
    for database in list(_open_databases):
        database.reload_lock = threading.Lock()
        if database.path or not database.is_sqlite:
            database.engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
