"""Removing activity: by age, past the cap on size, and on request."""

from time import sleep
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, text

from ..sql.database import Database
from .buffer import BATCH
from .tables import activity, requests, totals, uses
from .totals import DROPPED, HOUR, Totals, changing

DAY = 24 * HOUR
_MOST_STEPS = 3  # in one trim, so that a process which only records one decision is not held up


class Limits(NamedTuple):
    days: float
    megabytes: float


def trim(database: Database, limits: Limits) -> bool:
    """Remove some of what is past the limits. Returns whether that was all of it.

    Past the cap, the caller that holds the most loses its oldest rows, and they are counted as dropped.
    """
    oldest = max(database.now().timestamp() - limits.days * DAY, 0)
    for _ in range(_MOST_STEPS):
        with database.reading() as connection:
            too_old = connection.scalar(select(exists().where(activity.c.at < oldest)))
            by_caller = select(func.sum(totals.c.size), totals.c.caller).group_by(totals.c.caller)
            sizes = sorted((int(size), caller) for size, caller in connection.execute(by_caller))
        excess = sum(size for size, _ in sizes) - limits.megabytes * 2**20
        if not too_old and excess <= 0:
            return True
        with changing(database) as connection:
            if too_old:
                _remove(connection, activity.c.at < oldest)
                connection.execute(delete(totals).where(totals.c.last_at < oldest))
                connection.execute(delete(uses).where(uses.c.at < oldest))
            else:
                _remove(connection, activity.c.caller == sizes[-1][1], enough=excess)
    return False


def erase(database: Database, *which: ColumnElement[bool]) -> int:
    """Remove the rows that meet the conditions, or with none everything. Returns how many decisions went."""
    erased = 0
    started = activity.c.at <= database.now().timestamp()  # runtimes may be recording as fast as this erases
    while True:
        with changing(database) as connection:
            if database.is_sqlite:  # or the values would stay in the file's free pages
                connection.exec_driver_sql("PRAGMA secure_delete = ON")
            if not (count := _remove(connection, *which, started)):
                still_there = exists().where(activity.c.tool == uses.c.tool, activity.c.at == uses.c.at)
                connection.execute(delete(uses).where(~still_there))
                if not which:
                    connection.execute(delete(totals).where(totals.c.outcome == DROPPED))
                return erased
        erased += count
        sleep(0.03)  # SQLite has no queue for its lock, so a policy write needs a gap


def _remove(connection: Connection, *which: ColumnElement[bool], enough: float | None = None) -> int:
    """One batch, oldest first. With `enough`, it frees about that many bytes and counts them as dropped."""
    c = activity.c
    columns = select(c.id, c.at, c.caller, c.profile, c.outcome, c["count"], c.size, c.request)
    ids, keys, sums, freed, decisions = [], set(), Totals(), 0, 0
    for id, at, caller, profile, outcome, count, size, key in connection.execute(
        columns.where(*which).order_by(c.at).limit(BATCH)
    ).all():
        ids.append(id)
        keys.add(key)
        sums.add(at, caller, profile, outcome, -count, -size)
        freed, decisions = freed + size, decisions + count
        if enough is not None:
            sums.add(at, caller, profile, DROPPED, count)
            if freed >= enough:
                break
    connection.execute(delete(activity).where(c.id.in_(ids)))
    sums.save(connection)
    connection.execute(delete(totals).where(totals.c["count"] <= 0))
    still_asked = exists().where(c.request == requests.c.key, text("activity.request != ''"))
    connection.execute(delete(requests).where(requests.c.key.in_(keys), ~still_asked))
    return decisions
