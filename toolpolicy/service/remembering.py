"""What `admit` reads of a run's past, and what it adds to it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from ..answers.admission import is_presumed_to_run
from ..answers.values import Check
from ..base.errors import DatabaseUnavailableError
from ..base.fields import ActionName
from ..policy.decide.calls import CallVerdict
from ..policy.decide.counting import Count
from ..policy.decide.decision import Decision
from ..policy.decide.request import AdmitRequest
from ..store.events import announce, outbox
from ..store.runs import memory
from ..store.snapshot import Snapshot
from .caller import Caller
from .resending import RESENT_WITHIN, digest
from .service import Service


class Remembering:
    """One call, in one transaction. `attempt` stands for the request with its Idempotency-Key."""

    def __init__(
        self,
        connection: Connection,
        now: datetime,
        caller: Caller,
        request: AdmitRequest,
        decision: Decision,
        attempt: str | None,
    ) -> None:
        self._connection, self._now, self._attempt, self._profile = connection, now, attempt, decision.profile
        self._may_spend_asked = request.left_to_client or not request.reports_answer
        has_marks = bool(decision.stored.dormant)
        self.past = memory.StoredRun(connection, now, caller.name, request.run, with_marks=has_marks)

    def earlier_action(self) -> ActionName | None:
        """What this very request got if it spent a moment ago, so that its reply must have been lost."""
        actions: tuple[ActionName, ...] = ("direct", "preview") if self._may_spend_asked else ("direct",)
        for action in actions if self._attempt else ():
            if memory.was_done(self._connection, digest(self._attempt, action), self._now):
                return action
        return None

    def writes(self, verdict: CallVerdict, answer: Check) -> list[Callable[[], None]]:
        """What is to be written, once the lock is held."""
        reached = [] if answer else [one for one in verdict.counts if self._is_newly_reached(one, verdict)]
        writes: list[Callable[[], None]] = [partial(self._tell, one) for one in reached]
        if answer or is_presumed_to_run(answer):
            writes += self._spending(verdict, answer.action)
        return writes

    def _spending(self, verdict: CallVerdict, action: str) -> list[Callable[[], None]]:
        """A call spends from every meter."""
        amounts = {one.meter: one.amount for one in verdict.counts if one.amount}
        writes: list[Callable[[], None]] = [partial(self.past.spend, *pair) for pair in amounts.items()]
        writes += [partial(self.past.mark, mark) for mark in verdict.marks if mark not in self.past.marks]
        if writes and self._attempt:
            key = digest(self._attempt, action)
            writes.append(partial(memory.note_done, self._connection, key, self._now, RESENT_WITHIN))
        return writes

    def _is_newly_reached(self, count: Count, verdict: CallVerdict) -> bool:
        is_reached = count.amount is not None and count.objection in verdict.reasons
        if not is_reached or memory.was_done(self._connection, _key_of(count), self._now):
            return False
        # A Postgres role that may spend but queue no message leaves the span's one message to another.
        return outbox.may_add(self._connection)

    def _tell(self, count: Count) -> None:
        """Once in each span, or an agent in a loop would flood the channel."""
        memory.note_done(self._connection, _key_of(count), self._now, count.meter.span or timedelta(days=1))
        announce.limit_reached(self._connection, count, self.past, self._profile, self._now)


def _key_of(count: Count) -> str:
    return digest(count.meter.counter, count.meter.scope, count.limit.max)


def keep_alive(service: Service, snapshot: Snapshot, caller: str, run: str) -> None:
    """Any call keeps a run's marks and totals from lapsing. Each process looks once a day for each run."""
    now = service.now()
    if not snapshot.is_first_time((caller, run, now.date())):
        return
    with suppress(DatabaseUnavailableError):  # no answer depends on it yet, and tomorrow will do
        with service.database.reading(since=memory.SINCE) as connection:
            is_due = memory.needs_renewal(connection, caller, run, now)
        if is_due:
            with service.database.writing(since=memory.SINCE) as connection:
                memory.renew(connection, caller, run, now)
