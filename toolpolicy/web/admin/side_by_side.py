"""Some runs side by side: which tools there are among them, and who can use each."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from ...base.fields import ACTIONS
from ...base.lazy import lazy
from ...policy.decide.decision import Decision
from ...policy.decide.gates import GATES, Evaluation
from ...policy.decide.verdict import ToolVerdict
from ...policy.model.bits import select
from ...policy.model.catalog import Catalog, CatalogTool
from ...policy.rules.rule import Rule


@dataclass
class Column:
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

    @lazy
    def guardrails(self) -> dict[str, list[str]]:
        """For each visible tool, the names of the guardrails that enforce rules, limits or `after` on it."""
        found = defaultdict(list)
        for evaluation in self.decision.evaluations:
            guarded = {guardrail.name: evaluation.guarded_by(guardrail) for guardrail in evaluation.enforced}
            for guardrail, tools in _remembering(evaluation).items():
                guarded[guardrail] = guarded.get(guardrail, 0) | tools
            for guardrail, tools in guarded.items():
                for name in select(evaluation.catalog.names, evaluation.visible & tools):
                    found[name].append(guardrail)
        return dict(found)

    def codes(self) -> dict[str, str]:
        """For each of the run's tools, its action, place and guards, or the first reason that hides it."""
        codes: dict[str, str] = {}
        for evaluation in self.decision.evaluations:
            left = evaluation.catalog.all
            reasons = zip((gate.code for gate in GATES), evaluation.blocked, strict=True)
            for code, bits in (*reasons, *evaluation.actions.items()):
                codes.update(dict.fromkeys(select(evaluation.catalog.names, bits & left), code))
                left &= ~bits
        for name, guardrails in self.guardrails.items():
            codes[name] += f" (guarded by {', '.join(guardrails)})"
        for name in self.decision.at_control_plane:
            codes[name] += " at control_plane"
        return codes


def _remembering(evaluation: Evaluation) -> dict[str, int]:
    """The tools of each enforced guardrail that counts calls or starts after one."""
    return {guardrail.name: tools for guardrail, tools in evaluation.remembering if guardrail.enforce}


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
    """What two runs must share to count as alike on one tool: its action, its location and its demands."""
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
    differing = 0
    for term in set().union(*runs):
        tools = [run.get(term, 0) for run in runs]
        differing |= reduce(or_, tools) & ~reduce(and_, tools)  # it holds in some runs, but not in all
    return differing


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
