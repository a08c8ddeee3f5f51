"""Storing a batch of decisions."""

from collections import Counter
from contextlib import suppress
from hashlib import blake2b
from itertools import chain
from time import monotonic
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection, text

from ...base.errors import DatabaseUnavailableError
from ..sql.database import Database
from ..sql.versions import version_of
from .buffer import Batch, size_of
from .columns import reason_texts, request_text
from .tables import RULES_SINCE, activity
from .totals import DROPPED, Totals, changing
from .trimming import Limits, make_room, trim

ROW_BYTES = 170  # a row and its index entries, besides their text
_TRIM_EVERY = 10  # seconds
_STEP = 0.1  # of the cap: about how much is written before making room
_COLUMNS = [column.name for column in activity.columns if column.name != "id"]
_TYPES = {"at": "float8", "count": "int", "size": "int", "revision": "int"}
_INSERT = f"INSERT INTO activity ({', '.join(_COLUMNS)})"
_FROM_JSON = ", ".join(f"(r->>{n})::{_TYPES.get(name, 'text')}" for n, name in enumerate(_COLUMNS))
_ADD_REQUEST = text(
    "INSERT INTO activity_requests (key, request) VALUES (:key, :request) ON CONFLICT DO NOTHING"
)
_ADD_USE = text(
    "INSERT INTO activity_uses (profile, tool, at) VALUES (:profile, :tool, :at)"
    " ON CONFLICT (profile, tool) DO UPDATE SET at = excluded.at WHERE excluded.at > activity_uses.at"
)


class TableSink:
    """Where a buffer's batches go: one transaction each, and now and then a trim."""

    def __init__(self, database: Database, limits: Limits) -> None:
        self._database = database
        self._limits = limits
        self._trim_at = 0.0
        self._unchecked = 0  # bytes that were written since the last look at the cap
        self._in_doubt: tuple[Batch, str] | None = None

    def write(self, batch: Batch) -> None:
        with changing(self._database) as connection:
            if not self._was_committed(connection, batch):
                self._store_within_cap(connection, batch)
        self._in_doubt = None
        if monotonic() >= self._trim_at:
            with suppress(DatabaseUnavailableError):  # the batch is stored, and must not be given again
                finished = trim(self._database, self._limits)
                self._trim_at = monotonic() + _TRIM_EVERY * finished

    def _store_within_cap(self, connection: Connection, batch: Batch) -> None:
        """One batch can be many times a small cap, and an SQLite file never gives back what it has grown."""
        start, step = 0, self._limits.megabytes * 2**20 * _STEP
        for end, (decision, _, _) in enumerate(batch.rows, 1):
            self._unchecked += size_of(decision)
            if self._unchecked > step:
                store(connection, Batch(batch.rows[start:end], Counter(), batch.taken_at))
                make_room(connection, self._limits)
                start, self._unchecked = end, 0
        store(connection, batch._replace(rows=batch.rows[start:]))

    def _was_committed(self, connection: Connection, batch: Batch) -> bool:
        """Postgres may have committed the last try at this batch, and then lost the connection."""
        if self._database.is_sqlite:
            return False
        earlier = self._in_doubt[1] if self._in_doubt and self._in_doubt[0] is batch else "0"
        status, this = connection.exec_driver_sql(
            f"SELECT CASE WHEN {earlier} BETWEEN 1 AND txid_current() THEN txid_status({earlier}) END,"
            " txid_current()"
        ).one()
        if status != "committed":
            self._in_doubt = (batch, str(this))
        return bool(status == "committed")


def store(connection: Connection, batch: Batch) -> None:
    rows: list[tuple[Any, ...]] = []
    keys = {"": ""}  # of each request's text
    used: dict[tuple[str, str], float] = {}
    totals = Totals()
    with_rules = version_of(connection) >= RULES_SINCE
    for decision, at, count in batch.rows:
        caller, run, question, revision, outcome, action = decision[:6]
        request = request_text(question)
        reasons, watched = reason_texts(decision, with_rules=with_rules)
        indexed = f"{caller}{run}{question.profile}{question.tool}"  # and so stored twice
        size = ROW_BYTES + len(f"{indexed}{indexed}{reasons}{watched}{question.arguments}".encode())
        if request not in keys:
            keys[request] = blake2b(request.encode(), digest_size=12).hexdigest()
            size += len(request.encode())
        asked = (caller, run, question.profile, keys[request], question.tool)
        rows.append(
            (at, count, size, *asked, action, outcome, reasons, watched, revision, question.arguments)
        )
        totals.add(at, caller, question.profile, outcome, count, size)
        if outcome in ("allowed", "asked", "approved"):
            used[question.profile, question.tool] = at
    for (caller, profile), count in batch.dropped.items():
        totals.add(batch.taken_at, caller, profile, DROPPED, count)
    _insert(connection, rows)
    totals.save(connection)
    if requests := [{"key": key, "request": request} for request, key in keys.items() if request]:
        connection.execute(_ADD_REQUEST, requests)
    if used:
        connection.execute(_ADD_USE, [{"profile": p, "tool": t, "at": at} for (p, t), at in used.items()])


def _insert(connection: Connection, rows: list[tuple[Any, ...]]) -> None:
    """Many rows to a statement: with one each, this thread would fight the deciding ones for the GIL."""
    if connection.dialect.name != "sqlite":
        statement = text(
            f"{_INSERT} SELECT {_FROM_JSON} FROM jsonb_array_elements(CAST(:rows AS jsonb)) AS r"
        )
        connection.execute(statement, {"rows": to_json(rows).decode()})
        return
    marks = f"({','.join('?' * len(_COLUMNS))})"
    for start in range(0, len(rows), 100):
        some = rows[start : start + 100]
        values = ",".join([marks] * len(some))
        connection.exec_driver_sql(f"{_INSERT} VALUES {values}", tuple(chain.from_iterable(some)))
