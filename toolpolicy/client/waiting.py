"""Waiting for an approver, as the resolvers, the adapters, the gateway and the hook all do.

The hook imports this on every call, so it keeps its own imports few.
"""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from time import monotonic, sleep
from typing import TypeVar

from ..base.errors import DatabaseUnavailableError

Answer = TypeVar("Answer")  # a `Check`, or in the hook its JSON

FIRST_PAUSE, LONGEST_PAUSE = 0.2, 2.0  # seconds
LONGEST_WAIT = 86_400
HOOK_WAIT = 300  # seconds for which the hook that `init` sets up waits for an approver


def wait_while(
    is_pending: Callable[[Answer], bool], answer: Answer, ask_again: Callable[[], Answer], seconds: float
) -> Answer:
    """The first answer that is not pending, or the latest one when the time runs out.

    A request for approval outlives a restart of the server or the database, so the wait does too.
    """
    for pause in _pauses(seconds):
        if not is_pending(answer):
            break
        sleep(pause)
        with suppress(DatabaseUnavailableError):
            answer = ask_again()
    return answer


async def wait_while_async(
    is_pending: Callable[[Answer], bool],
    answer: Answer,
    ask_again: Callable[[], Awaitable[Answer]],
    seconds: float,
) -> Answer:
    """The same on the event loop, so that a call which waits holds no thread and can be cancelled."""
    import asyncio

    for pause in _pauses(seconds):
        if not is_pending(answer):
            break
        await asyncio.sleep(pause)
        with suppress(DatabaseUnavailableError):
            answer = await ask_again()
    return answer


def _pauses(seconds: float) -> Iterator[float]:
    """The seconds to sleep before each further try. The last try comes as the time runs out."""
    end, pause = monotonic() + seconds, FIRST_PAUSE
    while (left := end - monotonic()) > 0:
        yield min(pause, left)
        pause = min(pause * 1.5, LONGEST_PAUSE)


def new_key() -> str:
    """An idempotency key. A request that is sent again with its key is counted once."""
    return os.urandom(16).hex()


def key_for_tries(seconds: float) -> str | None:
    """The tries of a call that waits share one key, so that a lost reply does not spend it twice."""
    return new_key() if seconds else None


def where_to_answer(id: str, url: str) -> str:
    """For the model to pass on. `url` is only a path if the server's public address is not set."""
    return f"Its request is {id}." if url.startswith("/") else f"An approver can answer it at {url}"
