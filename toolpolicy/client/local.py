"""The door of a database that this process reads by itself."""

from ..service.door import Door
from ..store.activity.recorder import Recorder
from ..store.reader import Reader
from ..store.sql.database import Database
from ..store.sql.engine import Target


class LocalDoor(Door):
    """A door that owns its connections. With a `caller`, it records under that name."""

    def __init__(self, target: Target, timeout: float, max_staleness: float, caller: str | None) -> None:
        self._reader = Reader(Database(target, timeout=timeout), max_staleness)
        self._recorder = Recorder(self._reader.database) if caller else None
        super().__init__(self._reader.at, caller or "", record=self._recorder)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()
        self._reader.database.close()
