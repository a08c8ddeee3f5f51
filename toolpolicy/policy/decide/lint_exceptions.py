"""Lint for exceptions: those that have ended, that change nothing, or that allow more than they seem to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...base.words import quoted, some
from ..model.bits import select
from ..model.catalog import Catalog
from ..model.context import Context
from ..model.exceptions import GuardrailException, in_words, pattern_fault
from ..model.policy import Policy
from ..model.records import Agent, Guardrail, Profile
from ..rules.call import Call
from ..rules.rule import Rule
from ..rules.wildcard import fold
from .contracts import later_breaches
from .decision import Decision
from .finding import Finding
from .loosening import takes_also, takes_also_files
from .reasons import Place
from .traps import traps

RuleSets = list[tuple[Rule, ...]]  # each distinct set of rules that one of an exception's tools has


def lint_exceptions(policy: Policy, guardrail: Guardrail, catalogs: Sequence[Catalog]) -> Iterator[Finding]:
    for index, exception in enumerate(guardrail.exceptions):
        place = Place.of(guardrail, f"exceptions[{index}]")
        if exception.ends and not exception.is_open(policy.now):
            message = f"The exception for {some(exception.tools)} ended at {in_words(exception.ends)}."
            yield Finding("exception_ended", _at(place, "until"), message, "Remove it, or move until later.")
            continue
        if outside := [name for name in exception.profiles if not _is_under(policy, name, guardrail)]:
            names = some(map(repr, outside))
            message = f"The guardrail does not apply to {names}, so the exception changes nothing there."
            yield _idle(_at(place, "profiles"), message, "Correct its profiles.")
        # An entry that matches no tool has a finding already, as in any other list.
        if any(catalog.matching(exception.tools) for catalog in catalogs):
            yield from _effects(guardrail, exception, place, catalogs)


def contracts_that_will_break(policy: Policy) -> Iterator[Finding]:
    for profile in policy.sorted(Profile) if policy.endings else ():
        for later in later_breaches(profile, Decision.of_profile(policy, profile)):
            remedy = "Take the term out of the contract by then, or make the exception last."
            yield Finding("contract_will_break", Place.of(profile, "expect"), str(later), remedy)


def _at(place: Place, field: str) -> Place:
    return place._replace(field=f"{place.field}.{field}")


def _idle(place: Place, message: str, remedy: str) -> Finding:
    return Finding("exception_without_effect", place, message, remedy)


def _is_under(policy: Policy, profile: str, guardrail: Guardrail) -> bool:
    found = policy.get(Profile, profile)
    context = found.context if found else Context()
    agent = policy.get(Agent, context.agent or "")
    return guardrail.always or guardrail.name in (*context.guardrails, *(agent.guardrails if agent else ()))


def _rule_sets(guardrail: Guardrail, exception: GuardrailException, catalogs: Sequence[Catalog]) -> RuleSets:
    found: dict[tuple[int, ...], None] = {}
    for catalog in catalogs:
        ruled = [catalog.matching(rule.tools, removing=True) for rule in guardrail.rules]
        for tool in select(catalog.tools, catalog.matching(exception.tools)):
            found[tuple(index for index, tools in enumerate(ruled) if tools >> tool.index & 1)] = None
    return [tuple(guardrail.rules[index] for index in indexes) for indexes in found]


def _effects(
    guardrail: Guardrail, exception: GuardrailException, place: Place, catalogs: Sequence[Catalog]
) -> Iterator[Finding]:
    rule_sets, tools = _rule_sets(guardrail, exception, catalogs), some(exception.tools)
    tested = {fold(name) for rules in rule_sets for rule in rules for name in rule.arguments}
    if untested := [name for name in exception.arguments if fold(name) not in tested]:
        message = f"No rule of the guardrail on {tools} tests the argument {some(map(repr, untested))}."
        yield _idle(_at(place, "arguments"), message, "Name it as the rule does, or remove it.")
    if exception.also:
        yield from _also(guardrail, exception, _at(place, "also"), rule_sets)
    if exception.also_files and not any(takes_also_files(r, exception) for rules in rule_sets for r in rules):
        message = (
            f"No command rule on {tools} has files.only, so {some(map(quoted, exception.also_files))}"
            " in also_files changes nothing."
        )
        yield _idle(_at(place, "also_files"), message, "For a path rule, write the patterns under also.")
    elif exception.also_files:
        yield from _traps(guardrail, _at(place, "also_files"), exception.also_files, kind="path")
    listed = guardrail.listed
    is_listed = any(c.matching(exception.tools) & c.matching(listed, removing=True) for c in catalogs)
    if not (exception.adds or exception.arguments or tested or is_listed):
        message = f"The guardrail does not restrict {tools}, so the exception changes nothing."
        yield _idle(_at(place, "tools"), message, "Move it to the guardrail that does, or remove it.")


def _also(
    guardrail: Guardrail, exception: GuardrailException, place: Place, rule_sets: RuleSets
) -> Iterator[Finding]:
    # Each rule that gets the patterns, with the other rules on its tool, which a value must pass too.
    takers = [(rule, rules) for rules in rule_sets for rule in rules if takes_also(rule, rules, exception)]
    if not takers:
        message = (
            f"No rule on {some(exception.tools)} has an only for {some(map(quoted, exception.also))}"
            " to be added to, so that changes nothing."
        )
        yield _idle(place, message, "To lift a deny, a preview or a never, leave out also.")
        return
    kinds = sorted({rule.kind for rule, _ in takers})
    usable = []
    for pattern in exception.also:
        readers = [(rule, rules) for rule, rules in takers if not pattern_fault(rule.kind, pattern)]
        if not readers:
            message = f"For a {kinds[0]} rule, {pattern_fault(kinds[0], pattern)}."
            yield _idle(place, message, "Correct the pattern, or remove it.")
        elif all(_is_never(pattern, rule, rules) for rule, rules in readers):
            message = f"{quoted(pattern)} in also changes nothing, because a rule's never still stops it."
            yield _idle(place, message, "Remove it, or change that rule.")
        else:
            usable += [(pattern, rule) for rule, _ in readers]
    if usable and all(rule.but(only=(pattern,)).at_least_as_strict_as(rule) for pattern, rule in usable):
        message = f"The rules allow {some(map(quoted, dict(usable)))} already, so also changes nothing."
        yield _idle(place, message, "Remove it.")
    if not exception.arguments and len({rule.kind for _, rule in usable}) > 1:
        message = f"The patterns are added to rules of several kinds: {some(kinds)}."
        yield Finding("exception_on_several_kinds", place, message, "Name the arguments that they are for.")
    for kind, has_files in sorted({(rule.kind, bool(rule.files)) for _, rule in usable}):
        patterns = [text for text, rule in usable if (rule.kind, bool(rule.files)) == (kind, has_files)]
        yield from _traps(guardrail, place, patterns, kind=kind, files={"only": ["."]} if has_files else None)


@lru_cache(maxsize=64)  # an import may try thousands of patterns, and each copy of a rule compiles anew
def _only_never(rule: Rule) -> Rule:
    """A doubt about the shortest value, such as `bash`, says nothing of the others, so it must not refuse."""
    return rule.but(only=None, action="forbidden", if_unsure="preview")


def _is_never(pattern: str, taker: Rule, rules: Sequence[Rule]) -> bool:
    """Whether a `never` stops all that the pattern admits. It is tried on the shortest such value."""
    value = pattern.removesuffix(" *") if taker.kind == "command" else pattern
    if "*" in value:
        return False
    arguments: Any = value
    for key in reversed(taker.arguments[0].split(".")):
        arguments = {key: arguments}
    call = Call("", arguments, base="/project")
    nevers = [rule for rule in rules if rule.never and not rule.only]
    failures = (_only_never(rule).failure(call) for rule in (taker, *nevers) if rule.never)
    return any(failure and (failure.field, failure.action) == ("never", "forbidden") for failure in failures)


def _traps(
    guardrail: Guardrail, place: Place, patterns: Sequence[str], **fields: object
) -> Iterator[Finding]:
    """The mistakes that these patterns would be in the `only` of a rule with those fields."""
    rule = Rule.parse({"tools": "*", "arguments": "any", "only": list(patterns[:1]), **fields})
    stand_in = guardrail.but(rules=(rule.but(only=tuple(dict.fromkeys(patterns))),))
    words = f" in {place.field.rpartition('.')[2]} "
    for trap in traps(stand_in, ()):
        if trap.place.field.endswith(".only"):
            yield replace(trap, place=place, message=trap.message.replace(" in only ", words, 1))
