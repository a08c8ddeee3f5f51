"""Removing activity: by age, past the cap on size, and on request."""

from time import monotonic, sleep
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, text

from ..events import audit
from ..sql.database import Database
from ..sql.sqlite_file import empty_log
from .buffer import BATCH
from .reading import ErasingFilter
from .tables import SINCE, activity, requests, totals, uses
from .totals import DROPPED, HOUR, Totals, changing

DAY = 24 * HOUR
PATIENCE = 10  # seconds that an erase waits for other connections to finish their reads
_MOST_STEPS = 3  # in one trim, so that a process which only records one decision is not held up


class Limits(NamedTuple):
    days: float
    megabytes: float


def trim(database: Database, limits: Limits) -> bool:
    """Remove some of what is past the limits. Returns whether that was all of it."""
    oldest = max(database.now().timestamp() - limits.days * DAY, 0)
    for _ in range(_MOST_STEPS):
        with database.reading() as connection:
            too_old = connection.scalar(select(exists().where(activity.c.at < oldest)))
            if not too_old and _excess(connection, limits)[0] <= 0:
                return True
        with changing(database) as connection:
            if too_old:
                _remove(connection, activity.c.at < oldest)
                connection.execute(delete(totals).where(totals.c.last_at < oldest))
                connection.execute(delete(uses).where(uses.c.at < oldest))
            else:
                make_room(connection, limits)
    return False


def make_room(connection: Connection, limits: Limits) -> None:
    """Past the cap, the caller that holds the most loses its oldest rows, which are counted as dropped."""
    excess, caller = _excess(connection, limits)
    if excess > 0:
        _remove(connection, activity.c.caller == caller, enough=excess)


def _excess(connection: Connection, limits: Limits) -> tuple[float, str]:
    """The bytes over the cap, and the caller that holds the most."""
    by_caller = select(func.sum(totals.c.size), totals.c.caller).group_by(totals.c.caller)
    sizes = [(int(size), caller) for size, caller in connection.execute(by_caller)]
    return sum(size for size, _ in sizes) - limits.megabytes * 2**20, max(sizes, default=(0, ""))[1]


def erase(database: Database, wanted: ErasingFilter, by: str) -> int:
    """Remove the rows that match. Returns how many decisions went. Each batch has its own audit event.

    That a tool was used stays true when its calls are erased, and a suggestion must not close it off. So the
    time of its last use goes only with the whole of a profile's activity.
    """
    now, erased = database.now(), 0
    selection = wanted.at(now)
    with database.reading(since=SINCE) as connection:
        # Runtimes may be recording as fast as this erases.
        which = [*selection.conditions(connection), activity.c.at <= now.timestamp()]
        is_whole = not wanted.model_dump(exclude={"profile"}, exclude_none=True)
        summaries = {table: selection.shared_with(table, connection) for table in (uses, totals) if is_whole}
    while True:
        with changing(database) as connection:
            count, sums = _remove(connection, *which), 0
            if not count and is_whole:
                for table, old in (
                    (uses, uses.c.at <= now.timestamp()),
                    (totals, totals.c.outcome == DROPPED),
                ):
                    sums += connection.execute(delete(table).where(old, *summaries[table])).rowcount
            if count or (sums and not erased):
                about = {"filter": wanted.given, "decisions": count}
                audit.note(connection, database.now(), by, "activity.erased", "", **about)
        if not count:
            return erased
        erased += count
        sleep(0.03)  # SQLite has no queue for its lock, so a policy write needs a gap


def overwrite_erased(database: Database) -> bool:
    """SQLite keeps erased rows in its files while an older read is open. Returns whether they are gone."""
    deadline = monotonic() + PATIENCE
    while database.path:
        with database.connection() as connection:
            if empty_log(connection):
                break
        if monotonic() > deadline:
            return False
        sleep(0.25)  # each try holds up writers
    return True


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
