"""Asking recorded calls again in their order, for a change that bears on a limit or on `after`."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple

from ...answers.admission import ADMIT_REQUIRED, ALREADY_ADMITTED, PRESUMED_TO_RUN, RUN_STOPPED, WITHHELD
from ...base.fields import ACTIONS
from ...policy.decide.calls import CallVerdict
from ...policy.decide.counting import LIMIT_REACHED, Count
from ...policy.decide.decision import Decision
from ...policy.decide.reasons import Place
from ..masking.arguments import MASKED
from ..question import Question
from ..recorded import UNASKED, RecordedDecision
from .compared import Compared
from .history import LONGEST_PAUSE, History, Remembered, Step
from .ledger import Ledger, Moment, Verdicts, is_unknown

_NO_POLICY_HELPS = {RUN_STOPPED.code, WITHHELD.code, ALREADY_ADMITTED.code}
_OF_VALUES = {"rule_failed", "schema_mismatch"}


class Walked(NamedTuple):
    """One call of the week. It has no verdicts if the change leaves it alone, or its answer is unknown."""

    step: Step
    run: Compared
    verdicts: tuple[CallVerdict, CallVerdict] | None = None  # before the change and after it
    is_unknown: bool = False


class _Answer(NamedTuple):
    """What one policy makes of a call."""

    verdicts: Verdicts
    actions: tuple[str, ...]  # those that it may have got, the mildest first
    doubts: set[str]  # as in `Question.doubts`
    is_past_known: bool  # as far as this call depends on it

    @property
    def counts(self) -> tuple[Count, ...]:
        return self.verdicts.most.counts


class Walk:
    """Both policies start the week with the calls that really ran before it."""

    def __init__(
        self, history: History, remembered: Remembered, run_of: Callable[[Question], Compared | None]
    ) -> None:
        self._history, self._remembered, self._run_of = history, remembered, run_of
        self._ledgers = Ledger(), Ledger()
        self._gaps, self._missing_until = deque(sorted(history.gaps)), float("-inf")
        self._began = dict(history.began)
        self._decided: dict[tuple[int, str, str], Decision | None] = {}
        self._apart: set[object] = set()  # the meters and runs whose past the change may have altered

    def calls(self, since: float) -> Iterator[Walked]:
        for _, group in groupby(self._history.steps, key=lambda step: step.at // 1):
            steps = list(group)
            found = [call for step in steps for call in self._take(step, has_run=step.at < since)]
            # The later calls of a merged row may have come before or after the next row's.
            is_unordered = any(step.times > 1 for step in steps[:-1])
            filled = (
                _filled([answer for _, answers in found for answer in answers]) if is_unordered else set()
            )
            for walked, answers in found:
                if any(count.meter in filled for answer in answers for count in answer.counts):
                    yield Walked(walked.step, walked.run, is_unknown=True)
                elif walked.step.at >= since:
                    yield walked

    def _take(self, step: Step, *, has_run: bool) -> Iterator[tuple[Walked, list[_Answer]]]:
        """Each of the step's calls, with both answers if the change may bear on it."""
        recorded, question = step.decision, step.decision.question
        if not self._remembered.has(question.tool):
            return
        run = self._run_of(question)
        if run is None or run.is_unknown or question.has_masked_name:
            if not recorded.is_check:
                self._missing_until = max(self._missing_until, step.at)
            return
        if not run.remembers(question):
            return
        for _ in range(step.times):
            if not _NO_POLICY_HELPS.isdisjoint(recorded.reasons):
                yield Walked(step, run), []
                continue
            answers = self._answers(step, run)
            for ledger, answer in zip(self._ledgers, answers, strict=True):
                runs = {True} if has_run else {_would_run(recorded, answer, one) for one in answer.actions}
                if runs != {False} and not recorded.is_check:
                    ledger.admit(answer.verdicts, surely=runs == {True})
            if self._may_differ(step, run, answers) and not has_run:
                yield _compared(step, run, *answers), answers
            else:
                yield Walked(step, run), []

    def _answers(self, step: Step, run: Compared) -> list[_Answer]:
        moment, sides = self._moment(step), list(zip(self._ledgers, (run.old, run.new), strict=True))
        answers = [self._answer(step, moment, *side) for side in sides]
        if self._met_unrecorded_calls(step, run, answers[0]):
            for ledger, answer in zip(self._ledgers, answers, strict=True):
                ledger.doubt(answer.verdicts)
            return [self._answer(step, moment, *side) for side in sides]
        return answers

    def _moment(self, step: Step) -> Moment:
        while self._gaps and self._gaps[0].start <= step.at:
            self._missing_until = max(self._missing_until, self._gaps.popleft().end)
        caller, run = step.decision.caller, step.decision.run
        began = self._began.setdefault((caller, run), step.at)
        is_run_missing = run == MASKED or (bool(run) and began < self._missing_until + LONGEST_PAUSE)
        return Moment(step.at, caller, run, self._missing_until, is_run_missing)

    def _answer(self, step: Step, moment: Moment, ledger: Ledger, decision: Decision | None) -> _Answer:
        question = step.decision.question
        if step.decision.is_check:
            checked = _as_checked(question.verdict(decision))
            least, most = verdicts = Verdicts(checked, checked)
        else:
            least, most = verdicts = ledger.judge(question, decision, moment)
        doubts = question.doubts(decision, least)
        has_amounts = not any(is_unknown(count) and count.guardrail.enforce for count in most.counts)
        is_past_known = least.action == "forbidden" or (
            has_amounts
            and (least.action, least.approvers) == (most.action, most.approvers)
            and (least is most or doubts == question.doubts(decision, most))
        )
        mildest, strictest = self._told_by_record(step, doubts) if doubts else ("direct", "direct")
        first = max(map(ACTIONS.index, (least.action, mildest)))
        last = max(map(ACTIONS.index, (most.action, strictest)))
        if not has_amounts or (least is not most and not question.doubts(decision, most) <= doubts):
            last = ACTIONS.index("forbidden")
        return _Answer(verdicts, tuple(ACTIONS[first : max(first, last) + 1]), doubts, is_past_known)

    def _told_by_record(self, step: Step, doubts: set[str]) -> tuple[str, str]:
        """The mildest and the strictest action of some rules and schemas whose values were not kept.

        If the call was held against just those when it was made, its row tells how it did.
        """
        recorded, question, then = step.decision, step.decision.question, self._then(step)
        verdict = question.verdict(then)
        tested = question.doubts(then, verdict)
        if then is None or not doubts <= tested or recorded.outcome == "declined":
            return "direct", "forbidden"
        if _OF_VALUES.isdisjoint(recorded.reasons):
            # Only these rows are sure to have the reasons that merely ask.
            has_all = recorded.outcome in ("allowed", "asked")
            may_ask = not has_all and any(rule.may_ask for _, rule in verdict.untested)
            return "direct", "preview" if may_ask else "direct"
        is_theirs = doubts == tested and not (verdict.failed or then.stored.dormant)
        if is_theirs and recorded.outcome == "asked":
            return "preview", "preview"
        return recorded.action if is_theirs and not recorded.rests_on_runtime else "direct", "forbidden"

    def _then(self, step: Step) -> Decision | None:
        """The run under the policy of its day."""
        revision, question = step.decision.revision, step.decision.question
        key = (revision, question.profile, question.run_keys)
        if key not in self._decided:
            policy, day = self._history.policy_at(revision), datetime.fromtimestamp(step.at, UTC)
            self._decided[key] = question.decide(policy.at(day)) if policy else None
        return self._decided[key]

    def _met_unrecorded_calls(self, step: Step, run: Compared, was: _Answer) -> bool:
        """Whether the call reached one of today's limits, though the calls on record leave room."""
        if LIMIT_REACHED not in step.decision.reasons or not was.is_past_known:
            return False
        if any(reason.code == LIMIT_REACHED for reason in was.verdicts.most.reasons):
            return False
        then = self._then(step)
        return bool(then and run.old and then.stored.guardrails == run.old.stored.guardrails)

    def _may_differ(self, step: Step, run: Compared, answers: list[_Answer]) -> bool:
        """If it may, so may any later call that goes by what this one spends or marks."""
        shared: set[object] = {count.meter for answer in answers for count in answer.counts}
        if any(one.after for answer in answers for one in answer.verdicts.most.remembered):
            shared.add((step.decision.caller, step.decision.run))
        if not run.bears_on(step.decision.question) and self._apart.isdisjoint(shared):
            return False
        self._apart |= shared
        return True


def _as_checked(verdict: CallVerdict) -> CallVerdict:
    """A `check` fails closed where a call must be remembered."""
    places = [Place.of(one, "after" if one.after else "limits") for one in verdict.remembered if one.enforce]
    if verdict.action == "forbidden" or not places:
        return verdict
    reasons = tuple(replace(ADMIT_REQUIRED, place=place) for place in places)
    return verdict._replace(action="forbidden", reasons=reasons, approvers=())


def _would_run(recorded: RecordedDecision, answer: _Answer, action: str) -> bool | None:
    """None where a person would have been asked, and the record does not have their answer."""
    if action != "preview":
        return action == "direct"
    if not set(PRESUMED_TO_RUN).isdisjoint(recorded.reasons):
        return None if answer.verdicts.most.approvers else True
    if recorded.outcome in ("asked", "approved", "declined"):
        return recorded.outcome == "approved"
    return None if set(UNASKED).isdisjoint(recorded.reasons) else False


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


def _filled(answers: list[_Answer]) -> set[object]:
    """The meters that had room for some of these calls, and not for others."""
    counts = [count for answer in answers for count in answer.counts if count.guardrail.enforce]
    full = {(count.meter, count.limit) for count in counts if count.objection and count.amount}
    return {count.meter for count in counts if not count.objection and (count.meter, count.limit) in full}
