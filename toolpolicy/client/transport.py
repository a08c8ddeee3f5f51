"""Talking to a toolpolicy server. Any reply but a well-formed answer becomes an error.

It is built on the standard library's client, which adds the least to each call and to a program's start.
"""

import io
import json
import os
import re
import socket
import warnings
from ast import literal_eval
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from ipaddress import ip_address
from ssl import SSLEOFError, create_default_context
from time import monotonic
from typing import Any
from urllib.parse import quote, urlsplit

from ..base.errors import (
    AccessDeniedError,
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    Problem,
    ToolPolicyError,
    UnknownRecordError,
    invalid,
)

MAX_BODY = 1024 * 1024  # of a runtime's question
_LONGEST_REPLY = 512 * 1024 * 1024
_MOST_IDLE = 32


def is_server(target: object) -> bool:
    return isinstance(target, str) and target.lstrip().lower().startswith(("http://", "https://"))


class RefusedChangeError(ToolPolicyError):
    """A change would break a contract. `change` is the JSON of what it would have done."""

    def __init__(self, message: str, change: dict[str, Any]) -> None:
        super().__init__(message)
        self.change = change


class Transport:
    """Kept-alive connections to one server, with one token. Safe across threads and forks."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        secure, host, port, prefix = _address(url)
        self.url = url.strip().rstrip("/")
        self._api = f"{prefix}/api/v1/"
        self._token = _checked(token)
        self._headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        self._timeout = timeout
        self._idle: list[HTTPConnection] = []
        self._pid = os.getpid()
        self._connect: partial[HTTPConnection] = partial(HTTPConnection, host, port)
        if secure:
            self._connect = partial(HTTPSConnection, host, port, context=create_default_context())
        elif not _is_loopback(host):
            warnings.warn(
                f"{self.url} is plain http, so anyone on the network can read the token and change the"
                " answers. Use https.",
                stacklevel=4,
            )

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def send(self, route: str, body: bytes | None = None, *, repeatable: bool = True) -> Any:
        """The JSON that answers a POST of `body`, or a GET. A write is not `repeatable`."""
        try:
            reply, content = self._exchange(route, body, repeatable)
        except TimeoutError:
            raise self.unusable(f"it gave no answer within {self._timeout:g} seconds") from None
        except OSError as error:
            raise self.unusable(error.strerror or str(error)) from None
        except (HTTPException, ValueError):
            raise self.unusable("its reply is not valid HTTP, or was cut short") from None
        media_type = reply.getheader("Content-Type", "").partition(";")[0].strip().lower()
        with suppress(ValueError, LookupError, TypeError, SyntaxError, RecursionError):
            if reply.status == 200 and media_type == "application/json":
                return json.loads(content)
            if reply.status >= 400 and media_type == "application/problem+json":
                raise self._error(reply.status, json.loads(content.decode().replace(self._token, "...")))
        if 300 <= reply.status < 400:
            raise self.unusable(f"it redirects ({reply.status}), and a token never follows a redirect")
        raise self.unusable(f"its reply ({reply.status}) is not toolpolicy's; check the URL and any proxy")

    def unusable(self, cause: str) -> DatabaseUnavailableError:
        return DatabaseUnavailableError(f"The server {self.url} cannot be used: {cause.rstrip('.')}.")

    def _exchange(self, route: str, body: bytes | None, repeatable: bool) -> tuple[HTTPResponse, bytes]:
        deadline = monotonic() + self._timeout
        if self._pid != os.getpid():  # the connections are the parent's
            self.close()
            self._pid = os.getpid()
        if repeatable:
            # There may be no idle connection, or the server may have closed it meanwhile.
            with suppress(IndexError, ConnectionError, SSLEOFError):
                return self._exchange_on(self._idle.pop(), route, body, deadline)
        return self._exchange_on(self._connect(), route, body, deadline)

    def _exchange_on(
        self, connection: HTTPConnection, route: str, body: bytes | None, deadline: float
    ) -> tuple[HTTPResponse, bytes]:
        try:
            if connection.sock is None:
                connection.timeout = _time_left(deadline)
                connection.connect()
            connection.sock.settimeout(_time_left(deadline))
            connection.response_class = partial(_timed_reply, deadline)  # type: ignore[assignment]
            connection.request("GET" if body is None else "POST", self._api + route, body, self._headers)
            with connection.getresponse() as reply:
                content = reply.read(_LONGEST_REPLY)
                reusable = reply.isclosed() and reply.status == 200
        except BaseException:
            connection.close()
            raise
        if reusable and len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()
        return reply, content

    def _error(self, status: int, details: Mapping[str, Any]) -> ToolPolicyError:
        """The error that a resolver on the database would have raised."""
        detail, problems = str(details["detail"]), [_problem(**error) for error in details.get("errors", ())]
        if status in (401, 403):
            return AccessDeniedError(detail)
        if status == 404 and problems:
            return UnknownRecordError(*problems)
        if status in (400, 413, 422):
            return InvalidInputError(*(problems or [Problem("", detail)]))
        if status == 409:
            return (
                RefusedChangeError(detail, details["change"])
                if "change" in details
                else ConflictError(detail)
            )
        return self.unusable(f"it answered {status}: {detail}")


def _problem(field: str, message: str, **_: object) -> Problem:
    hinted = re.fullmatch(r"""(?s)(.*); did you mean ('.*'|".*")\?""", message)
    return Problem(field, hinted[1], literal_eval(hinted[2])) if hinted else Problem(field, message)


def _address(url: str) -> tuple[bool, str, int, str]:
    """Whether it is https, and its host, port and path. No message quotes it, as it may hold a secret."""
    if re.search("[@?#]", url):
        raise invalid("server", "its URL must have no user, password or query; give the token separately")
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        secure, host = parts.scheme == "https", (parts.hostname or "").encode("idna").decode()
        if re.fullmatch(r"[!-~]+", host):
            return secure, host, parts.port or (443 if secure else 80), quote(parts.path.rstrip("/"), "/%")
    raise invalid("server", "is not a URL such as https://policy.example.com")


def _checked(token: object) -> str:
    given = os.environ.get("TOOLPOLICY_TOKEN", "") if token is None else token
    if given == "":
        raise invalid("token", "a server needs one; set TOOLPOLICY_TOKEN, or give the resolver `token=`")
    if not isinstance(given, str) or not re.fullmatch(r"[!-~]+", given.strip()):
        raise invalid("token", "is not one that `toolpolicy token create` printed")
    return given.strip()


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def _time_left(deadline: float) -> float:
    if (left := deadline - monotonic()) <= 0:
        raise TimeoutError
    return left


def _timed_reply(deadline: float, sock: socket.socket, **options: Any) -> HTTPResponse:
    return HTTPResponse(_TimedSocket(sock, deadline), **options)  # type: ignore[arg-type]


class _TimedSocket(io.RawIOBase):
    """Reads until a deadline. A socket's own timeout starts again with each byte, so a drip never ends."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._socket, self._file, self._deadline = sock, sock.makefile("rb", buffering=0), deadline

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._socket.settimeout(_time_left(self._deadline))
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()
