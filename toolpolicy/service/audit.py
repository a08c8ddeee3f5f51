"""Reading the audit log, and exporting it."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from typing import Annotated

from ..activity.export import as_json_lines
from ..base.errors import AccessDeniedError
from ..base.fields import Model, Name, Text, one_of
from ..base.jsondata import JsonText
from ..base.shapes import Json
from ..base.times import iso, moment
from ..formats import spreadsheet
from ..store.events import timeline
from ..store.events.audit import Event
from ..store.events.timeline import Entry, Position, Selection
from .audit_words import TOPICS, sentence
from .caller import Caller
from .service import Service

READ_AT_ONCE = 1000
_COLUMNS = ("time", "actor", "by_token", "kind", "subject", "summary", "details")


class Filter(Model):
    """`since` and `until` are spans such as `12h`, or ISO times. `before` is where the last page ended."""

    about: Annotated[str, one_of(*TOPICS)] | None = None
    name: Name | None = None
    since: Text | None = None
    until: Text | None = None
    before: Text | None = None

    def at(self, now: datetime) -> Selection:
        start = moment(self.since, "since", now) if self.since else None
        end = moment(self.until, "until", now) if self.until else None
        before = Position.parse(self.before, now) if self.before else None
        return Selection(start, end, TOPICS[self.about] if self.about else (), self.name, before)


def newest(service: Service, caller: Caller, wanted: Selection, most: int) -> list[Entry]:
    if caller.is_token or not caller.can("admin"):
        raise AccessDeniedError("Only an admin may read the audit log, and no token may.")
    with service.database.reading() as connection:
        return timeline.newest(connection, wanted, most)


def every(service: Service, caller: Caller, wanted: Selection) -> Iterator[Json]:
    """Newest first. The first page is read at once, so that a fault is found before a download starts."""

    def rows(page: list[Entry]) -> Iterator[Json]:
        while page:
            yield from (_row(entry.event) for entry in page)
            page = newest(service, caller, wanted._replace(before=page[-1].position), READ_AT_ONCE)

    return rows(newest(service, caller, wanted, READ_AT_ONCE))


def _row(event: Event) -> Json:
    told = event._asdict() | {"time": iso(event.at.timestamp()), "summary": sentence(event)}
    return {key: told[key] for key in _COLUMNS}


def _as_csv(rows: Iterable[Json]) -> Iterator[str]:
    cells = ((row | {"details": JsonText.of(row["details"])}).values() for row in rows)
    return spreadsheet.lines(chain([_COLUMNS], cells))


EXPORTS = {"csv": _as_csv, "jsonl": as_json_lines}
