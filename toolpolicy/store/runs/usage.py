"""What has been spent and marked, read for people. The number of statements never grows with them.

`memory.py` writes these rows, and says how their running totals work.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, tuple_

from ...policy.decide.past import Mark
from ..sql.versions import exists
from .tables import marks, spending

c = spending.c


class Used(NamedTuple):
    """What one meter holds now. `counter` and `scope` are a `Meter`'s."""

    counter: str
    scope: str
    amount: Fraction


class Marked(NamedTuple):
    caller: str
    at: datetime
    mark: Mark


def of_counters(connection: Connection, now: datetime, counters: Collection[str]) -> Iterator[Used]:
    return _used(connection, now, c.counter.in_(counters))


def shares_of_run(connection: Connection, now: datetime, run: str) -> list[tuple[Used, Fraction]]:
    """Each meter that holds something of the run's, and how much of it is the run's."""
    if not exists(connection, spending):
        return []
    is_its_own = (c.run == run) & (c.until > now)
    alike = select(c.counter, c.scope, c.amount, func.count()).where(is_its_own)
    shares: dict[tuple[str, str], Fraction] = defaultdict(Fraction)
    for counter, scope, amount, times in connection.execute(alike.group_by(c.counter, c.scope, c.amount)):
        shares[counter, scope] += Fraction(amount) * times
    meters = select(c.counter, c.scope).where(is_its_own).correlate(None)
    found = _used(connection, now, tuple_(c.counter, c.scope).in_(meters))
    return [(one, shares[one.counter, one.scope]) for one in found]


def _used(connection: Connection, now: datetime, which: ColumnElement[bool]) -> Iterator[Used]:
    if not exists(connection, spending):
        return
    numbers = func.min(c.number).label("oldest"), func.max(c.number).label("newest")
    ends = select(c.counter, c.scope, *numbers).where(which, c.until > now).group_by(c.counter, c.scope)
    span, oldest, newest = ends.subquery(), spending.alias(), spending.alias()
    query = select(span.c.counter, span.c.scope, oldest.c.amount, oldest.c.total, newest.c.total)
    for row, number in ((oldest, span.c.oldest), (newest, span.c.newest)):
        is_that_end = (row.c.counter == span.c.counter) & (row.c.scope == span.c.scope)
        query = query.join_from(span, row, is_that_end & (row.c.number == number))
    for counter, scope, *amounts in connection.execute(query.order_by(span.c.counter, span.c.scope)):
        yield Used(counter, scope, _in_span(*amounts))


@lru_cache(maxsize=1024)  # reading fractions is slow, and many runs have spent alike
def _in_span(first: str, total_with_first: str, total: str) -> Fraction:
    return Fraction(total) - Fraction(total_with_first) + Fraction(first)


def marks_of_run(connection: Connection, now: datetime, run: str) -> list[Marked]:
    """Oldest first, of every caller that uses this id."""
    if not exists(connection, marks):
        return []
    query = select(marks).where(marks.c.run == run, marks.c.until > now).order_by(marks.c.at, marks.c.tool)
    return [Marked(row.caller, row.at, Mark(row.tool, row.ability)) for row in connection.execute(query)]
