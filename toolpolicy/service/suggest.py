"""Suggesting a narrower profile, from what its runs did."""

from dataclasses import dataclass

from ..activity.suggestion import Suggestion
from ..activity.suggestion import suggest as suggest_from
from ..base.fields import Model, Name, Text
from ..base.shapes import Json
from ..policy.model.records import Profile
from ..store.activity import evidence, reading
from ..store.activity.tables import SINCE
from .caller import Caller
from .service import Service


class SuggestRequest(Model):
    profile: Name
    since: Text = "30d"


@dataclass(frozen=True)
class SuggestedDocument:
    """`document` is null when there is too little to go by."""

    document: Json | None
    evidence: list[str]


def suggest(service: Service, caller: Caller, request: SuggestRequest) -> SuggestedDocument:
    """A policy document that narrows a profile to what its runs did."""
    found = suggestion(service, caller, request)
    return SuggestedDocument(found.to_document(), found.evidence)


def suggestion(service: Service, caller: Caller, request: SuggestRequest) -> Suggestion:
    """For a viewer it narrows only the tools, since a rule's patterns would give values away."""
    policy = service.reader.current().policy
    profile = policy.find(Profile, request.profile, "profile")
    wanted = reading.Filter(profile=profile.name, since=request.since).at(service.now())
    with service.database.reading(since=SINCE) as connection:
        which = [*wanted.conditions(connection), reading.c.outcome.in_(("allowed", "approved"))]
        calls, complete = evidence.questions(connection, which)
        last_used = reading.last_used(connection, profile.name)
        # A tool that was only asked about counts as used, since a hook never learns what the person said.
        used = {tool for tool, at in last_used.items() if at >= wanted.start}
        if complete:
            used -= evidence.always_declined(connection, wanted)
        used |= {call.question.tool for call in calls}
        dropped = reading.dropped(connection, wanted)
    found = suggest_from(policy, profile, calls, used, rules=caller.sees_values and complete)
    if found.profile and not caller.sees_values:
        found.evidence.append("Rules are not suggested to a viewer, since they would show arguments' values.")
    elif not complete:
        found.evidence.append(
            f"There are over {evidence.MOST_ROWS_READ:,} rows, so no rule is suggested. Give a later `since`."
        )
    if dropped:
        found.evidence.append(f"{dropped:,} decisions were dropped from the record, and may have used more.")
    return found
