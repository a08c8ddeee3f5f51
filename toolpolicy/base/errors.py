"""Every error that toolpolicy raises."""

from collections.abc import Iterable
from dataclasses import dataclass

from .words import did_you_mean, nearest, quoted

MOST_PROBLEMS_SHOWN = 100
MOST_PROBLEMS = 10_000  # a reader looks no further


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


class NotTextError(InvalidInputError, ValueError):
    """Some bytes are not text. It is a ValueError too, as Python's own errors of decoding are."""


class UnknownRecordError(_ProblemsError):
    """The store has no such profile, agent, revision or other record."""


class ConflictError(ToolPolicyError):
    """The store has moved on, or something in it stands in the way of the change."""


class AccessDeniedError(ToolPolicyError):
    """The caller's token is not accepted, or does not reach this far."""


class DatabaseUnavailableError(ToolPolicyError):
    """The database is missing, unreachable, damaged, or has another release's schema."""


class NotWritableError(DatabaseUnavailableError):
    """Trying this write again will not help: the file, the role or the server is read-only."""


class UpgradeNeededError(NotWritableError):
    """The schema is too old, or lacks its tables or triggers. `toolpolicy db upgrade` mends that."""


def invalid(place: str, cause: str) -> InvalidInputError:
    return InvalidInputError(Problem(place, cause))


def no_such(kind: str, name: str, known: Iterable[str], place: str = "") -> Problem:
    return Problem(place, f"there is no {kind} named {quoted(name)}", nearest(name, known, cutoff=40))
