"""A policy being edited. Every way of changing the store is a function of a draft."""

from collections.abc import Callable, Iterator, Mapping

from ...base.errors import ConflictError, InvalidInputError, Problem, no_such
from ...base.fields import key_of
from ...base.references import Reference, rewritten
from ...base.words import some
from ..model.policy import Policy, Records, needs
from ..model.records import KINDS, SECTIONS, Ability, Projection, Record
from .past import Past
from .renames import Renamer


class Draft(Records):
    """A copy of the policy `base` that an edit may change. `finish` checks it and makes a policy of it."""

    def __init__(self, base: Policy, past: Past | None = None) -> None:
        super().__init__({kind: dict(records) for kind, records in base.by_kind.items()})
        self.base = base
        self.past = past or Past()
        self.cautions: list[str] = []  # slips that only the edit itself can notice
        self._first_keys: dict[tuple[str, str], str] = {}  # a renamed record's (kind, key) to its base key

    def put(self, record: Record) -> None:
        """Add the record, or replace the one that has its name."""
        self.by_kind[record.kind][key_of(record.name)] = record

    def add(self, record: Record) -> None:
        self._claim(type(record), record.name)
        self.put(record)

    def delete(self, model: type[Record], name: str) -> None:
        """No list is edited: an allow list that lost its last entry would open up."""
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
        in_use: dict[str, list[str]] = {}
        problems = []
        renamed = {(kind, first): key for (kind, key), first in self._first_keys.items()}
        records = [record for of_kind in self.by_kind.values() for record in of_kind.values()]
        for record, (place, model, name) in ((one, need) for one in records for need in needs(one)):
            target = self.get(model, name)
            if target is None and (new := self.get(model, renamed.get((model.kind, key_of(name)), ""))):
                cause = f"the {record.kind} {record.name!r} uses {name!r}, which this change renames"
                problems.append(Problem(place, cause, new.name))
            elif target is None and self.base.get(model, name):
                in_use.setdefault(f"{model.kind} {name!r}", []).append(f"{record.kind} {record.name!r}")
            elif target is None:
                problems.append(no_such(model.kind, name, (r.name for r in self.of(model).values()), place))
            elif target.name != name:
                self.put(rewritten(record, self._spelt))
        if problems:
            raise InvalidInputError(*problems)
        if in_use:
            lines = (
                f"The {used} cannot be deleted: it is used by {some(by)}." for used, by in in_use.items()
            )
            raise ConflictError("\n".join(lines))
        return Policy(self.by_kind, self.base.now)

    def _spelt(self, reference: Reference) -> object:
        if not reference.refers.must_exist:
            return reference.value
        model = SECTIONS[reference.refers.source]
        names = [found.name if (found := self.get(model, name)) else name for name in reference.names]
        return names[0] if isinstance(reference.value, str) else tuple(dict.fromkeys(names))

    def pairs(self, model: type[Record]) -> Iterator[tuple[Record | None, Record | None]]:
        """Each record of one kind as it was and as it is, following renames."""
        base, now = self.base.of(model), dict(self.of(model))
        moves = ((first, key) for (kind, key), first in self._first_keys.items() if kind == model.kind)
        renamed = {first: now.pop(key) for first, key in moves if first in base and key in now}
        for key, before in base.items():
            yield before, renamed.get(key) or now.pop(key, None)
        yield from ((None, after) for after in now.values())

    def changed(self) -> list[tuple[Record | None, Record | None]]:
        pairs = (pair for model in KINDS.values() for pair in self.pairs(model))
        return [(before, after) for before, after in pairs if before is not after and before != after]


Edit = Callable[[Draft], object]
