"""An SQLite file, which may be replaced under its readers, in a process that may fork."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

from sqlalchemy import Connection, Engine, PoolProxiedConnection
from sqlalchemy.exc import SQLAlchemyError

from .engine import LOCK_TIMEOUT

_Idle = list[tuple[PoolProxiedConnection, Any]]  # each with its cursor


class SQLiteFile:
    """Keeps the connections of single reads. The engine has no pool: each transaction opens the file anew."""

    def __init__(self, path: str, engine: Engine) -> None:
        self._path = path
        self._engine = engine
        self._kept: tuple[object, _Idle] = (None, [])  # the file's state, and what was opened in that state
        _files.add(self)

    def rows(self, query: str, parameters: tuple[str, ...]) -> list[Any]:
        thread = _enter()
        try:
            idle = self._idle()
            try:
                connection, cursor = idle.pop()
            except IndexError:
                connection = self._engine.raw_connection()
                cursor = connection.cursor()
            try:
                rows: list[Any] = cursor.execute(query, parameters).fetchall()
            except BaseException:
                _close([(connection, cursor)])
                raise
            idle.append((connection, cursor))
            if idle is not self._kept[1]:
                _close(idle)
            return rows
        finally:
            _busy_threads.remove(thread)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        thread = _enter()
        try:
            self._idle()
            yield
        finally:
            _busy_threads.remove(thread)

    def close(self) -> None:
        thread = _enter()
        try:
            self._start_over()
        finally:
            _busy_threads.remove(thread)

    def _idle(self) -> _Idle:
        """An open connection would go on reading a file that has been deleted, replaced or copied over."""
        try:
            stat = os.stat(self._path)  # noqa: PTH116 (on every call's path)
        except OSError:
            self._start_over()
            raise
        state = (stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)
        known, idle = self._kept
        return idle if state == known else self._start_over(state)

    def _start_over(self, state: object = None) -> _Idle:
        idle: _Idle = []
        old, self._kept = self._kept[1], (state, idle)
        _close(old)
        return idle


def _close(idle: _Idle) -> None:
    with suppress(IndexError):  # other threads take from the list too
        while True:
            connection, cursor = idle.pop()
            cursor.close()
            connection.close()


def empty_log(connection: Connection) -> None:
    """Move the write-ahead log into the file, so that at rest the file alone is the whole database.

    Otherwise a copy of the file would lack this write, and the log would be laid over a restored copy.
    """
    with suppress(SQLAlchemyError):  # the write is safe in the log, whatever happens here
        connection.exec_driver_sql("PRAGMA busy_timeout = 250")
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()


# A child inherits SQLite's mutexes and its record of file locks, but not the locks or the threads that would
# release them. So a fork waits until no other thread is inside SQLite, and closes every connection first.
_files: WeakSet[SQLiteFile] = WeakSet()
_busy_threads: list[int] = []
_forking = threading.Lock()


def _enter() -> int:
    thread = threading.get_ident()
    _busy_threads.append(thread)
    if _forking.locked() and _busy_threads.count(thread) == 1:
        _busy_threads.remove(thread)
        with _forking:
            _busy_threads.append(thread)
    return thread


def _before_fork() -> None:
    _forking.acquire()
    deadline = time.monotonic() + LOCK_TIMEOUT
    while set(_busy_threads) - {threading.get_ident()} and time.monotonic() < deadline:
        time.sleep(0.001)
    for file in list(_files):
        file._start_over()


def _in_child() -> None:
    _busy_threads[:] = [thread for thread in _busy_threads if thread == threading.get_ident()]
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_forking.release, after_in_child=_in_child)
