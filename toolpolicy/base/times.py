"""The clock, and moments as people type them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from .errors import invalid
from .words import quoted

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def moment(text: str, place: str, now: datetime, *, ahead: bool = False) -> datetime:
    """A span such as `90d`, back from now or `ahead`, or an ISO date or time. With no offset it is in UTC."""
    try:
        if span := re.fullmatch(r"(\d+) *([smhdw])", text.strip().lower()):
            return now + timedelta(**{_UNITS[span[2]]: int(span[1])}) * (1 if ahead else -1)
        given = datetime.fromisoformat(text.strip())
        return given.astimezone(UTC) if given.tzinfo else given.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise invalid(place, f"{quoted(text)} is not a span such as 90d or 12h, or an ISO date") from None


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
