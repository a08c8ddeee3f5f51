"""Replaying the last week's activity against a change."""

from collections.abc import Iterable
from functools import cache, partial

from ..activity.replay.history import History, Remembered
from ..activity.replay.replaying import replay
from ..base.targets import FIXED_LISTS
from ..policy.decide.decision import Decision
from ..policy.edit.change import Plan
from ..policy.edit.delivery_cautions import undelivered
from ..policy.edit.draft import Draft
from ..policy.edit.replayed import Replay
from ..policy.model.policy import Policy
from ..policy.model.records import Guardrail, Profile
from ..store.activity import evidence, reading
from ..store.activity.steps import Steps
from ..store.activity.trimming import DAY
from .caller import Caller
from .service import Service

MOST_REVISIONS = 10  # earlier policies that one replay loads


def replayed(service: Service, caller: Caller, plan: Plan) -> Replay | None:
    """None when there is nothing to replay."""
    return _between(service, caller, plan.before, plan.after) if plan.changes else None


def if_enforced(
    service: Service,
    caller: Caller,
    policy: Policy,
    watching: Iterable[Guardrail],
    most_rows: int | None = None,
) -> Replay | None:
    """The replay of the change that enforces these guardrails."""
    return _between(service, caller, policy, _enforcing(policy, watching), most_rows)


def undelivered_if_enforced(policy: Policy, watching: Iterable[Guardrail]) -> list[str]:
    """Cautions about the tools that runtimes with a fixed list would lose, which no replay shows."""
    enforced = _enforcing(policy, watching)
    fixed = (profile for profile in policy.sorted(Profile) if profile.format in FIXED_LISTS)
    sides = ((Decision.of_profile(policy, one), Decision.of_profile(enforced, one)) for one in fixed)
    return [caution for was, now in sides for caution in undelivered(was, now, {})]


def _enforcing(policy: Policy, watching: Iterable[Guardrail]) -> Policy:
    draft = Draft(policy)
    for guardrail in watching:
        draft.put(guardrail.but(enforce=True))
    enforced = Policy(draft.by_kind, policy.now)
    enforced.catalog = policy.catalog  # no tool differs, and a large catalog is slow to compile
    return enforced


def _between(
    service: Service, caller: Caller, before: Policy, after: Policy, most_rows: int | None = None
) -> Replay | None:
    wanted = reading.last_week(service.now())
    with service.database.reading() as connection:
        if not reading.is_readable(connection):
            return None
        questions = evidence.Questions(connection, wanted.conditions(connection), most_rows)
        dropped = reading.dropped(connection, wanted)
    if not questions and not dropped:
        return None
    asked = questions.read(service.database, before)
    history = partial(_history, service, before, wanted, most_rows)
    found = replay(asked, history, before, after, wanted.start, dropped=dropped, complete=questions.complete)
    if not caller.sees_values:
        for row in found["changed"]:
            row["arguments"] = None
    return found


def _history(
    service: Service, policy: Policy, week: reading.Selection, most_calls: int | None, remembered: Remembered
) -> History:
    kept_since = service.now().timestamp() - service.settings.activity_days * DAY
    with service.database.reading() as connection:
        steps = Steps(connection, week, remembered, kept_since, most_calls)
    latest = service.reader.current().revision
    known = [number for number in steps.revisions if number <= latest][-MOST_REVISIONS:]
    policy_at = cache(lambda number: service.reader.at(number).policy if number in known else None)
    return History(steps.read(service.database, policy), steps.gaps, steps.began, policy_at, steps.complete)
