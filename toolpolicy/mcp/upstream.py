"""One server behind the gateway: kept running, and watched for changes to its tools."""

from collections.abc import Callable
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError

from ..formats.offer import Listing
from ..formats.servers import Server
from .connection import Connection, connect
from .transport import ServerError

# In seconds.
LIST_EVERY = 30
LIST_AT_MOST_EVERY = 0.25
FIRST_PAUSE, LONGEST_PAUSE = 1, 60

Fingerprints = dict[str, str]  # by the server's own name for each tool


class Upstream:
    def __init__(self, server: Server, seconds: float, log: Callable[[str], None]) -> None:
        self.source = server.source
        self.fingerprints: Fingerprints | None = None  # None while it is not running
        self.tried = anyio.Event()  # its first start has succeeded or failed
        self._server = server
        self._seconds = seconds
        self._log = log
        self._connection: Connection | None = None
        self._listing: Listing | None = None
        self._fault = ""
        self._calls = 0

    async def run(self) -> None:
        """Keep the server running until cancelled, starting it again after ever longer pauses."""
        pause = FIRST_PAUSE
        while True:
            began = anyio.current_time()
            try:
                async with connect(self._server, self._seconds) as connection:
                    await self._serve(connection)
            except ServerError as error:
                if str(error) != self._fault:
                    self._log(f"server {self.source} is down: {error}")
                self._fault = str(error)
            self.tried.set()
            if anyio.current_time() - began > LONGEST_PAUSE + self._seconds:
                pause = FIRST_PAUSE
            await anyio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    async def _serve(self, connection: Connection) -> None:
        self._connection, self._fault = connection, ""
        try:
            self._log(f"server {self.source} is up (protocol {connection.client.protocol_version})")
            self._take(connection.listing)
            self.tried.set()
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(connection.subscribe)
                await self._watch(connection)
        finally:
            self._connection = self._listing = self.fingerprints = None

    async def _watch(self, connection: Connection) -> None:
        while True:
            with anyio.move_on_after(LIST_EVERY):
                await connection.stirred.wait()
            connection.stirred = anyio.Event()
            try:
                self._take(await connection.list_tools())
            except ServerError:
                # A server that does one thing at a time is not hung while it works on a call.
                if connection.transport.closed or not self._calls:
                    raise
            await anyio.sleep(LIST_AT_MOST_EVERY)

    def _take(self, listing: Listing) -> Fingerprints:
        if self.fingerprints is None or listing is not self._listing:
            self._listing = listing
            self.fingerprints = {offer.name: offer.fingerprint for offer in listing.offers}
        return self.fingerprints

    def _running(self) -> Connection:
        if self._connection is None:
            raise ServerError("it is not running")
        return self._connection

    async def refresh(self) -> Fingerprints:
        """Its tools as it defines them at this moment, whether or not it has announced a change."""
        await self.tried.wait()
        connection = self._running()
        try:
            listing = await connection.list_tools()
        except ServerError:
            connection.stir()
            raise
        if connection is not self._connection:
            raise ServerError("it is not running")
        return self._take(listing)

    async def call(
        self, name: str, arguments: dict[str, Any] | None, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        """Raises the server's own MCPError as it came, and ServerError when there is no answer to pass on."""
        connection = self._running()
        self._calls += 1
        try:
            return await connection.client.call_tool(name, arguments, progress_callback=progress)
        except Exception as error:
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
                raise
            connection.stir()
            raise connection.transport.failure(error) from None
        finally:
            self._calls -= 1
