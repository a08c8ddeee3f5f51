"""The recorded calls of some tools in their order, and the times from which calls are missing."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, func, or_, select

from ...activity.recorded import ANSWERS, RecordedDecision
from ...activity.renamed import Renaming
from ...activity.replay.history import LONGEST_PAUSE, Gap, Remembered, Step
from ...answers.admission import PRESUMED_TO_RUN
from ...base.fields import key_of
from ...policy.model.policy import Policy
from ...policy.model.records import Projection
from ..revisions.tables import revisions
from ..sql.database import Database
from .columns import CHECK_MARK, codes_of
from .evidence import PAGE, by_id
from .names import renames
from .reading import IN_A_RUN, IS_RETRY, Selection, c, newest
from .tables import SINCE, totals
from .totals import DROPPED

MOST_CALLS = 30_000  # for one replay


class Steps:
    """The newest calls of the week, and those that ran before it as far back as they can matter.

    `kept_since` is the time before which rows are removed. `complete` tells whether the whole week is here.
    """

    def __init__(
        self,
        connection: Connection,
        week: Selection,
        remembered: Remembered,
        kept_since: float,
        most_calls: int | None = None,
    ) -> None:
        self._renames = renames(connection)
        renamed = {one.old_key for one in self._renames if one.kind == Projection.kind}
        recorded = connection.scalars(select(c.tool).where(c.tool != "").distinct())
        tools = [name for name in recorded if remembered.has(name) or key_of(name) in renamed]
        start, most_calls = max(week.start - remembered.reach, 0), most_calls or MOST_CALLS
        has_run = c.outcome.in_(("allowed", "approved")) & ~c.reasons.startswith(CHECK_MARK)
        has_run |= or_(*map(c.reasons.contains, PRESUMED_TO_RUN))
        which = [c.tool.in_(tools), c.at.between(start, week.end), (c.at >= week.start) | has_run, ~IS_RETRY]
        rows = _rows(connection, which, most_calls + 1)

        self._calls: list[tuple[Row[Any], int]] = []
        self.gaps, self.complete = _gaps(connection, start, kept_since), True
        for row, times in _each_call_once(rows):
            most_calls -= row.times
            if most_calls < 0:
                self.gaps.append(Gap(0, row.at))
                self.complete = row.at < week.start
                break
            self._calls.append((row, times))
        self._calls.reverse()
        self.revisions = sorted({row.revision for row, _ in self._calls})
        self.began = _began(connection, which, self.gaps) if remembered.reach == float("inf") else {}

    def read(self, database: Database, policy: Policy) -> Iterator[Step]:
        """Oldest first, in the names that `policy` has now, and page by page."""
        renaming = cache(lambda revision: Renaming(self._renames, revision, policy))
        for start in range(0, len(self._calls), PAGE):
            calls = self._calls[start : start + PAGE]
            with database.reading(since=SINCE) as connection:
                found = by_id(connection, [row.id for row, _ in calls])
            for row, times in calls:
                if times and row.id in found:  # or it has just been erased
                    codes, _, is_check = codes_of(row.reasons)
                    asked = row.caller, row.run, renaming(row.revision).of(found[row.id]), row.revision
                    decision = RecordedDecision(*asked, row.outcome, row.action, codes, is_check=is_check)
                    yield Step(row.at, times, decision)


def _rows(connection: Connection, which: list[Any], limit: int) -> list[Row[Any]]:
    """Newest first, without their values. Those of one caller and run that ask the same have one `call`."""
    told = (
        c.id,
        c.at,
        c["count"].label("times"),
        c.caller,
        c.run,
        c.revision,
        c.outcome,
        c.action,
        c.reasons,
    )
    rows = newest(which, limit, *told, c.profile, c.request, c.tool, c.arguments).subquery().c
    same = (rows.caller, rows.run, rows.profile, rows.request, rows.tool, rows.arguments)
    call = func.max(rows.id).over(partition_by=same).label("call")
    query = select(*(rows[column.name] for column in told), call).order_by(rows.at.desc(), rows.id.desc())
    return list(connection.execute(query))


def _each_call_once(rows: list[Row[Any]]) -> Iterator[tuple[Row[Any], int]]:
    """Each row with its number of calls. One that a person answered is counted at the answer."""
    answers: Counter[int] = Counter()
    for row in rows:
        answered = min(row.times, answers[row.call]) if row.outcome == "asked" else 0
        answers[row.call] += row.times if row.outcome in ANSWERS else -answered
        yield row, row.times - answered


def _gaps(connection: Connection, start: float, kept_since: float) -> list[Gap]:
    dropped = select(totals.c.at, func.max(totals.c.last_at)).group_by(totals.c.at)
    dropped = dropped.where(totals.c.outcome == DROPPED, totals.c.last_at >= start)
    gaps = [Gap(*row) for row in connection.execute(dropped)]
    created = connection.scalar(select(revisions.c.created_at).order_by(revisions.c.number).limit(1))
    return [*gaps, Gap(0, kept_since)] if created and created.timestamp() < kept_since else gaps


def _began(connection: Connection, which: list[Any], gaps: list[Gap]) -> dict[tuple[str, str], float]:
    if not gaps:
        return {}
    runs = select(c.run).where(*which).correlate(None)
    near_a_gap = c.at < max(gap.end for gap in gaps) + LONGEST_PAUSE
    query = select(c.caller, c.run, func.min(c.at)).where(near_a_gap, c.run.in_(runs), IN_A_RUN)
    return {(caller, run): at for caller, run, at in connection.execute(query.group_by(c.caller, c.run))}
