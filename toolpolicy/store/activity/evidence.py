"""The recorded questions that replays and suggestions go by."""

from sqlalchemy import ColumnElement, Connection, Subquery, case, func, select

from ...activity.question import Asked
from ...activity.recorded import ANSWERS
from .columns import question_of
from .reading import NOT_ALLOWED, Condition, Selection, c, newest
from .tables import activity, requests

MOST_ROWS_READ = 100_000  # for one replay or suggestion


def _decisions(rows: Subquery, *outcomes: str) -> ColumnElement[int]:
    return func.sum(case((rows.c.outcome.in_(outcomes), rows.c["count"]), else_=0))


def questions(connection: Connection, which: list[Condition]) -> tuple[list[Asked], bool]:
    """The distinct questions in the newest rows, newest first, and whether those were all the rows.

    A call that a person answered has a row for the question, one for the answer, or both. It counts once.
    """
    columns = (c.at, c["count"], c.outcome, c.profile, c.request, c.tool, c.arguments)
    rows = newest(which, MOST_ROWS_READ + 1, *columns).subquery()
    same = (rows.c.profile, rows.c.request, rows.c.tool, rows.c.arguments)
    last_at = func.max(rows.c.at)
    counts = (func.sum(rows.c["count"]), _decisions(rows, "asked"), _decisions(rows, *ANSWERS))
    query = select(*same, *counts, last_at, func.count()).group_by(*same).order_by(last_at.desc())
    found = connection.execute(query).all()
    keys = select(rows.c.request).where(rows.c.request != "")
    texts = {"": ""}
    if any(row.request for row in found):
        texts |= {
            row.key: row.request
            for row in connection.execute(select(requests).where(requests.c.key.in_(keys)))
        }
    asked = [
        Asked(question_of(name, texts[key], tool, given), int(total - min(asks, answers)), at)
        for name, key, tool, given, total, asks, answers, at, _ in found
    ]
    return asked, sum(row[-1] for row in found) <= MOST_ROWS_READ


def always_declined(connection: Connection, wanted: Selection) -> set[str]:
    """The tools for which every call that a person was asked about was declined."""
    rows = newest([*wanted.conditions(connection), NOT_ALLOWED], MOST_ROWS_READ, activity).subquery()
    declined = _decisions(rows, "declined")
    is_unused = (declined > 0) & (declined >= _decisions(rows, "asked")) & (_decisions(rows, "approved") == 0)
    return set(connection.scalars(select(rows.c.tool).group_by(rows.c.tool).having(is_unused)))
