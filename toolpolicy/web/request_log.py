"""One line for each request, on standard error. No query, header or body is in it, so no secret is."""

import sys
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


class RequestLog:
    def __init__(self, app: WSGIApplication) -> None:
        self.app = app

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started = time.perf_counter()

        def log_and_start(status: str, *rest: Any) -> Any:
            when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            address, who = environ.get("REMOTE_ADDR", "-"), environ.get("toolpolicy.who", "-")
            # Quoted, so that no request can forge a line or a field.
            source = f"{quote(address, ':')} {quote(who, ':')} {environ['REQUEST_METHOD']}"
            path = quote(environ["PATH_INFO"][:500], encoding="latin-1", errors="replace")
            took = (time.perf_counter() - started) * 1000
            sys.stderr.write(f"{when} {source} {path} {status[:3]} {took:.1f}ms\n")
            return start_response(status, *rest)

        return self.app(environ, log_and_start)
