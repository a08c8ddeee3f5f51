"""The clock, and moments as people type them."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from .errors import InvalidInputError, invalid
from .words import counted, quoted

_SPELLINGS = {
    "second": ("s", "sec", "secs"),
    "minute": ("m", "min", "mins"),
    "hour": ("h", "hr", "hrs"),
    "day": ("d",),
    "week": ("w",),
    "month": ("mo",),
    "year": ("y", "yr", "yrs"),
}
_UNITS = {word: unit for unit, short in _SPELLINGS.items() for word in (*short, unit, f"{unit}s")}
_SPAN = re.compile(rf"(\d{{1,100}}) *({'|'.join(_UNITS)})")
_EARLIEST = datetime.fromtimestamp(0, UTC)
Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def in_utc(given: datetime) -> datetime:
    """A time with no offset is taken to be in UTC already."""
    return given.astimezone(UTC) if given.tzinfo else given.replace(tzinfo=UTC)


class FixedSpan(NamedTuple):
    """A length of time that is the same wherever it starts, as a month is not."""

    number: int
    unit: str

    @property
    def seconds(self) -> int:
        return self.number * int(timedelta(**{f"{self.unit}s": 1}).total_seconds())

    def __str__(self) -> str:
        return self.unit if self.number == 1 else counted(self.number, self.unit)


def span_of(text: str) -> FixedSpan | None:
    """A span such as `10min`. None for months, years and any other text."""
    span = _SPAN.fullmatch(text.strip().lower())
    if not span or _UNITS[span[2]] in ("month", "year"):
        return None
    return FixedSpan(int(span[1]), _UNITS[span[2]])


def moment(text: str, place: str, now: datetime, *, ahead: bool = False) -> datetime:
    """A span such as `90d`, back from now or `ahead`, or an ISO date or time. With no offset it is in UTC.

    Anything before 1970 is read as its start. Nothing is on record from then, and a chart that began in the
    year 1 would round its first bar to a date that does not exist.
    """
    try:
        if span := _SPAN.fullmatch(text.strip().lower()):
            found = _moved(now, int(span[1]) * (1 if ahead else -1), _UNITS[span[2]])
        else:
            found = in_utc(datetime.fromisoformat(text.strip()))
    except OverflowError:
        raise invalid(place, f"{quoted(text)} is outside the years 1 to 9999") from None
    except ValueError:
        expected = "a span such as 30min, 12h, 90d, 6mo or 1y, or a date such as 2031-06-30"
        raise invalid(place, f"{quoted(text)} is not {expected}") from None
    return max(found, _EARLIEST)


def _moved(start: datetime, count: int, unit: str) -> datetime:
    """Months and years follow the calendar, so a month after 31 January is the last day of February."""
    if unit not in ("month", "year"):
        return start + timedelta(**{f"{unit}s": count})
    year, month = divmod(start.year * 12 + start.month - 1 + count * (12 if unit == "year" else 1), 12)
    if not datetime.min.year <= year <= datetime.max.year:
        raise OverflowError
    return start.replace(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))


def span_in_words(text: str, now: datetime, *, ahead: bool = False) -> str:
    """What a span is read as, for the person who typed it. Empty for any other text."""
    if not (span := _SPAN.fullmatch(text.strip().lower())):
        return ""
    try:
        found = moment(text, "", now, ahead=ahead)
    except InvalidInputError:
        return ""
    length = f"{counted(int(span[1]), _UNITS[span[2]])} {'from now' if ahead else 'ago'}"
    months = f" For months, write {span[1]}mo." if span[2] == "m" else ""
    return f"{text.strip()} is read as {length}, {found:%Y-%m-%d %H:%M} UTC.{months}"


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
