"""How a change alters who may approve a tool's calls."""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import combinations, combinations_with_replacement
from operator import or_
from typing import NamedTuple

from ..decide.approvers import Lists, asked_about, joined
from ..decide.decision import Decision
from ..decide.verdict import ToolVerdict
from ..model.records import Guardrail
from ..rules.rule import Rule
from .limit_impact import Budget, budgets
from .sides import Changes, Sides, direction, either, woken

Test = Rule | Budget
# The approvers of each guardrail that asks about a call. One that names none has an empty list here.
Askers = frozenset[tuple[str, ...]]


class _Asking(NamedTuple):
    """All that decides who is asked about one tool's calls."""

    always: Askers  # those who ask about every call
    tests: frozenset[tuple[Test, tuple[str, ...]]]  # the rules and limits, each with its approvers
    otherwise: Lists  # the run's own approvers, for when no guardrail names any

    @classmethod
    def of(cls, verdict: ToolVerdict, limits: list[Budget]) -> "_Asking":
        run, tool = verdict.evaluation, verdict.tool
        always = {one.approvers for one in run.enforced if run.listed_by([one], "preview") >> tool.index & 1}
        rules = ((rule, one.approvers) for one, rules in run.rules(tool) if one.enforce for rule in rules)
        own = {()} if verdict.action == "preview" else set()
        tests: list[tuple[Test, tuple[str, ...]]] = [*rules, *((one, one.approvers) for one in limits)]
        return cls(frozenset(always | own), frozenset(tests), joined([run.context.approvers]))

    def on_failing(self, failed: Test) -> Askers | None:
        """Who is sure to ask about a call that fails this rule or limit. None if it is refused."""
        found = [pair for pair in self.tests if _fails_too(pair[0], failed)]
        if not all(test.may_ask for test, _ in found):
            return None
        return self.always.union(names for _, names in found)


def _fails_too(test: Test, failed: Test) -> bool:
    if isinstance(test, Rule):
        return isinstance(failed, Rule) and (test == failed or test.at_least_as_strict_as(failed))
    return isinstance(failed, Budget) and (test == failed or test.at_least_as_strict_as(failed))


def approver_changes(sides: Sides) -> Changes:
    """It compares only the calls that need approval both before and after the change."""
    if not (_has_approvers(sides.before) or _has_approvers(sides.after)):
        return {}
    asked = (one for case, names in _cases(sides) if names for one in _asked(case, names))
    return either((name, how) for name, old, new in asked if (how := _compare(old, new)))


def _has_approvers(decision: Decision) -> bool:
    listing = (one.approvers for one in decision.stored.guardrails if one.enforce)
    return bool(decision.context.approvers) or any(listing)


def _cases(sides: Sides) -> Iterator[tuple[Sides, set[str]]]:
    """The run at its start and further on, each time with the tools that may then have other approvers."""
    at_first = _may_ask(sides, lambda decision: decision.stored.enforced)
    yield sides, at_first.union(sides.after.with_action("preview"))
    asked = {one: _may_ask(later, woken) for one, later in sides.later.items()}
    yield from ((sides.later[one], names) for one, names in asked.items())
    # A run can wake many guardrails. If any set of them lets a new person answer, so does some pair.
    for one, other in combinations(asked, 2):
        if names := asked[one] & asked[other]:
            yield sides.waking(one, other), names


def _may_ask(sides: Sides, guardrails: Callable[[Decision], list[Guardrail]]) -> set[str]:
    """Those of the kept tools that these guardrails may ask about on either side."""
    old, new = (_asked_about(decision, guardrails(decision)) for decision in (sides.before, sides.after))
    return {now for now, was in sides.kept.items() if was in old or now in new}


def _asked_about(decision: Decision, guardrails: list[Guardrail]) -> set[str]:
    return set(decision.names_of(lambda run: reduce(or_, (asked_about(run, one) for one in guardrails), 0)))


def _asked(sides: Sides, names: set[str]) -> Iterator[tuple[str, _Asking, _Asking]]:
    old, new = ([budget for budget, _ in side] for side in budgets(sides))
    for name in names & sides.kept.keys():
        was, now = sides.before.verdict(sides.kept[name]), sides.after.verdict(name)
        assert was and now
        had, has = ([one for one in side if name in one.tools] for side in (old, new))
        yield name, _Asking.of(was, had), _Asking.of(now, has)


def _compare(old: _Asking, new: _Asking) -> str | None:
    if old == new:
        return None
    failing = ((old.on_failing(r), new.on_failing(r)) for r, _ in old.tests | new.tests if r.may_ask)
    calls = {(old.always, new.always), *((a, b) for a, b in failing if a is not None and b is not None)}
    narrower = wider = True
    # A call can fail many rules. If any set of them lets a new person answer, so does some pair.
    for one, other in combinations_with_replacement(calls, 2):
        if (had := one[0] | other[0]) and (has := one[1] | other[1]):
            was, now = joined(had) or old.otherwise, joined(has) or new.otherwise
            narrower, wider = narrower and _within(now, was), wider and _within(was, now)
    return direction(narrower, wider)


def _within(lists: Lists, others: Lists) -> bool:
    """True only when whoever is in all of `lists` is in all of `others`, whatever the groups hold."""
    return all(any(set(one) <= set(other) for one in lists) for other in others)
