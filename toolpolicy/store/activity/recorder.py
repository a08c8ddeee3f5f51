"""What a door is given so that its answers are recorded."""

import json
from time import time
from typing import Any, TextIO

from ...activity.recorded import RecordedDecision
from ...base.times import iso
from ..sql.database import Database
from .buffer import Batch, Buffer
from .writing import Tables


class Recorder:
    """Call it with each answer. It never raises and never waits, and is safe across threads and forks.

    It records in `database`, or as JSON lines in `log`, or both. Each has a buffer of its own, so that one
    which is stuck does not hold up the other.
    """

    def __init__(self, database: Database | None, log: TextIO | None = None) -> None:
        self._buffers = [Buffer(Tables(database))] if database else []
        if log:
            self._buffers.append(Buffer(_Lines(log), merge=False))

    def __call__(self, answered: Any) -> None:
        try:
            caller, revision, request, decided, check = answered
            decision = (
                RecordedDecision.of_call(caller, request, decided, check)
                if check is not None
                else RecordedDecision.of_resolve(caller, request, decided, revision)
            )
        except Exception:  # whatever is wrong with the record, the answer stands
            for buffer in self._buffers:
                buffer.drop(answered.caller, answered.decision.profile or "")
        else:
            for buffer in self._buffers:
                buffer.add(decision)

    @property
    def unwritten(self) -> int:
        """How many decisions are still only in memory, kept or counted as dropped."""
        return max((buffer.unwritten for buffer in self._buffers), default=0)

    def flush(self) -> bool:
        """Write what is waiting. It gives up after a few seconds without progress, and returns False."""
        return all([buffer.flush() for buffer in self._buffers])  # noqa: C419 (each of them, whatever the first says)

    def close(self) -> None:
        """Call it before closing the database. It is also called when Python exits."""
        for buffer in self._buffers:
            buffer.close()


class _Lines:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, batch: Batch) -> None:
        lines: list[object] = [decision.to_dict(at, count) for decision, at, count in batch.rows]
        for (caller, profile), count in batch.dropped.items():
            head = {"time": iso(time()), "count": count, "kind": "dropped"}
            lines.append(head | {"caller": caller, "profile": profile or None})
        for line in lines:  # one at a time, because several workers share the stream
            self._stream.write(json.dumps(line, separators=(",", ":")) + "\n")
            self._stream.flush()
