"""Asking recorded calls again in their order, for a change that bears on a limit or on `after`.

Each call is judged under the old policy and the new one, and each policy has a `Ledger` of what the earlier
calls would have spent and marked under it. Where the record lacks something, a call has several possible
actions. If the change could have made a difference to such a call, its answer is unknown.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from ...answers.admission import ADMIT_REQUIRED, ALREADY_ADMITTED, RUN_STOPPED, WITHHELD
from ...base.fields import ACTIONS
from ...policy.decide.calls import CallVerdict
from ...policy.decide.counting import LIMIT_REACHED, Count
from ...policy.decide.decision import Decision
from ...policy.decide.reasons import place_of_memory
from ..masking.arguments import MASKED
from ..question import Question
from ..recorded import RecordedDecision
from .compared import Compared
from .hindsight import Hindsight, would_run
from .history import LONGEST_PAUSE, History, Remembered, Step
from .ledger import Ledger, Moment, Verdicts, lacks_amount

# A call that was refused for one of these reasons would be refused under any policy.
_ALWAYS_REFUSED = {RUN_STOPPED.code, WITHHELD.code, ALREADY_ADMITTED.code}


class Walked(NamedTuple):
    """One call of the week. It has no verdicts if the change leaves it alone, or its answer is unknown."""

    step: Step
    run: Compared
    verdicts: tuple[CallVerdict, CallVerdict] | None = None  # before the change and after it
    is_unknown: bool = False


class _Answer(NamedTuple):
    """What one policy makes of a call."""

    verdicts: Verdicts
    actions: tuple[str, ...]  # each that the call may have got, from the mildest to the strictest
    doubts: set[str]  # the rules and schemas that could not be tested, from `Question.doubts`
    is_past_known: bool  # whether the record has all of the past that the answer depends on

    @property
    def counts(self) -> tuple[Count, ...]:
        return self.verdicts.most.counts


class Walk:
    """One pass through the history. Both policies start the week with the calls that really ran before it."""

    def __init__(
        self, history: History, remembered: Remembered, run_of: Callable[[Question], Compared | None]
    ) -> None:
        self._steps, self._remembered, self._run_of = history.steps, remembered, run_of
        self._hindsight = Hindsight(history.policy_at)
        self._ledgers = Ledger(), Ledger()  # before the change, and after it
        self._gaps_ahead = deque(sorted(history.gaps))
        self._missing_until = float("-inf")  # when the latest gap so far ended
        self._began = dict(history.began)
        self._diverged: set[object] = set()  # the meters and runs whose past the change may have altered

    def calls(self, since: float) -> Iterator[Walked]:
        for _, same_second in groupby(self._steps, key=lambda step: step.at // 1):
            steps = list(same_second)
            calls = [call for step in steps for call in self._take(step, is_earlier=step.at < since)]
            # A row of several calls has only the first one's time, so the others may have come before or
            # after the next row's. That matters if a limit ran out among them.
            is_unordered = any(step.times > 1 for step in steps[:-1])
            ran_out = _ran_out([one for _, answers in calls for one in answers]) if is_unordered else set()
            for walked, answers in calls:
                if ran_out and any(count.meter in ran_out for answer in answers for count in answer.counts):
                    yield Walked(walked.step, walked.run, is_unknown=True)
                elif walked.step.at >= since:
                    yield walked

    def _take(self, step: Step, *, is_earlier: bool) -> Iterator[tuple[Walked, list[_Answer]]]:
        """Judge each of the step's calls, and enter it in the ledgers.

        It comes with both answers if the change may bear on it. `is_earlier` is for one before the week.
        """
        recorded, question = step.decision, step.decision.question
        if not self._remembered.has(question.tool):
            return
        run = self._run_of(question)
        if run is None or run.is_unknown or question.has_masked_name:
            if not recorded.is_check:  # nobody can tell what it spent, so it counts as a gap
                self._missing_until = max(self._missing_until, step.at)
            return
        if not run.remembers(question):
            return
        for _ in range(step.times):
            if not _ALWAYS_REFUSED.isdisjoint(recorded.reasons):
                yield Walked(step, run), []
                continue
            answers = self._answers(step, run)
            if not recorded.is_check:
                self._enter(recorded, answers, has_run=is_earlier)
            if self._may_differ(step, run, answers) and not is_earlier:
                yield _compared(step, run, *answers), answers
            else:
                yield Walked(step, run), []

    def _enter(self, recorded: RecordedDecision, answers: list[_Answer], *, has_run: bool) -> None:
        for ledger, answer in zip(self._ledgers, answers, strict=True):
            has_approvers = bool(answer.verdicts.most.approvers)
            runs = {would_run(recorded, action, has_approvers=has_approvers) for action in answer.actions}
            if has_run or runs != {False}:
                ledger.admit(answer.verdicts, surely=has_run or runs == {True})

    def _answers(self, step: Step, run: Compared) -> list[_Answer]:
        """The old policy's answer, and the new one's."""
        moment, sides = self._moment(step), list(zip(self._ledgers, (run.old, run.new), strict=True))
        answers = [self._answer(step, moment, *side) for side in sides]
        if self._hindsight.reached_a_limit(step, run.old) and _surely_has_room(answers[0]):
            # Calls that are not on record must have used the room up, so judge again with that in mind.
            for ledger, answer in zip(self._ledgers, answers, strict=True):
                ledger.allow_for_unrecorded_calls(answer.verdicts)
            return [self._answer(step, moment, *side) for side in sides]
        return answers

    def _moment(self, step: Step) -> Moment:
        while self._gaps_ahead and self._gaps_ahead[0].start <= step.at:
            self._missing_until = max(self._missing_until, self._gaps_ahead.popleft().end)
        caller, run = step.decision.caller, step.decision.run
        began = self._began.setdefault((caller, run), step.at)
        may_span_a_gap = bool(run) and began < self._missing_until + LONGEST_PAUSE
        return Moment(step.at, caller, run, self._missing_until, run == MASKED or may_span_a_gap)

    def _answer(self, step: Step, moment: Moment, ledger: Ledger, decision: Decision | None) -> _Answer:
        question = step.decision.question
        if step.decision.is_check:
            least = most = _as_checked(question.verdict(decision))
        else:
            least, most = ledger.judge(question, decision, moment)
        doubts = question.doubts(decision, least)
        doubts_at_most = doubts if most is least else question.doubts(decision, most)
        has_amounts = not any(lacks_amount(count) and count.guardrail.enforce for count in most.counts)
        ledger_agrees = (least.action, least.approvers, doubts) == (
            most.action,
            most.approvers,
            doubts_at_most,
        )
        is_past_known = least.action == "forbidden" or (has_amounts and ledger_agrees)

        # The ledger bounds the action by what can be tested, and hindsight by what cannot.
        mildest, strictest = self._hindsight.bounds(step, doubts) if doubts else ("direct", "direct")
        if not has_amounts or not doubts_at_most <= doubts:
            strictest = "forbidden"
        first = max(map(ACTIONS.index, (least.action, mildest)))
        last = max(first, *map(ACTIONS.index, (most.action, strictest)))
        return _Answer(Verdicts(least, most), tuple(ACTIONS[first : last + 1]), doubts, is_past_known)

    def _may_differ(self, step: Step, run: Compared, answers: list[_Answer]) -> bool:
        """Whether the change could alter this call's answer, directly or by way of earlier calls.

        If it could, it could also alter any later call that shares a meter or a marked run with this one.
        """
        shared: set[object] = {count.meter for answer in answers for count in answer.counts}
        if any(one.after for answer in answers for one in answer.verdicts.most.remembered):
            shared.add((step.decision.caller, step.decision.run))
        if not run.bears_on(step.decision.question) and self._diverged.isdisjoint(shared):
            return False
        self._diverged |= shared
        return True


def _surely_has_room(answer: _Answer) -> bool:
    return answer.is_past_known and all(one.code != LIMIT_REACHED for one in answer.verdicts.most.reasons)


def _as_checked(verdict: CallVerdict) -> CallVerdict:
    """A `check` spends and marks nothing, so it refuses a call that a limit or an `after` is about."""
    places = [place_of_memory(one) for one in verdict.remembered if one.enforce]
    if verdict.action == "forbidden" or not places:
        return verdict
    reasons = tuple(replace(ADMIT_REQUIRED, place=place) for place in places)
    return verdict._replace(action="forbidden", reasons=reasons, approvers=())


def _compared(step: Step, run: Compared, was: _Answer, now: _Answer) -> Walked:
    old, new = was.verdicts.least, now.verdicts.least
    is_alike = (old.action, old.approvers, was.doubts) == (new.action, new.approvers, now.doubts)
    if is_alike and was.is_past_known and now.is_past_known:
        return Walked(step, run)
    if len(was.actions) > 1 or len(now.actions) > 1:
        return Walked(step, run, is_unknown=True)
    return Walked(step, run, (_with_action(old, *was.actions), _with_action(new, *now.actions)))


def _with_action(verdict: CallVerdict, action: str) -> CallVerdict:
    return verdict if verdict.action == action else verdict._replace(action=action, approvers=())


def _ran_out(answers: list[_Answer]) -> set[object]:
    """The meters that had room for some of these calls, and not for others."""
    counts = [count for answer in answers for count in answer.counts if count.guardrail.enforce]
    full = {(count.meter, count.limit) for count in counts if count.objection and count.amount}
    return {count.meter for count in counts if not count.objection and (count.meter, count.limit) in full}
