"""The gateway for one client, on standard input and output."""

import os
import signal
from collections.abc import Callable

import anyio
from mcp.server.stdio import stdio_server

from .gateway import Gateway
from .pool import UpstreamPool


async def serve_stdio(gateway: Gateway, pool: UpstreamPool, close: Callable[[], None]) -> None:
    """Until the client leaves or a signal comes. `close` writes what is left of the activity."""
    running, stopped = anyio.CancelScope(), anyio.Event()

    async def run_servers() -> None:
        try:
            with running:
                await pool.run()
        finally:
            stopped.set()

    async def exit_on_signal() -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            await anext(signals)
            running.cancel()
            await stopped.wait()
            close()
            os._exit(0)  # an ordinary exit would wait for the thread that is reading standard input

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(run_servers)
        if os.name == "posix":
            tasks.start_soon(exit_on_signal)
        try:
            async with stdio_server() as (read, write):
                await gateway.serve(read, write)
        except* BrokenPipeError:
            pass  # the client left without waiting for an answer
        tasks.cancel_scope.cancel()
