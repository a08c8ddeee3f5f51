"""What a decision says about one tool."""

from collections.abc import Iterator
from typing import NamedTuple

from ..model.bits import select
from ..model.catalog import CatalogTool
from ..model.records import Guardrail
from ..rules.rule import Rule
from . import reasons
from .approvers import approvers_said, lists_for
from .gates import GATES, Evaluation, Gate
from .memory_words import memory_said
from .reasons import Reason


class ToolVerdict(NamedTuple):
    """Whether one run sees one tool, with which action, and why."""

    tool: CatalogTool
    evaluation: Evaluation
    gates: tuple[Gate, ...]  # those that block it

    @property
    def visible(self) -> bool:
        return not self.gates

    @property
    def action(self) -> str:
        return "forbidden" if self.gates else self.evaluation.action(self.tool)

    @property
    def location(self) -> str:
        return self.evaluation.location(self.tool)

    @property
    def guarded(self) -> bool:
        """Whether the runtime must ask about each call, because of a rule, a limit, `after` or approvers."""
        if (self.evaluation.guarded | self.evaluation.remembered) >> self.tool.index & 1:
            return True
        return self.action == "preview" and bool(lists_for(self.evaluation, self.tool))

    @property
    def enforced_rules(self) -> list[Rule]:
        return [
            rule
            for guardrail, rules in self.evaluation.rules(self.tool)
            if guardrail.enforce
            for rule in rules
        ]

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Why it may not simply be called. Empty when it may."""
        if self.gates:
            return tuple(
                Reason.of(gate.code, gate.explain(self.evaluation, self.tool)) for gate in self.gates
            )
        if self.action == "direct":
            return ()
        if self.action != self.evaluation.asked_action(self.tool):
            return (reasons.not_in_fixed_list(self.evaluation, self.tool),)
        why = reasons.action_rule(self.evaluation, self.tool)
        if self.action == "preview":
            return (Reason.of("needs_approval", why, only_asks=True),)
        return (Reason.of("guardrail" if why.place.kind == "guardrail" else "action_forbidden", why),)

    @property
    def grounds(self) -> tuple[str, ...]:
        """Why a visible tool is there, and who approves its calls."""
        return (*reasons.grounds(self.evaluation, self.tool), *approvers_said(self.evaluation, self.tool))

    @property
    def memory(self) -> list[tuple[Guardrail, tuple[str, ...]]]:
        """What limits and `after` do to its calls, in sentences for each guardrail, watching ones too."""
        return list(memory_said(self.evaluation, self.tool))

    @property
    def because(self) -> tuple[str, ...]:
        """Its grounds, and its enforced rules, limits and `after`."""
        remembered = (line for guardrail, lines in self.memory if guardrail.enforce for line in lines)
        return (*self.grounds, *reasons.rules_said(self.evaluation, self.tool), *remembered)


def verdict_on(tool: CatalogTool, evaluation: Evaluation) -> ToolVerdict:
    bit = 1 << tool.index
    if evaluation.visible & bit:
        return ToolVerdict(tool, evaluation, ())
    gates = tuple(gate for gate, blocked in zip(GATES, evaluation.blocked, strict=True) if blocked & bit)
    return ToolVerdict(tool, evaluation, gates)


def all_verdicts(evaluation: Evaluation) -> Iterator[ToolVerdict]:
    """`verdict_on` for every tool. It goes gate by gate, which is much quicker in a large catalog."""
    tools = evaluation.catalog.tools
    gates: list[tuple[Gate, ...]] = [()] * len(tools)
    for gate, blocked in zip(GATES, evaluation.blocked, strict=True):
        for tool in select(tools, blocked):
            gates[tool.index] += (gate,)
    return (ToolVerdict(tool, evaluation, gates[tool.index]) for tool in tools)
