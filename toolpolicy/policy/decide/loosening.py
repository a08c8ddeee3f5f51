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
    """Both are one guardrail's, on one tool. A rule that is lifted whole is left out."""
    if not exceptions:
        return [AppliedRule(rule, (rule,)) for rule in rules]
    lists_commands = any(rule.kind == "command" and rule.only for rule in rules)
    found = (AppliedRule(rule, _loosened(rule, exceptions, lists_commands)) for rule in rules)
    return [rule for rule in found if rule.tests]


def is_about(exception: GuardrailException, argument: str) -> bool:
    return not exception.arguments or fold(argument) in map(fold, exception.arguments)


@lru_cache(maxsize=1024)  # a new rule would compile its patterns again for each request
def _loosened(rule: Rule, exceptions: Exceptions, lists_commands: bool) -> tuple[Rule, ...]:
    lifting = [one for one in exceptions if not one.adds]
    kept = tuple(name for name in rule.arguments if not any(is_about(one, name) for one in lifting))
    if not kept:
        return ()
    if kept != rule.arguments:  # the call may give one of the others instead
        rule = rule.but(arguments=kept, optional=True)

    # A shell may also have a rule on its folder. A pattern for a command must not allow a folder too.
    is_beside_commands = lists_commands and rule.kind != "command"
    adding = [one for one in exceptions if one.adds and (one.arguments or not is_beside_commands)]
    widest = _widened(rule, [one for one in adding if any(is_about(one, name) for name in kept)])
    # An argument that fewer patterns were added for is also tested by itself.
    each = {name: _widened(rule, [one for one in adding if is_about(one, name)]) for name in kept}
    narrower = (own.but(arguments=(name,), optional=True) for name, own in each.items() if own != widest)
    return (*narrower, widest)


def _widened(rule: Rule, exceptions: Sequence[GuardrailException]) -> Rule:
    """A list that the rule does not have allows everything already, so nothing is added to it."""
    also = [pattern for one in exceptions for pattern in one.also if not pattern_fault(rule.kind, pattern)]
    if rule.only and also:
        rule = rule.but(only=tuple(dict.fromkeys([*rule.only, *also])))
    return rule
