"""Some runs side by side: which tools there are among them, and who can use each."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from ...base.fields import ACTIONS
from ...policy.decide.decision import Decision
from ...policy.decide.gates import GATES, Evaluation
from ...policy.decide.verdict import ToolVerdict
from ...policy.model.bits import select
from ...policy.model.catalog import Catalog, CatalogTool
from ...policy.rules.rule import Rule


class Column(NamedTuple):
    """A stored profile, or a what-if."""

    name: str
    decision: Decision

    @property
    def is_stored(self) -> bool:
        return self.decision.profile is not None

    def verdict(self, tool: CatalogTool) -> ToolVerdict | None:
        """None for a runtime tool that this run does not bring. As in `check`, the name must be exact."""
        verdict = self.decision.verdict(tool.name)
        return verdict if verdict and verdict.tool.name == tool.name else None

    def guardrails(self, tool: CatalogTool) -> list[str]:
        """The names of those that enforce rules, limits or `after` on a tool that the run sees."""
        verdict = self.verdict(tool)
        if not (verdict and verdict.visible):
            return []
        return [
            name for name, tools in _guards(verdict.evaluation).items() if tools >> verdict.tool.index & 1
        ]

    def codes(self) -> dict[str, str]:
        """For each of the run's tools, its action, place and guards, or the first reason that hides it."""
        codes: dict[str, str] = {}
        for evaluation in self.decision.evaluations:
            left, reasons = (
                evaluation.catalog.all,
                zip((gate.code for gate in GATES), evaluation.blocked, strict=True),
            )
            for code, bits in (*reasons, *evaluation.actions.items()):
                codes.update(dict.fromkeys(select(evaluation.catalog.names, bits & left), code))
                left &= ~bits
            for name, guardrails in _guardrails_by_tool(evaluation).items():
                codes[name] += f" (guarded by {', '.join(guardrails)})"
        for name in self.decision.at_control_plane:
            codes[name] += " at control_plane"
        return codes


def _remembering(evaluation: Evaluation) -> dict[str, int]:
    """The tools of each enforced guardrail that counts calls or starts after one."""
    return {guardrail.name: tools for guardrail, tools in evaluation.remembering if guardrail.enforce}


def _guards(evaluation: Evaluation) -> dict[str, int]:
    found = {guardrail.name: evaluation.guarded_by(guardrail) for guardrail in evaluation.enforced}
    return found | {name: found.get(name, 0) | tools for name, tools in _remembering(evaluation).items()}


def _guardrails_by_tool(evaluation: Evaluation) -> dict[str, list[str]]:
    found = defaultdict(list)
    for guardrail, tools in _guards(evaluation).items():
        for name in select(evaluation.catalog.names, evaluation.visible & tools):
            found[name].append(guardrail)
    return found


def tools_among(catalog: Catalog, columns: list[Column], differing: bool, entry: str) -> list[CatalogTool]:
    """The stored tools by category, and then the runs' runtime tools."""
    bits = _differing(columns) if differing else catalog.all
    if entry:
        bits &= catalog.matching([entry], removing=True)
    runtime = {tool.name: tool for tool in _runtime_tools(columns, entry)}
    return [
        *sorted(select(catalog.tools, bits), key=lambda tool: tool.ability.category),
        *(
            tool
            for _, tool in sorted(runtime.items())
            if not differing or len({_terms(column.verdict(tool)) for column in columns}) > 1
        ),
    ]


def _runtime_tools(columns: list[Column], entry: str) -> Iterator[CatalogTool]:
    for column in columns:
        for evaluation in column.decision.evaluations[1:]:
            yield from select(evaluation.catalog.tools, evaluation.catalog.matching([entry or "*"]))


def _demand(rule: Rule) -> Hashable:
    """What a rule asks of a call. Its other tools, its message and the order of its lists are no part."""
    return tuple(
        frozenset(value) if isinstance(value, tuple) else value
        for field, value in rule
        if field not in ("tools", "message")
    )


def _memory(guardrail: str) -> Hashable:
    """Two guardrails' limits are never alike, since each keeps its own count."""
    return "remembers", guardrail


def _terms(verdict: ToolVerdict | None) -> tuple[str, str, frozenset[Hashable]] | None:
    if verdict and verdict.visible:
        index = verdict.tool.index
        remembering = [name for name, tools in _remembering(verdict.evaluation).items() if tools >> index & 1]
        demands = frozenset([*map(_demand, verdict.enforced_rules), *map(_memory, remembering)])
        return verdict.action, verdict.location, demands
    return None


def _tools_by_term(evaluation: Evaluation) -> dict[Hashable, int]:
    """The visible tools that have each action and each location, and those that are held to each rule."""
    tools: dict[Hashable, int] = defaultdict(int, [*evaluation.actions.items(), *evaluation.located.items()])
    for guardrail in evaluation.enforced:
        for rule in guardrail.rules:
            tools[_demand(rule)] |= evaluation.removed_by([rule.tools]) & ~evaluation.excepted
    for tool in select(evaluation.catalog.tools, evaluation.excepted & evaluation.guarded):
        for rule in ToolVerdict(tool, evaluation, ()).enforced_rules:
            tools[_demand(rule)] |= 1 << tool.index
    tools |= {_memory(name): bits for name, bits in _remembering(evaluation).items()}
    return {term: bits & evaluation.visible for term, bits in tools.items()}


def _differing(columns: list[Column]) -> int:
    """The stored tools that the runs do not all see with one action, one location and the same rules."""
    runs = [_tools_by_term(column.decision.stored) for column in columns]
    facts = ([run.get(term, 0) for run in runs] for term in set().union(*runs))
    return reduce(or_, (reduce(or_, sets) & ~reduce(and_, sets) for sets in facts), 0)


def rules_differ(tool: CatalogTool, columns: list[Column]) -> bool:
    """Whether the runs that guard a tool do so with different rules."""
    terms = filter(None, (_terms(column.verdict(tool)) for column in columns))
    return len({rules for *_, rules in terms if rules}) > 1


def who_sees(tool: CatalogTool, columns: list[Column]) -> dict[str, list[Column]]:
    """The runs that see a tool, by its action there."""
    seen: dict[str, list[Column]] = {action: [] for action in ACTIONS}
    for column in columns:
        if (verdict := column.verdict(tool)) and verdict.visible:
            seen[verdict.action].append(column)
    return seen
