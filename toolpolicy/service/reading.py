"""Reading the policy, its history, and how sound it is."""

from typing import Annotated

from pydantic import Field

from ..base.fields import Model, RevisionNumber
from ..policy.model.records import Profile
from ..store import waiting as definitions
from ..store.history import Search, find, suggestions
from ..store.reader import Reader
from ..store.snapshot import Snapshot
from .operation import Caller, Json


class NoArguments(Model):
    pass


class PolicyRequest(Model):
    at: RevisionNumber | None = None


class HistoryRequest(Search):
    limit: Annotated[int, Field(strict=True, ge=1)] | None = None


def policy(reader: Reader, request: PolicyRequest, caller: Caller) -> Json:
    """The policy as a document, now or as of a revision."""
    return reader.at(request.at).policy.to_document()


def history(reader: Reader, request: HistoryRequest, caller: Caller) -> list[Json]:
    """The revisions, newest first."""
    with reader.database.reading() as connection:
        return [revision.to_dict() for revision in find(connection, request, limit=request.limit)]


def names(reader: Reader, request: Search, caller: Caller) -> dict[str, list[str]]:
    """What a search of the history may have meant, where no record ever had its `name` or `tool`."""
    with reader.database.reading() as connection:
        return suggestions(connection, request)


def contracts(reader: Reader, request: NoArguments, caller: Caller) -> list[Json]:
    """Each profile that has a contract, with the terms that it breaks."""
    return contracts_of(reader.current())


def lint(reader: Reader, request: NoArguments, caller: Caller) -> list[Json]:
    """Likely mistakes, errors first."""
    now = reader.current()
    return findings_of(now) + [
        finding.to_dict() for finding in definitions.findings(reader.database, now.policy)
    ]


def waiting(reader: Reader, request: NoArguments, caller: Caller) -> list[Json]:
    """The definitions that have changed at their source, and are not approved."""
    return [
        {"ability": one.name, "source": one.source, "rejected": one.rejected, "diff": one.drift.diff}
        for one in definitions.find(reader.database, reader.current().policy)
    ]


def contracts_of(snapshot: Snapshot) -> list[Json]:
    profiles = (profile for profile in snapshot.policy.sorted(Profile) if profile.has_contract)
    found: dict[str, Json] = {
        profile.name: {"profile": profile.name, "calls": len(profile.expect.calls), "broken": []}
        for profile in profiles
    }
    for breach in snapshot.breaches:
        found[breach.profile]["broken"].append(breach.to_dict() | {"term": breach.term})
    return list(found.values())


def findings_of(snapshot: Snapshot) -> list[Json]:
    return [finding.to_dict() for finding in snapshot.findings]
