"""Judging one call: its tool, and then its arguments."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...base.fields import ACTIONS
from ...base.words import quoted, some
from ..model.records import Guardrail
from ..rules.rule import Rule
from . import reasons
from .decision import Decision, ToolVerdict
from .notices import Spelling
from .reasons import Place, Reason

Arguments = Mapping[str, Any]


class CallVerdict(NamedTuple):
    """The part of a decision that is about one call. `tool` is its stored name, if it has one."""

    tool: str
    visible: bool
    action: str
    reasons: tuple[Reason, ...]
    watched: tuple[Reason, ...] = ()  # what guardrails that only watch would have done


def judge(
    decision: Decision,
    tool: str,
    arguments: Arguments | None = None,
    base: str | None = None,
    cwd: str | None = None,
    source: str | None = None,
) -> CallVerdict:
    """A call's action is the strictest of its tool's action and those of the rules that it fails.

    `tool` is a projection's exact name, or with `source` the name that the tool has at that source.
    """
    verdicts = verdicts_on(decision, tool, source)
    if len(verdicts) == 1:
        return _judge(verdicts[0], arguments, base, cwd)
    calls = [_judge(verdict, arguments, base, cwd) for verdict in verdicts]
    if not calls and source is None:
        return CallVerdict(tool, False, "forbidden", (Spelling.of(decision).unknown_tool(tool),))
    if not calls:
        message = f"No tool named {quoted(tool)} has been imported from the source {quoted(source)}."
        fix = "Import the source's tools with `toolpolicy import`."
        return CallVerdict(tool, False, "forbidden", (Reason("unknown_tool", message, fix),))
    # The caller cannot say which projection it means, so the strictest of those that the run sees holds.
    return max(calls, key=lambda call: (call.visible, ACTIONS.index(call.action)))


def verdicts_on(decision: Decision, tool: str, source: str | None) -> list[ToolVerdict]:
    """The tools that a call may mean."""
    if source is None:
        verdict = decision.verdict(tool)
        return [verdict] if verdict and verdict.tool.name == tool else []
    verdicts = (decision.verdict(found.name) for found in decision.policy.catalog.imported(source, tool))
    return [verdict for verdict in verdicts if verdict]


def _judge(
    verdict: ToolVerdict, arguments: Arguments | None, base: str | None, cwd: str | None
) -> CallVerdict:
    tool, evaluation = verdict.tool, verdict.evaluation
    if not verdict.visible:
        return CallVerdict(tool.name, False, "forbidden", verdict.reasons)
    action = verdict.action
    found = [] if action == "direct" else list(verdict.reasons)
    if arguments is not None and (mismatch := evaluation.catalog.schema_mismatch(tool, arguments)):
        fix = "Change the arguments, or change"
        why = reasons.Why(mismatch, fix, Place.of(tool.projection, "input_schema"))
        action, found = "forbidden", [*found, Reason.of("schema_mismatch", why)]
    watched: list[Reason] = []
    for guardrail, rules in evaluation.rules(tool):
        for rule_action, reason in _failures(guardrail, rules, arguments, base, cwd):
            (found if guardrail.enforce else watched).append(reason)
            if guardrail.enforce:
                action = max(action, rule_action, key=ACTIONS.index)
    if evaluation.watching:
        watched[:0] = reasons.watched(evaluation, tool)
    return CallVerdict(tool.name, True, action, tuple(found), tuple(watched))


def _failures(
    guardrail: Guardrail, rules: list[Rule], arguments: Arguments | None, base: str | None, cwd: str | None
) -> Iterator[tuple[str, Reason]]:
    """The action and the reason for each of one guardrail's rules that the call fails."""
    if arguments is None:
        names = some(dict.fromkeys(name for rule in rules for name in rule.arguments))
        message = f"The guardrail {guardrail.name!r} has rules on {names}, and the request gave no arguments."
        reason = Reason(
            "arguments_required",
            message,
            "Give `check` the call's `arguments`.",
            Place.of(guardrail, "rules"),
        )
        yield max((rule.action for rule in rules), key=ACTIONS.index), reason
        return
    for rule in rules:
        if failure := rule.failure(arguments, base, cwd):
            verb = "refuses" if rule.action == "forbidden" else "asks a person to approve"
            message = rule.message or f"The guardrail {guardrail.name!r} {verb} this call. {failure.message}"
            place = Place.of(guardrail, f"rules[{guardrail.rules.index(rule)}].{failure.field}")
            why = reasons.Why(message, f"Change the argument {failure.argument!r}, or change", place)
            yield rule.action, Reason.of("rule_failed", why)
