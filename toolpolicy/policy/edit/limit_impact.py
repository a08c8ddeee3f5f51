"""How a change alters the limits on a tool's calls."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from ...base.fields import ACTIONS
from ..decide.decision import Decision
from ..decide.gates import Evaluation
from ..model.limits import Limit, exact
from ..model.records import Guardrail
from .sides import Changes, Sides, either, woken

_SHARED_MORE_THAN = {"all": ("profile", "caller", "run"), "profile": ("run",), "caller": ("run",), "run": ()}


@dataclass(frozen=True)
class Budget:
    """An enforced limit, in terms that mean the same on both sides of a change."""

    limit: Limit
    counter: str | None  # after the change; None if the change forgets what was spent
    tools: frozenset[str]  # those of `Sides.kept` that it counts
    approvers: tuple[str, ...]

    @property
    def may_ask(self) -> bool:
        return self.limit.action == "preview"

    def at_least_as_strict_as(self, other: "Budget") -> bool:
        """True only when it stops every call that `other` does, even just after the change."""
        return self.counter is not None and self.counter == other.counter and self.allows_no_more_than(other)

    def allows_no_more_than(self, other: "Budget") -> bool:
        """True only when it would stop every call that `other` does, had both counted from the start."""
        mine, theirs = self.limit, other.limit
        return (
            mine.sum == theirs.sum
            and exact(mine.max) <= exact(theirs.max)
            and (mine.span or timedelta.max) >= (theirs.span or timedelta.max)
            and theirs.each in (mine.each, *_SHARED_MORE_THAN[mine.each])
            and ACTIONS.index(mine.action) >= ACTIONS.index(theirs.action)
            and self.tools >= other.tools
        )


Budgets = list[tuple[Budget, set[str]]]  # each with all the tools that it counts, by its own side's names


def budgets(sides: Sides) -> tuple[Budgets, Budgets]:
    """Those before the change, and those after it."""
    old: Budgets = []
    new: Budgets = []
    for guardrail, limit, names in _enforced(sides.before):
        counter = sides.counters.heir(limit.counter(guardrail.name))
        tools = frozenset(now for now, was in sides.kept.items() if was in names)
        old.append((Budget(limit, counter, tools, guardrail.approvers), names))
    for guardrail, limit, names in _enforced(sides.after):
        tools = frozenset(names.intersection(sides.kept))
        new.append((Budget(limit, limit.counter(guardrail.name), tools, guardrail.approvers), names))
    return old, new


def limit_changes(sides: Sides) -> Changes:
    """At the start of a run, and once guardrails with `after` apply."""
    limited = (
        later
        for later in sides.later.values()
        if any(one.limits for one in (*woken(later.before), *woken(later.after)))
    )
    return either(*map(_changes, (sides, *limited)))


def _changes(sides: Sides) -> Iterator[tuple[str, str]]:
    old, new = budgets(sides)
    for was, counted in old:
        heirs = [names for now, names in new if now.at_least_as_strict_as(was)]
        if not heirs:
            yield from ((name, "wider") for name in was.tools)
        for other, name in sides.newcomers:
            if other in counted and not any(name in names for names in heirs):
                yield name, "wider"
    for now, _ in new:
        if not any(was.allows_no_more_than(now) for was, _ in old):
            yield from ((name, "narrower") for name in now.tools)


def _enforced(decision: Decision) -> Iterator[tuple[Guardrail, Limit, set[str]]]:
    for guardrail in decision.stored.enforced:
        for limit in guardrail.limits:
            counted = partial(Evaluation.counted_by, guardrail=guardrail, limit=limit)
            yield guardrail, limit, set(decision.names_of(counted))
