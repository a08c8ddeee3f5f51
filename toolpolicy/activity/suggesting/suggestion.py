"""A narrower profile, and a watching guardrail for it, from what its runs really did."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from typing import Any

from ...base.targets import FIXED_LISTS
from ...base.words import counted, some
from ...formats.clients import CLIENTS
from ...policy.decide.contracts import terms
from ...policy.decide.decision import Decision
from ...policy.model.catalog import CatalogTool
from ...policy.model.context import RuntimeTool
from ...policy.model.policy import Policy
from ...policy.model.records import Guardrail, Profile
from ..question import Asked
from .learning import LearntRules

FEWEST_CALLS = 10


@dataclass
class Suggestion:
    """`profile` is None when there is too little to go by. `evidence` is in sentences."""

    profile: Profile | None = None
    guardrail: Guardrail | None = None
    evidence: list[str] = field(default_factory=list)

    def to_document(self) -> dict[str, Any] | None:
        records = [record for record in (self.guardrail, self.profile) if record]
        return {"version": 1} | {r.section: [r.to_document()] for r in records} if records else None


def suggest(
    policy: Policy, profile: Profile, calls: list[Asked], used: Collection[str], *, rules: bool
) -> Suggestion:
    """`calls` were allowed or approved. `used` names every tool with a call that was not refused."""
    total, decision = sum(call.times for call in calls), Decision.of_profile(policy, profile)
    if total < FEWEST_CALLS:
        cause = f"{profile.name!r} has {counted(total, 'allowed call')} on record"
        evidence = [f"{cause}. That is too little to go by: it takes {FEWEST_CALLS}."]
        if profile.format in FIXED_LISTS:
            evidence.append(f"A {profile.format} runtime does not ask about calls, so it records none.")
        return Suggestion(evidence=evidence)
    own = _of_coding_agents(decision)
    kept = _tools_to_keep(profile, decision, used) | own.keys()
    closed = [name for name in decision.names if name not in kept]
    evidence = [f"{counted(total, 'allowed call')} of {counted(len(used), 'tool')} are on record."]
    evidence += [f"Never called, and closed off: {some(closed, 50)}."] if closed else []
    if own:
        cause = "a hook cannot hide them, and a guardrail already asks about what is out of the ordinary"
        evidence.append(
            f"The coding agent's own tools stay: {cause}."
            " To be asked less, see Fewer questions on Activity (in a terminal, suggest --asked)."
        )
    context = profile.context.but(allow_only=_allow_list(profile, kept, own), allow_only_explicit=not kept)
    if profile.format in FIXED_LISTS:
        cause = f"a {profile.format} runtime cannot enforce one, and would lose each tool that has one"
        return Suggestion(profile.but(context=context), None, [*evidence, f"No rule is suggested: {cause}."])

    by_tool, name_now = defaultdict(list), cache(partial(_name_now, decision))
    for call in calls if rules else ():
        by_tool[name_now(call.question.tool)].append(call)
    names = sorted(by_tool.keys() & decision.actions.keys() - own.keys())
    learnt = LearntRules(decision, {name: by_tool[name] for name in names})
    if rules and not decision.records_arguments:
        learnt.evidence.append("Rules need the values of calls. Turn on record_arguments to keep them.")
    guardrail = None
    if found := learnt.rules():
        about = f"Suggested from {counted(total, 'call')} of {profile.name}."
        name = _free_name(policy, profile)
        guardrail = Guardrail.parse({"name": name, "description": about, "enforce": False, "rules": found})
        context = context.but(guardrails=tuple(dict.fromkeys((*context.guardrails, name))))
    return Suggestion(profile.but(context=context), guardrail, evidence + learnt.evidence)


def _name_now(decision: Decision, recorded: str) -> str:
    """The name that a recorded tool has today, if it has been renamed."""
    verdict = decision.verdict(recorded)
    return verdict.tool.name if verdict else next(iter(decision.visible_matching((recorded,))), recorded)


def _of_coding_agents(decision: Decision) -> dict[str, CatalogTool]:
    """The built-in tools of each coding agent whose calls a rule asks about, as the starter's do."""
    by_client = defaultdict(list)
    for verdict in decision.visible_tools():
        by_client[_client(verdict.tool)].append(verdict)
    return {
        verdict.tool.name: verdict.tool
        for client in CLIENTS
        if any(rule.action == "preview" for one in by_client[client] for rule in one.enforced_rules)
        for verdict in by_client[client]
    }


def _client(tool: CatalogTool) -> str:
    return tool.ability.name.partition("/")[0]


def _allow_list(profile: Profile, kept: set[str], own: dict[str, CatalogTool]) -> tuple[str, ...]:
    """An entry for all of a coding agent's tools stays, so that those of its next version get in."""
    before = profile.context.allow_only or ()
    entries = set(kept)
    for tool in own.values():
        if (whole := f"{_client(tool)}/*") in before and not tool.projection.requires_opt_in:
            entries.remove(tool.name)
            entries.add(whole)
    return before if entries == set(before) else tuple(sorted(entries))


def _tools_to_keep(profile: Profile, decision: Decision, used: Collection[str]) -> set[str]:
    promised = [term.tool for term in terms(profile.expect) if term.expected != "hidden"]
    names = {_name_now(decision, name) for name in (*used, *profile.context.required_tools, *promised)}
    wanted = {name.lower() for name in names}
    tools = (verdict.tool for verdict in decision.visible_tools())
    kept = {tool.name for tool in tools if tool.projection.mandatory or tool.name.lower() in wanted}
    # A tool that comes with each request is in no catalog. It stays if the profile would let it in today.
    unknown = [name for name in names if not decision.verdict(name)]
    given = tuple(RuntimeTool.model_construct(name=name) for name in {n.lower(): n for n in unknown}.values())
    with_them = Decision(decision.policy, profile.context.but(runtime_tools=given))
    return kept | (set(with_them.names) & set(unknown))


def _free_name(policy: Policy, profile: Profile) -> str:
    """No guardrail is ever replaced: someone may have edited it, and other profiles may have it."""
    names = (f"{profile.name[:170]} (suggested{f' {number}' if number > 1 else ''})" for number in count(1))
    return next(name for name in names if not policy.get(Guardrail, name))
