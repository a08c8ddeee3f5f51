"""Replaying the last week's activity against a change."""

from collections.abc import Iterable

from ..activity.replay import replay
from ..policy.edit.change import Plan
from ..policy.edit.draft import Draft
from ..policy.edit.replayed import Replay
from ..policy.model.policy import Policy
from ..policy.model.records import Guardrail
from ..store.activity import evidence, reading
from .caller import Caller
from .service import Service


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
    draft = Draft(policy)
    for guardrail in watching:
        draft.put(guardrail.but(enforce=True))
    enforced = Policy(draft.by_kind)
    enforced.catalog = policy.catalog  # no tool differs, and a large catalog is slow to compile
    return _between(service, caller, policy, enforced, most_rows)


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
    found = replay(asked, before, after, wanted.start, dropped=dropped, complete=questions.complete)
    if not caller.sees_values:
        for row in found["changed"]:
            row["arguments"] = None
    return found
