"""The adapter for FastMCP servers."""

import asyncio
import uuid
from asyncio import to_thread
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Unpack

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools.base import InputRequiredToolResult, Tool, ToolResult
from mcp import MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from ..base.errors import ToolPolicyError
from ..mcp.elicitation import Elicitations, ElicitedCall
from ..mcp.runs import run_in_headers
from .enforcer import NOT_CHECKED, Enforcer, Options, Resolver, log, refusal

__all__ = ["ToolPolicyMiddleware"]


class ToolPolicyMiddleware(Middleware):
    """Add it last, with `server.add_middleware(...)`. To ask its user, a client needs elicitation."""

    def __init__(self, resolver: Resolver, **options: Unpack[Options]) -> None:
        self._enforcer = Enforcer(resolver, **options)
        self._elicitations = Elicitations()
        self._stdio_run = f"stdio-{uuid.uuid4().hex}"

    async def on_list_tools(
        self,
        context: MiddlewareContext[types.ListToolsRequest],
        call_next: CallNext[types.ListToolsRequest, Sequence[Tool]],
    ) -> Sequence[Tool]:
        tools, run = await call_next(context), self._run(context.fastmcp_context)
        try:
            offered = await to_thread(self._enforcer.offered, [tool.name for tool in tools], run)
        except ToolPolicyError as error:
            log.warning("No tool is listed, as the policy could not be read: %s", error)
            raise MCPError(types.INTERNAL_ERROR, NOT_CHECKED) from None
        return [tool for tool in tools if tool.name in offered]

    async def on_call_tool(
        self,
        context: MiddlewareContext[types.CallToolRequestParams],
        call_next: CallNext[types.CallToolRequestParams, ToolResult],
    ) -> ToolResult:
        params, server = context.message, context.fastmcp_context
        arguments = params.arguments or {}
        admit = partial(self._enforcer.admit_async, params.name, arguments, self._run(server), server)
        call = ElicitedCall(params.name, None, arguments)
        request = server.request_context if server else None  # None when a server calls its own tool
        outcome = await self._elicitations.admit(call, params, request, admit)
        if isinstance(outcome, types.InputRequiredResult):
            return InputRequiredToolResult(outcome)
        if not outcome:
            raise ToolError(refusal(outcome))
        return await call_next(context)

    def _run(self, server: Context | None) -> str | None:
        return self._enforcer.run_of(server, self._connection_id(server) if server else None)

    def _connection_id(self, server: Context) -> str | None:
        if (request := server.request_context) is None:
            return None
        if server.transport == "stdio":  # its one client lasts as long as the process
            return self._stdio_run
        # FastMCP makes up a `session_id` for each request that has no session, so it is used only where
        # one is sure to last. Over streamable HTTP, the headers name the session.
        has_sessions = request.protocol_version not in MODERN_PROTOCOL_VERSIONS
        is_lasting = has_sessions and server.transport != "streamable-http"
        return run_in_headers(request) or (server.session_id if is_lasting else None)


def definitions(holder: object) -> Iterator[dict[str, Any]]:
    """The tools of a server, or one tool, as MCP would list them."""
    if isinstance(holder, Tool):
        yield holder.to_mcp_tool().model_dump(mode="json", by_alias=True, exclude_none=True)
    elif isinstance(holder, FastMCP):
        for tool in asyncio.run(holder.list_tools(run_middleware=False)):
            yield from definitions(tool)
