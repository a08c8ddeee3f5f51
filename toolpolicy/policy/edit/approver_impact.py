"""How a change alters who may approve a tool's calls."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

from ..decide.approvers import Lists, asked_about, joined
from ..decide.decision import Decision, ToolVerdict
from ..model.bits import select
from ..rules.rule import Rule

Askers = frozenset[tuple[str, ...]]  # the list of each that asks about a call, which is empty if it has none


class _Asking(NamedTuple):
    """All that decides who is asked about one tool's calls."""

    always: Askers
    rules: frozenset[tuple[Rule, tuple[str, ...]]]  # each with its guardrail's list
    otherwise: Lists  # the run's own

    @classmethod
    def of(cls, verdict: ToolVerdict) -> "_Asking":
        run, tool = verdict.evaluation, verdict.tool
        always = {
            one.approvers for one in run.enforced if asked_about(run, one, rules=False) >> tool.index & 1
        }
        rules = ((rule, one.approvers) for one, rules in run.rules(tool) if one.enforce for rule in rules)
        own = {()} if verdict.action == "preview" else set()
        return cls(frozenset(always | own), frozenset(rules), joined([run.context.approvers]))

    def on_failing(self, failed: Rule) -> Askers | None:
        """Who is sure to ask about a call that fails this rule. None if it is refused."""
        found = [pair for pair in self.rules if pair[0] == failed or pair[0].at_least_as_strict_as(failed)]
        if not all(rule.may_ask for rule, _ in found):
            return None
        return self.always.union(names for _, names in found)


def approver_changes(
    before: Decision, after: Decision, renamed: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """Each tool with `narrower`, `wider` or `changed`, for the calls that need approval on both sides."""
    if not (_has_approvers(before) or _has_approvers(after)):
        return
    former, compare = {new: old for old, new in renamed.items()}, cache(_compare)
    asked = (
        select(run.catalog.names, run.visible & (run.actions["preview"] | run.guarded))
        for run in after.evaluations
    )
    for name in sorted(name for names in asked for name in names):
        was, now = before.verdict(former.get(name, name)), after.verdict(name)
        if not was or not now or "forbidden" in (was.action, now.action):
            continue
        if how := compare(_Asking.of(was), _Asking.of(now)):
            yield name, how


def _has_approvers(decision: Decision) -> bool:
    return bool(decision.context.approvers) or any(one.approvers for one in decision.stored.enforced)


def _compare(old: _Asking, new: _Asking) -> str | None:
    if old == new:
        return None
    failing = ((old.on_failing(r), new.on_failing(r)) for r, _ in old.rules | new.rules if r.may_ask)
    calls = {(old.always, new.always), *((a, b) for a, b in failing if a is not None and b is not None)}
    narrower = wider = True
    # A call can fail several rules. Whatever lets a new person answer shows in some two of them.
    for one, other in combinations_with_replacement(calls, 2):
        if (had := one[0] | other[0]) and (has := one[1] | other[1]):
            was, now = joined(had) or old.otherwise, joined(has) or new.otherwise
            narrower, wider = narrower and _within(now, was), wider and _within(was, now)
    return None if narrower and wider else "narrower" if narrower else "wider" if wider else "changed"


def _within(lists: Lists, others: Lists) -> bool:
    """True only when whoever is in all of `lists` is in all of `others`, whatever the groups hold."""
    return all(any(set(one) <= set(other) for one in lists) for other in others)
