"""The recorded calls that limits and `after` go by, in their order."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ...base.lazy import lazy
from ...policy.decide.past import any_matches
from ...policy.model.policy import Policy
from ...policy.model.records import Guardrail
from ..recorded import RecordedDecision

# A run whose first row comes at least this many seconds after a gap is taken to have no calls in that gap.
LONGEST_PAUSE = 24 * 3600


class Step(NamedTuple):
    """A call, or identical ones that began at this time and came within its second."""

    at: float
    times: int
    decision: RecordedDecision


class Gap(NamedTuple):
    """A stretch of time whose calls may be missing from the record."""

    start: float
    end: float


@dataclass(frozen=True)
class History:
    """Oldest first. Before the week that is replayed, `steps` has only the calls that ran."""

    steps: Iterable[Step]
    gaps: list[Gap]
    began: Mapping[tuple[str, str], float]  # a run's first row, by caller and run, if that is near a gap
    policy_at: Callable[[int], Policy | None]  # by revision
    complete: bool  # whether it has the whole week


class Remembered:
    """The tools that a limit or an `after` is about in any of some policies, and how far back those look."""

    def __init__(self, *policies: Policy) -> None:
        self._policies = policies
        found = [one for side in policies for one in side.of(Guardrail).values() if one.limits or one.after]
        self._guardrails = found if any(one.enforce for one in found) else []
        self.has = cache(self._has)

    @property
    def reach(self) -> float:
        """How many seconds back a call can bear on another."""
        spans = [limit.span for one in self._guardrails for limit in one.limits]
        if None in spans or any(one.after for one in self._guardrails):
            return float("inf")
        return max((span.total_seconds() for span in spans if span), default=0)

    @lazy
    def _entries(self) -> set[str]:
        lists = [limit.tools for one in self._guardrails for limit in one.limits]
        for one in self._guardrails:
            if one.after:
                lists += [one.after, one.restricted]
        return {entry for entries in lists for entry in entries}

    def _has(self, name: str) -> bool:
        """Whether some run may have this tool remembered. A call by source means any tool of its ability."""
        for policy in self._policies if self._entries else ():
            catalog = policy.catalog
            tool = catalog.get(name)
            remembered = catalog.matching(self._entries, removing=True)
            if tool and catalog.matching([tool.ability.name]) & remembered:
                return True
        return any_matches(self._entries, [name.lower()])
