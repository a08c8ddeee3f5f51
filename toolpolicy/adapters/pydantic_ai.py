"""The adapter for Pydantic AI."""

from asyncio import to_thread
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

from pydantic_ai import (
    Agent,
    ApprovalRequired,
    FunctionToolset,
    ModelMessage,
    ModelResponse,
    RunContext,
    Tool,
    ToolCallPart,
    ToolDefinition,
    ToolReturnPart,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import CombinedToolset, PrefixedToolset, RenamedToolset, WrapperToolset

from ..answers.admission import is_for_user
from .enforcer import Enforcer, Options, Resolver, refusal, why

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
        offered = await to_thread(self._enforcer.offered, [tool.name for tool in tool_defs], self._run(ctx))
        return [
            tool if tool.name in offered else replace(tool, metadata={_HIDDEN: True})
            for tool in tool_defs
            if tool.name in offered or not tool.defer_loading
        ]

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        for call in _declined(request_context.messages):
            await self._enforcer.admit_async(
                call.tool_name, call.args or {}, self._run(ctx), ctx, approval="declined"
            )
        given = request_context.model_request_parameters
        functions = [tool for tool in given.function_tools if _HIDDEN not in (tool.metadata or {})]
        native = given.native_tools
        if kinds := {tool.kind for tool in native} - {_TOOL_SEARCH}:
            offered = await to_thread(self._enforcer.offered, (), self._run(ctx), kinds)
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
        await self._admit(ctx, call, can_ask=_can_ask(ctx))
        return args

    async def _admit(self, ctx: RunContext[Any], call: ToolCallPart, can_ask: bool) -> None:
        check = await self._enforcer.admit_async(
            call.tool_name,
            call.args or {},
            self._run(ctx),
            ctx,
            approval="approved" if ctx.tool_call_approved else None,
            call=_id_of(ctx, call),
            can_ask=can_ask,
        )
        if is_for_user(check):
            raise ApprovalRequired(metadata={"reason": why(check)})
        if not check:
            raise ToolFailed(refusal(check))

    def _run(self, ctx: RunContext[Any]) -> str | None:
        return self._enforcer.run_of(ctx, ctx.conversation_id)


def _id_of(ctx: RunContext[Any], call: ToolCallPart) -> str:
    """Some models reuse their ids, so it also has the run that made the call, and counts the id's uses."""
    replies = [
        message
        for message in ctx.messages
        if isinstance(message, ModelResponse)
        and any(it.tool_call_id == call.tool_call_id for it in message.tool_calls)
    ]
    return f"{call.tool_call_id} {replies[-1].run_id if replies else ''} {len(replies)}"


def _declined(messages: list[ModelMessage]) -> list[ToolCallPart]:
    """Those of the model's latest calls that a person declined. No hook tells of them."""
    denied: set[str] = set()
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            return [call for call in message.tool_calls if call.tool_call_id in denied]
        returns = (part for part in message.parts if isinstance(part, ToolReturnPart))
        denied.update(part.tool_call_id for part in returns if part.outcome == "denied")
    return []


def _can_ask(ctx: RunContext[Any]) -> bool:
    """Whether the run can end with `DeferredToolRequests`, or has a capability that answers them.

    A run may have an `output_type` of its own, and Pydantic AI tells of that only through private names.
    """
    try:
        private: Any = ctx
        has_handler = private.root_capability._handles_deferred_tool_calls(ctx)
        return bool(
            has_handler or private._live_output_submitter.ctx.deps.output_schema.allows_deferred_tools
        )
    except AttributeError:  # as in a durable run; if it cannot ask after all, it ends with an error
        return True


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
