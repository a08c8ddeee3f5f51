"""A visible tool as a plain value, which is all that any outgoing format is made from."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, StrictBool

from ..base.fields import ActionName, one_of
from ..base.shapes import IfAny, Json, ObjectText, Shaped, dump
from ..policy.decide.verdict import ToolVerdict
from ..policy.model.records import Origin


@dataclass(frozen=True, slots=True)
class Details:
    """What the `mcp` and `codebox` formats and the gateway need to know of a stored tool."""

    writes: bool
    label: str
    output_schema: ObjectText | None
    annotations: ObjectText | None
    origin: Origin | None
    former_names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Tool(Shaped):
    """A visible tool. A runtime tool has no ability and no category.

    One that is `guarded` has rules, so a call of it must give its arguments. The JSON has `details` only
    when a request asks for them.
    """

    name: str
    description: str
    schema_text: Annotated[ObjectText, Field(alias="input_schema")] = field(repr=False)
    ability: str | None
    category: str | None
    action: ActionName
    execution_location: Annotated[str, one_of("runner", "control_plane")]
    guarded: Annotated[StrictBool, IfAny] = False
    details: Annotated[Details | None, IfAny] = field(default=None, repr=False, compare=False)

    @property
    def input_schema(self) -> Json:
        return self.schema_text.value  # type: ignore[no-any-return]

    def to_dict(self) -> Json:
        return dump(Tool, self, exclude={"details"})  # type: ignore[no-any-return]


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
        tool.input_schema,
        ability.name or None,
        ability.category or None,
        verdict.action,
        verdict.location,
        verdict.guarded,
        details,
    )
