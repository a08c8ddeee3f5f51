"""Running the app on granian."""

import gc
import multiprocessing
import os
import shutil
import signal
import sys
import threading
from functools import partial
from multiprocessing.process import BaseProcess
from typing import TextIO
from wsgiref.types import WSGIApplication

from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from ..base.errors import invalid
from ..base.words import quoted
from ..metrics import shared_by_workers
from ..service.posting import Receiver
from ..service.webhooks import keep_sending
from .app import create_app
from .turns import TakingTurns

CONNECTIONS = 1024  # that one worker keeps open; more wait to be accepted


def open_log(path: str | None) -> TextIO | None:
    """It is opened to append, so that workers can share it, and is private, since it may hold arguments."""
    if path in (None, "-"):
        return sys.stdout if path else None
    try:
        return open(str(path), "a", encoding="utf-8", opener=partial(os.open, mode=0o600))
    except OSError as error:
        raise invalid("--log-decisions", f"{quoted(path)} cannot be written: {error.strerror}") from None


def run(
    target: str,
    address: str,
    port: int,
    workers: int,
    proxies: int,
    record: bool,
    log: str | None,
    receiver: Receiver | None,
) -> None:
    """Serve until SIGTERM or SIGINT, and then let the requests in flight finish."""
    server = Granian(
        "toolpolicy",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        backpressure=CONNECTIONS,
        blocking_threads=CONNECTIONS,  # started as they are needed, so that no request waits behind another
        respawn_failed_workers=True,
        workers_kill_timeout=20,
        log_level=LogLevels.error,
    )
    with shared_by_workers() as counts:
        start = partial(_start_worker, target, proxies, record, log, receiver, counts)
        server.serve(target_loader=start, wrap_loader=False)


def _start_worker(
    target: str, proxies: int, record: bool, log: str | None, receiver: Receiver | None, counts: str
) -> WSGIApplication:
    if sys.platform != "win32":
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a fork starts with the parent's handler
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        threading.Thread(target=_stop_when_told, daemon=True).start()
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=(parent, counts), daemon=True).start()
    app = create_app(target, proxies, record=record, decision_log=open_log(log))
    if receiver:
        threading.Thread(
            target=keep_sending, args=(app.extensions["toolpolicy"], receiver), daemon=True
        ).start()
    # Loading a policy makes many objects that all stay, which the collector would walk again and again.
    gc.freeze()
    gc.set_threshold(50_000)
    return TakingTurns(app)


def _stop_when_told() -> None:
    """Take SIGTERM on one thread, and leave Ctrl-C to the parent, which passes it on as SIGTERM.

    Left to granian, a signal is lost when it lands on a thread other than the sleeping main one.
    """
    signal.sigwait({signal.SIGTERM})
    stop_gracefully = signal.getsignal(signal.SIGTERM)
    if not callable(stop_gracefully):  # still starting, so there is no request to finish
        os._exit(0)
    stop_gracefully(signal.SIGTERM, None)


def _stop_after(parent: BaseProcess, counts: str) -> None:
    """A parent that is killed cannot stop its workers, which would keep the port, or remove their counts."""
    parent.join()
    shutil.rmtree(counts, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)
