"""One line for each request, on standard error. No query, header or body is in it, so no secret is."""

import sys
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


class RequestLog:
    def __init__(self, app: WSGIApplication) -> None:
        self.app = app

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started = time.perf_counter()

        def log_and_start(status: str, *rest: Any) -> Any:
            milliseconds = (time.perf_counter() - started) * 1000
            sys.stderr.write(f"{_describe(environ)} {status[:3]} {milliseconds:.1f}ms\n")
            return start_response(status, *rest)

        return self.app(environ, log_and_start)


def _describe(environ: WSGIEnvironment) -> str:
    address, who = environ.get("REMOTE_ADDR", "-"), environ.get("toolpolicy.who", "-")
    return _line_start(int(time.time()), address, who, environ["REQUEST_METHOD"], environ["PATH_INFO"][:500])


@lru_cache(maxsize=64)  # a busy runtime sends the same request many times in one second
def _line_start(second: int, address: str, who: str, method: str, path: str) -> str:
    """The fields are quoted, so that no request can forge a line or a field."""
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))
    path = quote(path, encoding="latin-1", errors="replace")
    return f"{when} {quote(address, ':')} {quote(who, ':')} {method} {path}"
