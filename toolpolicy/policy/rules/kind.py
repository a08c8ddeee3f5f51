"""What the six kinds of rule have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

from ...base.words import quoted, some

P = TypeVar("P")
_LONGEST_QUOTE = 80
_MOST_PATTERNS_SHOWN = 20
MOST_STEPS = 1_000_000  # a step is about the work of comparing one segment of a path with one pattern


class RefusedError(Exception):
    """A value does not pass. `why` continues a sentence that begins with the argument's name."""

    def __init__(self, field: str, why: str) -> None:
        self.field, self.why = field, why


class SweepingError(RefusedError):
    """A command removes the whole project or home. No rule allows that, whichever files it is about."""


class UnsureError(RefusedError):
    """A value does not pass because it might break the rule, and there is no telling."""


class UnreadableError(UnsureError):
    """A value cannot be read as the rule's kind, so it fails under `never` as under `only`."""

    def __init__(self, why: str) -> None:
        super().__init__("kind", why)


def raise_worst(refusals: Iterable[RefusedError]) -> None:
    """Raise the first refusal that is certain, or else the first of all."""
    unsure = None
    for refusal in refusals:
        if not isinstance(refusal, UnsureError):
            raise refusal
        unsure = unsure or refusal
    if unsure:
        raise unsure


@dataclass(slots=True)
class Effort:
    """The work that one rule has done on the paths of one call.

    Values, globs and real paths each have a limit of their own, but they multiply each other.
    """

    steps: int = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise UnreadableError(
                f"takes more than the limit of {MOST_STEPS:,} steps to judge; name fewer or shorter paths"
            )


@dataclass(slots=True)
class Folders:
    """What a call says of the machine that it runs on, as one rule sees it."""

    base: str | None = None  # where relative patterns start
    cwd: str | None = None  # where relative values start, if that is somewhere else
    home: str | None = None
    real_paths: Mapping[str, Sequence[str]] | None = None
    project: str | None = None  # the request's base, which a rule's own may have replaced
    effort: Effort = field(default_factory=Effort)


def shown(value: object) -> str:
    """A short piece of a value, for a message."""
    if isinstance(value, str):
        return quoted(value if len(value) <= _LONGEST_QUOTE else f"{value[:_LONGEST_QUOTE]}...")
    known = value is None or isinstance(value, int | float | dict | list | tuple)
    return quoted(value) if known else f"a {type(value).__name__}"


def text_of(value: object, noun: str, longest: int) -> str:
    """The value, if it is text within the limit. `noun` says in a message what it should have been."""
    if not isinstance(value, str):
        raise UnreadableError(f"must be {noun}, not {shown(value)}")
    if len(value) > longest:
        raise UnreadableError(f"is longer than the limit of {longest:,} characters; shorten it")
    return value


def listed(patterns: Iterable[str]) -> str:
    return some(map(quoted, patterns), _MOST_PATTERNS_SHOWN)


class Kind(ABC, Generic[P]):
    """A rule's `only` and `never`, compiled for one kind of value. `P` is a compiled pattern."""

    # The verbs that say a rule back: "must <only_verb> ..." and "must not <never_verb> ...".
    only_verb: ClassVar[str] = "match"
    never_verb: ClassVar[str] = "match"

    def __init__(self, only: Sequence[str], never: Sequence[str]) -> None:
        self.only = {text: self.compile(text, broad=False) for text in only}
        self.never = {text: self.compile(text, broad=True) for text in never}

    @staticmethod
    @abstractmethod
    def compile(text: str, *, broad: bool) -> P:
        """A pattern of `never` if `broad`, else of `only`. Raises ValueError if it could match nothing."""

    @staticmethod
    @abstractmethod
    def covers(wide: P, narrow: P) -> bool:
        """True only if `wide` matches all that `narrow` does. Both come from the same field."""

    @abstractmethod
    def check(self, value: object, folders: Folders) -> None:
        """Raise RefusedError unless the value passes."""

    def at_least_as_strict_as(self, other: "Kind[P]") -> bool:
        if other.only and not (self.only and self._all_covered(self.only, by=other.only)):
            return False
        return self._all_covered(other.never, by=self.never)

    def _all_covered(self, patterns: dict[str, P], by: dict[str, P]) -> bool:
        return all(
            text in by or any(self.covers(wide, narrow) for wide in by.values())
            for text, narrow in patterns.items()
        )

    def not_admitted(self, value: object) -> RefusedError:
        which = "one of " if len(self.only) > 1 else ""
        why = f"must {self.only_verb} {which}{listed(self.only)}, and {shown(value)} does not"
        return RefusedError("only", why)

    def ruled_out(self, value: object, pattern: str) -> RefusedError:
        why = f"must not {self.never_verb} {quoted(pattern)}, and {shown(value)} does"
        return RefusedError("never", f"must not be {quoted(pattern)}" if value == pattern else why)
