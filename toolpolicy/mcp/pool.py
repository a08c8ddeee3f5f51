"""What all of a gateway's clients share: the servers behind it, and its log."""

import shlex
from collections.abc import Callable
from typing import TypeVar

import anyio

from ..base.errors import DatabaseUnavailableError
from ..formats.servers import ServerConfig
from .offering import Withheld
from .upstream import Upstream

T = TypeVar("T")

# In seconds.
WAIT_FOR_POLICY = 20
WAIT_FOR_STARTS = 10


class UpstreamPool:
    """Make it inside the event loop."""

    def __init__(
        self, servers: list[ServerConfig], servers_file: str, seconds: float, log: Callable[[str], None]
    ):
        self.upstreams = {server.source: Upstream(server, seconds, log) for server in servers}
        self.log = log
        self.start_deadline = anyio.current_time() + WAIT_FOR_STARTS  # for servers that are still starting
        self._servers_file = shlex.quote(servers_file)
        self._threads = anyio.CapacityLimiter(8)  # its own, so that a slow database cannot stall stdio

    async def run(self) -> None:
        """Keep the servers running, until cancelled."""
        async with anyio.create_task_group() as tasks:
            for upstream in self.upstreams.values():
                tasks.start_soon(upstream.run)

    async def ask(self, question: Callable[[], T]) -> T:
        """Read the policy, which blocks."""
        with anyio.move_on_after(WAIT_FOR_POLICY):
            return await anyio.to_thread.run_sync(question, abandon_on_cancel=True, limiter=self._threads)
        raise DatabaseUnavailableError(f"The policy gave no answer within {WAIT_FOR_POLICY} s.")

    def explain(self, reason: Withheld) -> str:
        advice = reason.advice.replace("{servers}", self._servers_file)
        return f"{reason.cause}; {advice}" if advice else reason.cause
