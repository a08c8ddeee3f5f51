"""What an edit may ask of the store beyond its policy, and following a record through later revisions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ...base.fields import key_of
from .diff import RecordChange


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
        self._renaming = [s for s in steps if s.before_key and s.after_key and s.before_key != s.after_key]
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

    def renames(self, until: int | None = None) -> dict[str, dict[str, str]]:
        """Where each name has got to, by the end or by one revision."""
        return composed(step for step in self._renaming if until is None or step.revision <= until)


def composed(steps: Iterable[Step]) -> dict[str, dict[str, str]]:
    """Several revisions' renames as one."""
    renames: dict[str, dict[str, str]] = {}
    for (_, kind), together in groupby(steps, key=lambda step: (step.revision, step.change.kind)):
        moves = {step.before_key or "": step.change.name for step in together}
        earlier = renames.get(kind, {})
        renames[kind] = moves | {old: moves.get(key_of(name), name) for old, name in earlier.items()}
    return renames
