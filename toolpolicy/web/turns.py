"""Keeping the server free for runtimes, whatever operators and slow clients are doing.

The server has a thread for each connection, so a request never waits for a thread. What is scarce is the
interpreter and the database's connections. Runtimes, probes and scrapes use those at once. Everything
else, such as pages, sign-ins and writes, takes turns.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Semaphore
from typing import IO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from .api.routes import is_for_runtimes

AT_ONCE = 4


class TakingTurns:
    """Lets only a few of the requests that are not for runtimes into the app at a time."""

    def __init__(self, app: WSGIApplication) -> None:
        self.app = app
        self.turns = Semaphore(AT_ONCE)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if is_for_runtimes(environ["PATH_INFO"]) or environ["PATH_INFO"] == "/metrics":
            return self.app(environ, start_response)
        environ["toolpolicy.turns"] = self.turns
        environ["wsgi.input"] = _Upload(environ["wsgi.input"], self.turns)
        with self.turns:
            return self.app(environ, start_response)


def out_of_turn(environ: WSGIEnvironment) -> AbstractContextManager[None]:
    """Give up the request's turn while it waits for another server, which may never answer."""
    turns = environ.get("toolpolicy.turns")  # under another WSGI server, nobody takes turns
    return _released(turns) if turns else nullcontext()


@contextmanager
def _released(turns: Semaphore) -> Iterator[None]:
    turns.release()
    try:
        yield
    finally:
        turns.acquire()


class _Upload:
    """A request's body. The request gives up its turn while it waits for the client, who may never send."""

    def __init__(self, body: IO[bytes], turns: Semaphore) -> None:
        self.body = body
        self.turns = turns

    def read(self, size: int) -> bytes:
        with _released(self.turns):
            return self.body.read(size)
