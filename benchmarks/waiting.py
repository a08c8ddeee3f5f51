"""Whether agents that wait for an approver slow down everyone else's `check`."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from statistics import median
from subprocess import PIPE, Popen
from time import perf_counter, sleep

from toolpolicy import AsyncToolPolicyResolver, Store, ToolPolicyResolver
from toolpolicy.client.waiting import LONGEST_PAUSE
from toolpolicy.service.requesting import MOST_PENDING
from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader
from toolpolicy.store.sql.database import Database

from . import servers
from .figures import BenchmarkError, Figures, Key
from .guarded import Guarded

AGENTS = 200
_LONGEST_WAIT = 120  # seconds, after which the agents stop by themselves
_TOOL = "waiting_refund"
_POLICY = {
    "abilities": [{"name": "waiting/refund"}],
    "projections": [
        {"name": _TOOL, "ability": "waiting/refund", "modes": ["shop"], "action_policy": "preview"}
    ],
    "profiles": [{"name": "waiting", "context": {"modes": ["shop"], "approvers": ["finance"]}}],
}


def measure(guarded: Guarded, url: str, rounds: int) -> Figures:
    """The median `check` over HTTP, by turns with nobody waiting and with all of the agents waiting."""
    with Store(url) as store, closing(Database(url)) as database:
        store.apply(_POLICY)
        secrets = [tokens.create(Reader(database), f"agents {n}") for n in range(AGENTS // MOST_PENDING)]
    with (
        servers.toolpolicy(url, record=True) as server,
        ToolPolicyResolver(server.address, token=server.token) as resolver,
    ):

        def checks() -> list[float]:
            """For long enough that every agent asks again meanwhile."""
            times, end = list[float](), perf_counter() + 1.5 * LONGEST_PAUSE
            while (start := perf_counter()) < end:
                resolver.check(**guarded.call(len(times)))
                times.append(perf_counter() - start)
            return times

        alone, among = list[float](), list[float]()
        for _ in range(rounds):
            alone += checks()
            with _agents(server.address, secrets):
                among += checks()
    size = guarded.workload.size
    return {Key("waiting", "SQLite", size): median(among), Key("waiting", "floor", size): median(alone)}


@contextmanager
def _agents(address: str, secrets: list[str]) -> Iterator[None]:
    with Popen([sys.executable, "-m", __name__, address, *secrets], stdout=PIPE, text=True) as process:
        try:
            if not process.stdout or process.stdout.readline().strip() != str(AGENTS):
                raise BenchmarkError(f"Fewer than {AGENTS} agents are waiting.")
            sleep(2 * LONGEST_PAUSE)  # until they ask at their steady rate
            yield
            if process.poll() is not None:
                raise BenchmarkError("The agents stopped waiting.")
        finally:
            process.terminate()


async def _wait(address: str, *secrets: str) -> None:
    resolvers = [AsyncToolPolicyResolver(address, token=secret, timeout=60) for secret in secrets]
    calls = [(resolver, {"order": number}) for resolver in resolvers for number in range(MOST_PENDING)]
    asked = [await resolver.admit(_TOOL, profile="waiting", arguments=given) for resolver, given in calls]
    print(len({check.approval.id for check in asked if check.approval}), flush=True)
    await asyncio.gather(
        *(one.admit(_TOOL, profile="waiting", arguments=given, wait=_LONGEST_WAIT) for one, given in calls)
    )


if __name__ == "__main__":
    asyncio.run(_wait(*sys.argv[1:]))
