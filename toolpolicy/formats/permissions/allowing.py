"""A file's allows as exceptions. They spare a question, and never lift a refusal."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ...base.errors import invalid
from ...base.words import quoted, some
from ...policy.decide.calls import judge
from ...policy.decide.decision import Decision
from ...policy.edit.draft import Draft
from ...policy.model.bits import select
from ...policy.model.catalog import Catalog
from ...policy.model.exceptions import GuardrailException
from ...policy.model.policy import Policy
from ...policy.model.records import Agent, Guardrail, Profile
from ...policy.rules.call import Call
from ...policy.rules.rule import Rule
from ...policy.rules.wildcard import fold
from .entries import ALLOW, ASK, DENY, Entry, Scope, short

IMPORTED = "Importing that file again replaces this guardrail."
_NO_SITE = "none.invalid"  # an `only` cannot be empty


def store_allows(draft: Draft, profile: str, allowed: list[Scope], reason: str) -> None:
    """Replaces the profile's exceptions that have this reason."""
    catalog, patterns = draft.base.catalog, _grouped(allowed)
    for scope in (scope for scope in patterns if scope.kind == "url"):
        if asking := [one for one in _open(draft, profile) if _only_asks(one, catalog, scope.tools[0])]:
            _ask_by_site(draft, profile, scope, next((one.approvers for one in asking if one.approvers), ()))
    is_open = {guardrail.name for guardrail in _open(draft, profile)}
    for guardrail in draft.sorted(Guardrail):
        found = _exceptions(guardrail, catalog, patterns) if guardrail.name in is_open else ()
        new = [GuardrailException.parse({"profiles": [profile], "reason": reason, **one}) for one in found]
        old = [one for one in guardrail.exceptions if (one.profiles, one.reason) == ((profile,), reason)]
        if new != old:
            draft.put(
                guardrail.but(exceptions=(*(one for one in guardrail.exceptions if one not in old), *new))
            )


def _grouped(allowed: list[Scope]) -> dict[Scope, list[str]]:
    patterns: dict[Scope, list[str]] = {}
    for scope in allowed:
        patterns.setdefault(replace(scope, patterns=()), []).extend(scope.patterns)
    return patterns


def _open(draft: Draft, profile: str) -> list[Guardrail]:
    """The profile's guardrails. As in the clients, what one file asks about is not allowed by another."""
    context = draft.find(Profile, profile).context
    agent = draft.get(Agent, context.agent or "")
    own = {*context.guardrails, *(agent.guardrails if agent else ())}
    applied = (one for one in draft.sorted(Guardrail) if one.enforce and (one.always or one.name in own))
    return [one for one in applied if not one.description.endswith(IMPORTED)]


def _ask_by_site(draft: Draft, name: str, scope: Scope, approvers: tuple[str, ...]) -> None:
    """No exception can lift a `preview` for some sites only. So a rule asks in its place, and takes them."""
    profile = draft.find(Profile, name)
    rule = replace(scope, patterns=(_NO_SITE,), part="only").rule(ASK, "A person must approve this site.")
    description = "Asks before a page is fetched. Its exceptions are the sites that imported files allow."
    made = Guardrail.parse(
        {"name": short(f"{name}: sites"), "description": description, "rules": [rule | {"optional": False}]}
    )
    if (stored := draft.get(Guardrail, made.name)) and stored.description != description:
        raise invalid("profile", f"the import needs the name of the guardrail {made.name!r}; rename that")
    kept = stored or made
    draft.put(made.but(exceptions=kept.exceptions, approvers=kept.approvers or approvers))
    names = tuple(dict.fromkeys((*profile.context.guardrails, made.name)))
    draft.put(profile.but(context=profile.context.but(guardrails=names)))


def _exceptions(
    guardrail: Guardrail, catalog: Catalog, patterns: dict[Scope, list[str]]
) -> Iterator[dict[str, object]]:
    whole: set[str] = set()
    for scope, listed in patterns.items():
        abilities = sorted(
            {tool.ability.name for tool in select(catalog.tools, catalog.matching(scope.tools))}
        )
        if not listed or scope.kind == "url":
            whole.update(name for name in abilities if _only_asks(guardrail, catalog, name))
        taking = {name: _taking(_rules_on(guardrail, catalog, name), scope) for name in abilities if listed}
        if tools := [name for name, rules in taking.items() if rules]:
            tested = {fold(name) for rules in taking.values() for rule in rules for name in rule.arguments}
            arguments = [name for name in scope.arguments if fold(name) in tested]
            also = "also_files" if scope.part == "files.only" else "also"
            yield {"tools": tools, "arguments": arguments, also: list(dict.fromkeys(listed))}
    if whole:
        yield {"tools": sorted(whole)}


def _rules_on(guardrail: Guardrail, catalog: Catalog, ability: str) -> list[Rule]:
    tools = catalog.matching([ability])
    return [rule for rule in guardrail.rules if catalog.matching(rule.tools, removing=True) & tools]


def _only_asks(guardrail: Guardrail, catalog: Catalog, ability: str) -> bool:
    """Whether leaving the tool alone would lift the guardrail's `preview`, and nothing else."""
    tools = catalog.matching([ability])
    asks, denies = (
        catalog.matching(entries, removing=True) & tools for entries in (guardrail.preview, guardrail.deny)
    )
    return bool(asks and not denies and not _rules_on(guardrail, catalog, ability))


def _taking(rules: list[Rule], scope: Scope) -> list[Rule]:
    """The rules that would take the patterns. None, if one of them refuses or is of another kind."""
    arguments = set(map(fold, scope.arguments))
    taking = [
        rule
        for rule in rules
        if arguments & set(map(fold, rule.arguments))
        and (rule.files and rule.files.only if scope.part == "files.only" else rule.only)
    ]
    return taking if all((rule.action, rule.kind) == (ASK, scope.kind) for rule in taking) else []


def shortfalls(policy: Policy, profile: str, entries: list[Entry]) -> Iterator[str]:
    """The allows that are not in force, found by trying a call that each is about."""
    decision = Decision.of_profile(policy, policy.find(Profile, profile))
    for entry in (entry for entry in entries if entry.action == ALLOW):
        if why := next((why for scope in entry.scopes for why in _obstacles(decision, scope)), None):
            yield f"{entry.label}: not in force: {why}."


def _obstacles(decision: Decision, scope: Scope) -> Iterator[str]:
    catalog = decision.policy.catalog
    named = catalog.matching(scope.tools)
    tools = list(select(catalog.tools, named & decision.stored.visible))
    if not tools:
        yield (
            "the profile does not have this tool, and an allow grants none"
            if named
            else "no such tool is stored"
        )
    elif not scope.patterns:
        verdicts = filter(None, (decision.verdict(tool.name) for tool in tools))
        if stopped := [verdict.tool.name for verdict in verdicts if verdict.action != ALLOW]:
            yield f"the policy still refuses or asks about {some(stopped)}"
    elif scope.part != "files.only":
        for tool, pattern in product(tools, scope.patterns):
            found = [_obstacle(decision, tool.name, scope, value) for value in _examples(scope.kind, pattern)]
            if all(found):
                yield found[0]


def _obstacle(decision: Decision, tool: str, scope: Scope, value: str) -> str:
    call = Call(tool, dict.fromkeys(scope.arguments, value), base="/work/project", home="/home/me")
    verdict = judge(decision, call)
    # The call has none of the tool's other arguments, so the rules on those do not count.
    stops: dict[str, str] = {
        rule.action: f"the guardrail {one.name!r}"
        for one, rule in verdict.failed
        if set(rule.arguments) & set(scope.arguments)
    }
    if (own := decision.verdict(tool)) and own.action != ALLOW:
        stops.setdefault(own.action, "the policy")
    if DENY in stops and verdict.action == DENY:
        return f"{stops[DENY]} still refuses {quoted(value)}"
    return f"{next(iter(stops.values()))} still asks about {quoted(value)}" if stops else ""


def _examples(kind: str, pattern: str) -> list[str]:
    if kind == "path":
        pattern = "/x" if pattern == "/" else re.sub(r"^~", "/home/me", pattern)
    return [re.sub(r"\*+", "x", text) for text in dict.fromkeys((pattern.removesuffix(" *"), pattern))]
