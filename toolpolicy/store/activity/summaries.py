"""The activity in brief: counts over time, and the commonest refusals."""

import math
from collections import Counter
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from ...activity.recorded import CALL_OUTCOMES
from .names import was_shared
from .reading import Row, Selection, c, find, newest
from .tables import totals
from .totals import HOUR

MOST_BARS = 48
MOST_ROWS_CHARTED = 20_000
MOST_ROWS_RANKED = 2_000
_WIDTHS = (60, 300, 900, HOUR, 2 * HOUR, 4 * HOUR, 6 * HOUR, 12 * HOUR, 24 * HOUR)


class Chart(NamedTuple):
    width: float  # of one bar, in seconds
    bars: dict[float, Counter[str]]  # the calls that begin in each, by outcome
    complete: bool

    @property
    def tallest(self) -> int:
        return max(counts.total() for counts in self.bars.values())


def chart(connection: Connection, wanted: Selection, now: datetime) -> Chart:
    end = min(wanted.end, now.timestamp())
    start = min(wanted.start, end)
    width = next(
        (w for w in _WIDTHS if w * MOST_BARS >= end - start), (end - start) // MOST_BARS // HOUR * HOUR + HOUR
    )
    bars: dict[float, Counter[str]] = {
        n * width: Counter() for n in range(int(start // width), int(end // width) + 1)
    }
    rows: list[Any] = []
    stretches = [wanted]
    first, last = math.ceil(start / HOUR) * HOUR, wanted.end // HOUR * HOUR
    needs_rows = wanted.tool or wanted.run or (wanted.profile and was_shared(connection, wanted.profile))
    if width >= HOUR and first < last and not needs_rows:
        # The sums serve for whole hours. The part of an hour at each end is counted from its rows.
        hours = [*wanted.shared_with(totals, connection), totals.c.at >= first, totals.c.at < last]
        rows += connection.execute(select(totals.c.at, totals.c.outcome, totals.c["count"]).where(*hours))
        stretches = [wanted._replace(end=math.nextafter(first, 0)), wanted._replace(start=last)]
    complete = True
    for stretch in stretches:
        query = newest(stretch.conditions(connection), MOST_ROWS_CHARTED, c.at, c.outcome, c["count"])
        found = connection.execute(query).all()
        rows += found
        complete &= len(found) < MOST_ROWS_CHARTED
    for at, outcome, count in rows:
        if outcome in CALL_OUTCOMES and wanted.outcome in (None, outcome) and at // width * width in bars:
            bars[at // width * width][outcome] += count
    return Chart(width, bars, complete)


class Ranked(NamedTuple):
    """The latest of some calls that were alike, and how many there were."""

    latest: Row
    times: int


def top_refusals(connection: Connection, wanted: Selection) -> list[Ranked]:
    refused = wanted._replace(outcome="refused")
    groups: dict[object, Ranked] = {}
    for row in find(connection, refused.conditions(connection), MOST_ROWS_RANKED):
        key = row.decision.question.profile, row.decision.question.tool, row.decision.reasons
        latest, times = groups.get(key, (row, 0))
        groups[key] = Ranked(latest, times + row.times)
    return sorted(groups.values(), key=lambda group: -group.times)
