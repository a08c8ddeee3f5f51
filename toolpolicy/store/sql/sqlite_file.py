"""An SQLite file, which may be replaced under its readers, in a process that may fork."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakSet

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from .engine import LOCK_TIMEOUT
from .forks import ForkBarrier


class _ReadConnection:
    """A connection that stays open between single reads, and knows the number of the schema's last change."""

    def __init__(self, engine: Engine) -> None:
        self._connection = engine.raw_connection()
        self._cursor: Any = self._connection.cursor()
        self.schema_number = 0
        # Reading that number each time would add over a third to the cost of a cached answer. But after any
        # change to the schema SQLite compiles a statement again, and only then does it call the authorizer.
        self._compiled = compiled = [False]

        def notice(*_: object) -> int:
            compiled[0] = True
            return sqlite3.SQLITE_OK

        self._cursor.connection.set_authorizer(notice)

    def rows(self, query: str, parameters: tuple[str, ...]) -> list[Any]:
        rows: list[Any] = self._cursor.execute(query, parameters).fetchall()
        if self._compiled[0]:
            [(self.schema_number,)] = self._cursor.execute("PRAGMA schema_version").fetchall()
            self._compiled[0] = False
        return rows

    def close(self) -> None:
        self._cursor.close()
        self._connection.close()


class _Pool(NamedTuple):
    """The connections that were opened on one state of the file, and of the index of its write-ahead log."""

    file: object
    log: int | None
    idle: list[_ReadConnection]
    writers: list[Connection]


class SQLiteFile:
    """Keeps the connections of single reads and frequent writes. Other transactions open the file anew."""

    def __init__(self, path: str, engine: Engine) -> None:
        self._path = path
        self._log_path = f"{os.path.realpath(path)}-shm"
        self._engine = engine
        self._pool = _Pool(None, None, [], [])
        _files.add(self)

    def rows(self, query: str, parameters: tuple[str, ...]) -> tuple[list[Any], int]:
        """The rows of one read, and the number of the schema's last change."""
        with _fork_barrier:
            pool = self._current_pool()
            idle = pool.idle
            try:
                connection = idle.pop()
            except IndexError:
                connection = _ReadConnection(self._engine)
            try:
                found = connection.rows(query, parameters), connection.schema_number
            except BaseException:
                connection.close()
                raise
            self._note_new_log(pool)
            idle.append(connection)
            if idle is not self._pool.idle:
                _close_all(idle)
            return found

    @contextmanager
    def connection(self, *, keep: bool) -> Iterator[Connection]:
        """With `keep`, one that stays open for the next such use, unless this one ends in an error."""
        with _fork_barrier:
            pool = self._current_pool()
            kept = pool.writers if keep else []
            try:
                connection = kept.pop()
            except IndexError:
                connection = self._engine.connect()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            self._note_new_log(pool)
            kept.append(connection)
            if kept is not self._pool.writers:
                _close_all(kept)

    def close(self) -> None:
        with _fork_barrier:
            self._replace_pool()

    def _current_pool(self) -> _Pool:
        """An open connection would go on reading a file that has been deleted, replaced or copied over."""
        pool = self._pool
        if (pool.file, pool.log) != self._state():
            # Closing the last connection changes the file and deletes its log, so the state is read again.
            self._replace_pool()
            pool = self._replace_pool(*self._state())
        if not pool.idle:
            self._close_stale_connections(pool)
        return pool

    def _state(self) -> tuple[object, int | None]:
        try:
            stat = os.stat(self._path)  # noqa: PTH116 (on every call's path)
        except OSError:
            self._replace_pool()
            raise
        return (stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size), self._log_inode()

    def _note_new_log(self, pool: _Pool) -> None:
        """The first connection makes the log, which must not pass for a change by another process."""
        if pool.log is None and pool is self._pool:
            self._pool = pool._replace(log=self._log_inode())

    def _log_inode(self) -> int | None:
        try:
            return os.stat(self._log_path).st_ino  # noqa: PTH116
        except FileNotFoundError:
            return None

    def _close_stale_connections(self, now: _Pool) -> None:
        """Make sure that a new connection will read the log that other processes write to.

        When any code in a process opens and closes the file, as a copy does, the process loses its locks on
        it. Another may then delete the log and make a new one. SQLite shares the log's index between all the
        connections of a process, so even a new one reads the deleted index until every old one is closed.
        The index also keeps the size of a file that has since been copied over.
        """
        for other in list(_files):
            file, log, *_ = other._pool
            if other._log_path == self._log_path and (file != now.file or log not in (None, now.log)):
                other._replace_pool()
        deadline = time.monotonic() + 1  # for the reads that other threads have begun
        while _holds_deleted_log(self._log_path):
            if time.monotonic() > deadline:
                raise OSError(
                    "its -wal and -shm files were replaced while another connection of this process had them"
                    " open; close that connection, or restart the process"
                )
            time.sleep(0.005)

    def _replace_pool(self, file: object = None, log: int | None = None) -> _Pool:
        old, pool = self._pool, _Pool(file, log, [], [])
        self._pool = pool
        _close_all(old.idle)
        _close_all(old.writers)
        return pool


def _close_all(idle: list[_ReadConnection] | list[Connection]) -> None:
    with suppress(IndexError):  # other threads take from the list too
        while True:
            idle.pop().close()


def _holds_deleted_log(log_path: str) -> bool:
    """Whether this process has open a deleted log of a file that still exists. Only Linux tells."""
    held = set()
    for descriptor in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            held.add(os.readlink(descriptor))  # noqa: PTH115 (as text)
    return f"{log_path} (deleted)" in held and f"{log_path.removesuffix('-shm')} (deleted)" not in held


def leave_no_copies(connection: Connection) -> None:
    """Otherwise a value would stay in the pages that its row has left, where no erase could find it."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete = ON")


def empty_log(connection: Connection) -> bool:
    """Move the write-ahead log into the file, so that at rest the file alone is the whole database.

    Otherwise a copy of the file would lack this write, and the log would be laid over a restored copy.
    Returns False if it could not, as when another connection is reading.
    """
    with suppress(SQLAlchemyError):  # the write is safe in the log, whatever happens here
        connection.exec_driver_sql("PRAGMA busy_timeout = 250")
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
    return False


# A child inherits SQLite's mutexes and its record of file locks, but not the locks or the threads that would
# release them. So a fork waits until no other thread is inside SQLite, and closes every connection first.
_files: WeakSet[SQLiteFile] = WeakSet()
_fork_barrier = ForkBarrier()


def _before_fork() -> None:
    _fork_barrier.close(LOCK_TIMEOUT)
    for file in list(_files):
        file._replace_pool()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_fork_barrier.open,
        after_in_child=lambda: _fork_barrier.open(in_child=True),
    )
