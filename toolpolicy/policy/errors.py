"""Every error that toolpolicy raises."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from rapidfuzz import fuzz, process

MOST_PROBLEMS_SHOWN = 100
MOST_PROBLEMS = 10_000  # a reader looks no further


def nearest(name: str, known: Iterable[str], cutoff: int = 60) -> str | None:
    """The known name that `name` is most likely a misspelling of, if any is close."""
    spellings = {candidate.lower(): candidate for candidate in known}
    best = process.extractOne(name[:200].lower(), list(spellings), scorer=fuzz.ratio, score_cutoff=cutoff)
    return spellings[best[0]] if best else None


def quoted(value: object) -> str:
    """Someone's input, short and printable enough to stand in a message."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, int) and value.bit_length() > 200:
        return "a very large number"
    text = repr(value[:300] if isinstance(value, str) else value)
    return text if len(text) <= 210 else f"{text[:200]}..."


def some(names: Iterable[str], most: int = 8) -> str:
    """A comma-separated list, cut short when it is long."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def did_you_mean(suggestion: str | None) -> str:
    return f"; did you mean {quoted(suggestion)}?" if suggestion else ""


@dataclass(frozen=True)
class Problem:
    """One thing wrong with some input, at a place such as `projections[3].modes`."""

    place: str
    cause: str
    suggestion: str | None = None

    def __str__(self) -> str:
        return (f"{self.place}: " if self.place else "") + self.cause + did_you_mean(self.suggestion)


class ToolPolicyError(Exception):
    """The base of every error that toolpolicy raises."""


class _ProblemsError(ToolPolicyError):
    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.args

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:MOST_PROBLEMS_SHOWN]]
        if len(self.problems) > len(lines):
            lines.append(f"... and {len(self.problems) - len(lines)} more")
        return "\n".join(lines)


class InvalidInputError(_ProblemsError):
    """A file, form or request is not valid. `problems` holds each place and cause."""


class UnknownRecordError(_ProblemsError):
    """The store has no such profile, agent, revision or other record."""


class ConflictError(ToolPolicyError):
    """The store has moved on, or something in it stands in the way of the change."""


class DatabaseUnavailableError(ToolPolicyError):
    """The database is missing, unreachable, damaged, or has another release's schema."""


def invalid(place: str, cause: str) -> InvalidInputError:
    return InvalidInputError(Problem(place, cause))


def no_such(kind: str, name: str, known: Iterable[str], place: str = "") -> Problem:
    return Problem(place, f"there is no {kind} named {quoted(name)}", nearest(name, known, cutoff=40))
