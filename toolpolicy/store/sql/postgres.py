"""Making a psycopg connection safe behind a pooler, and against a server that stops answering."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any
from weakref import proxy

# Without it, a lock left on a table would collect a waiting server process for every read that gave up.
_READ_LOCK_TIMEOUT = (
    "SELECT set_config('lock_timeout', '2s', false) WHERE current_setting('lock_timeout') = '0'"
)


class _TimedWait:
    """Stands in for a connection's `wait`, through which psycopg does all its I/O, and adds a time limit.

    A limit has to be kept here: a frozen server enforces none, and its kernel still answers keep-alives.
    """

    def __init__(self, connection: Any, seconds: float) -> None:
        self._connection = proxy(connection)
        self._wait = type(connection).wait
        self._seconds = seconds

    def __call__(self, steps: Generator[Any, Any, Any], *arguments: Any, **options: Any) -> Any:
        return self._wait(self._connection, self._with_deadline(steps), *arguments, **options)

    def _with_deadline(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        try:
            wanted = next(steps)
            while True:
                deadline = monotonic() + self._seconds
                while not (ready := (yield wanted)):  # psycopg looks up ten times a second
                    if monotonic() > deadline:
                        self._connection.pgconn.finish()
                        raise TimeoutError(f"it did not answer within {self._seconds:g} s")
                wanted = steps.send(ready)
        except StopIteration as done:
            return done.value


def configure(connection: Any, seconds: float) -> None:
    """Set up a new connection of our own."""
    connection.wait = _TimedWait(connection, seconds)
    connection.autocommit = True
    # A pooler makes up the process id that it reports. Behind one, the server's session is shared between
    # clients: their prepared statements collide by name, so that one's COMMIT can run another's SELECT.
    if connection.execute("SELECT pg_backend_pid()").fetchone()[0] == connection.info.backend_pid:
        connection.execute(_READ_LOCK_TIMEOUT)
    else:
        connection.prepare_threshold = None


def begin_with_lock(lock: int, seconds: float) -> str:
    """SQL that begins a transaction and waits so long for an advisory lock, all in one round trip."""
    return (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {int(seconds * 1000)};"
        f" SELECT pg_advisory_xact_lock({lock})"
    )


@contextmanager
def time_limit(connection: Any, seconds: float, *, may_prepare: bool) -> Iterator[None]:
    """For the length of the block, give any connection this time limit."""
    if not hasattr(connection, "prepare_threshold"):  # a caller's engine may have another driver
        yield
        return
    wait, threshold = vars(connection).get("wait"), connection.prepare_threshold
    connection.wait = _TimedWait(connection, seconds)
    connection.prepare_threshold = threshold if may_prepare else None
    try:
        yield
    finally:
        connection.prepare_threshold = threshold
        if wait:
            connection.wait = wait
        else:
            del connection.wait
