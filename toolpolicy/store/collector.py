"""Pausing Python's cycle collector while a whole policy is built."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_pauses: list[None] = []


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and keeps them, which the collector would walk again and again."""
    if not gc.isenabled():  # by the program's choice, or for another pause, which will end it
        yield
        return
    _pauses.append(None)
    try:
        gc.disable()
        yield
    finally:
        gc.enable()
        del _pauses[:1]


def _in_child() -> None:
    """The thread that would have ended the pause is not in the child."""
    if _pauses:
        _pauses.clear()
        gc.enable()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
