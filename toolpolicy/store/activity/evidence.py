"""Putting the record to work: replaying it against a change, and suggesting a change from it."""

from ...activity import replay as replaying
from ...activity.suggestion import Suggestion, suggest
from ...policy.edit.change import Plan
from ...policy.edit.replayed import Replay
from ...policy.model.policy import Policy
from ...policy.model.records import Profile
from ..sql.database import Database
from . import reading
from .reading import Filter, c
from .tables import SINCE

MOST_ROWS = 100_000


def replay(database: Database, plan: Plan) -> Replay | None:
    """The JSON of the last week's replay. None when there is nothing to replay."""
    wanted = Filter(since="7d")
    with database.reading() as connection:
        if not plan.changes or not reading.is_readable(connection):
            return None
        # A person's answer follows a call that is already counted.
        which = [*wanted.conditions(connection), c.outcome.not_in(("approved", "declined"))]
        questions, complete = reading.questions(connection, which, MOST_ROWS)
        dropped = reading.dropped(connection, wanted)
    if not questions and not dropped:
        return None
    return replaying.replay(
        questions, plan.before, plan.after, wanted.span[0], dropped=dropped, complete=complete
    )


def suggestion(database: Database, policy: Policy, name: str, since: str, *, values: bool) -> Suggestion:
    """Without `values` it narrows only the tools, since a rule's patterns would give values away."""
    profile = policy.find(Profile, name, "profile")
    wanted = Filter(profile=profile.name, since=since)
    with database.reading(since=SINCE) as connection:
        which = [*wanted.conditions(connection), c.outcome.in_(("allowed", "approved"))]
        calls, complete = reading.questions(connection, which, MOST_ROWS)
        used = [
            tool for tool, at in reading.last_used(connection, profile.name).items() if at >= wanted.span[0]
        ]
        dropped = reading.dropped(connection, wanted)
    found = suggest(policy, profile, calls, used, rules=values and complete)
    if found.profile and not values:
        found.evidence.append("Rules are not suggested to a viewer, since they would show arguments' values.")
    elif not complete:
        found.evidence.append(
            f"There are over {MOST_ROWS:,} rows, so no rule is suggested. Give a later `since`."
        )
    if dropped:
        found.evidence.append(f"{dropped:,} decisions were dropped from the record, and may have used more.")
    return found
