"""Keeping a snapshot fresh: read the stamp before each answer, and reload when it differs."""

from time import monotonic
from typing import Self

from sqlalchemy import Connection, select

from ..answers.snapshot import Snapshot
from ..policy.decide.request import Request
from . import history, rows
from .sql.database import Database
from .sql.tables import stamp


class Reader:
    def __init__(self, database: Database, max_staleness: float = 0) -> None:
        self.database = database
        self.snapshot: Snapshot | None = None
        self._max_staleness = max_staleness
        self._fresh_until = float("-inf")

    def current(self) -> Snapshot:
        # The deadline is read first: it is set after the snapshot that it vouches for.
        fresh_until, snapshot, now = self._fresh_until, self.snapshot, monotonic()
        if snapshot and now < fresh_until:
            return snapshot
        value = self.database.stamp()
        if snapshot is None or snapshot.stamp != value:
            with self.database.reload_lock, self.database.reading() as connection:
                snapshot = self.load(connection)
        if self._max_staleness:
            self._fresh_until = now + self._max_staleness
        return snapshot

    def load(self, connection: Connection, *, lock: bool = False) -> Snapshot:
        """The snapshot that this transaction sees. `lock` holds off changes by hand until it ends."""
        row = connection.execute(select(stamp).with_for_update() if lock else select(stamp)).one()
        snapshot = self.snapshot
        if snapshot is None or snapshot.stamp != row.value:
            unrecorded = row.value != row.recorded
            policy = rows.load_policy(connection, by_hand=unrecorded)
            snapshot = self.snapshot = Snapshot(policy, row.revision, row.value, unrecorded)
        return snapshot

    def at(self, revision: int | None, stamp_just_read: str | None = None) -> Snapshot:
        """As of a revision, or as it is now."""
        now = self.snapshot
        if now is None or now.stamp != stamp_just_read:
            now = self.current()
        if revision is None or (revision == now.revision and not now.unrecorded):
            return now
        earlier = now.earlier
        if earlier is None or earlier.revision != revision:
            number = Request.parse({"at": revision}).at or 0
            with self.database.reading() as connection:
                latest = connection.execute(select(stamp.c.revision)).scalar_one()
                if number > latest:
                    raise history.no_such_revision(number, latest)
                earlier = now.earlier = Snapshot(history.policy_at(connection, number), number)
        return earlier


class Connected:
    """What the public classes share: a reader, and closing it."""

    _reader: Reader

    def close(self) -> None:
        """Close its connections. An `Engine` that was passed in is left open."""
        self._reader.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
