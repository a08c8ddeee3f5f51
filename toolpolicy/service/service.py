"""What every use case works with."""

from typing import TextIO

from ..base.times import Clock, system_clock
from ..settings import Settings
from ..store.reader import Reader
from ..store.sql.database import Database
from ..store.sql.engine import Target
from .last_seen import LastSeen
from .recorder import Recorder


class Service:
    """One database, its latest snapshot, the settings and the clock. It connects on first use.

    With `record` it records runtimes' decisions in the database, and with `decision_log` as JSON lines.
    """

    def __init__(
        self,
        target: Target,
        *,
        timeout: float | None = None,
        max_staleness: float = 0,
        record: bool = False,
        decision_log: TextIO | None = None,
        settings: Settings | None = None,
        clock: Clock = system_clock,
    ) -> None:
        self.settings = settings or Settings()
        self.now = clock
        self.database = Database(target, timeout=timeout, clock=clock)
        self.reader = Reader(self.database, max_staleness)
        self.last_seen = LastSeen(self.database)
        self.recorder = Recorder(self.database if record else None, decision_log, self.settings, clock)

    def close(self) -> None:
        """Write what is left of the activity, and close the connections."""
        self.recorder.close()
        self.last_seen.close()
        self.database.close()
