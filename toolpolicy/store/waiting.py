"""Definitions that an import found changed at their source. Each waits for an operator's word.

A row counts only while its ability is approved in some other form. So accepting one needs no second write,
and reverting that acceptance brings it back.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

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
from .sql.versions import columns_of, exists


class Waiting(NamedTuple):
    source: str
    drift: Drift
    found_at: datetime
    rejected: bool

    @property
    def name(self) -> str:
        return self.drift.ability.name


def _key(source: str, name: str) -> str:
    return hashlib.sha256(f"{source.lower()}/{name}".encode()).hexdigest()


def remember(database: Database, done: Import) -> None:
    """Store what an import held back, and forget what its sources no longer offer in that form."""
    held = {
        _key(source, drift.offer.name): (source, drift.offer)
        for drift in ([] if done.accept_changes else done.drift)
        if (source := drift.ability.origin.source if drift.ability.origin else "")
    }
    seen = {_key(listing.source, offer.name): offer for listing in done.listings for offer in listing.offers}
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
                found.append(Waiting(row.source.lower(), Drift(ability, offer), row.found_at, row.rejected))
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


def reject(database: Database, picked: list[Waiting]) -> None:
    """The approved definition stays, and nobody is reminded until the source changes it again."""
    with database.writing() as connection:
        for source, offer in ((waiting.source, waiting.drift.offer) for waiting in picked):
            same = (table.c.key == _key(source, offer.name)) & (table.c.fingerprint == offer.fingerprint)
            connection.execute(table.update().where(same).values(rejected=True))


def findings(database: Database, policy: Policy) -> Iterator[Finding]:
    for waiting in (waiting for waiting in find(database, policy) if not waiting.rejected):
        message = f"The source {waiting.source!r} has changed its definition, so the gateway withholds it."
        remedy = f"See the difference with `toolpolicy waiting list`, then accept or reject {waiting.name}."
        yield Finding("waiting_definition", Place.of(waiting.drift.ability, "origin"), message, remedy)
