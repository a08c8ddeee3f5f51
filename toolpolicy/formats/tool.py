"""A visible tool as a plain value, which is all that any outgoing format is made from."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..base.jsondata import JsonText
from ..policy.decide.decision import ToolVerdict
from ..policy.model.records import Origin


class Details(NamedTuple):
    """What some formats and the gateway need to know of a stored tool, beyond an answer's usual JSON."""

    writes: bool
    label: str
    output_schema: JsonText | None
    annotations: JsonText | None
    origin: Origin | None
    former_names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Tool:
    """A visible tool. A runtime tool has no ability and no category."""

    name: str
    description: str
    ability: str | None
    category: str | None
    action: str
    execution_location: str
    _schema: JsonText = field(repr=False)
    guarded: bool = False  # it has rules on its arguments, so `check` needs them
    details: Details | None = field(default=None, repr=False, compare=False)

    @property
    def input_schema(self) -> dict[str, Any]:
        return self._schema.value  # type: ignore[no-any-return]

    def to_dict(self) -> dict[str, Any]:
        keys = ("name", "description", "input_schema", "ability", "category", "action", "execution_location")
        return {key: getattr(self, key) for key in keys} | ({"guarded": True} if self.guarded else {})


def tool_of(verdict: ToolVerdict) -> Tool:
    tool, ability, details = verdict.tool, verdict.tool.ability, None
    if tool.is_stored:
        former = tool.projection.former_names + ability.former_names
        details = Details(
            ability.writes, ability.label, ability.output_schema, ability.annotations, ability.origin, former
        )
    return Tool(
        tool.name,
        tool.description,
        ability.name or None,
        ability.category or None,
        verdict.action,
        verdict.evaluation.location(tool),
        tool.input_schema,
        verdict.guarded,
        details,
    )
