"""Contracts: whether a profile's answer is what its `expect` says."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..model.policy import Policy
from ..model.records import Contract, Profile
from .decision import Decision
from .notices import Spelling
from .reasons import Place, Reason, action_rule


@dataclass(frozen=True, slots=True)
class Breach:
    """One broken term of a contract. `expected` is `visible`, `hidden` or an action."""

    profile: str
    tool: str
    expected: str
    reasons: tuple[Reason, ...]

    @property
    def term(self) -> str:
        return _term(self.tool, self.expected)

    def __str__(self) -> str:
        why = " ".join(f"[{reason.code}] {reason.message}" for reason in self.reasons)
        return f"The profile {self.profile!r} {self.term}. {why}"

    def to_dict(self) -> dict[str, Any]:
        reasons = [reason.to_dict() for reason in self.reasons]
        return {"profile": self.profile, "tool": self.tool, "expected": self.expected, "reasons": reasons}


def _term(tool: str, expected: str) -> str:
    terms = {"visible": f"must see {tool}", "hidden": f"must never see {tool}"}
    return terms.get(expected, f"must have the action {expected} for {tool}")


def dropped_terms(old: Contract, new: Contract, renames: Mapping[str, str]) -> list[str]:
    """What `old` says and `new` does not. `renames` goes from a name in lower case to its new one."""
    kept = {(name.lower(), expected) for name, expected in _terms(new)}
    dropped = {
        _term(name, expected)
        for name, expected in _terms(old)
        if kept.isdisjoint((spelt.lower(), expected) for spelt in (name, renames.get(name.lower(), name)))
    }
    return sorted(dropped) + (["may have no other tool"] if old.exact and not new.exact else [])


def _terms(expect: Contract) -> Iterator[tuple[str, str]]:
    yield from ((name, "visible") for name in expect.visible)
    yield from ((entry, "hidden") for entry in expect.hidden)
    yield from expect.actions.items()


def broken_terms(expect: Contract, decision: Decision) -> dict[tuple[str, str], str]:
    """The terms that do not hold: from (lower-case tool name, expected) to the name as it is spelt."""
    return {(name.lower(), expected): name for name, expected in _broken_terms(expect, decision)}


def _broken_terms(expect: Contract, decision: Decision) -> Iterator[tuple[str, str]]:
    for name, expected in [*((name, "visible") for name in expect.visible), *expect.actions.items()]:
        verdict = decision.verdict(name)
        action = verdict.action if verdict else "forbidden"
        holds = action != "forbidden" if expected == "visible" else action == expected
        if not holds:
            yield verdict.tool.name if verdict else name, expected
    yield from ((name, "hidden") for name in decision.visible_matching(expect.hidden))
    if expect.exact:
        # A forbidden tool is of no use to the agent, so it is not one tool too many.
        listed = {name.lower() for name in (*expect.visible, *expect.actions)}
        usable = (name for name, action in decision.actions.items() if action != "forbidden")
        yield from ((name, "hidden") for name in usable if name.lower() not in listed)


def _breach(profile: Profile, decision: Decision, spelling: Spelling, name: str, expected: str) -> Breach:
    verdict = decision.verdict(name)
    reasons: tuple[Reason, ...]
    if verdict is None:
        reasons = (spelling.unknown_tool(name),)
    elif expected == "hidden":
        place = Place.in_context(profile.name, "deny")
        reasons = (Reason("visible", " ".join(verdict.because), f"Add {name!r} to {place}.", place),)
    else:
        reasons = verdict.reasons or (Reason.of("action_direct", action_rule(verdict.run, verdict.tool)),)
    return Breach(profile.name, name, expected, reasons)


def breaches(profile: Profile, decision: Decision, known: Container[tuple[str, str]] = ()) -> list[Breach]:
    """The broken terms, but for those that are `known` already."""
    terms, spelling = sorted(broken_terms(profile.expect, decision).items()), Spelling.of(decision)
    return [_breach(profile, decision, spelling, name, term[1]) for term, name in terms if term not in known]


def all_breaches(policy: Policy) -> list[Breach]:
    profiles = (profile for profile in policy.sorted(Profile) if profile.has_contract)
    return [found for p in profiles for found in breaches(p, Decision.of_profile(policy, p))]


def locked(expect: Contract, decision: Decision) -> Contract:
    """A contract that holds this answer exactly. Earlier `hidden` entries stay, unless they contradict it."""
    actions = decision.actions
    return Contract.parse(
        {
            "visible": [name for name, action in actions.items() if action != "forbidden"],
            "hidden": [entry for entry in expect.hidden if not decision.visible_matching((entry,))],
            "actions": actions,
            "exact": True,
        },
        "expect",
    )
