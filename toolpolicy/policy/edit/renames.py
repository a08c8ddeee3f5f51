"""Finding renames, and rewriting what a record says about others that have been renamed."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from ...base.fields import key_of
from ...base.references import M, Reference, rewritten
from ..model.policy import Records
from ..model.records import KINDS, Ability, Projection
from .diff import Pairs

# By kind of record, from the key of an old name to the new name.
Renames = Mapping[str, Mapping[str, str]]


class Rename(NamedTuple):
    """One record's change of name in the history."""

    revision: int
    kind: str
    old_key: str
    name: str


def renames_in(pairs: Pairs) -> Renames:
    """The renames of one change."""
    found: dict[str, dict[str, str]] = {kind: {} for kind in KINDS}
    for old, new in pairs:
        if old and new and old.name != new.name:
            found[old.kind][key_of(old.name)] = new.name
    return found


def composed(renames: Iterable[Rename]) -> Renames:
    """The renames of several revisions as one, from each name straight to its latest."""
    latest: dict[str, dict[str, str]] = {kind: {} for kind in KINDS}
    # Those of one revision happen at once, since two records can swap their names.
    for (_, kind), at_once in groupby(
        sorted(renames, reverse=True), key=lambda one: (one.revision, one.kind)
    ):
        latest[kind] |= {one.old_key: latest[kind].get(key_of(one.name), one.name) for one in at_once}
    return latest


class Renamer:
    """Rewrites exact names in every declared field. Patterns stay as they were written.

    `records` are those that have the new names.
    """

    def __init__(self, renames: Renames, records: Records) -> None:
        by_section = {KINDS[kind].section: names for kind, names in renames.items()}
        tools = by_section.get(Projection.section, {})
        entries = {**tools, **by_section.get(Ability.section, {})}
        self._by_source = by_section | {"tools": tools, "entries": entries}
        named: list[Ability | Projection] = [*records.of(Ability).values(), *records.of(Projection).values()]
        # An entry with one of these names also removes some other record, which has it as a former name.
        self._shared = {
            name
            for record in (named if entries else ())
            for name in map(str.lower, record.former_names)
            if entries.get(name) != record.name
        }

    def __call__(self, holder: M) -> M:
        return rewritten(holder, self._rewrite) if any(self._by_source.values()) else holder

    def _rewrite(self, reference: Reference) -> object:
        value, renames = reference.value, self._by_source.get(reference.refers.source, {})
        if isinstance(value, Mapping):
            if values := self._by_source.get(reference.refers.values or ""):
                value = {key: values.get(key_of(name), name) for key, name in value.items()}
            return _with_keys(value, renames)
        if not renames:
            return value
        if isinstance(value, str):
            return renames.get(key_of(value), value)
        names = tuple(new for old in value for new in self._standing_for(old, renames, reference.removing))
        # The new name may have been in the list already, where it matched nothing.
        return value if names == value else tuple(dict.fromkeys(names))

    def _standing_for(self, old: str, renames: Mapping[str, str], removing: bool) -> tuple[str, ...]:
        new = renames.get(key_of(old))
        # Entries that remove tools also match former names, and must go on removing the same tools.
        if new is None or (removing and new.lower() in self._shared):
            return (old,)
        return (old, new) if removing and old.lower() in self._shared else (new,)


def _with_keys(mapping: Mapping[str, Any], renames: Mapping[str, str]) -> dict[str, Any]:
    moved = {renames[key_of(name)]: item for name, item in mapping.items() if key_of(name) in renames}
    # A key that already had the new name matched nothing, so it gives way.
    gone = set(map(key_of, moved))
    kept = {n: item for n, item in mapping.items() if key_of(n) not in gone and key_of(n) not in renames}
    return dict(sorted((kept | moved).items()))
