"""When to ask again about a call that waits for an approver. It imports little, for the hook's sake."""

import os
from collections.abc import Iterator
from time import monotonic

FIRST_PAUSE, LONGEST_PAUSE = 0.2, 2.0  # seconds
LONGEST_WAIT = 86_400
HOOK_WAIT = 300  # seconds for which the hook that we set up waits for an approver


def pauses(seconds: float) -> Iterator[float]:
    """The seconds to sleep before each further try. The last try comes as the time runs out."""
    end, pause = monotonic() + seconds, FIRST_PAUSE
    while (left := end - monotonic()) > 0:
        yield min(pause, left)
        pause = min(pause * 1.5, LONGEST_PAUSE)


def key_for_tries(seconds: float) -> str | None:
    """The tries of a call that waits share an idempotency key, so a lost reply does not spend it twice."""
    return os.urandom(16).hex() if seconds else None


def where_to_answer(id: str, url: str) -> str:
    """For the model to pass on. `url` is only a path if the server's public address is not set."""
    return f"Its request is {id}." if url.startswith("/") else f"An approver can answer it at {url}"
