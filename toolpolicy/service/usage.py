"""How full the limits are, and where one run stands."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from heapq import nlargest
from typing import NamedTuple

from ..policy.decide.past import any_matches
from ..policy.model.limits import Limit, exact
from ..policy.model.policy import Policy
from ..policy.model.records import Guardrail, Profile
from ..store.events import audit
from ..store.runs import approval_requests, stops, usage
from .runs import RESUMED, STOPPED
from .service import Service

FULLEST_SHOWN = 5
MOST_OF_A_RUN = 50  # of its requests, and of its stops


class Gauge(NamedTuple):
    """How much of a limit is used, and by whom. A limit for all runs together names nobody."""

    limit: Limit
    used: Fraction
    profile: str | None = None  # empty for the runs that bring their own context
    caller: str | None = None
    run: str | None = None

    @property
    def most(self) -> Fraction:
        return exact(self.limit.max)

    @property
    def fullness(self) -> float:
        """From 0 to 1. Approved calls, and those that a guardrail only watches, can go past the limit."""
        return float(self.used / self.most) if self.used < self.most else 1.0


class LimitUsage(NamedTuple):
    limit: Limit
    fullest: list[Gauge]
    others: int  # how many more have used some of it


class Spent(NamedTuple):
    guardrail: Guardrail
    gauge: Gauge
    share: Fraction  # how much of what is used was this run's


class RunReport(NamedTuple):
    stopped: bool
    stops: list[audit.Event]  # and resumptions, newest first
    spent: list[Spent]
    marks: list[tuple[usage.Marked, list[Guardrail]]]  # each with the guardrails whose `after` has it
    pending: list[approval_requests.ApprovalRequest]


def _gauge(policy: Policy, limit: Limit, used: usage.Used) -> Gauge:
    if limit.each == "profile":
        profile = policy.get(Profile, used.scope)
        return Gauge(limit, used.amount, profile=profile.name if profile else used.scope)
    caller, _, run = used.scope.partition("\n")
    return Gauge(limit, used.amount, caller=caller or None, run=run or None)


def of_guardrail(service: Service, policy: Policy, guardrail: Guardrail) -> list[LimitUsage]:
    counters = [limit.counter(guardrail.name) for limit in guardrail.limits]
    meters: dict[str, list[usage.Used]] = defaultdict(list)
    with service.database.reading() as connection:
        for one in usage.of_counters(connection, service.now(), counters):
            meters[one.counter].append(one)
    found = []
    for limit, counter in zip(guardrail.limits, counters, strict=True):
        fullest = nlargest(FULLEST_SHOWN, meters[counter], key=lambda one: one.amount)
        gauges = [_gauge(policy, limit, one) for one in fullest]
        others = len(meters[counter]) - len(fullest)
        found.append(LimitUsage(limit, gauges or [Gauge(limit, Fraction(0))], others))
    return found


def of_run(service: Service, policy: Policy, run: str) -> RunReport:
    """For every caller that uses this id, since a stop holds for them all."""
    now, guardrails = service.now(), policy.sorted(Guardrail)
    with service.database.reading() as connection:
        stopped = run in stops.stopped(connection)
        is_about_it = (audit.c.subject == run) & audit.c.kind.in_((STOPPED, RESUMED))
        events = audit.newest(connection, is_about_it, most=MOST_OF_A_RUN)
        shares = sorted(usage.shares_of_run(connection, now, run))
        marked = usage.marks_of_run(connection, now, run)
        waits = approval_requests.is_pending(now) & (approval_requests.c.run == run)
        pending = approval_requests.newest(connection, now, waits, most=MOST_OF_A_RUN)
    limits = [(g, limit, limit.counter(g.name)) for g in guardrails for limit in g.limits]
    spent = [
        Spent(guardrail, _gauge(policy, limit, used), share)
        for guardrail, limit, counter in limits
        for used, share in shares
        if used.counter == counter
    ]
    marks = [
        (one, [g for g in guardrails if g.after and any_matches(g.after, one.mark.names(policy.catalog))])
        for one in marked
    ]
    return RunReport(stopped, events, spent, marks, pending)


def last_stops(service: Service, runs: Sequence[str]) -> dict[str, audit.Event]:
    """Who last stopped each of these runs, and when."""
    with service.database.reading() as connection:
        events = audit.newest(connection, audit.c.kind == STOPPED, audit.c.subject.in_(runs))
    return {event.subject: event for event in reversed(events)}
