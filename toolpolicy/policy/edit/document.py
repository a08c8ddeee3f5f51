"""The policy document: reading one, and applying it to a draft."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...base.errors import MOST_PROBLEMS, MOST_PROBLEMS_SHOWN, InvalidInputError, Problem, invalid, no_such
from ...base.fields import key_of
from ...base.jsondata import place_of
from ...base.text import load, require_within_limits
from ...base.words import nearest, quoted
from ..model.policy import Policy
from ..model.records import KINDS, Ability, Agent, Profile, Projection, Record
from .draft import Draft

SECTIONS = {model.section: model for model in KINDS.values()}
KEPT_WHEN_OMITTED = ("origin", "former_names")


class Document:
    """A parsed document. Its mistakes are raised by `apply_to`, with those that depend on the store."""

    def __init__(self, source: object) -> None:
        self._problems: list[Problem] = []
        data = load(source, self._problems) if isinstance(source, bytes | str) else source
        if not isinstance(data, Mapping):
            raise invalid("", f"a policy is a mapping of {', '.join(SECTIONS)}, not {quoted(data)}")
        if data is source:
            require_within_limits(dict(data))
        self._records: list[Record] = []
        # Taken from the raw entries, so that a record with one mistake does not cause reports of others.
        self._names: dict[str, dict[str, str]] = {kind: {} for kind in KINDS}
        self._references: list[tuple[str, type[Record], str]] = []
        for key, value in data.items():
            if len(self._problems) > MOST_PROBLEMS:
                break
            if key in SECTIONS:
                self._read_section(SECTIONS[key], value)
            elif isinstance(key, str) and key.startswith("x-"):
                continue  # a home for YAML anchors, as in Compose and OpenAPI files
            elif key != "version":
                name = key if isinstance(key, str) else quoted(key)
                suggestion = nearest(name, ["version", *SECTIONS])
                self._problems.append(Problem(place_of((name,)), "is not a known section", suggestion))
            elif value is not None and (value is True or value not in (1, "1")):
                self._problems.append(
                    Problem("version", f"this release reads version 1, not {quoted(value)}")
                )

    def _read_section(self, model: type[Record], entries: Any) -> None:
        if not isinstance(entries, list | tuple):
            if entries not in (None, {}):
                self._problems.append(Problem(model.section, f"must be a list, not {quoted(entries)}"))
            return
        places: dict[str, str] = {}
        for index, entry in enumerate(entries):
            place = f"{model.section}[{index}]"
            if len(self._problems) > MOST_PROBLEMS:
                return
            try:
                self._records.append(model.parse(entry, model.section, index))
            except InvalidInputError as error:
                self._problems += error.problems
            if name := _text_at(entry, "name"):
                self._names[model.kind][key_of(name)] = name
                if (first := places.setdefault(key_of(name), place)) != place:
                    self._problems.append(
                        Problem(f"{place}.name", f"{quoted(name)} is also the name of {first}")
                    )
            if model is Projection and (name := _text_at(entry, "ability")):
                self._references.append((f"{place}.ability", Ability, name))
            if model is Profile and (name := _text_at(entry, "context", "agent")):
                self._references.append((f"{place}.context.agent", Agent, name))

    def _broken_references(self, stored: Policy, prune: bool) -> Iterator[Problem]:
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
            elif prune:
                yield Problem(
                    place, f"the {model.kind} {name!r} is not in the file, so pruning would delete it"
                )

    def apply_to(self, draft: Draft, *, prune: bool = False) -> None:
        """Add or replace the document's records, whole. With `prune`, delete all the others."""
        if problems := [*self._problems, *self._broken_references(draft.base, prune)]:
            raise InvalidInputError(*problems)
        for model in (Ability, Projection):
            draft.rename(model, self._renames(draft, model))
        for record in self._records:
            if isinstance(record, Ability | Projection) and (stored := draft.get(type(record), record.name)):
                omitted = type(record).model_fields.keys() - record.model_fields_set
                record = record.but(
                    **{key: getattr(stored, key) for key in KEPT_WHEN_OMITTED if key in omitted}
                )
            draft.put(record)
        if prune:
            for kind, records in draft.by_kind.items():
                for key in records.keys() - self._names[kind].keys():
                    del records[key]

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


def _text_at(entry: object, *path: str) -> str | None:
    for key in path:
        entry = entry.get(key) if isinstance(entry, Mapping) else None
    return entry.strip() if isinstance(entry, str) else None
