"""The resolver for asyncio."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Self, TypeVar, Unpack

from ..answers.admission import is_pending
from ..answers.values import Check, Explanation, ToolSet
from ..base.errors import DatabaseUnavailableError
from ..policy.decide.request import AdmitRequest
from .resolver import AdmitArguments, Arguments, CallArguments, RunContext, ToolPolicyResolver
from .waiting import key_for_tries, wait_while_async

if TYPE_CHECKING:
    from ..store.sql.engine import Target

T = TypeVar("T")

MOST_THREADS = 16


class AsyncToolPolicyResolver:
    """`ToolPolicyResolver` for asyncio, with the same arguments, answers and errors.

    Its calls run on threads of its own, so they neither block the loop nor use up the loop's threads.
    `timeout` includes the wait for one of them.
    """

    def __init__(
        self,
        database: "Target",
        *,
        token: str | None = None,
        timeout: float | None = None,
        max_staleness: float = 0,
        record: bool | None = None,
        caller: str = "library",
    ) -> None:
        self._resolver = ToolPolicyResolver(
            database, token=token, timeout=timeout, max_staleness=max_staleness, record=record, caller=caller
        )
        # One pool for each process, because a fork has none of its parent's threads.
        self._threads_of = lru_cache(1)(lambda pid: ThreadPoolExecutor(MOST_THREADS, "toolpolicy"))

    async def resolve(
        self, context: RunContext | None = None, *, profile: str | None = None, **more: Unpack[Arguments]
    ) -> ToolSet:
        """The tools that the run may see."""
        return await self._answer(partial(self._resolver.resolve, context, profile=profile, **more))

    async def explain(
        self, context: RunContext | None = None, *, profile: str | None = None, **more: Unpack[Arguments]
    ) -> Explanation:
        """Every tool, with why the run sees it or does not."""
        return await self._answer(partial(self._resolver.explain, context, profile=profile, **more))

    async def check(
        self,
        tool: str,
        context: RunContext | None = None,
        *,
        profile: str | None = None,
        **more: Unpack[CallArguments],
    ) -> Check:
        """Whether the run may call the tool of exactly this name, with no approval."""
        return await self._answer(partial(self._resolver.check, tool, context, profile=profile, **more))

    async def admit(
        self,
        tool: str,
        context: RunContext | None = None,
        *,
        profile: str | None = None,
        **more: Unpack[AdmitArguments],
    ) -> Check:
        """The last step before a tool runs. If the answer is truthy, run it now, with these arguments."""
        wait = AdmitRequest.parse({"tool": "", "wait": more.pop("wait", 0)}).wait
        request = cache(
            lambda: AdmitRequest.parse({"tool": tool, "context": context, "profile": profile, **more})
        )
        key = key_for_tries(wait)

        def ask() -> Check:
            return self._resolver._backend.admit(request(), key)

        return await wait_while_async(is_pending, await self._answer(ask), partial(self._answer, ask), wait)

    async def _answer(self, ask: Callable[[], T]) -> T:
        seconds = self._resolver._timeout
        try:
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(self._threads_of(os.getpid()).submit(ask))
        except TimeoutError:
            raise DatabaseUnavailableError(f"The policy gave no answer within {seconds:g} seconds.") from None

    async def close(self) -> None:
        """Close its connections. An `Engine` that was passed in is left open."""
        self._threads_of.cache_clear()  # a pool's threads end when it is dropped
        await asyncio.to_thread(self._resolver.close)

    aclose = close

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()
