"""How a change alters who may approve a tool's calls."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, combinations_with_replacement
from typing import NamedTuple

from ..decide.approvers import Lists, asked_about, joined
from ..decide.decision import Decision, ToolVerdict
from ..model.bits import select
from ..rules.rule import Rule
from .limit_impact import Budget, budgets
from .sides import Changes, Sides, direction, either, woken

Test = Rule | Budget
Askers = frozenset[tuple[str, ...]]  # the list of each that asks about a call, which is empty if it has none


class _Asking(NamedTuple):
    """All that decides who is asked about one tool's calls."""

    always: Askers
    tests: frozenset[tuple[Test, tuple[str, ...]]]  # each with its guardrail's list
    otherwise: Lists  # the run's own

    @classmethod
    def of(cls, verdict: ToolVerdict, limits: list[Budget]) -> "_Asking":
        run, tool = verdict.evaluation, verdict.tool
        always = {
            one.approvers for one in run.enforced if asked_about(run, one, rules=False) >> tool.index & 1
        }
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
    """For the calls that need approval on both sides."""
    if not (_has_approvers(sides.before) or _has_approvers(sides.after)):
        return {}
    # As with rules, whatever lets a new person answer shows in some two of a run's earlier calls.
    listing = [one for one, later in zip(sides.wakings, sides.later, strict=True) if _wakes_approvers(later)]
    pairs = {frozenset((one, other)) for one in listing for other in sides.wakings if one != other}
    cases = chain([sides], sides.later, (sides.waking(*pair) for pair in pairs))
    compare = cache(_compare)
    return either(
        *({(name, how) for name, *both in _asked(case) if (how := compare(*both))} for case in cases)
    )


def _asked(sides: Sides) -> Iterator[tuple[str, _Asking, _Asking]]:
    old, new = ([budget for budget, _ in side] for side in budgets(sides))
    former = {now: was for was, now in sides.renamed.items()}
    for run in sides.after.evaluations:
        for name in select(
            run.catalog.names, run.visible & (run.actions["preview"] | run.guarded | run.remembered)
        ):
            was, now = sides.before.verdict(former.get(name, name)), sides.after.verdict(name)
            if was and now and "forbidden" not in (was.action, now.action):
                had, has = ([one for one in side if name in one.tools] for side in (old, new))
                yield name, _Asking.of(was, had), _Asking.of(now, has)


def _has_approvers(decision: Decision) -> bool:
    listing = (one.approvers for one in decision.stored.guardrails if one.enforce)
    return bool(decision.context.approvers) or any(listing)


def _wakes_approvers(sides: Sides) -> bool:
    return any(one.approvers for one in (*woken(sides.before), *woken(sides.after)))


def _compare(old: _Asking, new: _Asking) -> str | None:
    if old == new:
        return None
    failing = ((old.on_failing(r), new.on_failing(r)) for r, _ in old.tests | new.tests if r.may_ask)
    calls = {(old.always, new.always), *((a, b) for a, b in failing if a is not None and b is not None)}
    narrower = wider = True
    # A call can fail several rules. Whatever lets a new person answer shows in some two of them.
    for one, other in combinations_with_replacement(calls, 2):
        if (had := one[0] | other[0]) and (has := one[1] | other[1]):
            was, now = joined(had) or old.otherwise, joined(has) or new.otherwise
            narrower, wider = narrower and _within(now, was), wider and _within(was, now)
    return direction(narrower, wider)


def _within(lists: Lists, others: Lists) -> bool:
    """True only when whoever is in all of `lists` is in all of `others`, whatever the groups hold."""
    return all(any(set(one) <= set(other) for one in lists) for other in others)
