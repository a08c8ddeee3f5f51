"""Judging one call: its tool, and then its arguments."""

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
from .decision import Decision
from .gates import Evaluation
from .loosening import AppliedRule
from .notices import Spelling
from .past import Mark, Past
from .reasons import Place, Reason, Why
from .verdict import ToolVerdict


class CallVerdict(NamedTuple):
    """What a decision says about one call. `tool` is the tool's stored name, if it has one."""

    tool: str
    visible: bool
    action: str
    reasons: tuple[Reason, ...]
    watched: tuple[Reason, ...] = ()  # what guardrails that only watch would have done
    failed: tuple[tuple[Guardrail, Rule], ...] = ()
    untested: tuple[tuple[Guardrail, Rule], ...] = ()  # the rules that read a value which is not known
    approvers: Lists = ()  # who must approve a preview, if that is not the runtime's own user
    remembered: tuple[Guardrail, ...] = ()  # the guardrails whose limits or `after` concern this tool
    # These two are known only for a call that is judged with a past.
    counts: tuple[Count, ...] = ()
    marks: tuple[Mark, ...] = ()  # what the call leaves on its run, if it is admitted

    @property
    def needs_admit(self) -> bool:
        """Whether the answer to a `check` would leave out something that must be counted or asked."""
        if self.action == "forbidden" or not (self.approvers or self.remembered):
            return False
        return bool(self.approvers) or any(guardrail.enforce for guardrail in self.remembered)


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
    if not verdict.visible:
        return CallVerdict(verdict.tool.name, False, "forbidden", verdict.reasons)
    judging = _Judging(verdict, call, gaps)
    judging.test_schema()
    judging.test_rules(parsed)
    if past and judging.remembered:
        judging.test_limits(past)
        judging.mark_run(past)
    return judging.result()


class _Judging:
    """Gathers the objections to one call of a visible tool."""

    def __init__(self, verdict: ToolVerdict, call: Call, gaps: Gaps | None) -> None:
        self.tool, self.run, self.call, self.gaps = verdict.tool, verdict.evaluation, call, gaps
        self.enforced = list(verdict.reasons)
        self.watched = list(reasons.watched(self.run, self.tool)) if self.run.watching else []
        self.failed: list[tuple[Guardrail, Rule]] = []
        self.untested: list[tuple[Guardrail, Rule]] = []
        self.remembered = self.run.remembered_by(self.tool) if self.run.remembering else ()
        self.counts: list[Count] = []
        self.marks: tuple[Mark, ...] = ()

    def _object(self, guardrail: Guardrail, reason: Reason) -> None:
        (self.enforced if guardrail.enforce else self.watched).append(reason)

    def test_schema(self) -> None:
        tool, arguments = self.tool, self.call.arguments
        if arguments is None or (self.gaps and self.gaps.hides_from_schema(tool)):
            return
        if mismatch := self.run.catalog.schema_mismatch(tool, arguments):
            why = Why(mismatch, "Change the arguments, or change", Place.of(tool.projection, "input_schema"))
            self.enforced.append(Reason.of("schema_mismatch", why))

    def test_rules(self, parsed: Parsed) -> None:
        for guardrail, rules in self.run.applied_rules(self.tool):
            if self.call.arguments is None:
                tests = [test for rule in rules for test in rule.tests]
                self._object(guardrail, _arguments_required(guardrail, tests))
            else:
                for rule in rules:
                    self._test_rule(guardrail, rule, parsed)

    def _test_rule(self, guardrail: Guardrail, rule: AppliedRule, parsed: Parsed) -> None:
        """Exceptions can make several tests of one rule. Only the strictest failure is reported."""
        failures = []
        for test in rule.tests:
            if self.gaps and self.gaps.reads_unknown(test):
                self.untested.append((_with_rule(guardrail, rule.stored, test), test))
            elif failure := test.failure(self.call, parsed):
                failures.append((test, failure))
        if failures:
            test, failure = max(failures, key=lambda pair: ACTIONS.index(pair[1].action))
            holder = _with_rule(guardrail, rule.stored, test)
            self.failed.append((holder, test))
            self._object(guardrail, _rule_failed(self.run, holder, test, failure))

    def test_limits(self, past: Past) -> None:
        limits = self.run.limits(self.tool)
        if not past.run:
            counts_by_run = {guardrail.name for guardrail, limit in limits if limit.each == "run"}
            for guardrail in self.remembered:
                if guardrail.after or guardrail.name in counts_by_run:
                    self._object(guardrail, _run_required(guardrail))
        for guardrail, limit in limits:
            meter = meter_of(guardrail, limit, self.run.profile, past)
            if self.gaps and limit.sum and self.gaps.reads_unknown(amount_rule(limit.sum)):
                self.counts.append(Count(guardrail, limit, meter))
            elif past.run or limit.each != "run":
                counted = count(guardrail, limit, meter, self.call, past)
                self.counts.append(counted)
                if counted.objection:
                    self._object(guardrail, counted.objection)

    def mark_run(self, past: Past) -> None:
        if past.run and self.run.listed_by(self.remembered, "after") >> self.tool.index & 1:
            self.marks = (Mark(self.tool.name, self.tool.ability.name),)

    def result(self) -> CallVerdict:
        action = "direct"
        if self.enforced:
            action = "preview" if all(reason.only_asks for reason in self.enforced) else "forbidden"
        return CallVerdict(
            self.tool.name,
            True,
            action,
            tuple(self.enforced),
            tuple(self.watched),
            tuple(self.failed),
            tuple(self.untested),
            self._approvers() if action == "preview" else (),
            self.remembered,
            tuple(self.counts),
            self.marks,
        )

    def _approvers(self) -> Lists:
        places = (reason.place for reason in self.enforced)
        asking = {place.name for place in places if place and place.kind == "guardrail"}
        return lists_for(self.run, self.tool, [one for one in self.run.enforced if one.name in asking])


def _run_required(guardrail: Guardrail) -> Reason:
    message = f"The guardrail {guardrail.name!r} goes by what a run has done, and the request names no run."
    place = reasons.place_of_memory(guardrail)
    return Reason("run_required", message, "Have the runtime give its run's id.", place)


def _with_rule(guardrail: Guardrail, stored: Rule, rule: Rule) -> Guardrail:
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
    message = failure.own_message or f"{reasons.named(evaluation, guardrail)} {does}. {failure.message}"
    place = Place.of(guardrail, f"rules[{guardrail.rules.index(rule)}].{failure.field}")
    why = Why(message, f"Change the argument {failure.argument!r}, or change", place)
    return Reason.of("rule_failed", why, only_asks=only_asks)
