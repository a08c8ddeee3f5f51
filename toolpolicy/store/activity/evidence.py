"""The recorded questions that replays and suggestions go by."""

from collections.abc import Iterator
from functools import cache

from sqlalchemy import ColumnElement, Connection, Subquery, case, func, literal, select

from ...activity.question import Asked, Question
from ...activity.recorded import ANSWERS
from ...activity.renamed import Renaming
from ...policy.model.policy import Policy
from ..sql.database import Database
from .columns import question_of
from .names import renames
from .reading import IS_RETRY, NOT_ALLOWED, Condition, Selection, c, newest
from .tables import SINCE, activity, requests

MOST_ROWS_READ = 100_000  # for one replay or suggestion
PAGE = 200  # questions, each with up to 16 KiB of arguments


def _decisions(rows: Subquery, *outcomes: str) -> ColumnElement[int]:
    return func.sum(case((rows.c.outcome.in_(outcomes), rows.c["count"]), else_=0))


class Questions:
    """The distinct questions in the newest rows. `complete` tells whether those were all the rows.

    A call that a person answered has a row for the question, one for the answer, or both. It counts once.
    So does one that an approver declined, however often it is tried again.
    """

    def __init__(self, connection: Connection, which: list[Condition], most_rows: int | None = None) -> None:
        most_rows = most_rows or MOST_ROWS_READ
        self._renames = renames(connection)
        # A name means the same from one rename to the next, so only that far are two questions the same.
        starts = sorted({rename.revision for rename in self._renames}, reverse=True)
        era = case(*((c.revision >= start, start) for start in starts), else_=0) if starts else literal(0)
        count = case((IS_RETRY, 0), else_=c["count"]).label("count")
        columns = (c.id, c.at, count, c.outcome, c.profile, c.request, c.tool, c.arguments)
        rows = newest(which, most_rows + 1, *columns, era.label("era")).subquery()
        same = (rows.c.era, rows.c.profile, rows.c.request, rows.c.tool, rows.c.arguments)
        last_id, last_at = func.max(rows.c.id), func.max(rows.c.at)
        counts = (func.sum(rows.c["count"]), _decisions(rows, "asked"), _decisions(rows, *ANSWERS))
        query = select(last_id, rows.c.era, *counts, last_at, func.min(rows.c.at), func.count()).group_by(
            *same
        )
        self._groups = connection.execute(query.order_by(last_at.desc(), last_id.desc())).all()
        self.complete = sum(group[-1] for group in self._groups) <= most_rows

    def __len__(self) -> int:
        return len(self._groups)

    def read(self, database: Database, policy: Policy) -> Iterator[Asked]:
        """Newest first, and in the names that `policy` has now.

        Page by page, so that few arguments are in memory at once and no transaction stays open.
        """
        renaming = cache(lambda era: Renaming(self._renames, era, policy))
        for start in range(0, len(self._groups), PAGE):
            groups = self._groups[start : start + PAGE]
            with database.reading(since=SINCE) as connection:
                found = by_id(connection, [group[0] for group in groups])
            for id, era, total, asks, answers, *when, _ in groups:
                if id in found:  # or it has just been erased
                    yield Asked(renaming(era).of(found[id]), int(total - min(asks, answers)) or 1, *when)


def by_id(connection: Connection, ids: list[int]) -> dict[int, Question]:
    query = select(c.id, c.profile, c.request, c.tool, c.arguments).where(c.id.in_(ids))
    rows = connection.execute(query).all()
    texts = {"": ""}
    if keys := {row.request for row in rows} - {""}:
        found = connection.execute(select(requests).where(requests.c.key.in_(keys)))
        texts |= {row.key: row.request for row in found}
    # A request can be large, so the rows that have the same one share what is read from it.
    shared = {key: question_of("", text, "", None) for key, text in texts.items()}
    return {
        id: shared[key]._replace(profile=profile, tool=tool, arguments=arguments)
        for id, profile, key, tool, arguments in rows
    }


def always_declined(connection: Connection, wanted: Selection) -> set[str]:
    """The tools for which every call that a person was asked about was declined."""
    rows = newest([*wanted.conditions(connection), NOT_ALLOWED], MOST_ROWS_READ, activity).subquery()
    declined = _decisions(rows, "declined")
    is_unused = (declined > 0) & (declined >= _decisions(rows, "asked")) & (_decisions(rows, "approved") == 0)
    return set(connection.scalars(select(rows.c.tool).group_by(rows.c.tool).having(is_unused)))
