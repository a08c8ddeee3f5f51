"""Reading the policy, its history, and how sound it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, computed_field

from ..base.fields import Model, RevisionNumber
from ..base.shapes import IfAny, Json, Shaped
from ..policy.decide.contracts import Breach
from ..policy.decide.finding import Finding
from ..policy.decide.lint_approvers import lint_approvers, stored_lists
from ..policy.decide.lint_members import lint_members
from ..policy.model.records import Profile
from ..store import waiting as definitions
from ..store.accounts import users
from ..store.revisions.history import Revision, Search, find, suggestions
from ..store.snapshot import Snapshot
from .caller import Caller
from .service import Service


class NoArguments(Model):
    pass


class PolicyRequest(Model):
    at: RevisionNumber | None = None


class HistoryRequest(Search):
    limit: Annotated[int, Field(strict=True, ge=1)] | None = None


@dataclass(frozen=True, slots=True)
class BrokenTerm(Breach):
    """A breach of a contract, with its term in words."""

    @computed_field(alias="term")  # type: ignore[prop-decorator]
    @property
    def sentence(self) -> str:
        return self.term


@dataclass(frozen=True)
class ContractResult(Shaped):
    """`calls` is how many example calls the contract has."""

    profile: str
    calls: int
    broken: list[BrokenTerm]


@dataclass(frozen=True)
class WaitingDefinition:
    ability: str
    source: str
    rejected: bool
    diff: str
    rejected_by: Annotated[str | None, IfAny] = None
    rejected_at: Annotated[str | None, IfAny] = None
    rejected_because: Annotated[str | None, IfAny] = None


def policy(service: Service, caller: Caller, request: PolicyRequest) -> Json:
    """The policy as a document, now or as of a revision."""
    return service.reader.at(request.at).policy.to_document()


def history(service: Service, caller: Caller, request: HistoryRequest) -> list[Revision]:
    """The revisions, newest first."""
    with service.database.reading() as connection:
        return find(connection, request, limit=request.limit)


def names(service: Service, caller: Caller, request: Search) -> dict[str, list[str]]:
    """What a search of the history may have meant, where no record ever had its `name` or `tool`."""
    with service.database.reading() as connection:
        return suggestions(connection, request)


def contracts(service: Service, caller: Caller, request: NoArguments) -> list[ContractResult]:
    """Each profile that has a contract, with the terms that it breaks."""
    return contracts_of(service.reader.current())


def lint(service: Service, caller: Caller, request: NoArguments) -> list[Finding]:
    """Likely mistakes, errors first."""
    return findings_of(service, service.reader.current())


def waiting(service: Service, caller: Caller, request: NoArguments) -> list[WaitingDefinition]:
    """The definitions that have changed at their source, and are not approved."""
    found = definitions.find(service.database, service.reader.current().policy)
    return [
        WaitingDefinition(
            one.name,
            one.source,
            one.rejected,
            one.drift.diff,
            one.rejected_by,
            one.rejected_at.isoformat(timespec="seconds") if one.rejected_at else None,
            one.rejected_because,
        )
        for one in found
    ]


def contracts_of(snapshot: Snapshot) -> list[ContractResult]:
    profiles = (profile for profile in snapshot.policy.sorted(Profile) if profile.has_contract)
    results = {
        profile.name: ContractResult(profile.name, len(profile.expect.calls), []) for profile in profiles
    }
    for one in snapshot.breaches:
        results[one.profile].broken.append(
            BrokenTerm(one.profile, one.tool, one.expected, one.call, one.reasons)
        )
    return list(results.values())


def findings_of(service: Service, snapshot: Snapshot) -> list[Finding]:
    """The policy's own findings, errors first, and then those about the users and waiting definitions."""
    waiting = definitions.findings(service.database, snapshot.policy)
    return [*snapshot.findings, *_about_people(service, snapshot), *waiting]


def _about_people(service: Service, snapshot: Snapshot) -> Iterator[Finding]:
    profiles, has_approvers = snapshot.policy.sorted(Profile), bool(stored_lists(snapshot.policy))
    with_members = [profile for profile in profiles if profile.members]
    if (has_approvers or with_members) and users.are_readable(service.database):
        people = users.people(service.database)
        if has_approvers:
            yield from lint_approvers(snapshot.policy, map(snapshot.decision, profiles), people)
        yield from lint_members(with_members, people)
