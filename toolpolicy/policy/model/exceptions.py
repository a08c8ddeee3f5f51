"""An exception to a guardrail: for which runs and tools it is looser, and until when."""

from datetime import date, datetime
from functools import lru_cache
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
)

from ...base.errors import InvalidInputError
from ...base.fields import Distinct, Entry, ListOf, Model, Name, Text, key_of
from ...base.references import GRANTED, Refers
from ...base.times import in_utc
from ...base.words import quoted, some
from ..rules.field_types import Argument, Pattern
from ..rules.kind import listed
from ..rules.rule import Rule

_IF_EMPTY = {
    "profiles": "is empty: name the profiles, or leave it out to mean every run",
    "tools": "is empty, so the exception would change nothing",
    "arguments": "is empty: name the arguments, or leave it out to mean all of them",
}


@lru_cache(maxsize=4096)
def pattern_fault(kind: str, pattern: str) -> str | None:
    """Why a rule of this kind could not have the pattern in its `only`, or None if it could."""
    try:
        Rule.parse({"tools": "*", "arguments": "any", "kind": kind, "only": [pattern]})
    except InvalidInputError as error:
        return error.problems[0].cause
    return None


def _path_pattern(pattern: str) -> str:
    if fault := pattern_fault("path", pattern):
        raise ValueError(fault)
    return pattern


def _instant(value: object) -> str:
    """One spelling for each moment, in UTC. A time with no offset is in UTC, and a date means its start."""
    try:
        if not isinstance(value, str | date):
            raise ValueError
        given = datetime.fromisoformat(value.strip() if isinstance(value, str) else value.isoformat())
        found = in_utc(given)
    except (ValueError, OverflowError):
        raise ValueError(f"{quoted(value)} is not a date or a time, such as 2031-06-30T18:00:00Z") from None
    return found.isoformat().replace("+00:00", "Z")


def in_words(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}{f':{moment:%S}' if moment.second else ''} UTC"


Instant = Annotated[str, PlainValidator(_instant), WithJsonSchema({"type": "string", "format": "date-time"})]


class GuardrailException(Model):
    """The guardrail leaves these tools alone. With `also` or `also_files` it only allows them more."""

    profiles: Annotated[ListOf[Name], Distinct, Refers("profiles", must_exist=True)] = ()
    tools: Annotated[ListOf[Entry], Distinct, GRANTED]
    arguments: Annotated[ListOf[Argument], Distinct] = ()
    also: Annotated[ListOf[Pattern], Distinct] = ()
    also_files: Annotated[ListOf[Annotated[Pattern, AfterValidator(_path_pattern)]], Distinct] = ()
    until: Instant | None = None
    reason: Text

    @classmethod
    def prepare(cls, data: dict[str, Any]) -> dict[str, Any]:
        given = [name for name in ("also", "also_files") if name in data]
        if given and all(data[name] in ([], ()) for name in given):
            raise ValueError(
                f"has an empty {given[0]}: list the patterns to allow,"
                " or leave it out to have the guardrail leave these tools alone"
            )
        # One number or flag stands for a list of one, as in a rule's `only`.
        return data | {"also": [data["also"]]} if isinstance(data.get("also"), int | float) else data

    # A list that has lost its last entry must not come to mean "all", as one that is left out does.
    @field_validator(*_IF_EMPTY)
    @classmethod
    def _not_empty(cls, items: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if not items:
            raise ValueError(_IF_EMPTY[str(info.field_name)])
        return items

    @field_validator("reason")
    @classmethod
    def _says_why(cls, reason: str) -> str:
        if not reason.strip():
            raise ValueError("must not be empty: say why the exception is needed")
        return reason.strip()

    @property
    def adds(self) -> bool:
        """Whether it adds patterns to rules. Otherwise it lifts them."""
        return bool(self.also or self.also_files)

    @property
    def ends(self) -> datetime | None:
        return datetime.fromisoformat(self.until) if self.until else None

    @property
    def effect(self) -> str:
        """What it does to one of its tools, in words that follow "it"."""
        arguments = f"the argument{'s' * (len(self.arguments) > 1)} {listed(self.arguments)}"
        if not self.adds:
            return f"does not test {arguments}" if self.arguments else "does not apply"
        added = [listed(self.also)] if self.also else []
        added += [f"commands to touch {listed(self.also_files)}"] if self.also_files else []
        return f"also allows {', and '.join(added)}{f' in {arguments}' if self.arguments else ''}"

    @property
    def sentence(self) -> str:
        """The exception in plain words, without its end and its reason."""
        runs = some(map(repr, self.profiles), 20) or "every run"
        return f"For {some(self.tools, 20)} in {runs}, the guardrail {self.effect}."

    def is_open(self, now: datetime | None) -> bool:
        """Where the time is not known, one that ends is taken to have ended."""
        ends = self.ends
        return ends is None or (now is not None and now < ends)

    def is_for(self, profile: str | None) -> bool:
        """`profile` is None for a run that brings its own context."""
        return not self.profiles or (profile is not None and key_of(profile) in map(key_of, self.profiles))
