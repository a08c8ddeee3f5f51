"""The tools that one caller is offered for one profile, and telling its clients when they change."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio

from ..answers.admission import WITHHELD
from ..answers.values import Check, ToolSet
from ..base.errors import InvalidInputError, ToolPolicyError, UnknownRecordError
from ..base.words import some
from ..client.backend import Backend
from ..policy.decide.request import AdmitRequest, Request
from .offering import Offering, offering, origin_of
from .pool import UpstreamPool
from .transport import ServerError
from .upstream import Upstream

# In seconds.
READ_POLICY_EVERY = 0.5
WAIT_FOR_LISTS = 1


def is_permitted(check: Check) -> bool:
    """Whether the policy lets the call run, now or once it is approved."""
    return check.action != "forbidden" or WITHHELD in check.reasons


class ToolList:
    """All of a gateway's reading of the policy. `announce` tells its clients that the list has changed."""

    def __init__(
        self,
        backend: Backend,
        profile: str,
        pool: UpstreamPool,
        log: Callable[[str], None],
        announce: Callable[[], Awaitable[None]],
    ) -> None:
        self.pool = pool
        self._backend = backend
        self._profile = profile
        self._log = log
        self._announce = announce
        self._tools: ToolSet | None = None
        self._basis: tuple[object, ...] = ()  # what the offering was made from
        self._offering: Offering | None = None
        self._fault = ""  # why the policy could not be read the last time

    async def resolve(self, run: str | None = None, *, record: bool = False) -> ToolSet:
        """Only a client's own request is recorded."""
        request = Request.parse({"profile": self._profile, "run": run, "record": record})
        tools = await self.pool.ask(lambda: self._backend.resolve(request))
        self._tools = tools
        return tools

    async def admit(self, **call: Any) -> tuple[Check, ToolSet]:
        """The answer for a call, and the profile's tools at that revision or a later one."""
        request = AdmitRequest.parse({"profile": self._profile, **call})
        check, tools = await self.pool.ask(lambda: self._backend.admit(request)), self._tools
        # A change by hand makes no revision, but may have added the tool.
        is_new = tools is not None and is_permitted(check) and check.tool not in tools
        if tools is None or tools.revision != check.revision or is_new:
            tools = await self.resolve()
        return check, tools

    async def tools(self, run: str | None) -> list[dict[str, Any]]:
        """What to list now. A server that is slow to answer is taken at its last word."""

        async def refresh(upstream: Upstream) -> None:
            with anyio.move_on_after(WAIT_FOR_LISTS), suppress(ServerError):
                await upstream.freshen(0)

        async with anyio.create_task_group() as tasks:
            for upstream in await self._started():
                if upstream.offers is not None:
                    tasks.start_soon(refresh, upstream)
        return await self._update(run, record=True)

    async def watch(self) -> None:
        await self._started()
        while True:
            began = anyio.current_time()
            with suppress(ToolPolicyError):
                await self._update()
            # A large answer from a server is slow to fetch, and is then fetched less often.
            await anyio.sleep(READ_POLICY_EVERY + min(10 * (anyio.current_time() - began), 4))

    async def _started(self) -> list[Upstream]:
        """The profile's servers, once they have started or have had a fair time to."""
        try:
            sources = {origin.source for tool in await self.resolve() if (origin := origin_of(tool))}
        except ToolPolicyError:
            return []
        needed = [upstream for source, upstream in self.pool.upstreams.items() if source in sources]
        with anyio.CancelScope(deadline=self.pool.start_deadline):
            for upstream in needed:
                await upstream.tried.wait()
        return needed

    async def _update(self, run: str | None = None, *, record: bool = False) -> list[dict[str, Any]]:
        """Work the list out again, and log and announce what has changed."""
        # A client that asked while the policy was away has no list at all, so it is told afterwards.
        was_away = not self._basis and bool(self._fault)
        tools, upstreams = None, self.pool.upstreams
        try:
            tools = await self.resolve(run, record=record)
            self._fault = ""
        except InvalidInputError:  # one client's mistake, which says nothing of the policy
            raise
        except ToolPolicyError as error:
            if str(error) != self._fault:
                self._log(f"refusing all calls: {error}")
            self._fault = str(error)
            if not isinstance(error, UnknownRecordError):  # a profile that has gone has an empty list
                self._basis = ()
                raise
        basis = (tools, *(upstream.offers for upstream in upstreams.values()))
        before = self._offering
        if before and _same(basis, self._basis):
            return before.tools
        now = Offering([], {}, []) if tools is None else offering(tools, upstreams)
        self._basis, self._offering = basis, now
        self._log_new_objections(before, now)
        changed = was_away or (before is not None and before.tools != now.tools)
        if tools is not None and (changed or not before):
            self._log(f"offering {len(now.tools)} of the profile's tools (revision {tools.revision})")
        if changed:
            await self._announce()
        return now.tools

    def _log_new_objections(self, before: Offering | None, now: Offering) -> None:
        for reason, names in now.withheld.items():
            if not before or before.withheld.get(reason) != names:
                self._log(f"withheld {some(names, 50)}: {self.pool.explain(reason)}")
        for warning in sorted(set(now.warnings).difference(before.warnings if before else ())):
            self._log(f"warning: {warning}")


def _same(one: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    """Equal answers may still differ in where a tool comes from, which is one of its details."""
    if one != other:
        return False
    return one[0] is other[0] or [tool.details for tool in one[0]] == [tool.details for tool in other[0]]
