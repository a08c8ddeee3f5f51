"""A policy being edited. Every way of changing the store is a function of a draft."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ...base.errors import ConflictError, InvalidInputError, Problem, no_such
from ...base.fields import key_of
from ...base.references import Reference, rewritten
from ...base.words import some
from ..model.policy import Policy, Records, needs
from ..model.records import KINDS, SECTIONS, Ability, Projection, Record
from .diff import Pair
from .past import Past
from .renames import Renamer


class BrokenReference(NamedTuple):
    """A record that others need, and that the draft does not have."""

    problem: Problem
    records: set[tuple[str, str]]  # the kind and the key of that record, and of those that need it
    is_deletion: bool = False  # the draft has deleted it


class Draft(Records):
    """A copy of the policy `base` that an edit may change. `finish` checks it and makes a policy of it."""

    def __init__(self, base: Policy, past: Past | None = None) -> None:
        super().__init__({kind: dict(records) for kind, records in base.by_kind.items()})
        self.base = base
        self.past = past or Past()
        self.cautions: list[str] = []  # slips that only the edit itself can notice
        # For each renamed record, from its kind and key to the key that it has in `base`.
        self._first_keys: dict[tuple[str, str], str] = {}

    def put(self, record: Record) -> None:
        """Add the record, or replace the one that has its name."""
        self.by_kind[record.kind][key_of(record.name)] = record

    def add(self, record: Record) -> None:
        self._claim(type(record), record.name)
        self.put(record)

    def delete(self, model: type[Record], name: str) -> None:
        """Lists keep its name, since an allow list that lost its last entry would allow all."""
        del self.by_kind[model.kind][key_of(self.find(model, name).name)]

    def replace(self, name: str, record: Record) -> None:
        """Put `record` in the place of the one called `name`, renaming that if need be."""
        self.put(record.but(name=self.find(type(record), name).name))
        self.rename(type(record), {name: record.name})

    def rename(self, model: type[Record], names: Mapping[str, str]) -> None:
        """Rename records, from old name to new, and rewrite the references to them."""
        renames = {}
        for old, new in names.items():
            record = self.find(model, old)
            if key_of(old) != key_of(new):
                self._claim(model, new)
                self.delete(model, old)
                first = self._first_keys.pop((model.kind, key_of(old)), key_of(old))
                self._first_keys[model.kind, key_of(new)] = first
                if isinstance(record, Ability | Projection):
                    kept = [n for n in record.former_names if key_of(n) not in (key_of(old), key_of(new))]
                    record = record.but(former_names=(*kept, record.name))
            if record.name != new:
                renames[key_of(old)] = new
                self.put(record.but(name=new))
        if renames:
            follow = Renamer({model.kind: renames}, self)
            for kind, records in self.by_kind.items():
                self.by_kind[kind] = {key: follow(record) for key, record in records.items()}

    def _claim(self, model: type[Record], name: str) -> None:
        if taken := self.get(model, name):
            raise InvalidInputError(Problem("name", f"the {model.kind} {taken.name!r} already has this name"))

    def finish(self) -> Policy:
        """The edited policy, with each reference checked and spelt as its record is."""
        broken = self.resolve_references()
        if problems := [one.problem for one in broken if not one.is_deletion]:
            raise InvalidInputError(*problems)
        if broken:
            raise ConflictError("\n".join(str(one.problem) for one in broken))
        return Policy(self.by_kind, self.base.now)

    def resolve_references(self) -> list[BrokenReference]:
        """Spell each reference as its record is spelt, and return those that have no record."""
        broken = []
        users: dict[tuple[str, str], list[Record]] = {}  # of each deleted record, by its kind and name
        renamed = {(kind, first): key for (kind, key), first in self._first_keys.items()}
        for record in [record for of_kind in self.by_kind.values() for record in of_kind.values()]:
            for place, model, name in needs(record):
                if target := self.get(model, name):
                    if target.name != name:
                        self.put(rewritten(record, self._spelt))
                    continue
                both = {(model.kind, key_of(name)), (record.kind, key_of(record.name))}
                if new := self.get(model, renamed.get((model.kind, key_of(name)), "")):
                    cause = f"the {record.kind} {record.name!r} uses {name!r}, which this change renames"
                    broken.append(BrokenReference(Problem(place, cause, new.name), both))
                elif self.base.get(model, name):
                    users.setdefault((model.kind, name), []).append(record)
                else:
                    known = (other.name for other in self.of(model).values())
                    broken.append(BrokenReference(no_such(model.kind, name, known, place), both))
        return broken + [_still_used(kind, name, records) for (kind, name), records in users.items()]

    def _spelt(self, reference: Reference) -> object:
        if not reference.refers.must_exist:
            return reference.value
        model = SECTIONS[reference.refers.source]
        names = [found.name if (found := self.get(model, name)) else name for name in reference.names]
        return names[0] if isinstance(reference.value, str) else tuple(dict.fromkeys(names))

    def pairs(self, model: type[Record]) -> Iterator[Pair]:
        """Each record of one kind as it was and as it is, following renames."""
        base, now = self.base.of(model), dict(self.of(model))
        moves = ((first, key) for (kind, key), first in self._first_keys.items() if kind == model.kind)
        renamed = {first: now.pop(key) for first, key in moves if first in base and key in now}
        for key, before in base.items():
            yield before, renamed.get(key) or now.pop(key, None)
        yield from ((None, after) for after in now.values())

    def changed(self) -> list[Pair]:
        pairs = (pair for model in KINDS.values() for pair in self.pairs(model))
        return [(before, after) for before, after in pairs if before is not after and before != after]


def _still_used(kind: str, name: str, users: list[Record]) -> BrokenReference:
    by = some(f"{user.kind} {user.name!r}" for user in users)
    problem = Problem("", f"The {kind} {name!r} cannot be deleted: it is used by {by}.")
    records = {(kind, key_of(name)), *((user.kind, key_of(user.name)) for user in users)}
    return BrokenReference(problem, records, is_deletion=True)


Edit = Callable[[Draft], object]
