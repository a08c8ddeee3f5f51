"""Suggesting a narrower profile, from what its runs did."""

from dataclasses import dataclass

from ..activity.suggesting.suggestion import Suggestion
from ..activity.suggesting.suggestion import suggest as suggest_from
from ..base.fields import Model, Name, Text, key_of
from ..base.shapes import Json
from ..policy.model.policy import Policy
from ..policy.model.records import Profile
from ..store.activity import evidence, reading
from ..store.activity.tables import SINCE
from .caller import Caller
from .service import Service

MOST_READ = 32 * 2**20  # characters of arguments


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
    found = suggestion(service, caller, service.reader.current().policy, request)
    return SuggestedDocument(found.to_document(), found.evidence)


def suggestion(service: Service, caller: Caller, policy: Policy, request: SuggestRequest) -> Suggestion:
    """For a viewer it narrows only the tools, since a rule's patterns would give values away."""
    profile = policy.find(Profile, request.profile, "profile")
    wanted = reading.Filter(profile=profile.name, since=request.since).at(service.now())
    with service.database.reading(since=SINCE) as connection:
        which = [*wanted.conditions(connection), reading.c.outcome.in_(("allowed", "approved"))]
        questions = evidence.Questions(connection, which)
        last_used = reading.last_used(connection, profile.name)
        # A tool that was only asked about counts as used, since a hook never learns what the person said.
        used = {tool for tool, at in last_used.items() if at >= wanted.start}
        if questions.complete:
            used -= evidence.always_declined(connection, wanted)
        dropped = reading.dropped(connection, wanted)
    calls, room = [], MOST_READ
    for call in questions.read(service.database, policy):
        if key_of(call.question.profile) != key_of(profile.name):
            continue  # it was made by another profile, while that had one of this one's names
        used.add(call.question.tool)
        room -= len(call.question.arguments or "")
        if room >= 0:
            calls.append(call)
    found = suggest_from(policy, profile, calls, used, rules=caller.sees_values)
    if found.profile and not caller.sees_values:
        found.evidence.append("Rules are not suggested to a viewer, since they would show arguments' values.")
    if room < 0 or not questions.complete:
        found.evidence.append(
            "There is more activity than one suggestion reads. Every tool that was called is kept,"
            " but only the newest calls were counted, learnt from and tested against the rules."
        )
    if dropped:
        found.evidence.append(f"{dropped:,} decisions were dropped from the record, and may have used more.")
    return found
