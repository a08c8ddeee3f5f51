"""A toolpolicy server as its clients see it: where it is, and what its replies mean. No I/O.

Any reply but a well-formed answer is an error, and no error quotes the token.
"""

import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote, urlsplit

from ..base.errors import (
    AccessDeniedError,
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    NotWritableError,
    Problem,
    ToolPolicyError,
    UnknownRecordError,
    invalid,
)
from ..base.words import did_you_mean
from ..settings import Settings

MAX_BODY = 1024 * 1024  # of a runtime's question
FRESH_FOR = "Toolpolicy-Fresh-For"  # the header that limits how many seconds an answer may be reused for


def is_server(target: object) -> bool:
    return isinstance(target, str) and target.lstrip().lower().startswith(("http://", "https://"))


class RefusedChangeError(ToolPolicyError):
    """A change would break a contract. `change` is the JSON of what it would have done."""

    def __init__(self, message: str, change: dict[str, Any]) -> None:
        super().__init__(message)
        self.change = change


class NoSuchRouteError(DatabaseUnavailableError):
    """The server does not have this route, as one of an earlier release may not."""


class PolicyServer:
    """A server's URL and a token, checked."""

    def __init__(self, url: str, token: str | None) -> None:
        self.secure, self.host, self.port, prefix = address_of(url)
        self.url = url.strip().rstrip("/")
        self.api = f"{prefix}/api/v1/"
        self._token = _checked(token)
        self.headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        if not self.secure and not _is_loopback(self.host):
            danger = "anyone on the network can read the token and change the answers"
            warnings.warn(f"{self.url} is plain http, so {danger}. Use https.", stacklevel=3)

    def answer(self, status: int, content_type: str, content: bytes) -> Any:
        """The JSON of a reply that is an answer."""
        media_type = content_type.partition(";")[0].strip().lower()
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if status == 200 and media_type == "application/json":
                return json.loads(content)
            if status >= 400 and media_type == "application/problem+json":
                raise self._error(status, json.loads(content.decode().replace(self._token, "...")))
        if 300 <= status < 400:
            raise self.unusable(f"it redirects ({status}), and a token never follows a redirect")
        raise self.unusable(f"its reply ({status}) is not toolpolicy's; check the URL and any proxy")

    def unusable(
        self, cause: str, kind: type[DatabaseUnavailableError] = DatabaseUnavailableError
    ) -> DatabaseUnavailableError:
        return kind(f"The server {self.url} cannot be used: {cause.rstrip('.')}.")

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
        cause = f"it answered {status}: {detail}"
        if status == 404:
            return self.unusable(cause, NoSuchRouteError)
        return self.unusable(cause, NotWritableError) if details.get("not_writable") else self.unusable(cause)


def _as_json(value: object) -> object:
    if not isinstance(value, Mapping):
        raise TypeError(f"a value is a {type(value).__name__}")
    return dict(value)


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_json).encode


def encoded(question: Mapping[str, Any]) -> bytes:
    """The body of a request that asks it."""
    try:
        # A lone surrogate has no UTF-8, and its escape in Python is also its escape in JSON.
        body = _encode(question).encode(errors="backslashreplace")
    except (TypeError, ValueError, RecursionError) as error:
        raise invalid("arguments", f"cannot be sent as JSON: {error}") from None
    if len(body) > MAX_BODY:
        raise invalid("", "The request's body is over the size limit of 1 MiB.")
    return body


def cause_of(error: BaseException, timeout: float) -> str:
    """Why a request failed, in our words or the system's. A library's may quote a reply with the token."""
    for cause in (error, error.__cause__, *error.args):
        if isinstance(cause, TimeoutError):
            return f"it gave no answer within {timeout:g} seconds"
        if isinstance(cause, OSError):
            return cause.strerror or str(cause)
    return "its reply is not valid HTTP, or was cut short"


def _problem(field: str, message: str, suggestion: str | None = None, **_: object) -> Problem:
    """The message has the suggestion at its end, for clients that only show it."""
    return Problem(field, message.removesuffix(did_you_mean(suggestion)), suggestion)


def address_of(url: str) -> tuple[bool, str, int, str]:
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
    given = Settings().token if token is None else token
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
