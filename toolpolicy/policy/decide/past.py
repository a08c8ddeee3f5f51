"""What a run has already done, as far as a call's answer depends on it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

from ..model.bits import select
from ..model.catalog import Catalog
from ..rules.wildcard import Wildcard


class Mark(NamedTuple):
    """A tool that a run has called, by the names that it had then."""

    tool: str
    ability: str = ""

    def names(self, catalog: Catalog) -> set[str]:
        """Its names then and now, in lower case, so that no rename or deletion takes the mark away."""
        names = {self.tool, self.ability}
        for tool in select(catalog.tools, catalog.matching([self.tool], removing=True)):
            names |= {tool.name, *tool.projection.former_names}
            names |= {tool.ability.name, *tool.ability.former_names}
        for tool in select(catalog.tools, catalog.matching([self.ability], removing=True)):
            names |= {tool.ability.name, *tool.ability.former_names}
        return set(map(str.lower, names)) - {""}


def any_matches(entries: Iterable[str], names: Collection[str]) -> bool:
    """Whether an entry matches one of these lower-case names. An entry with a slash matches abilities."""
    return any(
        ("/" in entry) == ("/" in name) and Wildcard(entry.lower()).matches(name)
        for entry in entries
        for name in names
    )


class Meter(NamedTuple):
    """One limit's count, for those who share it."""

    counter: str  # which limit
    scope: str  # empty for all runs, or else a profile's key, a caller, or a caller and its run on two lines
    span: timedelta | None


@dataclass
class Past:
    """What a run has called and spent. This one has spent nothing; the store and the replay subclass it."""

    caller: str = ""
    run: str | None = "tried"  # None when the request has no id for it
    marks: Collection[Mark] = ()

    @classmethod
    def after(cls, tools: Iterable[str]) -> "Past":
        """For a call that is only tried, as by a contract."""
        return cls(marks=[Mark(tool) for tool in tools])

    def used(self, meter: Meter) -> Fraction:
        """How much has been spent in the span that ends now."""
        return Fraction(0)

    def freed_at(self, meter: Meter, amount: Fraction) -> datetime:
        """When so much of what is used will have left the span. It is never asked for more than is used."""
        raise NotImplementedError
