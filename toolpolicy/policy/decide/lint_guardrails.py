"""Lint for guardrails: rules that look safe, and are not."""

from collections.abc import Iterator

from ...base.words import some
from ..model.catalog import Catalog
from ..model.policy import Policy, needs
from ..model.records import Agent, Guardrail, Profile
from ..model.schemas import arguments_of
from ..rules.wildcard import fold
from .argument_kinds import is_path
from .finding import Finding, from_notices
from .lint_exceptions import contracts_that_will_break, lint_exceptions
from .lint_memory import lint_memory
from .notices import Spelling
from .other_names import escapes, list_the_ability
from .reasons import Place
from .traps import tools_of, traps


def lint_guardrails(policy: Policy, spelling: Spelling) -> Iterator[Finding]:
    users = (*policy.of(Agent).values(), *policy.of(Profile).values())
    used = {name for user in users for _, model, name in needs(user) if model is Guardrail}
    for guardrail in policy.sorted(Guardrail):
        if not guardrail.always and guardrail.name not in used:
            message = (
                "No agent or profile has the guardrail, so it holds only for a runtime that asks for it."
            )
            remedy = "Add it to an agent or a profile, or turn on always."
            yield Finding("unused_guardrail", Place.of(guardrail, "always"), message, remedy)
        yield from from_notices(spelling.record(guardrail))
        yield from _other_names(guardrail, policy.catalog)
        for index, rule in enumerate(guardrail.rules):
            if not tools_of(rule, spelling.catalogs):
                place = Place.of(guardrail, f"rules[{index}].tools")
                message = "The rule matches no tool, so it guards nothing."
                yield Finding("rule_without_tools", place, message, "Correct its tools, or remove it.")
        yield from traps(guardrail, spelling.catalogs)
        yield from _other_paths(guardrail, policy.catalog)
        yield from lint_memory(guardrail, spelling.catalogs)
        yield from lint_exceptions(policy, guardrail, spelling.catalogs)
    yield from contracts_that_will_break(policy)


def _other_names(guardrail: Guardrail, catalog: Catalog) -> Iterator[Finding]:
    ruled = tuple(entry for rule in guardrail.rules for entry in rule.tools)
    lists = {"deny": guardrail.deny, "preview": guardrail.preview, "rules": ruled}
    for field, entries in lists.items():
        for ability, name, others in escapes(catalog, entries, guardrail.restricted):
            message = f"The ability {ability!r} is guarded as {name}, but open as {some(others)}."
            yield Finding(
                "guarded_under_one_name", Place.of(guardrail, field), message, list_the_ability(ability)
            )


def _other_paths(guardrail: Guardrail, catalog: Catalog) -> Iterator[Finding]:
    tested: dict[int, set[str]] = {}
    first_rule: dict[int, int] = {}
    for index, rule in enumerate(guardrail.rules):
        for tool in tools_of(rule, [catalog]):
            tested.setdefault(tool.index, set()).update(map(fold, rule.arguments))
            if rule.kind == "path":
                first_rule.setdefault(tool.index, index)
    for number, index in first_rule.items():
        tool = catalog.tools[number]
        paths = {
            name: None for name, schema in arguments_of(tool.input_schema.value) if is_path(name, schema)
        }
        if missed := [name for name in paths if fold(name) not in tested[number]]:
            message = (
                f"{tool.name!r} also takes {some(missed)}, which looks like a path, and no rule tests it."
            )
            place = Place.of(guardrail, f"rules[{index}].arguments")
            yield Finding("unguarded_path", place, message, "Add it to the rule's arguments.")
