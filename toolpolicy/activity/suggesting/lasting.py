"""The narrowest exceptions with which a call that was asked about would simply run."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from ...base.visible import made_visible
from ...policy.decide.calls import judge
from ...policy.decide.loosening import is_about
from ...policy.decide.verdict import ToolVerdict
from ...policy.edit.draft import Draft
from ...policy.edit.exceptions import add_exception
from ...policy.model.exceptions import GuardrailException, pattern_fault
from ...policy.model.policy import Policy
from ...policy.model.records import Guardrail
from ...policy.rules.call import Call
from ...policy.rules.email import addresses_in
from ...policy.rules.kind import RefusedError, listed
from ...policy.rules.rule import Rule
from ...policy.rules.values import values_at
from ..masking.arguments import ERASED, MASKED
from ..question import Question
from .unlisted import unlisted_commands

MOST_PATTERNS = 20
_REASON = "Allowed from a request for approval"  # always the same, so that patterns join one exception
_REACH = {"path": ", and everything below", "url": ", and everything below, with any query"}


@dataclass(frozen=True)
class Lasting:
    """Exceptions by their guardrail's name and what they do in plain words, or else why there are none."""

    exceptions: tuple[tuple[str, GuardrailException], ...] = ()
    sentences: tuple[str, ...] = ()
    obstacle: str = ""

    def edit(self, draft: Draft) -> None:
        for guardrail, exception in self.exceptions:
            add_exception(draft, guardrail, exception)


class _ObstacleError(Exception):
    pass


def lasting(policy: Policy, profile: str | None, call: Call) -> Lasting:
    """`call` is as its approver saw it, under the tool's stored name."""
    try:
        return _lasting(policy, profile, call)
    except _ObstacleError as obstacle:
        return Lasting(obstacle=str(obstacle))


def _lasting(policy: Policy, profile: str | None, call: Call) -> Lasting:
    if profile is None:
        raise _ObstacleError("The run has no profile, so an exception for it would hold for every run.")
    if ERASED in (call.arguments or {}):
        raise _ObstacleError("The call's arguments have been erased.")
    decision = Question(profile).decide(policy)
    if decision is None:
        raise _ObstacleError(f"The profile {profile!r} is gone.")
    verdict, tool = judge(decision, call), decision.verdict(call.tool)
    if verdict.action == "direct":
        raise _ObstacleError("Today's policy lets this call run without a question.")
    if verdict.action == "forbidden" or tool is None:
        raise _ObstacleError("Today's policy refuses this call, as it is shown here.")

    scope = {"profiles": [decision.profile], "tools": [call.tool], "reason": _REASON}
    whole = GuardrailException.parse(scope)
    run, exceptions, sentences = tool.evaluation, [], []
    for guardrail in run.enforced:
        is_spared = run.spared(guardrail) >> tool.tool.index & 1
        if not is_spared and run.first_match(guardrail.preview, tool.tool, removing=True):
            wanted = [(whole, _lifting(tool, guardrail, whole))]
        else:
            failed = [rule for found, rule in verdict.failed if found.name == guardrail.name]
            wanted = [pair for rule in failed for pair in _for_rule(tool, guardrail, rule, call, whole)]
        exceptions += [(guardrail.name, exception) for exception, _ in wanted]
        sentences += [sentence for _, sentence in wanted]

    found = Lasting(tuple(exceptions), tuple(dict.fromkeys(sentences)))
    found.edit(draft := Draft(policy))
    after = Question(profile).decide(draft.finish())
    if after is None or judge(after, call).action != "direct":
        raise _ObstacleError(
            "An exception cannot allow just this call. It lifts no action that a tool or an agent sets,"
            " and adds only to what a rule lists."
        )
    return found


def _for_rule(
    tool: ToolVerdict, guardrail: Guardrail, rule: Rule, call: Call, whole: GuardrailException
) -> Iterator[tuple[GuardrailException, str]]:
    for name in rule.arguments:
        own = rule.but(arguments=(name,), optional=True)
        if not own.failure(call):
            continue
        if rule.kind == "number":  # an exception cannot move a bound
            exception = whole.but(arguments=(name,))
            yield exception, _lifting(tool, guardrail, exception)
        elif rule.lists_allowed and (patterns := _patterns(own, call)):
            yield (
                whole.but(arguments=(name,), also=patterns),
                f"The guardrail {guardrail.name!r} will also allow {', '.join(map(repr, patterns))}"
                f"{_REACH.get(rule.kind, '')} in the argument {name!r}, whatever the other arguments"
                f"{' and the facts of the run' if rule.only_facts else ''} are.",
            )


def _lifting(tool: ToolVerdict, guardrail: Guardrail, exception: GuardrailException) -> str:
    rules = [
        rule
        for found, own in tool.evaluation.rules(tool.tool)
        for rule in own
        if found.name == guardrail.name and any(is_about(exception, name) for name in rule.arguments)
    ]
    if any(rule.action == "forbidden" for rule in rules):
        raise _ObstacleError(
            f"An exception would also lift a rule of the guardrail {guardrail.name!r} that refuses calls."
            " Edit the guardrail instead."
        )
    if not exception.arguments and any(found is guardrail for found, _ in tool.evaluation.limits(tool.tool)):
        raise _ObstacleError(
            f"An exception would also lift a limit of the guardrail {guardrail.name!r}."
            " Edit the guardrail instead."
        )
    lifted = "".join(f" This will no longer hold: {rule.sentence}" for rule in rules)
    if exception.arguments:
        return (
            f"This lifts a whole rule of the guardrail {guardrail.name!r}: any value of"
            f" {listed(exception.arguments)} will pass, and not only this one.{lifted}"
        )
    return (
        f"This lifts the whole guardrail {guardrail.name!r} from {tool.tool.name}: it will ask about no call"
        f" of it, whatever the arguments.{lifted}"
    )


def _patterns(rule: Rule, call: Call) -> tuple[str, ...]:
    """For the values of a rule's one argument that it does not list."""
    [name] = rule.arguments
    try:
        patterns = tuple(dict.fromkeys(_literals(rule, call)))
    except RefusedError:
        return ()
    for pattern in patterns:
        if "*" in pattern:
            why = "has a *, which as a pattern would allow other values too"
        elif MASKED in pattern:
            why = "is masked"
        elif made_visible(pattern) != pattern:
            why = "has an invisible character"
        elif len(patterns) > MOST_PATTERNS or pattern_fault(rule.kind, pattern):
            why = "cannot be written as a few patterns"
        else:
            continue
        raise _ObstacleError(f"The value of {name!r} {why}. Write the exception in the guardrail's form.")
    return patterns


def _literals(rule: Rule, call: Call) -> Iterator[str]:
    if rule.kind == "command":
        # A word that the shell computes has no pattern, so the call will still be asked about.
        known = (words for words in unlisted_commands(rule, call) if not any(w.computed for w in words))
        yield from (shlex.join(word.text for word in words) for words in known)
        return
    alone = rule.but(arguments=("value",))
    for value in values_at(call.arguments, rule.arguments[0]):
        text = value if isinstance(value, str) else json.dumps(value)
        for item in addresses_in(text) if rule.kind == "email" else [text]:
            if alone.failure(call._replace(arguments={"value": item})):
                yield re.split("[?#]", item)[0] if rule.kind == "url" else item
