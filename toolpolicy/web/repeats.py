"""Answering a repeated request from memory. A runtime asks the same question on every turn.

Flask and the view are most of a request's cost. A repeat skips them, but not the token or the stamp: it gets
the bytes that the view gave to the same request, with the same rights, from the same snapshot.
"""

from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from ..policy.errors import ToolPolicyError
from ..store.reader import Reader
from ..store.snapshot import Snapshot
from .access import token_of

MOST_BYTES_KEPT = 16 * 1024 * 1024
_LONGEST_BODY = 64 * 1024
_BYTES_FOR_AN_ENTRY = 1024  # on top of its request and its answer
_PATHS = ("/api/v1/resolve", "/api/v1/check")


class _Kept:
    """The headers and bodies of the answers from one snapshot."""

    def __init__(self, snapshot: Snapshot | None) -> None:
        self.snapshot = snapshot
        self.answers: dict[object, tuple[list[tuple[str, str]], bytes]] = {}
        self.size = 0


class Repeats:
    def __init__(self, app: WSGIApplication, reader: Reader) -> None:
        self.app = app
        self.reader = reader
        self._kept = _Kept(None)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        token = snapshot = None
        if length := _short_body_length(environ):
            with suppress(ToolPolicyError):  # the app reports it
                token = token_of(self.reader, environ)
                snapshot = token and self.reader.current()
        if not token or not snapshot:
            return self.app(environ, start_response)

        body = environ["wsgi.input"].read(length)
        environ["wsgi.input"] = BytesIO(body)
        kept = self._kept
        if kept.snapshot is not snapshot or kept.size > MOST_BYTES_KEPT:
            kept = self._kept = _Kept(snapshot)
        key = (environ["PATH_INFO"], length, body, None if token.profiles is None else tuple(token.profiles))
        if found := kept.answers.get(key):
            start_response("200 OK", list(found[0]))
            return [found[1]]

        status, headers, answer = self._ask_app(environ)
        if status == "200 OK" and self.reader.snapshot is snapshot:
            kept.answers[key] = (headers, answer)
            kept.size += len(body) + len(answer) + _BYTES_FOR_AN_ENTRY
        start_response(status, list(headers))
        return [answer]

    def _ask_app(self, environ: WSGIEnvironment) -> tuple[str, list[tuple[str, str]], bytes]:
        started: list[Any] = []
        answer = b"".join(self.app(environ, lambda *given: started.extend(given)))  # type: ignore[arg-type]
        return started[0], started[1], answer


def _short_body_length(environ: WSGIEnvironment) -> int:
    """0, unless this is a question whose answer may be kept."""
    asks = environ["REQUEST_METHOD"] == "POST" and environ["PATH_INFO"] in _PATHS
    with suppress(ValueError):
        length = int(environ.get("CONTENT_LENGTH", ""))
        if asks and 0 < length <= _LONGEST_BODY and "HTTP_TRANSFER_ENCODING" not in environ:
            return length
    return 0
