"""An MCP server that offers one profile's tools, in front of the servers that have them."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import NotificationOptions, ServerRequestContext
from mcp.server import Server as McpServer
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from ..base.errors import InvalidInputError, ToolPolicyError
from ..client.backend import Backend
from .calls import POLICY_AWAY, Calls
from .connection import IDENTITY
from .pool import UpstreamPool
from .runs import Facts, Run, facts_in_headers, run_in_headers
from .tool_list import ToolList


class _Server(McpServer[Any]):
    """Says that its list of tools can change, over HTTP too, where the SDK makes these options itself."""

    def create_initialization_options(self, *given: Any, **more: Any) -> Any:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))


class Gateway:
    """What one caller gets for one profile, over any transport. Make it inside the event loop."""

    def __init__(
        self,
        backend: Backend,
        profile: str,
        pool: UpstreamPool,
        log: Callable[[str], None],
        wait: float = 0,
        facts: Facts | None = None,
    ) -> None:
        self._facts = facts or {}
        self.tool_list = ToolList(backend, profile, pool, log, self._announce)
        self._stdio_run = f"gateway-{secrets.token_hex(16)}"
        self._calls = Calls(self.tool_list, log, wait)
        self._subscribers = InMemorySubscriptionBus()  # how a 2026-07-28 client hears of changes
        self._sessions: set[ServerSession] = set()  # and how an older one does
        self.server = _Server(
            IDENTITY.name,
            version=IDENTITY.version,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._subscribers),
        )
        self.server.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._initialized
        )

    async def serve(self, read: Any, write: Any) -> None:
        """Serve one client, until it leaves."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self.tool_list.watch)
            await self.server.run(read, write, self.server.create_initialization_options())
            tasks.cancel_scope.cancel()

    async def _initialized(self, context: ServerRequestContext[Any], _: object) -> None:
        self._sessions.add(session := context.session)
        # The SDK has no public way to hear that a session has ended.
        session._connection.exit_stack.callback(self._sessions.discard, session)

    async def _announce(self) -> None:
        await self._subscribers.publish(ToolsListChanged())
        for session in list(self._sessions):
            # One client that has stopped reading must not keep the news from the others.
            with anyio.move_on_after(1), suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                await session.send_tool_list_changed()

    def _run_of(self, context: ServerRequestContext[Any]) -> Run:
        """On standard input and output there is one client, which lasts as long as the gateway."""
        try:
            facts = {**facts_in_headers(context), **self._facts}  # no client can change the gateway's own
        except InvalidInputError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        return Run(run_in_headers(context) if context.request else self._stdio_run, facts)

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        return await self._calls.handle(context, params, self._run_of(context))

    async def _list_tools(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        try:
            tools = [
                types.Tool.model_validate(tool)
                for tool in await self.tool_list.tools(self._run_of(context).id)
            ]
        except InvalidInputError as error:  # the run that the client named
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        except ToolPolicyError:
            raise MCPError(types.INTERNAL_ERROR, POLICY_AWAY) from None
        return types.ListToolsResult(tools=tools, cache_scope="private", ttl_ms=0)
