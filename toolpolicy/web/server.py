"""Running the app on granian."""

import os
from functools import partial

from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from ..policy.errors import invalid, quoted
from .app import create_app


def trusted_proxies() -> int:
    value = os.environ.get("TOOLPOLICY_TRUSTED_PROXIES", "").strip() or "0"
    if value not in map(str, range(10)):
        raise invalid("TOOLPOLICY_TRUSTED_PROXIES", f"must be a number from 0 to 9, not {quoted(value)}")
    return int(value)


def run(target: str, address: str, port: int, workers: int, proxies: int) -> None:
    """Serve until SIGTERM or SIGINT, and then let the requests in flight finish."""
    Granian(
        "toolpolicy",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=4,  # Python runs one at a time; the others only cover waits for the database
        respawn_failed_workers=True,
        workers_kill_timeout=20,
        log_level=LogLevels.error,
    ).serve(target_loader=partial(create_app, target, proxies), wrap_loader=False)
