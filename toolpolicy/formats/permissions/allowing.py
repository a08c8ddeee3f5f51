"""A file's allows as exceptions. They spare a question, and never lift a refusal."""

from collections.abc import Iterator
from dataclasses import replace

from ...base.errors import invalid
from ...policy.edit.draft import Draft
from ...policy.model.bits import select
from ...policy.model.catalog import Catalog
from ...policy.model.exceptions import GuardrailException
from ...policy.model.records import Agent, Guardrail, Profile
from ...policy.rules.rule import Rule
from ...policy.rules.wildcard import fold
from .entries import ASK, Scope, short

IMPORTED = "Importing that file again replaces this guardrail."
_NO_SITE = "none.invalid"  # an `only` cannot be empty


def store_allows(draft: Draft, profile: str, allowed: list[Scope], reason: str) -> None:
    """Replaces the profile's exceptions that have this reason."""
    catalog, patterns = draft.base.catalog, _grouped(allowed)
    for scope in (scope for scope in patterns if scope.kind == "url"):
        if asking := [one for one in _loosenable(draft, profile) if _only_asks(one, catalog, scope.tools[0])]:
            _ask_by_site(draft, profile, scope, next((one.approvers for one in asking if one.approvers), ()))
    loosenable = {guardrail.name for guardrail in _loosenable(draft, profile)}
    for guardrail in draft.sorted(Guardrail):
        found = _exceptions(guardrail, catalog, patterns) if guardrail.name in loosenable else ()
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


def _loosenable(draft: Draft, profile: str) -> list[Guardrail]:
    """The profile's enforced guardrails, but for imported ones, since a file's ask beats any allow."""
    context = draft.find(Profile, profile).context
    agent = draft.get(Agent, context.agent or "")
    own = {*context.guardrails, *(agent.guardrails if agent else ())}
    applied = (one for one in draft.sorted(Guardrail) if one.enforce and (one.always or one.name in own))
    return [one for one in applied if not one.description.endswith(IMPORTED)]


def _ask_by_site(draft: Draft, name: str, scope: Scope, approvers: tuple[str, ...]) -> None:
    """No exception can lift a `preview` for only some sites, so add a rule that asks and lists sites."""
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
    """The fields of the exceptions that let the allowed calls past this guardrail."""
    whole: set[str] = set()  # the abilities that it should leave alone altogether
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
    """The rules that an exception would add the patterns to, unless one refuses or is of another kind."""
    arguments = set(map(fold, scope.arguments))
    taking = [
        rule
        for rule in rules
        if arguments & set(map(fold, rule.arguments))
        and (rule.files and rule.files.only if scope.part == "files.only" else rule.only)
    ]
    return taking if all((rule.action, rule.kind) == (ASK, scope.kind) for rule in taking) else []
