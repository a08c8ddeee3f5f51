"""A whole policy: every record, consistent and immutable."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar, cast

from ...base.errors import UnknownRecordError, no_such
from ...base.fields import key_of
from ...base.jsondata import place_of
from ...base.lazy import lazy
from ...base.references import references
from .catalog import Catalog
from .context import Context
from .records import KINDS, SECTIONS, Ability, Agent, Guardrail, Projection, Record

R = TypeVar("R", bound=Record)


def needs(record: Record) -> Iterator[tuple[str, type[Record], str]]:
    """The records that this one cannot be without: the field, and the kind and name that it gives."""
    for reference in references(record):
        if reference.refers.must_exist:
            place, model = place_of(reference.path), SECTIONS[reference.refers.source]
            yield from ((place, model, name) for name in reference.names)


class Records:
    """Records by kind and by name, ignoring letter case."""

    def __init__(self, by_kind: dict[str, dict[str, Record]]) -> None:
        self.by_kind = by_kind

    def of(self, model: type[R]) -> Mapping[str, R]:
        return cast("Mapping[str, R]", self.by_kind[model.kind])

    def sorted(self, model: type[R]) -> list[R]:
        return sorted(self.of(model).values(), key=lambda record: record.name)

    def get(self, model: type[R], name: str) -> R | None:
        return self.of(model).get(key_of(name))

    def find(self, model: type[R], name: str, place: str = "") -> R:
        record = self.get(model, name)
        if record is None:
            known = (record.name for record in self.of(model).values())
            raise UnknownRecordError(no_such(model.kind, name, known, place))
        return record


class Policy(Records):
    """Every record at one moment. Each reference in it has been checked, and it is never changed.

    `now` is the time by which its exceptions are open or have ended. Without it, all that end have ended.
    """

    def __init__(
        self, by_kind: dict[str, dict[str, Record]] | None = None, now: datetime | None = None
    ) -> None:
        super().__init__(by_kind or {kind: {} for kind in KINDS})
        self.now = now

    def at(self, now: datetime | None) -> "Policy":
        """The same records and the same compiled catalog, at another time."""
        policy = Policy(self.by_kind, now)
        vars(policy)["catalog"] = self.catalog
        return policy

    @lazy
    def endings(self) -> list[datetime]:
        """When its open exceptions end, soonest first. Until the first, time changes no answer."""
        exceptions = (one for guardrail in self.of(Guardrail).values() for one in guardrail.exceptions)
        return sorted({one.ends for one in exceptions if one.ends and one.is_open(self.now)})

    @classmethod
    def from_records(cls, records: Iterable[Record]) -> "Policy":
        policy = cls()
        for record in records:
            policy.by_kind[record.kind][key_of(record.name)] = record
        return policy

    @lazy
    def catalog(self) -> Catalog:
        abilities = self.of(Ability)
        return Catalog((p, abilities[p.ability.lower()]) for p in self.of(Projection).values())

    def guardrails_of(self, context: Context, agent: Agent | None) -> tuple[Guardrail, ...]:
        """A run's guardrails, in order of name: its context's, its agent's, and those for every run."""
        names = context.guardrails + agent.guardrails if agent else context.guardrails
        if not names:
            return self._always
        named = (self.find(Guardrail, name, "context.guardrails") for name in names)
        by_name = {guardrail.name: guardrail for guardrail in (*self._always, *named)}
        return tuple(by_name[name] for name in sorted(by_name))

    @lazy
    def _always(self) -> tuple[Guardrail, ...]:
        return tuple(guardrail for guardrail in self.sorted(Guardrail) if guardrail.always)

    @lazy
    def unprojected(self) -> list[Ability]:
        projected = {projection.ability for projection in self.of(Projection).values()}
        return [ability for ability in self.sorted(Ability) if ability.name not in projected]

    def unprojected_like(self, entry: str) -> str | None:
        """The ability without a projection that an entry most likely stands for."""
        return self._unprojected_by_words.get(_words(entry))

    @lazy
    def _unprojected_by_words(self) -> dict[str, str]:
        names = [ability.name for ability in reversed(self.unprojected)]
        return {_words(name.split("/")[-1]): name for name in names} | {_words(name): name for name in names}

    def to_document(self) -> dict[str, Any]:
        sections = {model.section: self.sorted(model) for model in KINDS.values()}
        return {"version": 1} | {
            section: [record.to_document() for record in records]
            for section, records in sections.items()
            if records
        }


def _words(name: str) -> str:
    """A name without its case and punctuation, so that `send-email` is like `send_email`."""
    return re.sub(r"[-_./]", "", name.lower())
