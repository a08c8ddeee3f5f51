"""An open connection to one server, in whichever protocol revision it speaks."""

import json
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types.methods import validate_server_result
from mcp.types.version import LATEST_HANDSHAKE_VERSION
from pydantic import ValidationError

from ..formats.incoming import read_tools
from ..formats.offer import Listing
from ..formats.servers import Server
from .transport import ServerError, Transport, root_cause

MOST_PAGES = 1000
IDENTITY = types.Implementation(name="toolpolicy", version=version("toolpolicy"))
_AS_SENT = "toolpolicy/tools"


def is_valid_tool(tool: object, revision: str = LATEST_HANDSHAKE_VERSION) -> bool:
    """Whether the SDK takes this tool. One that it does not take would spoil a whole list."""
    page = {"tools": [tool], "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    try:
        validate_server_result("tools/list", revision, page)
    except ValidationError:
        return False
    return True


async def _keep_tools_as_sent(message: Any, send: Callable[[Any], Awaitable[dict[str, Any]]]) -> Any:
    """Middleware. A fingerprint is of the JSON that a saved catalog would hold, not of the SDK's models."""
    result = await send(message)
    if message.method != "tools/list" or not isinstance(tools := result.get("tools"), list):
        return result
    valid = [tool for tool in tools if is_valid_tool(tool, message.context.protocol_version)]
    return {**result, "tools": valid, "_meta": {_AS_SENT: tools}}


class Connection:
    client: Client
    listing: Listing  # the latest. It is the same object for as long as the server's tools are the same.

    def __init__(self, server: Server, seconds: float) -> None:
        self.server = server
        self.transport = Transport(server, self.stir)
        self.stirred = anyio.Event()  # its tools may have changed, or it may have gone
        self._seconds = seconds
        self._listed = ""

    def stir(self) -> None:
        self.stirred.set()

    def too_slow(self) -> ServerError:
        return ServerError(f"it did not answer within {self._seconds:g} s")

    async def open(self, stack: AsyncExitStack) -> None:
        mode = "legacy" if self.server.transport == "sse" else "auto"
        try:
            self.client = await stack.enter_async_context(self._client(mode))
        except Exception as error:
            # Some older servers exit when their first request is not `initialize`.
            if not (self.server.command and isinstance(root_cause(error), ConnectionClosedError)):
                raise
            self.client = await stack.enter_async_context(self._client("legacy"))

    def _client(self, mode: str) -> Client:
        async def on_message(message: object) -> None:
            if isinstance(message, types.ToolListChangedNotification):
                self.stir()

        return Client(
            self.transport.open(),
            mode=mode,
            client_info=IDENTITY,
            message_handler=on_message,
            middleware=[_keep_tools_as_sent],
            validate_tool_results=False,
            cache=None,
        )

    async def list_tools(self) -> Listing:
        """Ask the server for all its tools. Those that are not valid are left out, with a note."""
        try:
            with anyio.fail_after(self._seconds):
                entries = await self._all_pages()
        except TimeoutError:
            raise self.too_slow() from None
        except Exception as error:
            raise self.transport.failure(error) from None
        if (listed := json.dumps(entries)) != self._listed:
            self.listing, problems = read_tools(entries, self.server.source)
            self.listing.notes += [f"Skipped {self.server.redact(str(problem))}" for problem in problems]
            self._listed = listed
        return self.listing

    async def _all_pages(self) -> list[Any]:
        entries: list[Any] = []
        cursors: list[str | None] = [None]
        while len(cursors) <= MOST_PAGES:
            try:
                page = await self.client.list_tools(cursor=cursors[-1])
            except MCPError as error:
                has_none = self.client.server_capabilities.tools is None and len(cursors) == 1
                if has_none and error.code == types.METHOD_NOT_FOUND:
                    return []
                raise
            entries += (page.meta or {})[_AS_SENT]
            if page.next_cursor is None:  # an empty cursor is still a cursor
                return entries
            if page.next_cursor in cursors:
                raise ServerError("its list of tools never ends: it gave the same cursor twice")
            cursors.append(page.next_cursor)
        raise ServerError(f"its list of tools has more than {MOST_PAGES:,} pages")

    async def subscribe(self) -> None:
        """From revision 2026-07-28 on, a server announces changes only to those who ask. Ends if it won't."""
        tools = self.client.server_capabilities.tools
        if self.client.session.discover_result and tools and tools.list_changed:
            with suppress(Exception):
                async with self.client.listen(tools_list_changed=True) as changes:
                    self.stir()  # for a change between the first list and now
                    async for _ in changes:
                        self.stir()


@asynccontextmanager
async def connect(server: Server, seconds: float) -> AsyncIterator[Connection]:
    """Start or reach a server and list its tools, within the time limit. Any failure is a ServerError."""
    connection, starting = Connection(server, seconds), True
    try:
        with anyio.move_on_after(seconds) as limit:
            async with AsyncExitStack() as stack:
                await connection.open(stack)
                await connection.list_tools()
                limit.deadline, starting = math.inf, False
                yield connection
        if starting:
            raise connection.too_slow()
    except Exception as error:
        cause = connection.too_slow() if limit.cancel_called else error
        raise connection.transport.failure(cause, starting=starting) from None
