"""The gateway's view of its profile and its servers, and telling the client when that changes."""

import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio

from ..answers.door import Door
from ..answers.snapshot import Snapshot
from ..base.errors import DatabaseUnavailableError, ToolPolicyError, UnknownRecordError
from ..base.words import some
from ..policy.decide.request import profile_request
from ..store.reader import Reader
from .offering import Live, Offering, Withheld, offering, origin_of
from .transport import ServerError
from .upstream import Upstream

# In seconds.
READ_POLICY_EVERY = 0.5
WAIT_FOR_DATABASE = 20
WAIT_FOR_STARTS = 10
WAIT_FOR_LISTS = 1


class View:
    def __init__(
        self,
        reader: Reader,
        profile: str,
        upstreams: list[Upstream],
        servers_file: str,
        log: Callable[[str], None],
        announce: Callable[[], Awaitable[None]],
    ) -> None:
        self.profile = profile
        self.upstreams = {upstream.source: upstream for upstream in upstreams}
        self._reader = reader
        self._servers_file = shlex.quote(servers_file)
        self._log = log
        self._announce = announce
        self._threads = anyio.CapacityLimiter(4)  # its own, so that a slow database cannot stall stdio
        self._patience = anyio.current_time() + WAIT_FOR_STARTS
        self._basis: tuple[Snapshot, Live] | None = None
        self._offering: Offering | None = None
        self._fault = ""

    @property
    def live(self) -> Live:
        return {source: upstream.fingerprints for source, upstream in self.upstreams.items()}

    async def snapshot(self) -> Snapshot:
        """The policy at this moment."""
        with anyio.move_on_after(WAIT_FOR_DATABASE):
            return await anyio.to_thread.run_sync(
                self._reader.current, abandon_on_cancel=True, limiter=self._threads
            )
        raise self._reader.database.unavailable(f"it did not answer within {WAIT_FOR_DATABASE} s")

    def explain(self, reason: Withheld) -> str:
        advice = reason.advice.replace("{servers}", self._servers_file)
        return f"{reason.cause}; {advice}" if advice else reason.cause

    async def tools(self) -> list[dict[str, Any]]:
        """What to list now. A server that is slow to answer is taken at its last word."""

        async def refresh(upstream: Upstream) -> None:
            with anyio.move_on_after(WAIT_FOR_LISTS), suppress(ServerError):
                await upstream.refresh()

        needed = await self._started()
        async with anyio.create_task_group() as tasks:
            for upstream in needed:
                if upstream.fingerprints is not None:
                    tasks.start_soon(refresh, upstream)
        return await self._update()

    async def watch(self) -> None:
        await self._started()
        while True:
            with suppress(ToolPolicyError):
                await self._update()
            await anyio.sleep(READ_POLICY_EVERY)

    async def _started(self) -> list[Upstream]:
        """The profile's servers, once they have started or have had a fair time to."""
        try:
            snapshot = await self.snapshot()
            origins = [
                origin_of(snapshot, name)
                for name in Door.onto(snapshot).resolve(profile_request(self.profile)).names
            ]
        except ToolPolicyError:
            return []
        sources = {origin.source for origin in origins if origin}
        needed = [upstream for source, upstream in self.upstreams.items() if source in sources]
        with anyio.CancelScope(deadline=self._patience):
            for upstream in needed:
                await upstream.tried.wait()
        return needed

    async def _update(self) -> list[dict[str, Any]]:
        try:
            basis = (await self.snapshot(), self.live)
        except DatabaseUnavailableError as error:
            self._basis = None
            self._note_fault(f"refusing all calls: {error}")
            raise
        if self._offering and basis == self._basis:
            return self._offering.tools
        # A client that asked while the database was away has no list at all, so it is told afterwards.
        before, was_away = self._offering, self._basis is None and bool(self._fault)
        try:
            now = offering(basis[0], self.profile, basis[1])
            self._note_fault("")
        except UnknownRecordError as error:
            now = Offering([], {})
            self._note_fault(f"refusing all calls: {error}")
        self._basis, self._offering = basis, now
        for reason, names in now.withheld.items():
            if not before or before.withheld.get(reason) != names:
                self._log(f"withheld {some(names, 50)}: {self.explain(reason)}")
        changed = was_away or (before is not None and before.tools != now.tools)
        if changed or not before:
            self._log(f"offering {len(now.tools)} of the profile's tools (revision {basis[0].revision})")
        if changed:
            await self._announce()
        return now.tools

    def _note_fault(self, fault: str) -> None:
        if fault and fault != self._fault:
            self._log(fault)
        self._fault = fault
