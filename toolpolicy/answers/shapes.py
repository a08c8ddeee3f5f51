"""The JSON of each answer. These models describe it in the OpenAPI document, and check it when it is read."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..base.errors import invalid
from ..base.fields import Action
from ..base.jsondata import place_of

Json = dict[str, Any]


class Shape(BaseModel):
    """A key that this release does not know is passed over, so that a newer server can be asked."""

    model_config = ConfigDict(strict=True, json_schema_extra={"additionalProperties": False})

    @classmethod
    def read(cls, data: object) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            raise invalid(place_of(("answer", *first["loc"])), first["msg"]) from None


class Notice(Shape):
    code: str
    message: str = Field(default="", description="Left out for a token that is bound to profiles.")


class Reason(Shape):
    code: str
    message: str
    fix: str


class Origin(Shape):
    source: str
    name: str
    fingerprint: str = ""


class Details(Shape):
    """What the `mcp` and `codebox` formats and the gateway need. A request asks for it with `details`."""

    writes: bool
    label: str
    output_schema: Json | None
    annotations: Json | None
    origin: Origin | None
    former_names: list[str]


class Tool(Shape):
    name: str
    description: str
    input_schema: Json
    ability: str | None
    category: str | None
    action: Action
    execution_location: Literal["runner", "control_plane"]
    guarded: Annotated[bool, Field(description="It has rules, so `check` needs its arguments.")] = False
    details: Details | None = None


class _AboutRun(Shape):
    revision: int
    missing_required: list[str]
    warnings: list[Notice]


class Tools(_AboutRun):
    """The answer of `resolve` with no format."""

    tools: list[Tool]


class ResolveAnswer(_AboutRun):
    tools: list[Tool] | list[str] | list[Json] | Json = Field(
        description="Tools, or with a `format` what that target takes: names, an array or a snapshot."
    )


class Mode(Shape):
    name: str
    tool_count: int


class VisibleTool(Shape):
    name: str
    action: Action
    because: list[str]


class HiddenTool(Shape):
    name: str
    reasons: list[Reason]


class ExplainAnswer(_AboutRun):
    modes: list[Mode]
    visible: list[VisibleTool]
    hidden: list[HiddenTool]


class CheckAnswer(Shape):
    revision: int
    tool: str
    allowed: bool
    action: Action
    reasons: list[Reason]
    watched: list[Reason] = Field(default=[], description="What watching guardrails would have done.")
