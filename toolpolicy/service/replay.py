"""Replaying the last week's activity against a change."""

from ..activity.replay import replay
from ..policy.edit.change import Plan
from ..policy.edit.replayed import Replay
from ..store.activity import evidence, reading
from .caller import Caller
from .service import Service


def replayed(service: Service, caller: Caller, plan: Plan) -> Replay | None:
    """None when there is nothing to replay."""
    wanted = reading.last_week(service.now())
    with service.database.reading() as connection:
        if not plan.changes or not reading.is_readable(connection):
            return None
        asked, complete = evidence.questions(connection, wanted.conditions(connection))
        dropped = reading.dropped(connection, wanted)
    if not asked and not dropped:
        return None
    found = replay(asked, plan.before, plan.after, wanted.start, dropped=dropped, complete=complete)
    if not caller.sees_values:
        for row in found["changed"]:
            row["arguments"] = None
    return found
