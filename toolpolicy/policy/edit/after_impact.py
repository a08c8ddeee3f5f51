"""How a change alters what guardrails with `after` refuse and ask about. Limits are compared apart."""

from collections.abc import Iterator

from ...base.fields import ACTIONS
from ..decide.decision import Decision
from ..model.bits import select
from .sides import Changes, Sides, covers, direction, either, woken


def after_changes(sides: Sides) -> Changes:
    """It leaves out what differs in the same way from the start of a run, which actions and rules tell."""
    return either(*(_changes(sides, later) for later in sides.later.values()))


def _changes(start: Sides, later: Sides) -> Iterator[tuple[str, str]]:
    old, new = _held(later.before), _held(later.after)
    pairs = [(was, now) for now, was in start.kept.items()] + start.newcomers
    for was, now in (pair for pair in pairs if pair[0] in old or pair[1] in new):
        at_first, then = _compare(start, was, now), _compare(later, was, now)
        # A guardrail that gains or loses `after` does what it did, but from another moment.
        is_moved = (was in old) != (now in new)
        for how in filter(None, (at_first, then) if is_moved else (then,) if then != at_first else ()):
            if now in start.kept or how != "narrower":
                yield now, how


def _held(decision: Decision) -> set[str]:
    return {
        name
        for run in decision.evaluations
        for one in woken(decision)
        for tools in (run.listed_by([one], "deny"), run.listed_by([one], "preview"), run.guarded_by(one))
        for name in select(run.catalog.names, tools)
    }


def _compare(sides: Sides, was: str, now: str) -> str | None:
    actions = sides.before.actions[was], sides.after.actions[now]
    old, new = map(ACTIONS.index, actions)
    if "forbidden" in actions:
        return direction(new >= old, old >= new)
    before, after = sides.before.verdict(was), sides.after.verdict(now)
    assert before and after
    had, has = before.enforced_rules, after.enforced_rules
    return direction(new >= old and covers(has, had), old >= new and covers(had, has))
