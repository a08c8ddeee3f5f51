"""Which fields name tools or records. A field says so itself, and everything else asks it.

Renames, deleting what is in use, merges, warnings and the forms' suggestions all read these declarations,
so none of them can forget a field.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

from .fields import Model, model_in
from .jsondata import Path

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Refers:
    """What a field's text, its list's entries or its mapping's keys stand for.

    `source` is `entries` (tools, abilities and patterns), `tools` (exact names), `categories`, or a section
    of records such as `agents`.
    """

    source: str
    removes: bool | Callable[[Any], bool] = False  # or a test of the model that holds the field
    must_exist: bool = False
    values: str | None = None  # the source of a mapping's values


TOOLS = Refers("tools")
CATEGORIES = Refers("categories")
GRANTED = Refers("entries")
REMOVED = Refers("entries", removes=True)  # such entries also match former names


class Reference(NamedTuple):
    """One declared field of one record or context."""

    path: Path
    refers: Refers
    removing: bool
    value: Any

    @property
    def names(self) -> tuple[str, ...]:
        return (self.value,) if isinstance(self.value, str) else tuple(self.value)


def declared(model: type[Model], field: str) -> Refers | None:
    return _fields(model).get(field)


@cache
def _fields(model: type[Model]) -> dict[str, Refers | None]:
    """The declared fields, and with None those that hold models which have some."""
    found: dict[str, Refers | None] = {}
    for name, field in model.model_fields.items():
        refers = next((note for note in field.metadata if isinstance(note, Refers)), None)
        if refers or ((inner := model_in(field.annotation)) and _fields(inner)):
            found[name] = refers
    return found


def _reference(holder: Model, path: Path, refers: Refers, value: object) -> Reference:
    removes = refers.removes
    return Reference(path, refers, removes if isinstance(removes, bool) else removes(holder), value)


def references(holder: Model, path: Path = ()) -> Iterator[Reference]:
    """Every declared field that is not empty, at any depth."""
    for field, refers in _fields(type(holder)).items():
        value = getattr(holder, field)
        if not value:
            continue
        if refers:
            yield _reference(holder, (*path, field), refers, value)
        elif isinstance(value, Model):
            yield from references(value, (*path, field))
        else:
            for index, item in enumerate(value):
                yield from references(item, (*path, field, index))


def needed_in(model: type[Model], data: object, path: Path = ()) -> Iterator[tuple[Path, str, str]]:
    """The records that must exist for some input, which need not be valid: a path, a section and a name."""
    for field, refers in _fields(model).items() if isinstance(data, Mapping) else ():
        value = data.get(field)  # type: ignore[attr-defined]
        if refers is None and (inner := model_in(model.model_fields[field].annotation)):
            yield from needed_in(inner, value, (*path, field))
            for index, item in enumerate(value) if isinstance(value, list | tuple) else ():
                yield from needed_in(inner, item, (*path, field, index))
        elif refers and refers.must_exist:
            listed = enumerate(value) if isinstance(value, list | tuple) else ()
            for steps, name in [((field,), value), *(((field, index), item) for index, item in listed)]:
                if isinstance(name, str) and name.strip():
                    yield (*path, *steps), refers.source, name.strip()


def rewritten(holder: M, rewrite: Callable[[Reference], object]) -> M:
    """With a new value for each reference. When none differs, the very same object."""
    changes = {}
    for field, refers in _fields(type(holder)).items():
        value = getattr(holder, field)
        if not value:
            continue
        if refers:
            new = rewrite(_reference(holder, (field,), refers, value))
        elif isinstance(value, Model):
            new = rewritten(value, rewrite)
        else:
            new = tuple(rewritten(item, rewrite) for item in value)
        if new is not value and new != value:
            changes[field] = new
    return holder.but(**changes) if changes else holder
