"""Handing runtimes' decisions to the activity."""

import json
from collections.abc import Mapping
from typing import Protocol, TextIO

from ..activity.recorded import RecordedDecision
from ..answers.values import Check, ToolSet
from ..base.times import Clock, iso
from ..policy.decide.decision import Decision
from ..policy.decide.request import Request
from ..settings import Settings
from ..store.activity.buffer import Batch, Buffer
from ..store.activity.trimming import Limits
from ..store.activity.writing import TableSink
from ..store.sql.database import Database
from .caller import Caller


class Tally(Protocol):
    """What a server counts for its metrics."""

    def decided(self, request: Request, answer: ToolSet | Check) -> None: ...
    def dropped(self) -> None: ...
    def webhook_failed(self) -> None: ...


class Recorder:
    """It never raises and never waits, and is safe across threads and forks.

    It records in `database`, or as JSON lines in `log`, or both, or nowhere. Each has a buffer of its own, so
    that one which is stuck does not hold up the other. Its `tally` hears of each decision, recorded or not.
    """

    def __init__(
        self, database: Database | None, log: TextIO | None, settings: Settings, clock: Clock
    ) -> None:
        self.tally: Tally | None = None
        self._buffers = []
        if database:
            limits = Limits(settings.activity_days, settings.activity_megabytes)
            self._buffers.append(Buffer(TableSink(database, limits), clock))
        if log:
            self._buffers.append(Buffer(_LineSink(log), clock, merge=False))

    def record(self, caller: Caller, request: Request, decision: Decision, answer: ToolSet | Check) -> None:
        """`answer` has the true reasons, whatever the caller is told."""
        if request.at is not None:
            return
        if self.tally:
            self.tally.decided(request, answer)
        if not self._buffers or not (request.record or caller.is_audited):
            return
        try:
            recorded = RecordedDecision.of(caller.name, request, decision, answer)
        except Exception:  # whatever is wrong with the record, the answer stands
            is_kept = False
            for buffer in self._buffers:
                buffer.drop(caller.name, decision.profile or "")
        else:
            is_kept = True
            for buffer in self._buffers:
                is_kept &= buffer.add(recorded)
        if self.tally and not is_kept:
            self.tally.dropped()

    def close(self) -> None:
        """Call it before closing the database. The buffers are also closed when Python exits."""
        for buffer in self._buffers:
            buffer.close()


class _LineSink:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, batch: Batch) -> None:
        lines: list[Mapping[str, object]] = [
            decision.to_dict(at, count) for decision, at, count in batch.rows
        ]
        for (caller, profile), count in batch.dropped.items():
            head = {"time": iso(batch.taken_at), "count": count, "kind": "dropped"}
            lines.append(head | {"caller": caller, "profile": profile or None})
        for line in lines:  # one at a time, because several workers share the stream
            self._stream.write(json.dumps(line, separators=(",", ":")) + "\n")
            self._stream.flush()
