"""Keeping a snapshot fresh: read the stamp before each answer, and reload when it differs."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from time import monotonic

from sqlalchemy import Connection, select

from ..base.errors import DatabaseUnavailableError
from ..policy.decide.request import Request
from . import rows
from .revisions import changelog
from .runs import stops
from .snapshot import Snapshot
from .sql import schema
from .sql.database import Database
from .sql.forks import Lock
from .sql.tables import stamp


class Reader:
    """Holds the latest snapshot of one database. However many threads ask, each change is loaded once."""

    def __init__(self, database: Database, max_staleness: float = 0) -> None:
        self.database = database
        self.snapshot: Snapshot | None = None
        self._max_staleness = max_staleness
        self._fresh_until = float("-inf")
        self._damage: tuple[str, DatabaseUnavailableError] | None = None  # a stamp that did not load, and why
        self._loading, self._loading_earlier = Lock(), Lock()

    def current(self) -> Snapshot:
        return self._on_time(self._latest())

    def _on_time(self, snapshot: Snapshot) -> Snapshot:
        """Every snapshot is handed out through this, since an exception ends without a change of stamp."""
        return snapshot.as_of(self.database.now()) if snapshot.policy.endings else snapshot

    def _latest(self) -> Snapshot:
        # The deadline is read first: it is set after the snapshot that it vouches for.
        fresh_until, snapshot, now = self._fresh_until, self.snapshot, monotonic()
        if snapshot and now < fresh_until:
            return snapshot
        value = self.database.stamp()
        if snapshot is None or snapshot.stamp != value:
            with self._turn(self._loading):
                snapshot = self._known(value)
                if snapshot is None:
                    with self.database.reading() as connection:
                        snapshot = self.load(connection)
        if self._max_staleness:
            self._fresh_until = now + self._max_staleness
        return snapshot

    @contextmanager
    def _turn(self, lock: Lock) -> Iterator[None]:
        """Wait for another thread's load, for as long as the database still answers."""
        while True:
            with lock.held(self.database.timeout) as taken:
                if taken:
                    yield
                    return
            self.database.stamp()

    def _known(self, value: str) -> Snapshot | None:
        snapshot, damage = self.snapshot, self._damage
        if damage and damage[0] == value:
            raise copy(damage[1])  # the same one would collect a traceback from every call
        return snapshot if snapshot and snapshot.stamp == value else None

    def load(self, connection: Connection, *, lock: bool = False) -> Snapshot:
        """The snapshot that this transaction sees. `lock` holds off changes by hand until it ends."""
        query = select(stamp.c.value, stamp.c.recorded, stamp.c.revision)
        row = connection.execute(query.with_for_update() if lock else query).one()
        value = self.database.stamp_in(connection)
        if snapshot := self._known(value):
            return self._on_time(snapshot)
        unrecorded = row.value != row.recorded
        try:
            schema.require_triggers(self.database, connection)
            policy = rows.load_policy(connection, by_hand=unrecorded)
        except DatabaseUnavailableError as error:
            self._damage = (value, copy(error))
            raise
        # This compiles the catalog now, or every waiting thread would compile its own.
        policy = policy.at(self.database.now())
        snapshot = self.snapshot = Snapshot(
            policy, row.revision, value, unrecorded, stops.stopped(connection)
        )
        return snapshot

    def renewed(self, connection: Connection, snapshot: Snapshot) -> Snapshot:
        """The same snapshot, unless the policy changed while this transaction waited for the lock."""
        if self.database.is_unchanged(connection, snapshot.stamp):
            return self._on_time(snapshot)
        return self.load(connection)

    def at(self, revision: int | None, stamp_just_read: str | None = None) -> Snapshot:
        """As of a revision, or as it is now. Either way, an exception that has ended stays ended."""
        latest = self.snapshot
        if latest is None or latest.stamp != stamp_just_read:
            latest = self.current()
        if revision is None or (revision == latest.revision and not latest.unrecorded):
            return self._on_time(latest)
        earlier = latest.earlier
        if earlier is None or earlier.revision != revision:
            with self._turn(self._loading_earlier):
                earlier = latest.earlier
                if earlier is None or earlier.revision != revision:
                    earlier = latest.earlier = self._load_earlier(Request.parse({"at": revision}).at or 0)
        return self._on_time(earlier)

    def _load_earlier(self, number: int) -> Snapshot:
        with self.database.reading() as connection:
            latest = connection.execute(select(stamp.c.revision)).scalar_one()
            if number > latest:
                raise changelog.no_such_revision(number, latest, "at")
            policy, stopped = changelog.policy_at(connection, number), stops.stopped(connection)
        return Snapshot(policy.at(self.database.now()), number, stopped=stopped)
