"""An open connection to one server, in whichever protocol revision it speaks."""

import json
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types.methods import validate_server_result
from mcp.types.version import LATEST_HANDSHAKE_VERSION
from pydantic import ValidationError

from ..base.words import quoted, some
from ..formats.incoming import read_tools
from ..formats.offer import Listing
from ..formats.servers import ServerConfig
from .transport import RATE_LIMITED, ServerError, SessionLostError, Transport, root_cause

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
    # Parsing every tool is slow, and the SDK needs only those whose arguments go into HTTP headers.
    wanted = [tool for tool in tools if "x-mcp-header" in json.dumps(tool)]
    valid = [tool for tool in wanted if is_valid_tool(tool, message.context.protocol_version)]
    return {**result, "tools": valid, "_meta": {_AS_SENT: tools}}


def is_servers_own(error: MCPError) -> bool:
    """Whether the server itself sent this error, which the SDK or the transport did not make."""
    return not isinstance(error, ConnectionClosedError | SessionNotFoundError) and error.code != RATE_LIMITED


class Connection:
    """Made by `connect`. It lists the server's tools, and notices when they may have changed."""

    client: Client
    listing: Listing  # the latest. It is the same object for as long as the server's tools are the same.

    def __init__(self, server: ServerConfig, seconds: float) -> None:
        self.server = server
        self.transport = Transport(server, self.ask_for_listing)
        self.needs_listing = anyio.Event()  # its tools may have changed, or it may have gone
        self.announced_at = -math.inf  # when it last said that they have
        self.is_forgotten = False  # the server no longer knows this session
        self._seconds = seconds
        self._listed = ""  # the JSON that `listing` was read from

    def ask_for_listing(self) -> None:
        self.needs_listing.set()

    def _announced(self) -> None:
        self.announced_at = anyio.current_time()
        self.ask_for_listing()

    @property
    def is_over(self) -> bool:
        return self.is_forgotten or self.transport.closed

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
                self._announced()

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
        """Ask the server for all its tools. Those that cannot be offered are left out, with a note."""
        try:
            if self.is_forgotten:
                raise SessionLostError
            entries = await self._all_pages()
        except Exception as error:
            raise self.transport.failure(error) from None
        if (listed := json.dumps(entries)) != self._listed:
            self.listing, self._listed = self._read(entries), listed
        return self.listing

    def _read(self, entries: list[Any]) -> Listing:
        listing, problems = read_tools(entries, self.server.source)
        listing.notes += [f"Skipped {self.server.redact(str(problem))}" for problem in problems]
        listing.notes += [
            f"Left out {quoted(name)}: it {why}." for name, why in listing.not_for_models.items()
        ]
        filtered = [offer.name for offer in listing.offers if not self.server.allows(offer.name)]
        if filtered:
            listing.notes.append(f"The list of servers leaves out {some(filtered, 50)}.")
        listing.left_out = {*filtered, *listing.not_for_models}
        listing.offers = [offer for offer in listing.offers if offer.name not in listing.left_out]
        return listing

    async def _all_pages(self) -> list[Any]:
        entries: list[Any] = []
        cursors: list[str | None] = [None]
        while len(cursors) <= MOST_PAGES:
            try:
                page = await self.client.list_tools(cursor=cursors[-1])
            except MCPError as error:
                claims_no_tools = self.client.server_capabilities.tools is None and len(cursors) == 1
                if claims_no_tools and error.code == types.METHOD_NOT_FOUND:
                    return entries
                if cursors[-1] == "" and is_servers_own(error):  # it meant the end by its empty cursor
                    return entries
                raise
            # An empty cursor is a valid one, but some servers mean the end by it, and then start again.
            tools = (page.meta or {})[_AS_SENT]
            if cursors[-1] == "" and tools and tools[0] in entries:
                return entries
            entries += tools
            if page.next_cursor is None or page.next_cursor == cursors[-1] == "":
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
                    self.ask_for_listing()  # for a change between the first list and now
                    async for _ in changes:
                        self._announced()


@asynccontextmanager
async def connect(server: ServerConfig, seconds: float) -> AsyncIterator[Connection]:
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
