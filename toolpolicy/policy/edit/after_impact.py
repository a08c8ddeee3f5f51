"""How a change alters what guardrails with `after` refuse and ask about. Limits are compared apart."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from ...base.fields import ACTIONS
from ..decide.decision import Decision
from ..decide.gates import Evaluation
from .sides import Changes, Sides, covers, direction, either, woken


def after_changes(sides: Sides) -> Changes:
    """A difference that holds from the start of a run is left out, since `actions` or `rules` has it."""
    return either(*(_changes(sides, later) for later in sides.later.values()))


def _changes(start: Sides, later: Sides) -> Iterator[tuple[str, str]]:
    old, new = _held(later.before), _held(later.after)
    pairs = [(was, now) for now, was in start.kept.items()] + start.newcomers
    for was, now in (pair for pair in pairs if pair[0] in old or pair[1] in new):
        at_first, then = _compare(start, was, now), _compare(later, was, now)
        # Where a guardrail gains or loses `after`, it does what it did, but from another moment.
        is_moved = (was in old) != (now in new)
        if not is_moved and then == at_first:
            continue
        for how in filter(None, (at_first, then) if is_moved else (then,)):
            # A newcomer could not be called at all before, so nothing about it is narrower.
            if now in start.kept or how != "narrower":
                yield now, how


def _held(decision: Decision) -> set[str]:
    """The tools that the woken guardrails refuse, ask about or have rules on."""
    guardrails = woken(decision)

    def held(run: Evaluation) -> int:
        listed = run.listed_by(guardrails, "deny") | run.listed_by(guardrails, "preview")
        return reduce(or_, map(run.guarded_by, guardrails), listed)

    return set(decision.names_of(held))


def _compare(sides: Sides, was: str, now: str) -> str | None:
    before, after = sides.before.verdict(was), sides.after.verdict(now)
    assert before and after
    actions = before.action, after.action
    old, new = map(ACTIONS.index, actions)
    if "forbidden" in actions:
        return direction(new >= old, old >= new)
    had, has = before.enforced_rules, after.enforced_rules
    return direction(new >= old and covers(has, had), old >= new and covers(had, has))
