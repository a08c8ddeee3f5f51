"""Contracts: whether a profile's answer is what its `expect` says."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, NamedTuple

from pydantic import Field, PlainSerializer

from ...base.fields import LOCATIONS
from ...base.jsondata import JsonText
from ...base.shapes import IfAny, Json, Shaped
from ...base.words import some
from ..model.exceptions import in_words
from ..model.policy import Policy
from ..model.records import Contract, ExpectedCall, Profile
from .calls import CallVerdict, judge
from .decision import Decision
from .memory_words import once_called
from .notices import Spelling
from .past import Past
from .reasons import Place, Reason, action_rule
from .verdict import ToolVerdict

_LONGEST_ARGUMENTS_SAID = 200
_ItsArguments = PlainSerializer(lambda call: call.arguments.value, Json)


class Term(NamedTuple):
    """One thing that a contract says.

    `expected` is `visible`, `hidden`, an action, a location or an ability's name.
    """

    tool: str
    expected: str
    call: ExpectedCall | None = None

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for two spellings of one term."""
        return self.tool.lower(), self.expected.lower(), self.call and self.call.key[1:]

    def __str__(self) -> str:
        if self.call:
            call = f"{self.tool} with {_shortened(self.call.arguments)}"
            call += f", given the facts {_shortened(JsonText.of(self.call.facts))}" if self.call.facts else ""
            call += f", in a run that has called {some(self.call.after)}" if self.call.after else ""
            return f"must have the action {self.expected} for {call}"
        if "/" in self.expected:
            return f"must have the ability {self.expected} behind {self.tool}"
        if self.expected in LOCATIONS:
            return f"must run {self.tool} at {self.expected}"
        terms = {"visible": f"must see {self.tool}", "hidden": f"must never see {self.tool}"}
        return terms.get(self.expected, f"must have the action {self.expected} for {self.tool}")


def _shortened(text: str) -> str:
    return text[:_LONGEST_ARGUMENTS_SAID] + "..." * (len(text) > _LONGEST_ARGUMENTS_SAID)


@dataclass(frozen=True, slots=True)
class Breach(Shaped):
    """One broken term of a profile's contract."""

    profile: str
    tool: str
    expected: str
    call: Annotated[ExpectedCall | None, _ItsArguments, Field(alias="arguments"), IfAny]
    reasons: tuple[Reason, ...]
    # These two are copied from `call` into the JSON, to tell apart two terms with the same arguments.
    facts: Annotated[Json, IfAny] = field(default_factory=dict, init=False, hash=False)
    after: Annotated[tuple[str, ...], IfAny] = field(default=(), init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "facts", dict(self.call.facts) if self.call else {})
        object.__setattr__(self, "after", self.call.after if self.call else ())

    @property
    def term(self) -> str:
        return str(Term(self.tool, self.expected, self.call))

    def __str__(self) -> str:
        why = " ".join(f"[{reason.code}] {reason.message}" for reason in self.reasons)
        return f"The profile {self.profile!r} {self.term}. {why}"


def terms(expect: Contract) -> Iterator[Term]:
    yield from (Term(name, "visible") for name in expect.visible)
    yield from (Term(entry, "hidden") for entry in expect.hidden)
    for pinned in (expect.actions, expect.abilities, expect.locations):
        yield from (Term(tool, expected) for tool, expected in pinned.items())
    yield from (Term(call.tool, call.action, call) for call in expect.calls)


def broken_terms(expect: Contract, decision: Decision) -> list[Term]:
    """The terms that do not hold, each once and about one tool, in order of tool."""
    broken = {term.key: term for term in _broken_terms(expect, decision.delivered)}
    return sorted(broken.values(), key=lambda term: (term.tool.lower(), term.expected))


def _broken_terms(expect: Contract, decision: Decision) -> Iterator[Term]:
    for term in terms(expect):
        if term.expected != "hidden":
            verdict = decision.verdict(term.tool)
            term = term._replace(tool=verdict.tool.name) if verdict else term
            yield from () if _holds(term, decision) else (term,)
    yield from (Term(name, "hidden") for name in decision.visible_matching(expect.hidden))
    if expect.exact:
        # A forbidden tool is of no use to the agent, so it is not one tool too many.
        listed = {name.lower() for name in (*expect.visible, *expect.actions)}
        usable = (name for name, action in decision.actions.items() if action != "forbidden")
        yield from (Term(name, "hidden") for name in usable if name.lower() not in listed)


def _holds(term: Term, decision: Decision) -> bool:
    if term.call:
        return tried(term.tool, term.call, decision).action == term.expected
    if "/" in term.expected:
        tool = decision.policy.catalog.get(term.tool)
        return tool is not None and tool.ability.name.lower() == term.expected.lower()
    verdict = decision.verdict(term.tool)
    if term.expected in LOCATIONS:
        return verdict is not None and verdict.location == term.expected
    action = verdict.action if verdict else "forbidden"
    return action != "forbidden" if term.expected == "visible" else action == term.expected


def tried(tool: str, expected: ExpectedCall, decision: Decision) -> CallVerdict:
    """The verdict on a contract's call. `tool` is the tool's name as it is stored."""
    return judge(decision, expected.call._replace(tool=tool), past=Past.after(expected.after))


def _why_broken(term: Term, profile: Profile, decision: Decision, spelling: Spelling) -> tuple[Reason, ...]:
    verdict = decision.verdict(term.tool)
    if verdict is None:
        return (spelling.unknown_tool(term.tool),)
    if term.call:
        return tried(term.tool, term.call, decision).reasons or (_why_direct(verdict, term.call, decision),)
    if term.expected == "hidden":
        place = Place.in_context(profile.name, "deny")
        return (Reason("visible", " ".join(verdict.because), f"Add {term.tool!r} to {place}.", place),)
    if "/" in term.expected:
        place, now = Place.of(verdict.tool.projection, "ability"), verdict.tool.ability.name
        message = f"Its ability is {now!r}." if now else "It is a runtime tool, which has no ability."
        return (Reason("other_ability", message, f"Set {place} to {term.expected!r}.", place),)
    if term.expected in LOCATIONS:
        place = Place.in_context(profile.name, "host_tool_policy")
        fix = f"Locate {term.tool!r} at {term.expected!r} in {place}."
        return (Reason("other_location", f"It is located at {verdict.location!r}.", fix, place),)
    return verdict.reasons or (Reason.of("action_direct", action_rule(verdict.evaluation, verdict.tool)),)


def _why_direct(verdict: ToolVerdict, call: ExpectedCall, decision: Decision) -> Reason:
    message = "The tool's action is direct, and the call passes every rule."
    for guardrail in decision.after(Past.after(call.after).marks).stored.dormant:
        if guardrail.enforce and verdict.evaluation.held_by(guardrail) >> verdict.tool.index & 1:
            message += f" {once_called(guardrail)}, the guardrail {guardrail.name!r} applies, but not yet."
            place = Place.of(guardrail, "after")
            return Reason(
                "action_direct", message, f"Name the same tool in the call's after and in {place}.", place
            )
    return Reason("action_direct", message, "Add a rule that this call fails, or tighten one.")


def breaches(profile: Profile, decision: Decision, known: Container[object] = ()) -> list[Breach]:
    """The broken terms with their reasons. Those whose keys are in `known` are left out."""
    decision, spelling = decision.delivered, Spelling.of(decision)
    return [
        Breach(
            profile.name, term.tool, term.expected, term.call, _why_broken(term, profile, decision, spelling)
        )
        for term in broken_terms(profile.expect, decision)
        if term.key not in known
    ]


class LaterBreach(NamedTuple):
    """A term that holds only while an exception is open."""

    profile: str
    term: Term
    at: datetime

    def __str__(self) -> str:
        return (
            f"The contract of {self.profile!r} will break at {in_words(self.at)}, when an exception ends."
            f" It says that the profile {self.term}."
        )


def later_breaches(profile: Profile, decision: Decision) -> Iterator[LaterBreach]:
    endings = sorted({one.ends for one in decision.temporary_exceptions if one.ends})
    if endings and profile.has_contract:
        known = {term.key for term in broken_terms(profile.expect, decision)}
        for moment in endings:
            for term in broken_terms(profile.expect, decision.at(moment)):
                if term.key not in known:
                    known.add(term.key)
                    yield LaterBreach(profile.name, term, moment)


def all_breaches(policy: Policy) -> list[Breach]:
    profiles = (profile for profile in policy.sorted(Profile) if profile.has_contract)
    return [found for p in profiles for found in breaches(p, Decision.of_profile(policy, p))]


def locked(expect: Contract, decision: Decision, *, with_locations: bool = True) -> Contract:
    """A contract that holds this answer exactly. Calls stay, and so do `hidden` entries that still hold.

    Turn off `with_locations` for a database that earlier releases may still read, since they refuse those.
    """
    decision = decision.delivered
    usable = decision.usable_tools()
    return Contract.parse(
        {
            "visible": [one.tool.name for one in usable],
            "hidden": [entry for entry in expect.hidden if not decision.visible_matching((entry,))],
            "actions": decision.actions,
            "abilities": {one.tool.name: one.tool.ability.name for one in usable if one.tool.is_stored},
            "locations": {one.tool.name: one.location for one in usable if with_locations},
            "calls": expect.calls,
            "exact": True,
        },
        "expect",
    )


def is_locked(expect: Contract, decision: Decision) -> bool:
    """Whether the contract pins the action, ability and location of every tool that the run can use."""
    if not expect.exact:
        return False
    actions, abilities, locations = (
        set(map(str.lower, pinned)) for pinned in (expect.actions, expect.abilities, expect.locations)
    )
    usable = {one.tool.name.lower(): one.tool for one in decision.delivered.usable_tools()}
    stored = {name for name, tool in usable.items() if tool.is_stored}
    return usable.keys() <= actions & locations and stored <= abilities
