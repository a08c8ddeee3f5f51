"""What a change does to what the limits have counted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model.limits import Limit
from ..model.records import Guardrail, Record
from .renames import Renamer


class Counters(NamedTuple):
    """A limit keeps its count through a new `max` or `action`, and through any rename."""

    moved: dict[str, str]  # from a counter before the change to the one that takes its count over
    dropped: set[str]
    new: list[tuple[Guardrail, Limit]]  # these start at nothing

    @classmethod
    def of(cls, pairs: Sequence[tuple[Record | None, Record | None]], follow: Renamer) -> "Counters":
        olds = [(old, new) for old, new in pairs if isinstance(old, Guardrail)]
        news = [(old, new) for old, new in pairs if isinstance(new, Guardrail)]
        added = [new for old, new in news if old is None]
        unclaimed = {limit.counter(new.name): (new, limit) for _, new in news for limit in new.limits}
        heirs: dict[str, str | None] = {}
        for old, new in olds:
            for limit in old.limits:
                if (counter := limit.counter(old.name)) in heirs:
                    continue
                # A file renames a guardrail by deleting it and adding another.
                owners = [new] if new else added
                same = (one.counter(owner.name) for owner in owners for one in (limit, follow(limit)))
                heir = heirs[counter] = next(filter(unclaimed.__contains__, same), None)
                unclaimed.pop(heir or "", None)
        moved = {old: new for old, new in heirs.items() if new and new != old}
        return cls(moved, {old for old, new in heirs.items() if new is None}, list(unclaimed.values()))

    def heir(self, counter: str) -> str | None:
        """The counter that goes on with this one's count, if any does."""
        return None if counter in self.dropped else self.moved.get(counter, counter)

    def cautions(self) -> Iterator[str]:
        for guardrail, limit in self.new:
            yield (
                f"A new limit of the guardrail {guardrail.name!r} starts at nothing, so earlier calls do not"
                f" count against it. {limit.sentence}"
            )


UNCHANGED = Counters({}, set(), [])
