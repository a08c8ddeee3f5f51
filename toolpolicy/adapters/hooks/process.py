"""The hook as a process, which must end in time and must never fail open.

A client lets the call run when its hook crashes or is too slow. So the work is done on a thread, the main
thread watches the clock, and every failure ends in exit status 2, which blocks the call.
"""

import faulthandler
import gc
import os
import select
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import NoReturn

from ...client.waiting import wait_while
from .clients import Json

TIMEOUT, LONGEST_TIMEOUT = 10, 3600  # seconds
PREVIEWS = ("ask", "client")  # who sees to a `preview` call: the hook, or the client's own prompts
_TIME_TO_RECORD = 2  # seconds

# From the worker to the main thread: None if it starts to wait for an approver, then its answer or error.
News = SimpleQueue[str | BaseException | None]


def run(
    client: str,
    profile: str,
    target: str | None = None,
    seconds: float = TIMEOUT,
    *,
    record: bool = True,
    preview: str = "ask",
    wait: float = 0,
    facts: Json | None = None,
) -> NoReturn:
    """`target` is what `--db` gave, if anything. `wait` is only for a call that needs an approver."""
    # Most of a run is imports, whose objects the cycle collector would otherwise walk again and again.
    gc.set_threshold(500_000)
    news: News = SimpleQueue()
    began, parent = monotonic(), os.getppid()

    def work() -> None:
        # They are imported here, so that a failure to load them refuses the call.
        from .connecting import connect
        from .deciding import decide, is_pending

        def wait_for_approver(check: Json, ask_again: Callable[[], Json]) -> Json:
            def ask_if_heard() -> Json:
                if os.getppid() != parent or _is_unheard():  # an approval would be spent on nothing
                    raise OSError("the client has stopped waiting")
                return ask_again()

            news.put(None)
            return wait_while(is_pending, check, ask_if_heard, began + wait - monotonic())

        with connect(target, seconds, record) as admit:
            news.put(decide(client, profile, admit, preview, wait_for_approver, facts))

    status = 2
    try:
        worker = threading.Thread(target=_reporting_errors, args=(work, news), daemon=True)
        _set_last_deadline(seconds)
        worker.start()
        outcome = _next_within(news, began, seconds)
        if outcome is None:
            _set_last_deadline(began + seconds + wait - monotonic())
            outcome = _next_within(news, began, seconds + wait)
        if outcome and sys.stdout is None:  # `print` would say nothing, and silence lets the call run
            raise OSError(f"standard output is closed, so it cannot answer {outcome}")
        print(outcome, end="", flush=True)
        worker.join(_TIME_TO_RECORD)
        status = 0
    except BaseException as error:
        with suppress(Exception):
            refusal = f"toolpolicy could not check this call, so it is refused: {error}"
            print(refusal, file=sys.stderr, flush=True)
    finally:
        os._exit(status)  # an ordinary exit would wait for a thread that is stuck


def _reporting_errors(work: Callable[[], None], news: News) -> None:
    try:
        work()
    except BaseException as error:
        news.put(error)


def _next_within(news: News, began: float, seconds: float) -> str | None:
    try:
        outcome = news.get(timeout=max(0, began + seconds - monotonic()))
    except Empty:
        raise TimeoutError(f"it got no answer within {seconds:g} seconds") from None
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _is_unheard() -> bool:
    """Whether the reader of standard output has closed it. Windows cannot tell."""
    if not hasattr(select, "poll"):
        return False
    output = select.poll()
    output.register(1, select.POLLERR | select.POLLHUP)
    return bool(output.poll(0))


def _set_last_deadline(seconds_left: float) -> None:
    """Native code that holds the interpreter's lock stops every Python timer, but not this one.

    It exits with status 1, which the printed settings turn into a refusal.
    """
    seconds = seconds_left + _TIME_TO_RECORD + 1
    faulthandler.dump_traceback_later(seconds, exit=True, file=os.open(os.devnull, os.O_WRONLY))
