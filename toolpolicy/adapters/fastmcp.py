"""The adapter for FastMCP servers."""

import asyncio
from asyncio import to_thread
from collections.abc import Iterator, Sequence
from typing import Any, Unpack

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools.base import InputRequiredToolResult, Tool, ToolResult
from mcp import MCPError, types

from ..base.errors import ToolPolicyError
from ..mcp.elicitation import Call, Elicitations, can_ask
from .enforcer import DECLINED, NOT_CHECKED, Enforcer, Options, Resolver, log

__all__ = ["ToolPolicyMiddleware"]


class ToolPolicyMiddleware(Middleware):
    """Add it last, with `server.add_middleware(...)`. Approvals need a client that supports elicitation."""

    def __init__(self, resolver: Resolver, **options: Unpack[Options]) -> None:
        self._enforcer = Enforcer(resolver, **options)
        self._approvals = Elicitations()

    async def on_list_tools(
        self,
        context: MiddlewareContext[types.ListToolsRequest],
        call_next: CallNext[types.ListToolsRequest, Sequence[Tool]],
    ) -> Sequence[Tool]:
        tools = await call_next(context)
        try:
            offered = await to_thread(self._enforcer.offered, [tool.name for tool in tools], _run(context))
        except ToolPolicyError as error:
            log.warning("No tool is listed, as the policy could not be read: %s", error)
            raise MCPError(types.INTERNAL_ERROR, NOT_CHECKED) from None
        return [tool for tool in tools if tool.name in offered]

    async def on_call_tool(
        self,
        context: MiddlewareContext[types.CallToolRequestParams],
        call_next: CallNext[types.CallToolRequestParams, ToolResult],
    ) -> ToolResult:
        params, run, server = context.message, _run(context), context.fastmcp_context
        name, arguments = params.name, params.arguments or {}
        call = Call(name, None, arguments)
        answer = self._approvals.answer(call, params)
        if answer is None:
            ruling = await to_thread(self._enforcer.judge, name, arguments, run)
            client = server and server.request_context and server.request_context._srctx
            if ruling.action == "preview" and client and can_ask(client):
                asked = await self._approvals.ask(call._replace(reasons=ruling.reasons), client)
                if not isinstance(asked, bool):
                    return InputRequiredToolResult(asked)
                answer = asked
        if answer is not None:  # the policy may have changed while the person was deciding
            approval = "approved" if answer else "declined"
            ruling = await to_thread(self._enforcer.judge, name, arguments, run, approval)
        if refusal := DECLINED if answer is False else ruling.refusal(bool(answer)):
            raise ToolError(refusal)
        return await call_next(context)


def _run(context: MiddlewareContext[Any]) -> str | None:
    server = context.fastmcp_context
    return server.session_id if server and server.request_context else None


def definitions(holder: object) -> Iterator[dict[str, Any]]:
    """The tools of a server, or one tool, as MCP would list them."""
    if isinstance(holder, Tool):
        yield holder.to_mcp_tool().model_dump(mode="json", by_alias=True, exclude_none=True)
    elif isinstance(holder, FastMCP):
        for tool in asyncio.run(holder.list_tools(run_middleware=False)):
            yield from definitions(tool)
