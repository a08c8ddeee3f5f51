"""Locks for a process that may fork at any moment."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakSet


class Lock:
    """A re-entrant lock that is free in a forked child, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        _locks.add(self)

    @contextmanager
    def held(self, timeout: float = -1) -> Iterator[bool]:
        """Gives whether the lock was taken in time."""
        lock = self._lock
        taken = lock.acquire(timeout=timeout)
        try:
            yield taken
        finally:
            if taken:
                lock.release()


class ForkBarrier:
    """Any number of threads may be inside. A fork closes it, and waits for them to leave."""

    def __init__(self) -> None:
        self._inside: list[int] = []
        self._closed = threading.Lock()

    def __enter__(self) -> None:
        thread = threading.get_ident()
        self._inside.append(thread)  # before looking, so that a fork which closes it just now sees us
        if self._closed.locked() and self._inside.count(thread) == 1:
            self._inside.remove(thread)
            with self._closed:
                self._inside.append(thread)

    def __exit__(self, *error: object) -> None:
        self._inside.remove(threading.get_ident())

    def close(self, timeout: float) -> None:
        self._closed.acquire()
        deadline = time.monotonic() + timeout
        while set(self._inside) - {threading.get_ident()} and time.monotonic() < deadline:
            time.sleep(0.001)

    def open(self, *, in_child: bool = False) -> None:
        if in_child:
            self._inside[:] = [thread for thread in self._inside if thread == threading.get_ident()]
        self._closed.release()


_locks: WeakSet[Lock] = WeakSet()


def _free_locks() -> None:
    for lock in list(_locks):
        lock._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
