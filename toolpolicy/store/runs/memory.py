"""What runs have spent, and their marks. Whatever writes here holds the write lock.

Each admitted call adds a row for each meter, with the running total. So what a span holds is the difference
of two rows, however many lie between. A meter with no span has one row, which is replaced.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from typing import TYPE_CHECKING, Any, cast

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Row,
    Table,
    bindparam,
    literal_column,
    select,
    text,
    tuple_,
    union_all,
)

from ...base.fields import key_of
from ...policy.decide.past import Mark, Meter, Past
from ...policy.model.records import Guardrail, Profile
from ..sql.versions import exists
from .tables import done_once, marks, spending

if TYPE_CHECKING:  # a hook imports this module on every call, and edits nothing
    from ...policy.edit.change import Plan

SINCE = spending.info["since"]
IDLE_RUN_KEPT_FOR = timedelta(days=90)
_KEPT_FOR = IDLE_RUN_KEPT_FOR + timedelta(days=2)  # a run's rows are renewed only about once a day
_TRIMMED_AT_ONCE = 100  # so that no one call pays for a burst that has just left its span
_TRIMMED_EVERY = 25  # calls of one meter
_NO_SPAN = 0  # the number of the one row


def _replacing(table: Table) -> Executable:
    """An insert that takes the place of any row with the same key."""
    names, key = table.columns.keys(), table.primary_key.columns.keys()
    statement = text(
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join(f':{name}' for name in names)})"
        f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET "
        + ", ".join(f"{name} = excluded.{name}" for name in names if name not in key)
    )
    return statement.bindparams(*(bindparam(column.name, type_=column.type) for column in table.columns))


def _trimming(table: Table) -> Executable:
    """A delete of the rows that lapsed first."""
    key = table.primary_key.columns
    lapsed = select(*key).where(table.c.until <= bindparam("now")).order_by(table.c.until)
    return table.delete().where(tuple_(*key).in_(lapsed.limit(literal_column(str(_TRIMMED_AT_ONCE)))))


# What each call runs is built once, since building a statement takes longer than running it. Each LIMIT is
# written into the SQL. Given as a parameter, it could lead Postgres to a plan that reads every meter's rows.
c = spending.c
_ROWS = select(c.number, c.amount, c.total, c.until).limit(literal_column("1"))
_ROWS = _ROWS.where(c.counter == bindparam("counter"), c.scope == bindparam("scope"))
_NEWEST = _ROWS.order_by(c.number.desc()).subquery()
_OLDEST_IN_SPAN = _ROWS.where(c.until > bindparam("now")).order_by(c.until, c.number).subquery()
_ENDS = union_all(select(_OLDEST_IN_SPAN), select(_NEWEST))
_FROM_NUMBER = _ROWS.where(c.number >= bindparam("number")).order_by(c.number)
_SPEND = spending.insert()
_MARKS = (
    select(marks.c.tool, marks.c.ability)
    .where(marks.c.run == bindparam("run"), marks.c.caller == bindparam("caller"))
    .where(marks.c.until > bindparam("now"))
    .order_by(marks.c.at, marks.c.tool)
)
_DONE_UNTIL = select(done_once.c.until).where(done_once.c.key == bindparam("key"))
_REPLACE = {table: _replacing(table) for table in (spending, marks, done_once)}
_TRIM = {table: _trimming(table) for table in (spending, marks, done_once)}


class StoredRun(Past):
    """One run's past at one moment, as one transaction sees it."""

    def __init__(
        self, connection: Connection, now: datetime, caller: str, run: str | None, *, with_marks: bool = True
    ) -> None:
        self._connection, self._now = connection, now
        self._ends: dict[Meter, tuple[Row[Any] | None, Row[Any] | None]] = {}
        super().__init__(caller, run)
        if run and with_marks:
            found = connection.execute(_MARKS, {"run": run, "caller": caller, "now": now})
            self.marks = [Mark(*row) for row in found]

    def used(self, meter: Meter) -> Fraction:
        oldest, newest = self._ends_of(meter)
        return Fraction(newest.total) - _before(oldest) if oldest and newest else Fraction(0)

    def freed_at(self, meter: Meter, amount: Fraction) -> datetime:
        oldest, newest = self._ends_of(meter)
        assert oldest and newest

        def row(number: int) -> Row[Any]:
            return self._rows(_FROM_NUMBER, meter, number=number)[0]

        if amount <= Fraction(oldest.amount):  # the usual case, which needs no search
            return cast(datetime, oldest.until)
        numbers = range(oldest.number, newest.number + 1)
        found = bisect_left(numbers, _before(oldest) + amount, key=lambda n: Fraction(row(n).total))
        return cast(datetime, row(numbers[found]).until)

    def spend(self, meter: Meter, amount: Fraction) -> None:
        _, newest = self._ends_of(meter)
        if meter.span is None:
            total = amount = self.used(meter) + amount
            number, until = _NO_SPAN, self._now + _KEPT_FOR
        elif newest:
            # Another server's clock may be ahead, and rows must leave the span in their order.
            number, until = newest.number + 1, max(self._now + meter.span, newest.until)
            total = Fraction(newest.total) + amount
        else:
            number, until, total = 1, self._now + meter.span, amount
        row = {"counter": meter.counter, "scope": meter.scope, "number": number, "until": until}
        row |= {"amount": str(amount), "total": str(total), "caller": self.caller, "run": self.run}
        if not newest or number % _TRIMMED_EVERY == 1:
            self._connection.execute(_TRIM[spending], {"now": self._now})
        self._connection.execute(_SPEND if meter.span else _REPLACE[spending], row)
        del self._ends[meter]

    def mark(self, mark: Mark) -> None:
        row = {"run": self.run, "caller": self.caller, "at": self._now, "until": self._now + _KEPT_FOR}
        self._connection.execute(_TRIM[marks], {"now": self._now})
        self._connection.execute(_REPLACE[marks], row | mark._asdict())

    def _ends_of(self, meter: Meter) -> tuple[Row[Any] | None, Row[Any] | None]:
        """The oldest row that is still in the span, and the newest of all."""
        if meter not in self._ends:
            rows = sorted(self._rows(_ENDS, meter, now=self._now))
            self._ends[meter] = rows[0] if len(rows) == 2 else None, rows[-1] if rows else None
        return self._ends[meter]

    def _rows(self, query: Executable, meter: Meter, **more: object) -> Sequence[Row[Any]]:
        return self._connection.execute(query, {"counter": meter.counter, "scope": meter.scope, **more}).all()


def _before(row: Row[Any]) -> Fraction:
    return Fraction(row.total) - Fraction(row.amount)


def _of_run(table: Table, caller: str, run: str, now: datetime) -> ColumnElement[bool]:
    return (table.c.run == run) & (table.c.caller == caller) & (table.c.until > now)


def _ageing(caller: str, run: str, now: datetime) -> dict[Table, ColumnElement[bool]]:
    """The rows that last as long as their run, and were not renewed in the last day."""
    since = now + _KEPT_FOR - timedelta(days=1)
    return {
        marks: _of_run(marks, caller, run, now) & (marks.c.until < since),
        spending: _of_run(spending, caller, run, now) & (c.until < since) & (c.number == _NO_SPAN),
    }


def needs_renewal(connection: Connection, caller: str, run: str, now: datetime) -> bool:
    found = (select(table).where(ageing).limit(1) for table, ageing in _ageing(caller, run, now).items())
    return any(connection.execute(query).first() for query in found)


def renew(connection: Connection, caller: str, run: str, now: datetime) -> None:
    for table, ageing in _ageing(caller, run, now).items():
        connection.execute(table.update().where(ageing).values(until=now + _KEPT_FOR))


def was_done(connection: Connection, key: str, now: datetime) -> bool:
    until = connection.scalar(_DONE_UNTIL, {"key": key})
    return until is not None and until > now


def note_done(connection: Connection, key: str, now: datetime, span: timedelta) -> None:
    if key.startswith("0"):  # keys are hashes in hex, so one call in sixteen trims
        connection.execute(_TRIM[done_once], {"now": now})
    connection.execute(_REPLACE[done_once], {"key": key, "until": now + span})


def follow_change(connection: Connection, plan: "Plan") -> None:
    """Keep what was spent through a rename, and forget it with its limit."""
    if not exists(connection, spending):
        return
    if plan.counters.dropped:
        connection.execute(spending.delete().where(c.counter.in_(plan.counters.dropped)))
    _move(connection, c.counter, plan.counters.moved)
    profiles = {old: key_of(new) for old, new in plan.renames[Profile.kind].items()}
    guardrails = plan.after.of(Guardrail).values()
    if counters := [one.counter(g.name) for g in guardrails for one in g.limits if one.each == "profile"]:
        _move(connection, c.scope, profiles, c.counter.in_(counters))


def _move(connection: Connection, column: Any, moves: Mapping[str, str], *among: ColumnElement[bool]) -> None:
    """In two steps, since a name may be given up and taken in one change. No name starts with a newline."""
    for old, new in moves.items():
        connection.execute(spending.update().where(column == old, *among).values({column: f"\n{new}"}))
    for new in moves.values():
        connection.execute(spending.delete().where(column == new, *among))
        connection.execute(spending.update().where(column == f"\n{new}", *among).values({column: new}))
