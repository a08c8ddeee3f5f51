"""Comparing a value with a run's facts. A kind reads a fact as it reads a value, never as a pattern."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from .email import addresses_in
from .kind import Folders, UnreadableError, listed
from .locations import Machine, joined
from .number import is_number
from .path import AT_HOME
from .url import DEFAULT_PORTS, readings_of

T = TypeVar("T")


def unmatched(
    kind: str, value: object, names: Sequence[str], known: Mapping[str, object], folders: Folders
) -> list[object]:
    """What no fact equals: the value, or some of the addresses in it. The kind has found it readable."""
    facts = [item for name in names for item in _items(known.get(name))]
    if kind == "path":
        return [] if _is_among_paths(str(value), facts, folders) else [value]
    if kind == "email":
        addresses = {one for found in _read(facts, lambda fact: addresses_in(str(fact))) for one in found}
        return [one for one in addresses_in(str(value)) if one not in addresses]
    form = _FORMS[kind]
    return [] if form(value) in _read(facts, form) else [value]


def missing(names: Sequence[str], known: Mapping[str, object]) -> str:
    """It continues a sentence, if the runtime left any of these facts out."""
    absent = [name for name in names if not _items(known.get(name))]
    return f": the runtime gave no fact {listed(absent)}" if absent else ""


def _items(fact: object) -> list[object]:
    """Empty text is how many programs say that they do not know."""
    return [item for item in (fact if isinstance(fact, list | tuple) else [fact]) if item not in (None, "")]


def _read(facts: list[object], form: Callable[[object], T]) -> Iterator[T]:
    """A fact that the kind cannot read equals nothing."""
    for fact in facts:
        with suppress(UnreadableError):
            yield form(fact)


def _url(value: object) -> object:
    """Where it leads, with its query. No server sees a fragment."""
    found = []
    for address in readings_of(str(value)):
        scheme = address.scheme or "https"
        port = DEFAULT_PORTS[scheme] if address.port is None else address.port
        found.append((scheme, address.host, port, address.paths))
    return found, str(value).partition("#")[0].partition("?")[2]


_FORMS: dict[str, Callable[[object], object]] = {
    "text": lambda value: value if isinstance(value, str) else json.dumps(value),
    "number": lambda value: value if is_number(value) else None,
    "url": _url,
}


def _is_among_paths(text: str, facts: list[object], folders: Folders) -> bool:
    """A relative fact starts at the base. A link passes only if both of its ends are facts."""
    at_base = Machine(folders._replace(cwd=None))
    readings = _read(facts, lambda fact: at_base.readings(_expanded(str(fact), folders)))
    known = {place for places in readings for place in places}
    machine, path = Machine(folders), _expanded(text, folders)
    places = (place for end in (path, *(machine.real(path) or ())) for place in machine.readings(end))
    return all(known.intersection(machine.names_of(place)) for place in places)


def _expanded(text: str, folders: Folders) -> str:
    return joined(folders.home, f".{text[1:]}") if AT_HOME.match(text) and folders.home else text
