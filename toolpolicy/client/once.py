"""One request to a server, with only the standard library, for a process that must start quickly."""

from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any

from .server import PolicyServer, cause_of, encoded


def ask_once(
    server: PolicyServer, route: str, request: Mapping[str, Any], timeout: float, idempotency_key: str
) -> Any:
    """The JSON of the answer. `timeout` is for each wait on the socket, and not for all of them together."""
    body, kind = encoded(request), HTTPSConnection if server.secure else HTTPConnection
    headers = server.headers | {"Idempotency-Key": idempotency_key}  # a proxy may send it twice
    try:
        with closing(kind(server.host, server.port, timeout=timeout)) as connection:
            connection.request("POST", server.api + route, body, headers)
            reply = connection.getresponse()
            content = reply.read()
    except (HTTPException, OSError, OverflowError, MemoryError) as error:
        raise server.unusable(cause_of(error, timeout)) from None
    return server.answer(reply.status, reply.getheader("Content-Type", ""), content)
