"""The policy document: reading one, and applying it to a draft."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

from ...base.errors import MOST_PROBLEMS, MOST_PROBLEMS_SHOWN, InvalidInputError, Problem, invalid, no_such
from ...base.fields import Model, key_of
from ...base.jsondata import place_of
from ...base.read_json import require_within_limits
from ...base.references import needed_in
from ...base.text import load
from ...base.words import nearest, quoted, some
from ..model.policy import Policy
from ..model.records import KINDS, SECTIONS, Ability, Projection, Record
from .draft import Draft

KEPT_WHEN_OMITTED = ("origin", "former_names")
# A record is replaced whole. Leaving out a stored field gets a caution, unless it is one of these, whose
# absence cannot let a run do more.
_NO_GUARDS = {
    *KEPT_WHEN_OMITTED,
    *("label", "description", "annotations", "output_schema", "mandatory", "enforce", "record_arguments"),
    *("after", "members"),
    *("expect", "context.access_level", "context.autonomous", "context.allow_write_tools"),
    *("context.runtime_tools", "context.required_tools"),
}


class Document:
    """A parsed document. Its mistakes are raised by `apply_to`, with those that depend on the store."""

    def __init__(self, source: object, file: str = "") -> None:
        self._problems: list[Problem] = []
        self._records: list[Record] = []
        # Taken from the raw entries, so that a record with one mistake does not cause reports of others.
        self._names: dict[str, dict[str, str]] = {kind: {} for kind in KINDS}
        self._places: dict[tuple[str, str], tuple[str, str]] = {}  # each record's file, and its place there
        self._references: list[tuple[str, type[Record], str]] = []
        self._read(source, file)

    @classmethod
    def of_files(cls, files: Mapping[str, str]) -> Self:
        """One document from several, by name. A record may refer to one in another file."""
        document = cls({})
        for file, text in files.items():
            document._read(text, file)
        return document

    def _read(self, source: object, file: str) -> None:
        problems: list[Problem] = []
        try:
            data = load(source, problems) if isinstance(source, bytes | str) else source
            if not isinstance(data, Mapping):
                raise invalid("", f"a policy is a mapping of {', '.join(SECTIONS)}, not {quoted(data)}")
            if data is source:
                require_within_limits(dict(data))
        except InvalidInputError as error:
            raise InvalidInputError(*_in_file(file, error.problems)) from None
        for key, value in data.items():
            if len(problems) > MOST_PROBLEMS:
                break
            if key in SECTIONS:
                self._read_section(SECTIONS[key], value, file, problems)
            elif isinstance(key, str) and key.startswith("x-"):
                continue  # a home for YAML anchors, as in Compose and OpenAPI files
            elif key != "version":
                name = key if isinstance(key, str) else quoted(key)
                suggestion = nearest(name, ["version", *SECTIONS])
                problems.append(Problem(place_of((name,)), "is not a known section", suggestion))
            elif value is not None and (value is True or value not in (1, "1")):
                problems.append(Problem("version", f"this release reads version 1, not {quoted(value)}"))
        self._problems += _in_file(file, problems)

    def _read_section(self, model: type[Record], entries: Any, file: str, problems: list[Problem]) -> None:
        if not isinstance(entries, list | tuple):
            if entries not in (None, {}):
                problems.append(Problem(model.section, f"must be a list, not {quoted(entries)}"))
            return
        for index, entry in enumerate(entries):
            place = f"{model.section}[{index}]"
            if len(problems) > MOST_PROBLEMS:
                return
            try:
                self._records.append(model.parse(entry, model.section, index))
            except InvalidInputError as error:
                problems += error.problems
            name = entry.get("name") if isinstance(entry, Mapping) else None
            if isinstance(name, str) and (name := name.strip()):
                self._names[model.kind][key_of(name)] = name
                first_file, first = self._places.setdefault((model.kind, key_of(name)), (file, place))
                if (first_file, first) != (file, place):
                    where = first if first_file == file else f"{first} in {first_file}"
                    problems.append(Problem(f"{place}.name", f"{quoted(name)} is also the name of {where}"))
            for path, section, name in needed_in(model, entry):
                self._references.append((_placed(file, f"{place}.{place_of(path)}"), SECTIONS[section], name))

    def _broken_references(self, stored: Policy, pruned: Collection[str]) -> Iterator[Problem]:
        suggestions, reported = MOST_PROBLEMS_SHOWN, {problem.place for problem in self._problems}
        for place, model, name in self._references:
            own = self._names[model.kind]
            if key_of(name) in own or place in reported:
                continue
            if not stored.get(model, name):
                suggestions -= 1
                known = (
                    [*own.values(), *(r.name for r in stored.of(model).values())] if suggestions > 0 else []
                )
                yield no_such(model.kind, name, known, place)
            elif model.kind in pruned:
                yield Problem(
                    place, f"the {model.kind} {name!r} is not in the file, so pruning would delete it"
                )

    def apply_to(self, draft: Draft, *, prune: object = False) -> None:
        """Add or replace the document's records, whole. `prune` deletes the others: all, or of some kinds."""
        pruned = kinds_to_prune(prune)
        if problems := [*self._problems, *self._broken_references(draft.base, pruned)]:
            raise InvalidInputError(*problems)
        for model in (Ability, Projection):
            draft.rename(model, self._renames(draft, model))
        dropped = defaultdict(list)
        for record in self._records:
            if stored := draft.get(type(record), record.name):
                for field in _guards_left_out(stored, record):
                    dropped[record.kind, field].append(record.name)
                omitted = type(record).model_fields.keys() - record.model_fields_set
                record = record.but(
                    **{key: getattr(stored, key) for key in KEPT_WHEN_OMITTED if key in omitted}
                )
            draft.put(record)
        for (kind, field), names in dropped.items():
            whose = f"{kind if len(names) == 1 else KINDS[kind].section} {some(map(repr, names))}"
            cause = "A record is replaced whole, so that is dropped."
            draft.cautions.append(f"The document leaves out {field} of the {whose}. {cause}")
        for kind in pruned:
            for key in draft.by_kind[kind].keys() - self._names[kind].keys():
                del draft.by_kind[kind][key]

    def _renames(self, draft: Draft, model: type[Record]) -> dict[str, str]:
        """A new record whose `former_names` has a stored name, which the file no longer uses, renames it."""
        renames: dict[str, str] = {}
        for record in self._records:
            if type(record) is model and isinstance(record, Ability | Projection):
                former = map(key_of, () if draft.get(model, record.name) else reversed(record.former_names))
                free = (k for k in former if k not in self._names[model.kind] and k not in renames)
                if old := next((key for key in free if key in draft.of(model)), None):
                    renames[old] = record.name
        return renames

    def to_policy(self) -> Policy:
        """The document as a policy of its own, with no store."""
        draft = Draft(Policy())
        self.apply_to(draft)
        return draft.finish()


def kinds_to_prune(prune: object) -> set[str]:
    if isinstance(prune, bool):
        return set(KINDS) if prune else set()
    if not isinstance(prune, list | tuple | set):  # text such as "false" must not count as true
        raise invalid("prune", f"must be true or false, or a list of kinds, not {quoted(prune)}")
    known = {**KINDS, **SECTIONS}
    for word in prune:
        if not isinstance(word, str) or key_of(word) not in known:
            cause = f"{quoted(word)} is not one of {', '.join(SECTIONS)}"
            raise InvalidInputError(Problem("prune", cause, nearest(str(word), SECTIONS)))
    return {known[key_of(word)].kind for word in prune}


def _guards_left_out(stored: Model, given: Model, prefix: str = "") -> Iterator[str]:
    for field, value in stored:
        new = getattr(given, field)
        if value == new or prefix + field in _NO_GUARDS:
            continue
        if isinstance(value, Model) and isinstance(new, Model):
            yield from _guards_left_out(value, new, f"{prefix}{field}.")
        elif field not in given.model_fields_set:
            yield prefix + field


def _placed(file: str, place: str) -> str:
    return ": ".join(filter(None, (file, place)))


def _in_file(file: str, problems: Iterable[Problem]) -> list[Problem]:
    return [replace(problem, place=_placed(file, problem.place)) for problem in problems]
