"""A limit of a guardrail: how much of some tools may be used, by whom, and in what time."""

import hashlib
import json
import re
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import PlainValidator, WithJsonSchema, field_validator, model_validator

from ...base.fields import Distinct, Entry, Keyword, ListOf, Model, key_of
from ...base.references import REMOVED
from ...base.times import span_of
from ...base.words import counted, quoted, some
from ..rules.field_types import Argument, Bound, Outcome

LONGEST_SPAN = timedelta(days=31)
_FOR_WHOM = {
    "all": "all runs together",
    "profile": "each profile",
    "caller": "each caller",
    "run": "each run",
}


def _span(value: object) -> str:
    # Elsewhere 1M is a minute. Here that would quietly make a month's budget all but endless.
    if isinstance(value, str) and re.fullmatch(r"\d+ *(M|(?i:mo|months?))", value.strip()):
        raise ValueError(
            f"{quoted(value)} is not a span of one length: write 30d for a month, or 1min for a minute"
        )
    span = span_of(value) if isinstance(value, str) else None
    if span is None:
        raise ValueError(f"{quoted(value)} is not a span such as 30s, 10min, 1h, 7d or 2w")
    if not 0 < span.seconds <= LONGEST_SPAN.total_seconds():
        raise ValueError(f"must be more than nothing and at most 31 days, not {quoted(value)}")
    return str(value).strip()


Span = Annotated[str, PlainValidator(_span), WithJsonSchema({"type": "string"})]


def exact(number: float) -> Fraction:
    """A number as it was written, so that 0.1 and 0.2 make 0.3."""
    return Fraction(number) if isinstance(number, int) else Fraction(repr(float(number)))


def in_digits(amount: Fraction) -> str:
    return f"{Decimal(amount.numerator) / amount.denominator:,}"


class Limit(Model):
    """At most `max` calls in any span of `per`, or with `sum` that total of an argument."""

    tools: Annotated[ListOf[Entry], Distinct, REMOVED]
    sum: Argument | None = None
    max: Bound
    per: Span | None = None  # without it, for as long as the run lasts
    each: Annotated[Literal["all", "profile", "caller", "run"], Keyword] = "all"
    action: Outcome = "forbidden"

    @field_validator("tools")
    @classmethod
    def _not_empty(cls, tools: tuple[str, ...]) -> tuple[str, ...]:
        if not tools:
            raise ValueError("is empty, so the limit would count nothing")
        return tools

    @field_validator("max")
    @classmethod
    def _not_negative(cls, most: float) -> float:
        if most < 0:
            raise ValueError(f"must be 0 or more, not {most}")
        return most

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.per is None and self.each != "run":
            raise ValueError("needs a per, such as 1h: only a limit with each: run may leave it out")
        if self.sum is None and self.max % 1:
            raise ValueError(f"counts calls, so its max must be a whole number, not {self.max}")
        return self

    @property
    def span(self) -> timedelta | None:
        return _length(self.per)

    def counter(self, guardrail: str) -> str:
        """What its spending is filed under. Limits that differ only in `max` or `action` share it."""
        return _counter(guardrail, self.tools, self.sum, self.each, self.span)

    def allowance(self, tools: str = "") -> str:
        """As in "at most 20 calls of refund in any hour, for each caller"."""
        if self.sum:
            amount = f"a total {quoted(self.sum)} of {in_digits(exact(self.max))}{tools and f' for {tools}'}"
        else:
            amount = f"{counted(int(self.max), 'call')}{tools and f' of {tools}'}"
        span = span_of(self.per or "")
        return f"at most {amount}{f' in any {span}' if span else ''}, for {_FOR_WHOM[self.each]}"

    @property
    def sentence(self) -> str:
        outcome = "is refused" if self.action == "forbidden" else "needs approval"
        tools = "any tool" if "*" in self.tools else some(self.tools, 20)
        return f"It allows {self.allowance(tools)}. Past that a call {outcome}."


# Every counted call needs these two. They are not kept on the limit, since `but` would copy a stale value.
@lru_cache(maxsize=1024)
def _length(per: str | None) -> timedelta | None:
    span = span_of(per or "")
    return timedelta(seconds=span.seconds) if span else None


@lru_cache(maxsize=1024)
def _counter(
    guardrail: str, tools: tuple[str, ...], summed: str | None, each: str, span: timedelta | None
) -> str:
    counts = (sorted(set(map(str.lower, tools))), summed, each, str(span))
    return hashlib.sha256(json.dumps([key_of(guardrail), counts]).encode()).hexdigest()[:32]
