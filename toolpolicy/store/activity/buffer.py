"""The bounded buffer between a decision and its record, and the thread that empties it."""

import atexit
import logging
import os
import threading
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple, Protocol
from weakref import WeakSet

from ...activity.recorded import RecordedDecision
from ...base.times import Clock

MOST_BYTES = 64 * 1024 * 1024
DECISION_BYTES = 500  # what one takes in memory, besides the text of its question
OBJECTION_BYTES = 150
BATCH = 5_000  # rows in one transaction, which is how long a policy write may have to wait on SQLite
INTERVAL = 0.5  # seconds
PATIENCE = 3  # seconds that closing waits for a write which is making no progress

log = logging.getLogger("toolpolicy.activity")


class Batch(NamedTuple):
    rows: list[tuple[RecordedDecision, float, int]]  # with when each was first decided, and how often
    dropped: Counter[tuple[str, str]]  # by caller and profile
    taken_at: float


class Sink(Protocol):
    def write(self, batch: Batch) -> None:
        """Store all of it, or raise. After an error it is given the same batch again."""


class Buffer:
    """`add` never waits for the sink. What does not fit is dropped, and the count goes to the sink later.

    A caller may hold only as much as is still free, so a flood from one leaves room for the others.
    """

    def __init__(self, sink: Sink, clock: Clock, *, merge: bool = True) -> None:
        self._sink = sink
        self._clock = clock
        self._merge = merge  # whether identical decisions in one second share a row, outside runs
        self._start_empty()
        _buffers.add(self)

    def _start_empty(self) -> None:
        self._lock = threading.RLock()
        self._progress = threading.Condition(self._lock)
        self._hurry = threading.Event()
        self._rows: dict[tuple[RecordedDecision, object], list[Any]] = {}
        self._dropped: Counter[tuple[str, str]] = Counter()
        self._writing: Batch | None = None
        self._held: dict[str, int] = {}
        self._free = MOST_BYTES
        self._running = self._closed = self._failing = False
        self._failures = 0

    def add(self, decision: RecordedDecision) -> bool:
        """Returns whether there was room for it."""
        now, fits = self._clock().timestamp(), True
        # A run is read in order, and another of its steps may have come between, in this process or another.
        key = (decision, now // 1 if self._merge and not decision.run else object())
        with self._lock:
            if row := self._rows.get(key):
                row[1] += 1
            else:
                size, held = size_of(decision), self._held.get(decision.caller, 0)
                if held + size > self._free:
                    self._dropped[decision.caller, decision.question.profile] += 1
                    fits = False
                else:
                    self._rows[key] = [now, 1]
                    self._held[decision.caller] = held + size
                    self._free -= size
            if not self._running:
                self._start()
        return fits

    def drop(self, caller: str, profile: str) -> None:
        with self._lock:
            self._dropped[caller, profile] += 1
            if not self._running:
                self._start()

    @property
    def unwritten(self) -> int:
        """The decisions that the sink has neither stored nor been told of as dropped."""
        with self._lock:
            rows, dropped, _ = self._writing or Batch([], Counter(), 0)
            counts = [count for _, _, count in rows] + [count for _, count in self._rows.values()]
            return sum(counts) + dropped.total() + self._dropped.total()

    def flush(self) -> bool:
        """Wait until everything is written, unless a write fails or stalls. Returns whether it all was."""
        with self._lock:
            failures = self._failures
            for _ in range(len(self._rows) // BATCH + 3):  # other threads may never stop adding
                if self._is_empty() or not self._running or self._failures > failures:
                    break
                self._hurry.set()
                if not self._progress.wait(PATIENCE):
                    break
            return self._is_empty()

    def close(self) -> None:
        """Write what is left, and stop trying if that fails. Adding more starts it again."""
        if self._closed or self.flush():
            return
        with self._lock:
            self._closed = True
            self._hurry.set()
            if not self._failing:
                log.warning("%s decisions could not be recorded in time.", f"{self.unwritten:,}")

    def _is_empty(self) -> bool:
        return not (self._rows or self._dropped or self._writing)

    def _start(self) -> None:
        self._closed = False
        try:
            threading.Thread(target=self._run, name="toolpolicy-activity", daemon=True).start()
            self._running = True
        except RuntimeError:  # there are too many threads, or Python is exiting; the next `add` tries again
            pass

    def _run(self) -> None:
        """It ends when it is idle, so a resolver that nobody closed leaves no thread behind."""
        while True:
            if self._failing or len(self._rows) < BATCH:
                self._hurry.wait(INTERVAL)
            with self._lock:
                self._hurry.clear()
                if self._closed or self._is_empty():
                    self._running = False
                    return
                batch = self._writing = self._writing or self._take()
            self._write(batch)

    def _take(self) -> Batch:
        rows, self._rows = self._rows, {}
        if len(rows) > BATCH:
            self._rows = dict(islice(rows.items(), BATCH, None))
        dropped, self._dropped = self._dropped, Counter()
        taken = [(key[0], at, count) for key, (at, count) in islice(rows.items(), BATCH)]
        return Batch(taken, dropped, self._clock().timestamp())

    def _write(self, batch: Batch) -> None:
        try:
            self._sink.write(batch)
        except Exception as error:
            if not self._failing:
                log.warning("Activity is not being recorded, which changes no answer. %s", error)
            with self._lock:
                self._failing = True
                self._failures += 1
                self._progress.notify_all()
            return
        freed: dict[str, int] = {}
        for decision, _, _ in batch.rows:
            freed[decision.caller] = freed.get(decision.caller, 0) + size_of(decision)
        with self._lock:
            for caller, size in freed.items():
                self._held[caller] -= size
                self._free += size
            self._writing, self._failing = None, False
            self._progress.notify_all()


def size_of(decision: RecordedDecision) -> int:
    """About how many bytes it takes in memory."""
    objections = len(decision.watched) + len(decision.enforced)
    return DECISION_BYTES + OBJECTION_BYTES * objections + sum(map(len, filter(None, decision.question)))


_buffers: WeakSet[Buffer] = WeakSet()


def _close_all() -> None:
    for buffer in list(_buffers):
        buffer.close()


def _in_child() -> None:
    """What was waiting at a fork is the parent's to write."""
    for buffer in list(_buffers):
        buffer._start_empty()


atexit.register(_close_all)
# A child of `multiprocessing` skips `atexit`, but runs this hook, which `concurrent.futures` also relies on.
if threading.main_thread().is_alive():
    getattr(threading, "_register_atexit", atexit.register)(_close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
