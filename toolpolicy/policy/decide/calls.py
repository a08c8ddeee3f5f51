"""Judging one call: its tool, and then its arguments."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from ...base.fields import ACTIONS
from ...base.words import quoted, some
from ..model.catalog import CatalogTool
from ..model.records import Guardrail
from ..rules.call import Call
from ..rules.rule import Failure, Parsed, Rule
from . import reasons
from .approvers import Lists, joined, lists_for
from .counting import Count, amount_rule, count, meter_of
from .decision import Decision, ToolVerdict
from .gates import Evaluation
from .notices import Spelling
from .past import Mark, Past
from .reasons import Place, Reason, Why


class CallVerdict(NamedTuple):
    """The part of a decision that is about one call. `tool` is its stored name, if it has one."""

    tool: str
    visible: bool
    action: str
    reasons: tuple[Reason, ...]
    watched: tuple[Reason, ...] = ()  # what guardrails that only watch would have done
    failed: tuple[tuple[Guardrail, Rule], ...] = ()
    untested: tuple[tuple[Guardrail, Rule], ...] = ()  # the rules that read a value which is not known
    approvers: Lists = ()  # for a preview that the runtime's own user may not approve
    remembered: tuple[Guardrail, ...] = ()  # those that count the call, or have it on either side of `after`
    # These two are known only for a call that is judged with a past.
    counts: tuple[Count, ...] = ()
    marks: tuple[Mark, ...] = ()  # what the call leaves on its run, if it is admitted

    @property
    def needs_admit(self) -> bool:
        """Whether the answer to a `check` would leave out something that must be counted or asked."""
        is_remembered = any(guardrail.enforce for guardrail in self.remembered)
        return self.action != "forbidden" and (is_remembered or bool(self.approvers))


class Gaps(Protocol):
    """What cannot be tested of a recorded call, which may lack some values."""

    def reads_unknown(self, rule: Rule) -> bool: ...
    def hides_from_schema(self, tool: CatalogTool) -> bool: ...


def judge(decision: Decision, call: Call, gaps: Gaps | None = None, past: Past | None = None) -> CallVerdict:
    """A call's action is the strictest of its tool's action and those of its failures.

    Without a `past`, limits and guardrails with `after` have no say.
    """
    parsed: Parsed = {}
    decision = decision.after(past.marks) if past else decision
    verdicts = [_judge(tool, call, parsed, gaps, past) for tool in tools_meant(decision, call)]
    if not verdicts:
        return CallVerdict(call.tool, False, "forbidden", (_unknown_tool(decision, call),))
    if len(verdicts) == 1:
        return verdicts[0]
    # The caller cannot say which projection it means, so the strictest of those that the run sees holds.
    strictest = max(verdicts, key=lambda verdict: (verdict.visible, ACTIONS.index(verdict.action)))
    approvers = joined(one for verdict in verdicts for one in verdict.approvers)
    return strictest._replace(
        approvers=approvers if strictest.action == "preview" else (),
        untested=tuple(rule for verdict in verdicts for rule in verdict.untested),
        remembered=tuple(one for verdict in verdicts for one in verdict.remembered),
        counts=tuple(one for verdict in verdicts for one in verdict.counts),
        marks=tuple(one for verdict in verdicts for one in verdict.marks),
    )


def tools_meant(decision: Decision, call: Call) -> list[ToolVerdict]:
    """The tools that a call may mean. A tool at a source can have several projections."""
    if call.source is None:
        verdict = decision.verdict(call.tool)
        return [verdict] if verdict and verdict.tool.name == call.tool else []
    imported = decision.policy.catalog.imported(call.source, call.tool)
    return [verdict for tool in imported if (verdict := decision.verdict(tool.name))]


def _unknown_tool(decision: Decision, call: Call) -> Reason:
    if call.source is None:
        return Spelling.of(decision).unknown_tool(call.tool)
    message = f"No tool named {quoted(call.tool)} has been imported from the source {quoted(call.source)}."
    return Reason("unknown_tool", message, "Import the source's tools.")


def _judge(
    verdict: ToolVerdict, call: Call, parsed: Parsed, gaps: Gaps | None, past: Past | None
) -> CallVerdict:
    tool, evaluation = verdict.tool, verdict.evaluation
    if not verdict.visible:
        return CallVerdict(tool.name, False, "forbidden", verdict.reasons)

    enforced = [] if verdict.action == "direct" else list(verdict.reasons)
    watched = list(reasons.watched(evaluation, tool)) if evaluation.watching else []
    is_whole = call.arguments is not None and not (gaps and gaps.hides_from_schema(tool))
    if is_whole and (mismatch := evaluation.catalog.schema_mismatch(tool, call.arguments or {})):
        why = Why(mismatch, "Change the arguments, or change", Place.of(tool.projection, "input_schema"))
        enforced.append(Reason.of("schema_mismatch", why))

    failed, untested = [], []
    for guardrail, rules in evaluation.applied_rules(tool):
        found = enforced if guardrail.enforce else watched
        if call.arguments is None:
            found.append(_arguments_required(guardrail, [test for rule in rules for test in rule.tests]))
            continue
        for stored, tests in rules:
            failures = []
            for rule in tests:
                if gaps and gaps.reads_unknown(rule):
                    untested.append((_holding(guardrail, stored, rule), rule))
                elif failure := rule.failure(call, parsed):
                    failures.append((rule, failure))
            if failures:
                rule, failure = max(failures, key=lambda pair: ACTIONS.index(pair[1].action))
                failed.append((_holding(guardrail, stored, rule), rule))
                found.append(_rule_failed(evaluation, *failed[-1], failure))

    remembered = tuple(guardrail for guardrail, tools in evaluation.remembering if tools >> tool.index & 1)
    counts: list[Count] = []
    marks: tuple[Mark, ...] = ()
    if past and remembered:
        counts = list(_counts(verdict, call, gaps, past))
        for guardrail, objection in [*_unnamed_run(verdict, remembered, past), *_objections(counts)]:
            (enforced if guardrail.enforce else watched).append(objection)
        if past.run and evaluation.listed_by(remembered, "after") >> tool.index & 1:
            marks = (Mark(tool.name, tool.ability.name),)

    action = "direct"
    if enforced:
        action = "preview" if all(reason.only_asks for reason in enforced) else "forbidden"
    asking = {reason.place.name for reason in enforced if reason.place and reason.place.kind == "guardrail"}
    asks = (guardrail for guardrail in evaluation.enforced if guardrail.name in asking)
    approvers = lists_for(evaluation, tool, asks) if action == "preview" else ()
    objections = (tuple(enforced), tuple(watched), tuple(failed), tuple(untested))
    return CallVerdict(tool.name, True, action, *objections, approvers, remembered, tuple(counts), marks)


def _counts(verdict: ToolVerdict, call: Call, gaps: Gaps | None, past: Past) -> Iterator[Count]:
    for guardrail, limit in verdict.evaluation.limits(verdict.tool):
        meter = meter_of(guardrail, limit, verdict.evaluation.profile, past)
        if gaps and limit.sum and gaps.reads_unknown(amount_rule(limit.sum)):
            yield Count(guardrail, limit, meter)
        elif past.run or limit.each != "run":
            yield count(guardrail, limit, meter, call, past)


def _objections(counts: list[Count]) -> list[tuple[Guardrail, Reason]]:
    return [(one.guardrail, one.objection) for one in counts if one.objection]


def _unnamed_run(
    verdict: ToolVerdict, remembered: tuple[Guardrail, ...], past: Past
) -> Iterator[tuple[Guardrail, Reason]]:
    """For a request with no run, the guardrails that need one."""
    limits = verdict.evaluation.limits(verdict.tool)
    by_run = {guardrail.name for guardrail, limit in limits if limit.each == "run"}
    for guardrail in () if past.run else remembered:
        if guardrail.after or guardrail.name in by_run:
            message = (
                f"The guardrail {guardrail.name!r} goes by what a run has done, and the request names no run."
            )
            place = Place.of(guardrail, "after" if guardrail.after else "limits")
            yield guardrail, Reason("run_required", message, "Have the runtime give its run's id.", place)


def _holding(guardrail: Guardrail, stored: Rule, rule: Rule) -> Guardrail:
    """The guardrail with a rule as its exceptions leave it, so that a reason can give the rule's place."""
    if rule is stored:
        return guardrail
    rules = list(guardrail.rules)
    rules[rules.index(stored)] = rule
    return guardrail.but(rules=tuple(rules))


def _arguments_required(guardrail: Guardrail, rules: list[Rule]) -> Reason:
    names = some(dict.fromkeys(name for rule in rules for name in rule.arguments))
    return Reason(
        "arguments_required",
        f"The guardrail {guardrail.name!r} has rules on {names}, and the request gave no arguments.",
        "Have the request give the call's arguments.",
        Place.of(guardrail, "rules"),
        only_asks=all(rule.action == "preview" for rule in rules),
    )


def _rule_failed(evaluation: Evaluation, guardrail: Guardrail, rule: Rule, failure: Failure) -> Reason:
    only_asks = failure.action == "preview"
    verb, rest = ("ask", "a person to approve this call") if only_asks else ("refuse", "this call")
    does = f"{verb}s {rest}" if guardrail.enforce else f"would {verb} {rest}, but only watches"
    # The rule's own message is about a certain breach, and would accuse a call that is only in doubt.
    own = rule.message.replace("{reason}", failure.message) if failure.action == rule.action else ""
    message = own or f"{reasons.named(evaluation, guardrail)} {does}. {failure.message}"
    place = Place.of(guardrail, f"rules[{guardrail.rules.index(rule)}].{failure.field}")
    why = Why(message, f"Change the argument {failure.argument!r}, or change", place)
    return Reason.of("rule_failed", why, only_asks=only_asks)
