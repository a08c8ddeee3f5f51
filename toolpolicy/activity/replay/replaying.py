"""Asking recorded questions again, of the policy before a change and after it."""

from collections.abc import Callable, Iterable

from ...base.times import iso
from ...policy.edit.replayed import Replay, ReplayedInOrder
from ...policy.model.policy import Policy
from ..question import Asked, Question
from .changes import Changes, is_loosened
from .compared import Compared
from .history import History, Remembered
from .in_order import Walk

MOST_JUDGED = 30_000  # distinct calls whose tool the change bears on
MOST_RUNS = 2_000  # distinct profiles and contexts


def replay(
    asked: Iterable[Asked],
    history: Callable[[Remembered], History],
    before: Policy,
    after: Policy,
    since: float,
    *,
    dropped: int,
    complete: bool,
) -> Replay:
    """Replay the questions in `asked`. The newest should come first, since the bounds cut off the rest.

    Most calls can be judged alone. Those that a limit or an `after` is about depend on the calls before them,
    so if the change bears on one, the `history` is read and they are all judged in their order.
    """
    runs, changes, remembered = _Runs(before, after), Changes(after), Remembered(before, after)
    calls = unknown = unknown_contexts = judged = with_past = 0
    needs_history = False
    for one in asked:
        question = one.question
        if judged >= MOST_JUDGED or (run := runs.of(question)) is None:
            complete = False
            break
        if not question.profile:  # a stored profile's tools are in the change's impact already
            changes.add_context(one, run)
        if not question.tool:  # a resolve
            unknown_contexts += one.times if run.is_unknown and not question.profile else 0
            continue
        calls += one.times
        if run.is_unknown or question.has_masked_name:
            unknown += one.times
        elif remembered.has(question.tool) and run.remembers(question):
            with_past += one.times
            needs_history |= run.bears_on(question)
        elif run.bears_on(question):
            judged += 1
            unknown += _judge_alone(one, run, changes)
    in_order = None
    if needs_history:
        past = history(remembered)
        in_order = _judge_in_order(Walk(past, remembered, runs.of), since, changes)
        calls += in_order["calls"] - with_past  # the walk has counted those calls again
        unknown += in_order["unknown"]
        complete &= past.complete
    found = Replay(
        since=iso(since),
        calls=calls,
        unknown=unknown,
        dropped=dropped,
        complete=complete,
        # What is newly let through comes first, and then the commonest.
        changed=sorted(changes.calls.values(), key=lambda row: (not is_loosened(row), -row["count"])),
        contexts=sorted(changes.contexts.values(), key=lambda row: (not row["gained"], -row["count"])),
    )
    if unknown_contexts:
        found["unknown_contexts"] = unknown_contexts
    if any(changes.questions.values()):
        found["questions"] = changes.questions
    if changes.causes:
        found["causes"] = sorted(changes.causes.values(), key=lambda row: -row["count"])
    if in_order:
        found["in_order"] = in_order
    return found


def _judge_alone(asked: Asked, run: Compared, changes: Changes) -> int:
    """Add the calls to `changes`, or return their number if their answer is unknown."""
    question = asked.question
    was, now = question.verdict(run.old), question.verdict(run.new)
    old_doubts, new_doubts = question.doubts(run.old, was), question.doubts(run.new, now)
    if not (old_doubts or new_doubts):
        changes.add_call(asked, run, was, now)
        return 0
    # Rules that cannot be tested make no difference if they are the same on both sides.
    is_alike = (was.action, was.approvers, old_doubts) == (now.action, now.approvers, new_doubts)
    return 0 if is_alike else asked.times


def _judge_in_order(walk: Walk, since: float, changes: Changes) -> ReplayedInOrder:
    found = ReplayedInOrder(calls=0, unknown=0)
    for step, run, verdicts, is_unknown in walk.calls(since):
        found["calls"] += 1
        found["unknown"] += is_unknown
        if verdicts:
            changes.add_call(Asked(step.decision.question, 1, step.at, step.at), run, *verdicts)
    return found


class _Runs:
    """Each distinct profile or context is compared once."""

    def __init__(self, before: Policy, after: Policy) -> None:
        self._policies = before, after
        self._runs: dict[tuple[str, str], Compared] = {}

    def of(self, question: Question) -> Compared | None:
        """None once there are too many."""
        key = (question.profile, question.run_keys)
        if key not in self._runs and len(self._runs) < MOST_RUNS:
            self._runs[key] = Compared(question, *self._policies)
        return self._runs.get(key)
