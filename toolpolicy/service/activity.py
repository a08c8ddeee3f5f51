"""Reading the activity."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ..activity.recorded import ActivityRow
from ..store.activity import reading
from ..store.activity.tables import SINCE
from .caller import Caller
from .service import Service

MOST_ROWS = 5_000


class ActivityRequest(reading.Filter):
    limit: Annotated[int, Field(strict=True, ge=1, le=MOST_ROWS)] = 100
    before: Annotated[int, Field(strict=True, ge=0, lt=2**62)] | None = Field(
        default=None, description="The `next` of the previous page."
    )


@dataclass(frozen=True)
class ActivityPage:
    """Give `next` as `before` for the next page."""

    rows: list[ActivityRow]
    next: int | None
    dropped: int


def activity(service: Service, caller: Caller, request: ActivityRequest) -> ActivityPage:
    """What runtimes asked, newest first."""
    wanted = request.at(service.now())
    with service.database.reading(since=SINCE) as connection:
        rows = reading.find(connection, wanted.conditions(connection), request.limit + 1, request.before)
        page = reading.with_requests(connection, rows[: request.limit], service.now())
        return ActivityPage(
            rows=[row.to_dict(values=caller.sees_values) for row in page],
            next=page[-1].id if len(rows) > len(page) else None,
            dropped=reading.dropped(connection, wanted),
        )
