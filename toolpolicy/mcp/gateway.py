"""An MCP server that offers one profile's tools, in front of the servers that have them."""

import os
import signal
from collections.abc import Callable
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import NotificationOptions, ServerRequestContext
from mcp.server import Server as McpServer
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from ..base.errors import DatabaseUnavailableError
from ..formats.servers import Server
from ..store.reader import Reader
from .calls import DATABASE_AWAY, Calls
from .connection import IDENTITY
from .upstream import Upstream
from .view import View


class Gateway:
    """Make it inside the event loop. It serves one client."""

    def __init__(
        self,
        reader: Reader,
        profile: str,
        servers: list[Server],
        servers_file: str,
        seconds: float,
        log: Callable[[str], None],
    ) -> None:
        self._upstreams = [Upstream(server, seconds, log) for server in servers]
        self._view = View(reader, profile, self._upstreams, servers_file, log, self._announce)
        self._subscribers = InMemorySubscriptionBus()  # how a 2026-07-28 client hears of changes
        self._session: ServerSession | None = None  # and how an older one does
        self._running = anyio.CancelScope()
        self._stopped = anyio.Event()
        self._server: McpServer[Any] = McpServer(
            IDENTITY.name,
            version=IDENTITY.version,
            on_list_tools=self._list_tools,
            on_call_tool=Calls(self._view, log).handle,
            on_subscriptions_listen=ListenHandler(self._subscribers),
        )
        self._server.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._initialized
        )

    async def serve(self, read: Any, write: Any) -> None:
        """Serve until the client leaves, and then end every server."""
        options = self._server.create_initialization_options(NotificationOptions(tools_changed=True))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._run_servers)
            await self._server.run(read, write, options)
            tasks.cancel_scope.cancel()

    async def serve_stdio(self) -> None:
        async with anyio.create_task_group() as tasks:
            if os.name == "posix":
                tasks.start_soon(self._exit_on_signal)
            try:
                async with stdio_server() as (read, write):
                    await self.serve(read, write)
            except* BrokenPipeError:
                pass  # the client left without waiting for an answer
            tasks.cancel_scope.cancel()

    async def _exit_on_signal(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            await anext(signals)
            self._running.cancel()
            await self._stopped.wait()
            os._exit(0)  # an ordinary exit would wait for the thread that is reading standard input

    async def _run_servers(self) -> None:
        try:
            with self._running:
                async with anyio.create_task_group() as tasks:
                    for upstream in self._upstreams:
                        tasks.start_soon(upstream.run)
                    tasks.start_soon(self._view.watch)
        finally:
            self._stopped.set()

    async def _initialized(self, context: ServerRequestContext[Any], _: object) -> None:
        self._session = context.session

    async def _announce(self) -> None:
        await self._subscribers.publish(ToolsListChanged())
        if self._session:
            await self._session.send_tool_list_changed()

    async def _list_tools(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        try:
            tools = [types.Tool.model_validate(tool) for tool in await self._view.tools()]
        except DatabaseUnavailableError:
            raise MCPError(types.INTERNAL_ERROR, DATABASE_AWAY) from None
        return types.ListToolsResult(tools=tools, cache_scope="private", ttl_ms=0)
