"""Remembering used approvals in this process, where the database or the server cannot."""

from collections import OrderedDict

MOST_KEPT = 100_000


class UsedInMemory:
    """Safe across threads."""

    def __init__(self) -> None:
        self._used: OrderedDict[tuple[str | None, str | None], object] = OrderedDict()

    def has(self, run: str | None, call: str | None) -> bool:
        return (run, call) in self._used

    def use(self, run: str | None, call: str | None) -> bool:
        """Returns whether this is the approval's first use."""
        if len(self._used) >= MOST_KEPT:
            self._used.popitem(last=False)
        mine = object()
        return self._used.setdefault((run, call), mine) is mine
