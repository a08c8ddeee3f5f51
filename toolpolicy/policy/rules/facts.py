"""Comparing a value with a run's facts. A kind reads a fact as it reads a value, never as a pattern."""

import json
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ...base.lazy import lazy
from .email import addresses_in
from .kind import Folders, UnreadableError, listed
from .locations import Machine, from_home
from .number import is_number
from .url import readings_of


class AllowedFacts:
    """The facts that one rule names, in one call. They are read once, however many values the call has."""

    def __init__(
        self, kind: str, names: Sequence[str], known: Mapping[str, object], folders: Folders
    ) -> None:
        self._kind, self._folders = kind, folders
        self._facts = {name: _items(known.get(name)) for name in names}

    def unmatched(self, value: object) -> list[object]:
        """What no fact equals: the value, or some of the addresses in it. The kind has found it readable."""
        if self._kind == "email":
            return [address for address in addresses_in(str(value)) if address not in self._forms]
        if self._kind == "path":
            return [] if self._has_path(str(value)) else [value]
        return [] if self._forms.issuperset(self._forms_of(value)) else [value]

    @property
    def missing(self) -> str:
        """It continues a sentence, if the runtime left any of these facts out."""
        absent = [name for name, items in self._facts.items() if not items]
        return f": the runtime gave no fact {listed(absent)}" if absent else ""

    @lazy
    def _forms(self) -> set[Hashable]:
        forms: set[Hashable] = set()
        for items in self._facts.values():
            for item in items:
                with suppress(UnreadableError):  # a fact that the kind cannot read equals nothing
                    forms.update(self._forms_of(item))
        return forms

    def _forms_of(self, value: object) -> Sequence[Hashable]:
        """The value in the form in which the kind compares it. A path or a list of addresses has several."""
        if self._kind == "path":  # a relative fact starts at the base, wherever the call's own paths do
            return Machine(replace(self._folders, cwd=None)).readings(self._expanded(str(value)))
        if self._kind == "email":
            return addresses_in(str(value))
        if self._kind == "url":
            return [_destination(str(value))]
        if self._kind == "number":
            return [value] if is_number(value) else []
        return [value if isinstance(value, str) else json.dumps(value)]

    def _has_path(self, text: str) -> bool:
        """A link passes only if both of its ends are facts."""
        machine, path = Machine(self._folders), self._expanded(text)
        places = (place for end in (path, *(machine.real(path) or ())) for place in machine.readings(end))
        return all(self._forms.intersection(machine.names_of(place)) for place in places)

    def _expanded(self, path: str) -> str:
        return from_home(self._folders.home, path) if self._folders.home else path


def _items(fact: object) -> list[object]:
    """Empty text is how many programs say that they do not know."""
    return [item for item in (fact if isinstance(fact, list | tuple) else [fact]) if item not in (None, "")]


def _destination(url: str) -> Hashable:
    """Where it leads, with its query. No server sees a fragment."""
    places = tuple((address.service, address.host, address.paths) for address in readings_of(url))
    return places, url.partition("#")[0].partition("?")[2]
