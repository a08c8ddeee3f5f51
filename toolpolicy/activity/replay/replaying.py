"""Asking recorded questions again, of the policy before a change and after it."""

from collections.abc import Callable, Iterable

from ...base.fields import ACTIONS
from ...base.times import iso
from ...policy.decide.calls import CallVerdict
from ...policy.edit.replayed import (
    Replay,
    ReplayedCall,
    ReplayedCause,
    ReplayedContext,
    ReplayedInOrder,
    ReplayedQuestions,
)
from ...policy.model.policy import Policy
from ..question import Asked, Question
from .causes import causes_of
from .compared import Compared
from .history import History, Remembered
from .in_order import Walk

MOST_JUDGED = 30_000  # distinct calls whose tool the change bears on
MOST_RUNS = 2_000  # distinct profiles and contexts
MOST_LISTED = 4 * 2**20  # characters of arguments, in all the changed calls together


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
    """The newest questions should come first, since the bounds cut off the rest.

    The history is read only if the change bears on a call that a limit or an `after` is about.
    """
    runs, changes, remembered = _Runs(before, after), _Changes(after), Remembered(before, after)
    calls = unknown = unknown_contexts = judged = with_past = 0
    needs_history = False
    for one in asked:
        question = one.question
        if judged >= MOST_JUDGED or (run := runs.of(question)) is None:
            complete = False
            break
        if not question.profile:
            changes.add_context(one, run)
        if not question.tool:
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
            was, now = question.verdict(run.old), question.verdict(run.new)
            doubts = question.doubts(run.old, was), question.doubts(run.new, now)
            if not any(doubts):
                changes.add(one, run, was, now)
            elif (was.action, was.approvers, doubts[0]) != (now.action, now.approvers, doubts[1]):
                unknown += one.times
    in_order = None
    if needs_history:
        past = history(remembered)
        in_order = _walk(Walk(past, remembered, runs.of), since, changes)
        calls, unknown = calls - with_past + in_order["calls"], unknown + in_order["unknown"]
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


def _walk(walk: Walk, since: float, changes: "_Changes") -> ReplayedInOrder:
    found = ReplayedInOrder(calls=0, unknown=0)
    for step, run, verdicts, is_unknown in walk.calls(since):
        found["calls"] += 1
        found["unknown"] += is_unknown
        if verdicts:
            changes.add(Asked(step.decision.question, 1, step.at, step.at), run, *verdicts)
    return found


class _Runs:
    def __init__(self, before: Policy, after: Policy) -> None:
        self._policies = before, after
        self._runs: dict[tuple[str, str], Compared] = {}

    def of(self, question: Question) -> Compared | None:
        """None once there are too many."""
        key = (question.profile, question.run_keys)
        if key not in self._runs and len(self._runs) < MOST_RUNS:
            self._runs[key] = Compared(question, *self._policies)
        return self._runs.get(key)


class _Changes:
    """The rows of a replay. Those that differ only in how often and when are one, with the newest's time."""

    def __init__(self, after: Policy) -> None:
        self._after = after
        self.causes: dict[object, ReplayedCause] = {}
        self.calls: dict[object, ReplayedCall] = {}
        self.contexts: dict[object, ReplayedContext] = {}
        self.questions = ReplayedQuestions(more=0, fewer=0, reassigned=0)
        self._room = MOST_LISTED

    def add(self, asked: Asked, run: Compared, was: CallVerdict, now: CallVerdict) -> None:
        if (was.action, was.approvers) != (now.action, now.approvers):
            self._add_question(asked, was, now)
        if was.action != now.action:
            self._add_call(asked, run, was.action, now.action)
        if ACTIONS.index(now.action) > ACTIONS.index(was.action):
            self._add_causes(asked, now)

    def _add_causes(self, asked: Asked, now: CallVerdict) -> None:
        for guardrail, rule, why in dict.fromkeys(causes_of(now, self._after)):
            first_at = iso(asked.first_at)
            new = ReplayedCause(
                guardrail=guardrail, rule=rule, why=why, action=now.action, count=0, first_at=first_at
            )
            cause = self.causes.setdefault((guardrail, rule, why, now.action), new)
            cause["count"] += asked.times
            cause["first_at"] = min(cause["first_at"], first_at)

    def _add_question(self, asked: Asked, was: CallVerdict, now: CallVerdict) -> None:
        if was.action == now.action:
            self.questions["reassigned"] += asked.times
        elif now.action == "preview":
            self.questions["more"] += asked.times
        elif was.action == "preview":
            self.questions["fewer"] += asked.times

    def _add_call(self, asked: Asked, run: Compared, before: str, after: str) -> None:
        question = asked.question
        move = (question.profile, run.context_text, question.tool, before, after)
        if (move, question.arguments) not in self.calls:
            self._room -= len(question.arguments or "")
            if self._room < 0 or not question.arguments:
                question = question._replace(arguments=None)
        key = (move, question.arguments)
        if key not in self.calls:
            self.calls[key] = ReplayedCall(
                profile=question.profile or None,
                context=run.context,
                tool=question.tool,
                arguments=question.values,
                before=before,
                after=after,
                count=0,
                last_at=iso(asked.last_at),
            )
        row = self.calls[key]
        row["count"] += asked.times
        row["last_at"] = max(row["last_at"], iso(asked.last_at))

    def add_context(self, asked: Asked, run: Compared) -> None:
        if not (run.gained or run.lost):
            return
        key = (run.context_text, run.gained, run.lost)
        if key not in self.contexts:
            self.contexts[key] = ReplayedContext(
                context=run.context,
                gained=list(run.gained),
                lost=list(run.lost),
                count=0,
                last_at=iso(asked.last_at),
            )
        self.contexts[key]["count"] += asked.times


def is_loosened(row: ReplayedCall) -> bool:
    return ACTIONS.index(row["after"]) < ACTIONS.index(row["before"])
