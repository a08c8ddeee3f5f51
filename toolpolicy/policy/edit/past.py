"""What an edit may ask of the store beyond its policy, and following a record through later revisions."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ...base.fields import key_of
from .diff import RecordChange
from .renames import Rename, Renames, composed


class Step(NamedTuple):
    """What one revision did to one record. A key is None on the side where the record did not exist."""

    revision: int
    author: str
    before_key: str | None
    after_key: str | None
    change: RecordChange

    def __str__(self) -> str:
        return f"revision {self.revision}, by {self.author}"


class Past:
    """The store's history. This one is for a policy that has no store, and so has none."""

    def since(self, revision: int) -> Sequence[Step]:
        """The steps of all later revisions, oldest first."""
        return ()


class Trail:
    """The steps after some revision, arranged for following records and names through them."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self._renames = [
            Rename(step.revision, step.change.kind, step.before_key, step.change.name)
            for step in steps
            if step.before_key and step.after_key and step.before_key != step.after_key
        ]
        self._by_key: dict[tuple[str, str], list[Step]] = {}
        for step in steps:
            # A step is found by the name that it started from, and a creation by the name that it took.
            key = step.before_key or step.after_key or ""
            self._by_key.setdefault((step.change.kind, key), []).append(step)

    def of(self, kind: str, name: str) -> Iterator[Step]:
        """The steps of the record that had this name. One that is deleted and made again is the same one."""
        key, revision = key_of(name), 0
        while step := next((s for s in self._by_key.get((kind, key), ()) if s.revision > revision), None):
            yield step
            key, revision = step.after_key or key, step.revision

    def renames(self, until: int | None = None) -> Renames:
        """What each old name has become, in the end or by the revision `until`."""
        return composed(one for one in self._renames if until is None or one.revision <= until)

    def last_about(self, records: Collection[tuple[str, str]]) -> Step | None:
        """The latest step that made, changed or deleted a record with one of these kinds and keys."""
        for step in reversed(self.steps):
            if any((step.change.kind, key) in records for key in (step.before_key, step.after_key)):
                return step
        return None
