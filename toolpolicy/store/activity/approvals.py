"""The requests for approval that a filter of the activity chooses: to learn from, and to erase."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, case, func, select

from ...activity.masking.arguments import ERASED
from ...activity.question import Asked, Question
from ...activity.renamed import Renaming
from ...policy.model.policy import Policy
from ..events import audit
from ..runs.approval_requests import c, is_open
from ..runs.tables import approval_requests as table
from ..sql.database import Database
from ..sql.versions import exists, may_read
from . import names
from .reading import ErasingFilter, Selection
from .totals import changing

_ERASED_CALL = json.dumps({"arguments": {ERASED: ERASED}})
_MOST_DECLINED = 200  # for one suggestion; each can be large
_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def declined(connection: Connection, wanted: Selection, policy: Policy) -> list[Asked]:
    """The calls that approvers declined. One that was never tried again has no row that says so."""
    if not may_read(connection, table):
        return []
    which = (c.state == "declined", c.profile.is_not(None), *_conditions(connection, wanted))
    query = select(c.profile, c.tool, c.call, c.revision, c.created_at).where(*which)
    renames, found = names.renames(connection), []
    for one in connection.execute(query.order_by(c.created_at.desc()).limit(_MOST_DECLINED)):
        call = json.loads(one.call)
        folders = {name: call.get(name) for name in ("base", "cwd", "home")}
        arguments, facts = (json.dumps(call.get(name) or {}) for name in ("arguments", "facts"))
        question = Question(one.profile, "", one.tool, arguments, facts=facts, **folders)
        question = Renaming(renames, one.revision, policy).of(question)
        found.append(Asked(question, 1, one.created_at.timestamp()))
    return found


def erase(database: Database, wanted: ErasingFilter, by: str) -> tuple[int, int]:
    """Take the values out of the closed requests that match. Returns how many, and how many are still open.

    Who answered stays. So does the hash of the call until it expires, since a decline holds that long.
    """
    now = database.now()
    with changing(database) as connection:
        if not exists(connection, table):
            return 0, 0
        which = [*_conditions(connection, wanted.at(now)), c.call != _ERASED_CALL]
        closed = connection.execute(select(c.id, c.reasons).where(*which, ~is_open(now))).all()
        key = case((c.expires_at > now, c.key), else_="")
        for id, reasons in closed:
            why = json.dumps([reason | {"message": ERASED} for reason in json.loads(reasons)])
            values = {"call": _ERASED_CALL, "reasons": why, "note": None, "key": key}
            connection.execute(table.update().where(c.id == id).values(values))
        if closed:
            about = {"filter": wanted.given, "requests": len(closed)}
            audit.note(connection, database.now(), by, "activity.requests_erased", "", **about)
        return len(closed), connection.execute(select(func.count()).where(*which, is_open(now))).scalar_one()


def _conditions(connection: Connection, wanted: Selection) -> Iterator[ColumnElement[bool]]:
    yield from wanted.shared_with(table, connection)
    start, end = (min(max(at, 0), _END_OF_TIME) for at in (wanted.start, wanted.end))
    yield c.created_at.between(datetime.fromtimestamp(start, UTC), datetime.fromtimestamp(end, UTC))
    if wanted.tool:
        yield names.of_tool(connection, table, wanted.tool, later=wanted.later_names)
    if wanted.run:
        yield c.run == wanted.run
