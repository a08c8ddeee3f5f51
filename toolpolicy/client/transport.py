"""Sending requests to a toolpolicy server."""

import io
import os
import socket
from collections.abc import Mapping
from http.client import HTTPResponse
from time import monotonic
from typing import Any

from urllib3 import BaseHTTPResponse, HTTPConnectionPool, HTTPSConnectionPool, Retry, Timeout, exceptions
from urllib3.connection import HTTPConnection, HTTPSConnection

from .server import PolicyServer, cause_of

_MOST_IDLE = 32
_NO_RETRY = Retry(False)


class ServerConnections:
    """Kept-alive connections to one server. Safe across threads and forks."""

    def __init__(self, server: PolicyServer, timeout: float) -> None:
        self.server = server
        self._timeout = timeout
        self._pools: dict[int, HTTPConnectionPool] = {}  # by process, as a fork must not use its parent's

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def send(
        self,
        route: str,
        body: bytes | None = None,
        *,
        repeatable: bool = True,
        headers: dict[str, str] | None = None,
    ) -> Any:
        """The JSON that answers a POST of `body`, or a GET. A write is not `repeatable`."""
        return self.send_for_reply(route, body, repeatable=repeatable, headers=headers)[0]

    def send_for_reply(
        self,
        route: str,
        body: bytes | None,
        *,
        repeatable: bool = True,
        headers: dict[str, str] | None = None,
    ) -> tuple[Any, Mapping[str, str]]:
        """The same, with the reply's headers."""
        deadline = monotonic() + self._timeout
        try:
            try:
                reply = self._exchange(route, body, headers or {}, deadline)
            except exceptions.ProtocolError as error:
                # A server or a proxy may close an idle connection just as it is used again.
                if not repeatable or not isinstance(error.args[-1], ConnectionError):
                    raise
                reply = self._exchange(route, body, headers or {}, deadline)
        except (exceptions.HTTPError, OSError, OverflowError, MemoryError) as error:
            sent = not repeatable and not isinstance(error, exceptions.ConnectTimeoutError)
            doubt = "; the history shows whether the change was stored" if sent else ""
            raise self.server.unusable(cause_of(error, self._timeout) + doubt) from None
        return self.server.answer(
            reply.status, reply.headers.get("Content-Type", ""), reply.data
        ), reply.headers

    def _exchange(
        self, route: str, body: bytes | None, headers: dict[str, str], deadline: float
    ) -> BaseHTTPResponse:
        pool = self._pools.get(os.getpid()) or self._pools.setdefault(os.getpid(), self._new_pool())
        return pool.urlopen(
            "GET" if body is None else "POST",
            self.server.api + route,
            body,
            self.server.headers | headers,
            retries=_NO_RETRY,
            redirect=False,
            assert_same_host=False,
            timeout=Timeout(total=_time_left(deadline)),
            decode_content=False,
        )

    def _new_pool(self) -> HTTPConnectionPool:
        server = self.server
        kind = HTTPSConnectionPool if server.secure else HTTPConnectionPool
        pool = kind(server.host, server.port, maxsize=_MOST_IDLE)
        pool.ConnectionCls = _TimedTlsConnection if server.secure else _TimedConnection
        return pool


def _time_left(deadline: float) -> float:
    if (left := deadline - monotonic()) <= 0:
        raise TimeoutError
    return left


# urllib3's and httpx's timeouts start again with each byte, so a server that trickles its reply could hold a
# call for ever. pyreqwest has a total one, but fails in a forked child. pycurl has too, but brings 17 MB with
# a TLS library of its own. So urllib3's connections get a reply that is read against a deadline.
class _DeadlineReader(io.RawIOBase):
    """Reads from a socket until its timeout has passed in all."""

    def __init__(self, sock: socket.socket, stream: io.RawIOBase) -> None:
        self._socket, self._stream = sock, stream
        self._deadline = monotonic() + (sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._socket.settimeout(_time_left(self._deadline))
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _TimedReply(HTTPResponse):
    def __init__(self, sock: socket.socket, **options: Any) -> None:
        super().__init__(sock, **options)
        self.fp = io.BufferedReader(_DeadlineReader(sock, self.fp.detach()))


class _TimedConnection(HTTPConnection):
    response_class = _TimedReply


class _TimedTlsConnection(HTTPSConnection):
    response_class = _TimedReply
