"""The door of a database that this process reads by itself."""

from ..answers.door import Door
from ..store.reader import Reader
from ..store.sql.database import Database
from ..store.sql.engine import Target


class LocalDoor(Door):
    """A door that owns its connections."""

    def __init__(self, target: Target, timeout: float, max_staleness: float) -> None:
        self._reader = Reader(Database(target, timeout=timeout), max_staleness)
        super().__init__(self._reader.at)

    def close(self) -> None:
        self._reader.database.close()
