"""One server behind the gateway: kept running, and watched for changes to its tools."""

import math
from collections.abc import Callable
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.shared.dispatcher import ProgressFnT

from ..formats.offer import Listing, Offer
from ..formats.servers import ServerConfig
from .connection import Connection, connect, is_servers_own
from .transport import RateLimitedError, ServerError, SessionLostError

# In seconds.
OLDEST_LIST = 5  # a call waits for a new list of tools if the last is older
LIST_EVERY = 30
LIST_AT_MOST_EVERY = 0.25
FIRST_PAUSE, LONGEST_PAUSE = 1, 60

Offers = dict[str, Offer]  # by the server's own name for each tool


class Upstream:
    """One task asks the server for its list, and all calls share that."""

    def __init__(self, server: ServerConfig, seconds: float, log: Callable[[str], None]) -> None:
        self.server = server
        self.source = server.source
        self.offers: Offers | None = None  # None while it is not running
        self.tried = anyio.Event()  # its first start has succeeded or failed
        self._seconds = seconds
        self._log = log
        self._connection: Connection | None = None
        self._listing: Listing | None = None
        self._listed_at = -math.inf  # when the latest list was asked for
        self._limited: tuple[float, ServerError] | None = None  # when one that got a 429 was, and its error
        self._changed = anyio.Event()  # wakes those who wait in `freshen`
        self._fault = ""  # why it last went down
        self._calls = 0  # that are under way
        self._idle_since = -math.inf

    async def run(self) -> None:
        """Keep the server running until cancelled, starting it again after ever longer pauses."""
        pause = FIRST_PAUSE
        while True:
            began = anyio.current_time()
            try:
                async with connect(self.server, self._seconds) as connection:
                    await self._serve(connection, began)
            except SessionLostError:
                self._log(f"server {self.source} has forgotten its session")
                continue
            except ServerError as error:
                if str(error) != self._fault:
                    self._log(f"server {self.source} is down: {error}")
                self._fault = str(error)
            self._listing = self.offers = None
            self.tried.set()
            self._wake_waiters()
            if anyio.current_time() - began > LONGEST_PAUSE + self._seconds:
                pause = FIRST_PAUSE
            await anyio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    async def _serve(self, connection: Connection, began: float) -> None:
        self._connection, self._fault = connection, ""
        try:
            self._log(f"server {self.source} is up (protocol {connection.client.protocol_version})")
            self._take(connection.listing, began)
            self.tried.set()
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(connection.subscribe)
                while True:
                    with anyio.move_on_after(LIST_EVERY):
                        await connection.needs_listing.wait()
                    connection.needs_listing = anyio.Event()
                    await self._list(connection)
                    await anyio.sleep(LIST_AT_MOST_EVERY)
        finally:
            self._connection = None

    async def _list(self, connection: Connection) -> None:
        asked = anyio.current_time()

        async def give_up() -> None:
            # A server that does one thing at a time is not hung while it works on a call.
            while self._calls or anyio.current_time() < max(asked, self._idle_since) + self._seconds:
                await anyio.sleep(LIST_AT_MOST_EVERY)
            raise connection.too_slow()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(give_up)
            try:
                self._take(await connection.list_tools(), asked)
            except RateLimitedError as error:
                self._limited = (asked, error)
                self._wake_waiters()
            tasks.cancel_scope.cancel()

    def _take(self, listing: Listing, asked: float) -> None:
        if listing is not self._listing:
            for note in set(listing.notes).difference(self._listing.notes if self._listing else ()):
                self._log(f"server {self.source}: {note}")
            self._listing, self.offers = listing, {offer.name: offer for offer in listing.offers}
        self._listed_at = asked
        self._wake_waiters()

    def _wake_waiters(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()

    async def freshen(self, seconds: float | None = None) -> bool:
        """Wait until the list is at most that old, unless the server is busy. Returns whether it waited."""
        asked, waited = anyio.current_time(), not self.tried.is_set()
        oldest = asked - (OLDEST_LIST if seconds is None else seconds)
        await self.tried.wait()
        while True:
            if self.offers is None:
                raise ServerError(self._fault if waited else "it is not running")
            if self._limited and self._limited[0] >= asked:
                raise self._limited[1]
            if (connection := self._connection) and not connection.is_over:
                if self._listed_at >= max(oldest, connection.announced_at):
                    return waited
                connection.ask_for_listing()
                if self._calls:
                    return waited
            await self._changed.wait()
            waited, oldest = True, min(oldest, asked)
            if self._listed_at >= asked and self._connection and not self._connection.is_over:
                return True  # a server that never stops announcing must not keep a call waiting

    async def call(
        self, name: str, arguments: dict[str, Any] | None, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        """Raises the server's own MCPError as it came, and ServerError when there is no answer to pass on."""
        if (connection := self._connection) is None:
            raise SessionLostError("it is not running")
        self._calls += 1
        self._wake_waiters()
        try:
            return await connection.client.call_tool(name, arguments, progress_callback=progress)
        except Exception as error:
            if isinstance(error, MCPError) and is_servers_own(error) and error.code != types.PARSE_ERROR:
                raise
            failure = connection.transport.failure(error)
            if isinstance(failure, SessionLostError):
                connection.is_forgotten = True
            if not isinstance(failure, RateLimitedError):
                connection.ask_for_listing()
            raise failure from None
        finally:
            self._calls -= 1
            self._idle_since = anyio.current_time()
