"""Finding recorded decisions. Outside one run, each query reads a bounded number of rows."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, func, literal_column, select, tuple_

from ...activity.masking.arguments import MASKED
from ...activity.masking.credentials import holds_credential
from ...activity.recorded import OUTCOMES, ActivityRow, RecordedDecision, RequestRow
from ...base.errors import Problem, UnknownRecordError
from ...base.fields import Model, Name, Text, one_of
from ...base.times import moment
from ..sql.database import Database
from ..sql.versions import may_read
from . import names, request_states
from .columns import REQUEST_MARK, decision_of
from .tables import SINCE, activity, requests, totals, uses
from .totals import DROPPED, HOUR

Condition = ColumnElement[bool]
c = activity.c
# A partial index is used only when the query repeats its condition, with the value written out.
NOT_ALLOWED: Condition = c.outcome != literal_column("'allowed'")
IN_A_RUN: Condition = c.run != literal_column("''")
# A call that an approver declined is one call, however often it is tried again.
IS_RETRY: Condition = (c.outcome == "declined") & c.reasons.startswith(REQUEST_MARK)


class Filter(Model):
    """Which decisions. `since` and `until` are spans such as `12h`, or ISO times."""

    profile: Name | None = None
    tool: Name | None = None
    caller: Name | None = None
    run: Name | None = None
    outcome: Annotated[str, one_of(*OUTCOMES)] | None = None
    since: Text | None = None
    until: Text | None = None

    def at(self, now: datetime) -> "Selection":
        start = moment(self.since, "since", now).timestamp() if self.since else 0
        end = moment(self.until, "until", now).timestamp() if self.until else now.timestamp() + HOUR
        return Selection(self.profile, self.tool, self.caller, self.run, self.outcome, start, end)


class ErasingFilter(Filter):
    """Erasing cannot be undone, so a former name does not reach what was recorded under a later one."""

    def at(self, now: datetime) -> "Selection":
        return super().at(now)._replace(later_names=False)

    @property
    def given(self) -> dict[str, str]:
        """For the audit log, which nothing erases. So a credential that was typed as a name is masked."""
        typed = self.model_dump(exclude_none=True)
        return {key: MASKED if holds_credential(text) else text for key, text in typed.items()}


class Selection(NamedTuple):
    """A filter at one moment, so that its times are fixed. They are seconds since 1970."""

    profile: str | None
    tool: str | None
    caller: str | None
    run: str | None
    outcome: str | None
    start: float
    end: float
    later_names: bool = True  # whether a former name also finds what was recorded after the rename

    def conditions(self, connection: Connection) -> list[Condition]:
        found = [*self.shared_with(activity, connection), c.at.between(self.start, self.end)]
        if self.tool:
            found.append(names.of_tool(connection, activity, self.tool, later=self.later_names))
        found += [c.run == self.run, IN_A_RUN] if self.run else []
        found += [NOT_ALLOWED] if self.outcome not in (None, "allowed") else []
        return found + ([c.outcome == self.outcome] if self.outcome else [])

    def shared_with(self, table: Table, connection: Connection) -> list[Condition]:
        """The conditions that the sums by the hour can meet too."""
        found = [table.c.caller == self.caller] if self.caller else []
        if self.profile:
            found.append(names.of_profile(connection, table, self.profile, later=self.later_names))
        return found


class Row(NamedTuple):
    id: int
    at: float
    times: int
    decision: RecordedDecision
    request: RequestRow | None = None  # see `with_requests`

    def to_dict(self, *, values: bool) -> ActivityRow:
        row = self.decision.to_dict(self.at, self.times, values=values)
        if self.request:
            row["request"] = self.request
        return row


def last_week(now: datetime) -> Selection:
    return Filter(since="7d").at(now)


def is_readable(connection: Connection) -> bool:
    """False before `db upgrade`, and for a Postgres role that may read only the policy."""
    return may_read(connection, activity)


def newest(which: list[Condition], limit: int, *columns: Any) -> Select[Any]:
    return select(*columns).where(*which).order_by(c.at.desc(), c.id.desc()).limit(limit)


def find(connection: Connection, which: list[Condition], limit: int, before: int | None = None) -> list[Row]:
    """Newest first. `before` is the id of the last row of the previous page."""
    if before is not None:
        at = select(c.at).where(c.id == before).scalar_subquery().correlate(None)
        which = [*which, c.at <= at, tuple_(c.at, c.id) < tuple_(at, before)]
    return _rows(connection, newest(which, limit, activity))[::-1]


def in_order(connection: Connection, which: list[Condition], limit: int, skipped: int) -> list[Row]:
    """Oldest first, as a run is read."""
    return _rows(connection, select(activity).where(*which).order_by(c.at, c.id).limit(limit).offset(skipped))


def count_rows(connection: Connection, which: list[Condition]) -> int:
    return connection.scalar(select(func.count()).select_from(activity).where(*which)) or 0


def _rows(connection: Connection, chosen: Select[Any]) -> list[Row]:
    """Oldest first."""
    found = chosen.subquery()
    query = select(found, requests.c.request.label("request_text"))
    query = query.outerjoin(requests, requests.c.key == found.c.request)
    rows = connection.execute(query.order_by(found.c.at, found.c.id))
    return [Row(row.id, row.at, row._mapping["count"], decision_of(row)) for row in rows]


def with_requests(connection: Connection, rows: list[Row], now: datetime) -> list[Row]:
    """The rows, each with what has become of its request for approval."""
    found = request_states.of(connection, {row.decision.request for row in rows} - {""}, now)
    return [row._replace(request=found.get(row.decision.request)) for row in rows] if found else rows


def get(connection: Connection, id: int) -> Row:
    if found := find(connection, [c.id == min(id, 2**62)], 1):
        return found[0]
    raise UnknownRecordError(Problem("", "That decision is no longer on record."))


def every(database: Database, wanted: Selection) -> Iterator[Row]:
    """Page by page, so that a long export holds no transaction open."""
    before = None
    while True:
        with database.reading(since=SINCE) as connection:
            rows = find(connection, wanted.conditions(connection), 5_000, before)
            rows = with_requests(connection, rows, database.now())
        if not rows:
            return
        yield from rows
        before = rows[-1].id


def dropped(connection: Connection, wanted: Selection) -> int:
    which = wanted.shared_with(totals, connection)
    which += [totals.c.last_at >= wanted.start, totals.c.at <= wanted.end]
    return int(
        connection.scalar(select(func.sum(totals.c["count"])).where(totals.c.outcome == DROPPED, *which)) or 0
    )


def last_used(connection: Connection, profile: str | None = None) -> dict[str, float]:
    """When each tool last had a call that was not refused, in one profile's runs or in any."""
    which = [names.of_profile(connection, uses, profile, later=True)] if profile else []
    query = select(uses.c.tool, func.max(uses.c.at)).where(*which).group_by(uses.c.tool)
    return dict(connection.execute(query).all())


def callers(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(totals.c.caller).distinct()))
