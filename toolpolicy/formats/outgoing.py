"""A run's visible tools, in the shape that a model provider, an MCP client or WP Codebox takes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json

from ..base.errors import invalid
from ..base.shapes import Json
from ..base.targets import FIXED_LISTS
from ..base.words import some
from ..policy.decide.notices import Notice
from . import refusals
from .offer import HINTS
from .tool import Tool

_TYPES: dict[str, type] = {"title": str, **dict.fromkeys(HINTS, bool)}


def _function(tool: Tool, schema_key: str, format: str) -> Json:
    schema = from_json(refusals.mended(tool.schema_text, format))
    return {"name": tool.name, "description": tool.description, schema_key: schema}


def _openai(tools: list[Tool]) -> list[Json]:
    return [{"type": "function", "function": _function(tool, "parameters", "openai")} for tool in tools]


def _openai_responses(tools: list[Tool]) -> list[Json]:
    return [
        {"type": "function", **_function(tool, "parameters", "openai"), "strict": False} for tool in tools
    ]


def _anthropic(tools: list[Tool]) -> list[Json]:
    return [_function(tool, "input_schema", "anthropic") for tool in tools]


def _gemini(tools: list[Tool]) -> list[Json]:
    # `parameters` takes only a subset of JSON Schema, which many real tools exceed.
    declarations = [_function(tool, "parametersJsonSchema", "gemini") for tool in tools]
    return [{"functionDeclarations": declarations}] if declarations else []


def _mcp(tools: list[Tool]) -> list[Json]:
    return [_mcp_tool(tool) for tool in tools]


def _mcp_tool(tool: Tool) -> Json:
    details, result = tool.details, _function(tool, "inputSchema", "mcp")
    if details is None:
        return result
    if details.label:
        result["title"] = details.label
    if details.output_schema and (output := refusals.output_for_mcp(details.output_schema)):
        result["outputSchema"] = output.value
    given = details.annotations.value if details.annotations else {}
    # A client refuses the whole list over one hint of the wrong type.
    hints = {key: value for key, value in given.items() if isinstance(value, _TYPES.get(key, object))}
    if not hints or hints.get("readOnlyHint", False) == details.writes:
        hints["readOnlyHint"] = not details.writes  # the operator's flag has the last word
    return result | {"annotations": hints}


def _other_names(tool: Tool) -> list[str]:
    return [tool.ability, *tool.details.former_names] if tool.ability and tool.details else []


def _codebox_tool(tool: Tool, aliases: list[str]) -> Json:
    local = tool.execution_location == "runner"
    place, scope = ("sandbox", "runtime_local") if local else ("parent", "control_plane")
    return {
        "id": tool.name,
        "runtime_tool_id": tool.name,
        **({"aliases": aliases} if aliases else {}),
        "allowed": tool.action == "direct" and not tool.guarded,
        "execution_location": place,
        "transport_visibility": place,
        "runtime": {"environment": scope, "capability_scope": scope},
    }


def _codebox(usable: list[Tool]) -> Json:
    # Codebox takes the first tool that has a name, so an alias that could mean two is given to neither.
    uses = Counter(name.lower() for tool in usable for name in (tool.name, *_other_names(tool)))
    tools = [_codebox_tool(tool, [n for n in _other_names(tool) if uses[n.lower()] == 1]) for tool in usable]
    if not any(tool["allowed"] and tool["execution_location"] == "sandbox" for tool in tools):
        cause = (
            "no tool may run in the sandbox, and Codebox would read that snapshot as no restriction at all"
        )
        raise invalid("format", cause)
    return {"schema": "wp-codebox/sandbox-tool-policy/v1", "version": 1, "metadata": {}, "tools": tools}


class Target(NamedTuple):
    shape: Callable[[list[Tool]], Any]
    most_tools: int | None = None


TARGETS = {
    "mcp": Target(_mcp),
    "openai": Target(_openai, most_tools=128),
    "openai-responses": Target(_openai_responses),
    "anthropic": Target(_anthropic),
    "gemini": Target(_gemini, most_tools=512),
    "codebox": Target(_codebox),
}


def _usable(tools: Sequence[Tool]) -> list[Tool]:
    return [tool for tool in tools if tool.action != "forbidden"]


def render(tools: Sequence[Tool], format: str) -> Any:
    """The bare value for one of the `TARGETS`. A schema is mended where that changes no meaning."""
    return TARGETS[format].shape(_usable(tools))


def format_notices(tools: Sequence[Tool], format: str) -> Iterator[Notice]:
    target, usable = TARGETS[format], _usable(tools)
    for name in (tool.name for tool in tools if tool.action == "forbidden"):
        yield Notice("forbidden_left_out", f"{name!r} is forbidden, so the {format} format leaves it out.")
    if format in FIXED_LISTS:
        for name in (tool.name for tool in usable if tool.action == "preview"):
            yield Notice("approval_unsupported", f"{name!r} needs approval, which {format} cannot ask for.")
        for tool in (tool for tool in usable if tool.guarded):
            has = "rules on its arguments" + (" or approvers" if tool.action == "preview" else "")
            message = f"{tool.name!r} has {has}, so {format} does not allow it."
            yield Notice("rules_unsupported", message)
    for tool in usable:
        for objection in refusals.objections(tool.schema_text, format.partition("-")[0]):
            message = f"{format} is known to refuse the schema of {tool.name!r}: {objection}."
            yield Notice("schema_refused", message)
    if target.most_tools and len(usable) > target.most_tools:
        over = some(tool.name for tool in usable[target.most_tools :])
        message = (
            f"{format} takes {target.most_tools} tools, and this run has {len(usable)}. Too many: {over}."
        )
        yield Notice("too_many_tools", message)
