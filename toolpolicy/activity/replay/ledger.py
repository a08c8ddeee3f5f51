"""What the recorded calls would have spent and marked under one policy.

The record may not tell whether a call would have run, or what it would have spent. So a ledger has two
accounts: the least that can have been spent and marked, and the most. Spending or marking more never loosens
an answer, so the true answer lies between those of the two accounts, and is known where they agree.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from datetime import UTC, datetime
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ...policy.decide.calls import CallVerdict
from ...policy.decide.counting import Count
from ...policy.decide.decision import Decision
from ...policy.decide.past import Mark, Meter, Past
from ..masking.arguments import MASKED
from ..question import Question
from .compared import awake

_PAST_ANY_LIMIT = Fraction(10**400)  # stands for an unknown amount, and is larger than any float


class Moment(NamedTuple):
    """Who makes a call and when, and what the record lacks by then."""

    at: float
    caller: str
    run: str
    missing_until: float  # calls may be missing from before this time
    is_run_missing: bool  # whether some of the missing calls may be this run's


class _Window:
    """What has been spent on one meter, and has not yet left the meter's span."""

    def __init__(self) -> None:
        self._total = Fraction(0)
        self._leaving: deque[tuple[float, Fraction]] = deque()  # when each amount leaves, soonest first

    def add(self, amount: Fraction, until: float) -> None:
        self._total += amount
        self._leaving.append((until, amount))

    def total(self, now: float) -> Fraction:
        while self._leaving and self._leaving[0][0] <= now:
            self._total -= self._leaving.popleft()[1]
        return self._total


class _Account(Past):
    """The past of all runs. `judge` sees it as the past of the one call that `move_to` last gave it."""

    moment: Moment

    def __init__(self) -> None:
        super().__init__()
        self._spent: dict[Meter, _Window] = defaultdict(_Window)
        self._marks: dict[tuple[str, str], frozenset[Mark]] = {}
        self._after = lru_cache(maxsize=1024)(Decision.after)

    def move_to(self, moment: Moment) -> None:
        self.moment, self.caller, self.run = moment, moment.caller, moment.run or None

    def woken(self, decision: Decision) -> Decision:
        """The decision with the guardrails whose `after` the run has met."""
        return self._after(decision, self._marks.get((self.caller, self.moment.run), frozenset()))

    def used(self, meter: Meter) -> Fraction:
        return self._spent[meter].total(self.moment.at)

    def freed_at(self, meter: Meter, amount: Fraction) -> datetime:
        return datetime.fromtimestamp(0, UTC)  # it is only for a message, which no replay shows

    def spend(self, amounts: dict[Meter, Fraction]) -> None:
        for meter, amount in amounts.items():
            if not self._is_of_masked_run(meter):
                span = meter.span.total_seconds() if meter.span else float("inf")
                self._spent[meter].add(amount, self.moment.at + span)

    def mark(self, marks: Iterable[Mark]) -> None:
        if marks and self.run != MASKED:
            run = self.caller, self.moment.run
            self._marks[run] = self._marks.get(run, frozenset()).union(marks)

    def _is_of_masked_run(self, meter: Meter) -> bool:
        """Runs whose ids were masked cannot be told apart."""
        return self.run == MASKED and meter.scope.endswith(f"\n{MASKED}")


class _WorstCase(_Account):
    """An account in which the calls that are missing from the record did all that they could have done."""

    def woken(self, decision: Decision) -> Decision:
        return awake(decision) if self.moment.is_run_missing else super().woken(decision)

    def used(self, meter: Meter) -> Fraction:
        now = self.moment
        if meter.span and not self._is_of_masked_run(meter):
            is_missing = now.at - meter.span.total_seconds() < now.missing_until
        else:
            is_missing = now.is_run_missing
        return _PAST_ANY_LIMIT if is_missing else super().used(meter)


class Verdicts(NamedTuple):
    """A call's verdict if the least was spent and marked before it, and if the most was."""

    least: CallVerdict
    most: CallVerdict


class Ledger:
    """`judge` a call, and then `admit` it if it would have run. Calls must come in their order."""

    def __init__(self) -> None:
        self._least, self._most = _Account(), _WorstCase()

    def judge(self, question: Question, decision: Decision | None, moment: Moment) -> Verdicts:
        least, most = self._least, self._most
        least.move_to(moment)
        most.move_to(moment)
        surely, maybe = (decision and account.woken(decision) for account in (least, most))
        verdict = question.verdict(surely, least)
        if surely is maybe and all(least.used(one.meter) == most.used(one.meter) for one in verdict.counts):
            return Verdicts(verdict, verdict)  # the accounts agree, as they mostly do, so judge only once
        return Verdicts(verdict, question.verdict(maybe, most))

    def admit(self, verdicts: Verdicts, *, surely: bool) -> None:
        """Enter the call that was last judged. Unless it `surely` ran, only the worst case counts it."""
        least, most = verdicts
        if surely:
            self._least.spend({one.meter: one.amount for one in least.counts if one.amount})
            self._least.mark(least.marks)
        unknown = {one.meter: _PAST_ANY_LIMIT for one in most.counts if lacks_amount(one)}
        self._most.spend({one.meter: one.amount for one in most.counts if one.amount} | unknown)
        self._most.mark(most.marks)

    def allow_for_unrecorded_calls(self, verdicts: Verdicts) -> None:
        """Calls that are not on record have spent from the same limits as the one that was last judged."""
        self._most.spend({one.meter: _PAST_ANY_LIMIT for one in verdicts.most.counts})


def lacks_amount(count: Count) -> bool:
    """Whether the argument that the limit adds up was not kept."""
    return count.amount is None and count.objection is None
