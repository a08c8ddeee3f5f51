"""Some runs side by side: which tools there are among them, and who can use each."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from ...base.fields import ACTIONS
from ...policy.decide.decision import Decision, ToolVerdict
from ...policy.decide.gates import GATES
from ...policy.model.bits import select
from ...policy.model.catalog import Catalog, CatalogTool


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

    def codes(self) -> dict[str, str]:
        """For each of the run's tools, its action or else the first reason that hides it."""
        codes: dict[str, str] = {}
        for evaluation in self.decision.evaluations:
            left, reasons = (
                evaluation.catalog.all,
                zip((gate.code for gate in GATES), evaluation.blocked, strict=True),
            )
            for code, bits in (*reasons, *evaluation.actions.items()):
                codes.update(dict.fromkeys(select(evaluation.catalog.names, bits & left), code))
                left &= ~bits
        return codes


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


def _terms(verdict: ToolVerdict | None) -> tuple[str, bool] | None:
    return (verdict.action, verdict.guarded) if verdict and verdict.visible else None


def _differing(columns: list[Column]) -> int:
    """The stored tools that the runs do not all see with one action, or that only some of them guard."""
    evaluations = [column.decision.stored for column in columns]
    facts = [
        [evaluation.visible & evaluation.actions[action] for evaluation in evaluations] for action in ACTIONS
    ]
    facts.append([evaluation.visible & evaluation.guarded for evaluation in evaluations])
    return reduce(or_, (reduce(or_, sets, 0) & ~reduce(and_, sets, -1) for sets in facts))


def who_sees(tool: CatalogTool, columns: list[Column]) -> dict[str, list[Column]]:
    """The runs that see a tool, by its action there."""
    seen: dict[str, list[Column]] = {action: [] for action in ACTIONS}
    for column in columns:
        if (verdict := column.verdict(tool)) and verdict.visible:
            seen[verdict.action].append(column)
    return seen
