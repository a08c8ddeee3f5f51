"""What a guardrail's exceptions make of its rules on one tool."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..model.exceptions import GuardrailException, pattern_fault
from ..rules.rule import Rule
from ..rules.wildcard import fold

Exceptions = tuple[GuardrailException, ...]


class AppliedRule(NamedTuple):
    """A rule as it is stored, and the rules that a call must pass in its place."""

    stored: Rule
    tests: tuple[Rule, ...]


def applied(rules: Sequence[Rule], exceptions: Exceptions) -> list[AppliedRule]:
    """One guardrail's rules on one tool, under its exceptions for that tool. A lifted rule is left out."""
    if not exceptions:
        return [AppliedRule(rule, (rule,)) for rule in rules]
    found = (AppliedRule(rule, _loosened(rule, exceptions, _lists_commands(rules))) for rule in rules)
    return [rule for rule in found if rule.tests]


def is_about(exception: GuardrailException, argument: str) -> bool:
    return not exception.arguments or fold(argument) in map(fold, exception.arguments)


def takes_also(rule: Rule, rules: Sequence[Rule], exception: GuardrailException) -> bool:
    """Whether the exception's `also` goes to this one of a tool's rules."""
    return rule.lists_allowed and _reaches(exception, rule, _lists_commands(rules))


def takes_also_files(rule: Rule, exception: GuardrailException) -> bool:
    return bool(rule.files and rule.files.only) and _reaches(exception, rule, True)


def _lists_commands(rules: Sequence[Rule]) -> bool:
    return any(rule.kind == "command" and rule.only for rule in rules)


def _reaches(exception: GuardrailException, rule: Rule, lists_commands: bool) -> bool:
    if exception.arguments:
        return any(is_about(exception, name) for name in rule.arguments)
    # A shell may also have a rule on its folder. A pattern for a command must not allow a folder too.
    return rule.kind == "command" or not lists_commands


@lru_cache(maxsize=1024)  # a new rule would compile its patterns again for each request
def _loosened(rule: Rule, exceptions: Exceptions, lists_commands: bool) -> tuple[Rule, ...]:
    lifting = [one for one in exceptions if not one.adds]
    kept = tuple(name for name in rule.arguments if not any(is_about(one, name) for one in lifting))
    if not kept:
        return ()
    if kept != rule.arguments:  # the call may give one of the others instead
        rule = rule.but(arguments=kept, optional=True)
    adding = [one for one in exceptions if one.adds and _reaches(one, rule, lists_commands)]
    widest = _widened(rule, adding)
    # An argument that fewer patterns were added for is also tested by itself.
    each = {name: _widened(rule, [one for one in adding if is_about(one, name)]) for name in kept}
    narrower = (own.but(arguments=(name,), optional=True) for name, own in each.items() if own != widest)
    return (*narrower, widest)


def _widened(rule: Rule, exceptions: Sequence[GuardrailException]) -> Rule:
    """A list that the rule does not have allows everything already, so nothing is added to it."""
    also = [pattern for one in exceptions for pattern in one.also if not pattern_fault(rule.kind, pattern)]
    if rule.lists_allowed and also:
        rule = rule.but(only=tuple(dict.fromkeys([*(rule.only or ()), *also])))
    also_files = [pattern for one in exceptions for pattern in one.also_files]
    if rule.files and rule.files.only and also_files:
        rule = rule.but(files=rule.files.but(only=tuple(dict.fromkeys([*rule.files.only, *also_files]))))
    return rule
