"""A run's visible tools, in the shape that a model provider, an MCP client or WP Codebox takes."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, NamedTuple

from ..base.errors import invalid
from ..base.fields import one_of
from ..base.words import quoted, some
from ..policy.decide.decision import Decision, ToolVerdict
from ..policy.decide.notices import Notice
from ..policy.model.catalog import CatalogTool
from .incoming import HINTS

Json = dict[str, Any]

_TYPES: dict[str, type] = {"title": str, **dict.fromkeys(HINTS, bool)}
_ANTHROPIC_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


def _function(tool: CatalogTool, schema_key: str) -> Json:
    return {"name": tool.name, "description": tool.description, schema_key: tool.input_schema.value}


def _openai(verdicts: list[ToolVerdict]) -> list[Json]:
    return [{"type": "function", "function": _function(v.tool, "parameters")} for v in verdicts]


def _openai_responses(verdicts: list[ToolVerdict]) -> list[Json]:
    return [{"type": "function", **_function(v.tool, "parameters"), "strict": False} for v in verdicts]


def _anthropic(verdicts: list[ToolVerdict]) -> list[Json]:
    return [_function(v.tool, "input_schema") for v in verdicts]


def _gemini(verdicts: list[ToolVerdict]) -> list[Json]:
    # `parameters` takes only a subset of JSON Schema, which many real tools exceed.
    declarations = [_function(v.tool, "parametersJsonSchema") for v in verdicts]
    return [{"functionDeclarations": declarations}] if declarations else []


def _mcp(verdicts: list[ToolVerdict]) -> list[Json]:
    return [_mcp_tool(v.tool) for v in verdicts]


def _mcp_tool(tool: CatalogTool) -> Json:
    ability, result = tool.ability, _function(tool, "inputSchema")
    if ability.label:
        result["title"] = ability.label
    output = ability.output_schema.value if ability.output_schema else {}
    if output.get("type") == "object":  # the only kind that revision 2025-11-25 allows
        result["outputSchema"] = output
    if tool.is_stored:
        given = ability.annotations.value if ability.annotations else {}
        # A client refuses the whole list over one hint of the wrong type.
        hints = {key: value for key, value in given.items() if isinstance(value, _TYPES.get(key, object))}
        if not hints or hints.get("readOnlyHint", False) == ability.writes:
            hints["readOnlyHint"] = not ability.writes  # the operator's flag has the last word
        result["annotations"] = hints
    return result


def _codebox(verdicts: list[ToolVerdict]) -> Json:
    tools = []
    for verdict in verdicts:
        local = verdict.run.location(verdict.tool) == "runner"
        place, scope = ("sandbox", "runtime_local") if local else ("parent", "control_plane")
        tools.append(
            {
                "id": verdict.tool.name,
                "runtime_tool_id": verdict.tool.name,
                "allowed": verdict.action == "direct",
                "execution_location": place,
                "transport_visibility": place,
                "runtime": {"environment": scope, "capability_scope": scope},
            }
        )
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
    shape: Callable[[list[ToolVerdict]], Any]
    objections: Callable[[Json], Iterator[str]] | None = None  # why it is known to refuse a schema
    most_tools: int | None = None
    can_ask: bool = True  # whether a tool can wait for a person's approval


TARGETS = {
    "mcp": Target(_mcp, _root_type),
    "openai": Target(_openai, _plain_root, most_tools=128),
    "openai-responses": Target(_openai_responses, _plain_root),
    "anthropic": Target(_anthropic, _plain_root_and_keys),
    "gemini": Target(_gemini, most_tools=512),
    "codebox": Target(_codebox, can_ask=False),
}
FORMATS = ("names", *TARGETS)
Format = Annotated[
    Literal["names", "mcp", "openai", "openai-responses", "anthropic", "gemini", "codebox"], one_of(*FORMATS)
]


def render(decision: Decision, format: str) -> Any:
    """The bare value. Schemas pass through unchanged."""
    return list(decision.names) if format == "names" else TARGETS[format].shape(decision.usable_tools())


def format_notices(decision: Decision, format: str) -> Iterator[Notice]:
    if format == "names":
        return
    target, usable = TARGETS[format], decision.usable_tools()
    for name in decision.with_action("forbidden"):
        yield Notice("forbidden_left_out", f"{name!r} is forbidden, so the {format} format leaves it out.")
    if not target.can_ask:
        for name in decision.with_action("preview"):
            yield Notice("approval_unsupported", f"{name!r} needs approval, which {format} cannot ask for.")
    if target.objections:
        for tool in (verdict.tool for verdict in usable):
            for objection in target.objections(tool.input_schema.value):
                message = f"{format} is known to refuse the schema of {tool.name!r}: {objection}."
                yield Notice("schema_refused", message)
    if target.most_tools and len(usable) > target.most_tools:
        over = some(verdict.tool.name for verdict in usable[target.most_tools :])
        message = (
            f"{format} takes {target.most_tools} tools, and this run has {len(usable)}. Too many: {over}."
        )
        yield Notice("too_many_tools", message)
