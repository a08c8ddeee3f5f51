"""Asking every server in a client's file for its tools."""

from collections.abc import Callable

import anyio

from ..formats.offer import Listing
from ..formats.servers import ServerConfig
from .connection import connect
from .transport import ServerError

MOST_AT_ONCE = 16


def list_servers(
    servers: list[ServerConfig], seconds: float, report: Callable[[str, Listing | ServerError], None]
) -> list[Listing]:
    """The listings of the servers that answered. `report` hears of each server as it finishes."""
    listings: list[Listing] = []

    async def ask(server: ServerConfig, turn: anyio.Semaphore) -> None:
        try:
            async with turn, connect(server, seconds) as connection:
                listing = connection.listing
        except ServerError as error:
            report(server.source, error)
        else:
            listings.append(listing)
            report(server.source, listing)

    async def ask_all() -> None:
        turn = anyio.Semaphore(MOST_AT_ONCE)
        async with anyio.create_task_group() as tasks:
            for server in servers:
                tasks.start_soon(ask, server, turn)

    anyio.run(ask_all)
    # Which server keeps a name that two of them use must not depend on which answered first.
    order = [server.source for server in servers]
    return sorted(listings, key=lambda listing: order.index(listing.source))
