"""A run's visible tools, in the shape that a model provider, an MCP client or WP Codebox takes."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from ..base.errors import invalid
from ..base.fields import Keyword
from ..base.words import quoted, some
from ..policy.decide.notices import Notice
from .incoming import HINTS
from .tool import Tool

Json = dict[str, Any]

_TYPES: dict[str, type] = {"title": str, **dict.fromkeys(HINTS, bool)}
_ANTHROPIC_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


def _function(tool: Tool, schema_key: str) -> Json:
    return {"name": tool.name, "description": tool.description, schema_key: tool.input_schema}


def _openai(tools: list[Tool]) -> list[Json]:
    return [{"type": "function", "function": _function(tool, "parameters")} for tool in tools]


def _openai_responses(tools: list[Tool]) -> list[Json]:
    return [{"type": "function", **_function(tool, "parameters"), "strict": False} for tool in tools]


def _anthropic(tools: list[Tool]) -> list[Json]:
    return [_function(tool, "input_schema") for tool in tools]


def _gemini(tools: list[Tool]) -> list[Json]:
    # `parameters` takes only a subset of JSON Schema, which many real tools exceed.
    declarations = [_function(tool, "parametersJsonSchema") for tool in tools]
    return [{"functionDeclarations": declarations}] if declarations else []


def _mcp(tools: list[Tool]) -> list[Json]:
    return [_mcp_tool(tool) for tool in tools]


def _mcp_tool(tool: Tool) -> Json:
    details, result = tool._details, _function(tool, "inputSchema")
    if details is None:
        return result
    if details.label:
        result["title"] = details.label
    output = details.output_schema.value if details.output_schema else {}
    if output.get("type") == "object":  # the only kind that revision 2025-11-25 allows
        result["outputSchema"] = output
    given = details.annotations.value if details.annotations else {}
    # A client refuses the whole list over one hint of the wrong type.
    hints = {key: value for key, value in given.items() if isinstance(value, _TYPES.get(key, object))}
    if not hints or hints.get("readOnlyHint", False) == details.writes:
        hints["readOnlyHint"] = not details.writes  # the operator's flag has the last word
    return result | {"annotations": hints}


def _codebox_tool(tool: Tool) -> Json:
    local = tool.execution_location == "runner"
    place, scope = ("sandbox", "runtime_local") if local else ("parent", "control_plane")
    return {
        "id": tool.name,
        "runtime_tool_id": tool.name,
        "allowed": tool.action == "direct" and not tool.guarded,
        "execution_location": place,
        "transport_visibility": place,
        "runtime": {"environment": scope, "capability_scope": scope},
    }


def _codebox(usable: list[Tool]) -> Json:
    tools = [_codebox_tool(tool) for tool in usable]
    if not any(tool["allowed"] and tool["execution_location"] == "sandbox" for tool in tools):
        cause = (
            "no tool may run in the sandbox, and Codebox would read that snapshot as no restriction at all"
        )
        raise invalid("format", cause)
    return {"schema": "wp-codebox/sandbox-tool-policy/v1", "version": 1, "metadata": {}, "tools": tools}


def _root_type(schema: Json) -> Iterator[str]:
    if schema.get("type") != "object":
        yield "its root does not have the type 'object'"


def _plain_root(schema: Json) -> Iterator[str]:
    yield from _root_type(schema)
    yield from (f"it has {word} at its root" for word in ("oneOf", "anyOf", "allOf") if word in schema)


def _plain_root_and_keys(schema: Json) -> Iterator[str]:
    yield from _plain_root(schema)
    if keys := [key for key in schema.get("properties", {}) if not _ANTHROPIC_KEY.fullmatch(key)]:
        yield f"a property's key must be 1 to 64 letters, digits, _, . or -, unlike {some(map(quoted, keys))}"


class Target(NamedTuple):
    shape: Callable[[list[Tool]], Any]
    objections: Callable[[Json], Iterator[str]] | None = None  # why it is known to refuse a schema
    most_tools: int | None = None
    checks_calls: bool = True  # whether a call can wait for a person, or be judged by its arguments


TARGETS = {
    "mcp": Target(_mcp, _root_type),
    "openai": Target(_openai, _plain_root, most_tools=128),
    "openai-responses": Target(_openai_responses, _plain_root),
    "anthropic": Target(_anthropic, _plain_root_and_keys),
    "gemini": Target(_gemini, most_tools=512),
    "codebox": Target(_codebox, checks_calls=False),
}
FORMATS = ("names", *TARGETS)
if TYPE_CHECKING:
    Format = str
else:
    Format = Annotated[Literal[FORMATS], Keyword]


def _usable(tools: Sequence[Tool]) -> list[Tool]:
    return [tool for tool in tools if tool.action != "forbidden"]


def render(tools: Sequence[Tool], format: str) -> Any:
    """The bare value for one of the `TARGETS`. Schemas pass through unchanged."""
    return TARGETS[format].shape(_usable(tools))


def format_notices(tools: Sequence[Tool], format: str) -> Iterator[Notice]:
    target, usable = TARGETS[format], _usable(tools)
    for name in (tool.name for tool in tools if tool.action == "forbidden"):
        yield Notice("forbidden_left_out", f"{name!r} is forbidden, so the {format} format leaves it out.")
    if not target.checks_calls:
        for name in (tool.name for tool in usable if tool.action == "preview"):
            yield Notice("approval_unsupported", f"{name!r} needs approval, which {format} cannot ask for.")
        for name in (tool.name for tool in usable if tool.guarded):
            message = f"{name!r} has rules on its arguments, so {format} does not allow it."
            yield Notice("rules_unsupported", message)
    if target.objections:
        for tool in usable:
            for objection in target.objections(tool.input_schema):
                message = f"{format} is known to refuse the schema of {tool.name!r}: {objection}."
                yield Notice("schema_refused", message)
    if target.most_tools and len(usable) > target.most_tools:
        over = some(tool.name for tool in usable[target.most_tools :])
        message = (
            f"{format} takes {target.most_tools} tools, and this run has {len(usable)}. Too many: {over}."
        )
        yield Notice("too_many_tools", message)
