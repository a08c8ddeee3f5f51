"""What a benchmark measures, and the check that comes before any timing."""

from collections.abc import Iterable
from typing import NamedTuple


class Key(NamedTuple):
    work: str
    contender: str
    tools: int  # or for work on the activity, its rows


# Seconds, unless the work says otherwise: bytes for memory, and requests a second for HTTP.
Figures = dict[Key, float]


class BenchmarkError(Exception):
    """The figures would mean nothing."""


def require_same(key: Key, answer: Iterable[str], expected: Iterable[str]) -> None:
    answer, expected = sorted(answer), sorted(expected)
    if answer != expected:
        raise BenchmarkError(
            f"{key.contender} gives a wrong answer for {key.work} at {key.tools:,} tools: {len(answer)} names"
            f" for {len(expected)}, differing in {sorted(set(answer) ^ set(expected))[:5]}"
        )
