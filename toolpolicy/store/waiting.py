"""Definitions that an import found changed at their source. Each waits for an operator's word.

A row counts only while its ability is approved in some other form. So accepting one needs no second write,
and reverting that acceptance brings it back.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import select

from ..base.errors import UnknownRecordError, no_such
from ..base.jsondata import JsonText
from ..formats.importing import Drift, Import
from ..formats.offer import Listing, Offer
from ..policy.decide.finding import Finding
from ..policy.decide.reasons import Place
from ..policy.model.policy import Policy
from ..policy.model.records import Ability
from .sql.database import Database
from .sql.tables import waiting_definitions as table
from .sql.versions import columns_of, exists, storable

_REJECTION = ("rejected", "rejected_by", "rejected_at", "rejected_because")


class Waiting(NamedTuple):
    source: str
    drift: Drift
    found_at: datetime
    rejected: bool
    # These are None for a rejection that was made before the schema had them.
    rejected_by: str | None = None
    rejected_at: datetime | None = None
    rejected_because: str | None = None

    @property
    def name(self) -> str:
        return self.drift.ability.name

    @property
    def key(self) -> str:
        return _key(self.source, self.drift.offer.name)


def _key(source: str, name: str) -> str:
    return hashlib.sha256(f"{source.lower()}/{name}".encode()).hexdigest()


def _held(done: Import) -> dict[str, tuple[str, Offer]]:
    return {
        _key(source, drift.offer.name): (source, drift.offer)
        for drift in ([] if done.accept_changes else done.drift)
        if (source := drift.ability.origin.source if drift.ability.origin else "")
    }


def _seen(done: Import) -> dict[str, Offer]:
    return {_key(listing.source, offer.name): offer for listing in done.listings for offer in listing.offers}


def added_by(done: Import, found: list[Waiting]) -> list[Offer]:
    """The definitions that would start to wait after an import."""
    known = {(one.key, one.drift.offer.fingerprint) for one in found}
    return [offer for key, (_, offer) in _held(done).items() if (key, offer.fingerprint) not in known]


def settled_by(done: Import, found: list[Waiting]) -> list[Waiting]:
    """Those that an import would approve, or that its sources no longer offer in that form."""
    seen = _seen(done)
    return [
        one
        for one in found
        if one.key in seen
        and (done.accept_changes or seen[one.key].fingerprint != one.drift.offer.fingerprint)
    ]


def remember(database: Database, done: Import) -> None:
    """Store what an import held back, and forget what its sources no longer offer in that form."""
    held, seen = _held(done), _seen(done)
    with database.writing() as connection:
        stored = {
            row.key: row.fingerprint for row in connection.execute(select(table.c.key, table.c.fingerprint))
        }
        for key in stored.keys() & seen.keys():
            if stored[key] != seen[key].fingerprint:
                connection.execute(table.delete().where(table.c.key == key))
                del stored[key]
        for key in held.keys() - stored.keys():
            source, offer = held[key]
            row = {"fingerprint": offer.fingerprint, "definition": str(JsonText.of(offer.to_document()))}
            connection.execute(table.insert().values(key=key, source=source, found_at=database.now(), **row))


def find(database: Database, policy: Policy) -> list[Waiting]:
    """In order of ability, with those that were rejected."""
    with database.reading() as connection:
        rows = (
            {row.key: row for row in connection.execute(select(*columns_of(connection, table)))}
            if exists(connection, table)
            else {}
        )
    found = []
    for ability in policy.sorted(Ability) if rows else ():
        if (origin := ability.origin) and (row := rows.get(_key(origin.source, origin.name))):
            offer = Offer.parse(json.loads(row.definition))
            if not offer.matches(origin.fingerprint):
                rejection: dict[str, Any] = {name: row._mapping.get(name) for name in _REJECTION}
                found.append(Waiting(row.source.lower(), Drift(ability, offer), row.found_at, **rejection))
    return found


def chosen(database: Database, policy: Policy, names: Iterable[str]) -> list[Waiting]:
    """By the name of an ability, or of one of its tools."""
    by_name = {waiting.name.lower(): waiting for waiting in find(database, policy)}
    picked = []
    for name in names:
        tool = policy.catalog.get(name)
        if (waiting := by_name.get((tool.ability.name if tool else name).lower())) is None:
            raise UnknownRecordError(no_such("waiting definition", name, (w.name for w in by_name.values())))
        picked.append(waiting)
    return picked


def accepting(picked: list[Waiting]) -> Import:
    listings: dict[str, Listing] = {}
    for waiting in {waiting.name: waiting for waiting in picked}.values():
        listing = listings.setdefault(waiting.source, Listing(waiting.source, partial=True, remembered=True))
        listing.offers.append(waiting.drift.offer)
    return Import(list(listings.values()), accept_changes=True)


def reject(database: Database, picked: list[Waiting], by: str, because: str = "") -> bool:
    """The approved definition stays, and nobody is reminded until the source changes it again.

    An earlier rejection stands as it was made. Returns whether the schema can keep who, when and why.
    """
    rejection = dict(zip(_REJECTION, (True, by, database.now(), because.strip() or None), strict=True))
    with database.writing() as connection:
        row = storable(connection, table, rejection)
        for one in picked:
            same = (table.c.key == one.key) & (table.c.fingerprint == one.drift.offer.fingerprint)
            connection.execute(table.update().where(same, ~table.c.rejected).values(row))
    return row == rejection


def findings(database: Database, policy: Policy) -> Iterator[Finding]:
    for waiting in (waiting for waiting in find(database, policy) if not waiting.rejected):
        message = f"The source {waiting.source!r} has changed its definition, so the gateway withholds it."
        remedy = f"Read the difference in the waiting list, then accept or reject {waiting.name}."
        yield Finding("waiting_definition", Place.of(waiting.drift.ability, "origin"), message, remedy)
