"""The adapter for Pydantic AI."""

from asyncio import to_thread
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

from pydantic_ai import (
    Agent,
    ApprovalRequired,
    FunctionToolset,
    RunContext,
    Tool,
    ToolCallPart,
    ToolDefinition,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import CombinedToolset, PrefixedToolset, RenamedToolset, WrapperToolset

from .enforcer import Enforcer, Options, Resolver

__all__ = ["ToolPolicyCapability"]

_HIDDEN = "toolpolicy_hidden"
_TOOL_SEARCH = "tool_search"  # added by the framework, and finds only tools that are offered


class ToolPolicyCapability(AbstractCapability[Any]):
    """Give it to `Agent(capabilities=[...])`. For approvals, add `DeferredToolRequests` to `output_type`."""

    def __init__(self, resolver: Resolver, **options: Unpack[Options]) -> None:
        self._enforcer = Enforcer(resolver, **options)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # a resolver cannot be written in an agent's spec

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def prepare_tools(
        self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]
    ) -> list[ToolDefinition]:
        # A hidden tool is only marked here, and left out of the request below. If it were removed, a call
        # to it would not be recorded, and a second one would end the run. Those that a tool search could
        # find are removed all the same.
        offered = await to_thread(self._enforcer.offered, [tool.name for tool in tool_defs], ctx.run_id)
        return [
            tool if tool.name in offered else replace(tool, metadata={_HIDDEN: True})
            for tool in tool_defs
            if tool.name in offered or not tool.defer_loading
        ]

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        given = request_context.model_request_parameters
        functions = [tool for tool in given.function_tools if _HIDDEN not in (tool.metadata or {})]
        native = given.native_tools
        if kinds := {tool.kind for tool in native} - {_TOOL_SEARCH}:
            offered = await to_thread(self._enforcer.offered, (), ctx.run_id, kinds)
            native = [tool for tool in native if tool.kind in {*offered, _TOOL_SEARCH}]
        parameters = replace(given, function_tools=functions, native_tools=native)
        return replace(request_context, model_request_parameters=parameters)

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        if tool_def.kind == "external":  # the application runs it, so there is no later hook
            await self._admit(ctx, call, can_ask=False)
        return args

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        await self._admit(ctx, call, can_ask=True)
        return args

    async def _admit(self, ctx: RunContext[Any], call: ToolCallPart, can_ask: bool) -> None:
        try:
            arguments = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError):
            raise ToolFailed("This call did not run. Its arguments must be one JSON object.") from None
        approved = ctx.tool_call_approved
        ruling = await to_thread(
            self._enforcer.judge, call.tool_name, arguments, ctx.run_id, "approved" if approved else None
        )
        if ruling.action == "preview" and can_ask and not approved:
            raise ApprovalRequired(metadata={"reason": ruling.why})
        if refusal := ruling.refusal(approved):
            raise ToolFailed(refusal)


def definitions(holder: object) -> Iterator[dict[str, Any]]:
    """The function tools of an agent, a toolset or a tool, as MCP would list them."""
    if isinstance(holder, Tool):
        tool = holder.tool_def
        yield {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters_json_schema}
    elif isinstance(holder, Agent | CombinedToolset):
        for toolset in holder.toolsets:
            yield from definitions(toolset)
    elif isinstance(holder, FunctionToolset):
        for function in holder.tools.values():
            yield from definitions(function)
    elif isinstance(holder, WrapperToolset):
        prefix = f"{holder.prefix}_" if isinstance(holder, PrefixedToolset) else ""
        names = (
            {old: new for new, old in holder.name_map.items()} if isinstance(holder, RenamedToolset) else {}
        )
        for found in definitions(holder.wrapped):
            yield found | {"name": prefix + names.get(found["name"], found["name"])}
