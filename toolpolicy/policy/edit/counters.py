"""What a change does to what the limits have counted."""

from collections.abc import Iterator
from typing import NamedTuple

from ..model.bits import select
from ..model.catalog import Catalog
from ..model.limits import Limit
from ..model.policy import Policy
from ..model.records import Guardrail
from .diff import Pairs
from .renames import Renamer


class Counters(NamedTuple):
    """Which limits keep their counts through a change.

    A limit keeps its count when it gets a new `max` or `action`, when anything is renamed, and when its
    tools are listed in other words.
    """

    moved: dict[str, str]  # from a counter before the change to the one that takes its count over
    dropped: set[str]
    new: list[tuple[Guardrail, Limit]]  # these start at nothing

    @classmethod
    def of(cls, pairs: Pairs, follow: Renamer, after: Policy) -> "Counters":
        changed = [(old, new) for old, new in pairs if isinstance(new, Guardrail)]
        added = [new for old, new in changed if old is None]
        unclaimed = {limit.counter(new.name): (new, limit) for _, new in changed for limit in new.limits}
        # Each old limit, with the guardrails in which it may go on. A file renames a guardrail by deleting
        # it and adding another, so a deleted guardrail's limits may go on in any that is added.
        olds = {
            limit.counter(old.name): (limit, [new] if new else added)
            for old, new in pairs
            if isinstance(old, Guardrail)
            for limit in old.limits
        }

        def is_same(old: Limit, new: Limit) -> bool:
            return new.counter("") in (old.counter(""), follow(old).counter(""))

        def is_reworded(old: Limit, new: Limit) -> bool:
            return is_same(old.but(tools=new.tools), new) and _covers(after.catalog, new, follow(old))

        heirs: dict[str, str] = {}
        for goes_on in (is_same, is_reworded):  # exact matches get the first choice
            for counter, (limit, owners) in olds.items():
                found = (
                    key for key, (owner, new) in unclaimed.items() if owner in owners and goes_on(limit, new)
                )
                if counter not in heirs and (heir := next(found, None)):
                    heirs[counter] = heir
                    del unclaimed[heir]
        moved = {old: new for old, new in heirs.items() if new != old}
        return cls(moved, olds.keys() - heirs.keys(), list(unclaimed.values()))

    def heir(self, counter: str) -> str | None:
        """The counter that goes on with this one's count, if any does."""
        return None if counter in self.dropped else self.moved.get(counter, counter)

    def cautions(self) -> Iterator[str]:
        for guardrail, limit in self.new:
            yield (
                f"A new limit of the guardrail {guardrail.name!r} starts at nothing, so earlier calls do not"
                f" count against it. {limit.sentence}"
            )


def _covers(catalog: Catalog, new: Limit, old: Limit) -> bool:
    """Whether it counts all the same tools, and any others are only more projections of their abilities."""
    had, has = (catalog.matching(limit.tools, removing=True) for limit in (old, new))
    alike = catalog.matching([tool.ability.name for tool in select(catalog.tools, had)], removing=True)
    return bool(had) and not had & ~has and not has & ~alike


UNCHANGED = Counters({}, set(), [])
