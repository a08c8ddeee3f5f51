"""Reading the activity, and what it suggests. A viewer is never given arguments' values."""

from typing import Annotated

from pydantic import Field

from ..base.fields import Model, Name, Text
from ..store.activity import evidence, reading
from ..store.activity.tables import SINCE
from ..store.reader import Reader
from .operation import Caller, Json

MOST_ROWS = 5_000


class ActivityRequest(reading.Filter):
    limit: Annotated[int, Field(strict=True, ge=1, le=MOST_ROWS)] = 100
    before: Annotated[int, Field(strict=True, ge=0, lt=2**62)] | None = Field(
        default=None, description="The `next` of the previous page."
    )


class SuggestRequest(Model):
    profile: Name
    since: Text = "30d"


def activity(reader: Reader, request: ActivityRequest, caller: Caller) -> Json:
    """What runtimes asked, newest first."""
    with reader.database.reading(since=SINCE) as connection:
        rows = reading.find(connection, request.conditions(connection), request.limit + 1, request.before)
        page = rows[: request.limit]
        return {
            "rows": [row.to_dict(values=caller.sees_values) for row in page],
            "next": page[-1].id if len(rows) > len(page) else None,
            "dropped": reading.dropped(connection, request),
        }


def suggest(reader: Reader, request: SuggestRequest, caller: Caller) -> Json:
    """A policy document that narrows a profile to what its runs did."""
    policy = reader.current().policy
    found = evidence.suggestion(
        reader.database, policy, request.profile, request.since, values=caller.sees_values
    )
    return {"document": found.to_document(), "evidence": found.evidence}
