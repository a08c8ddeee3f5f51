"""Differences between two versions of a record, field by field."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ...base.fields import plain
from ...base.jsondata import JsonText
from ...base.shapes import ObjectText, Shaped
from ..model.records import KINDS, Record

Pair = tuple[Record | None, Record | None]  # a record before and after a change, with None where it is absent
Pairs = Sequence[Pair]

# The parts of these fields are independent of each other, so each part counts as a field of its own.
_GROUPS = ("context", "expect")


class FieldChange(NamedTuple):
    field: str
    before: Any
    after: Any


def flatten(document: dict[str, Any]) -> dict[str, Any]:
    """A record's fields by path, such as `name` and `context.deny`."""
    flat = {key: value for key, value in document.items() if key not in _GROUPS}
    return flat | {f"{group}.{k}": v for group in _GROUPS for k, v in document.get(group, {}).items()}


def patched(document: dict[str, Any], changes: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A copy of a record's document with new values at some paths."""
    result = {key: dict(value) if key in _GROUPS else value for key, value in document.items()}
    for path, value in changes:
        group, _, key = path.rpartition(".")
        (result.setdefault(group, {}) if group else result)[key] = value
    return result


def differences(before: dict[str, Any], after: dict[str, Any]) -> list[FieldChange]:
    old, new = flatten(before), flatten(after)
    fields = (FieldChange(path, old.get(path), new.get(path)) for path in old | new)
    return [field for field in fields if ascii(field.before) != ascii(field.after)]  # with ==, 1 is True


def default_of(kind: str, path: str) -> Any:
    group, _, key = path.rpartition(".")
    fields = KINDS[kind].model_fields
    field = (type(fields[group].default).model_fields if group else fields).get(key)
    return None if field is None or field.is_required() else plain(field.default)


@dataclass(frozen=True, slots=True)
class RecordChange(Shaped):
    """One record before and after, as it is exported. A side is None when it did not exist."""

    kind: str
    name: str
    before_json: Annotated[ObjectText | None, Field(alias="before")]
    after_json: Annotated[ObjectText | None, Field(alias="after")]

    @classmethod
    def between(cls, before: Record | None, after: Record | None) -> "RecordChange":
        record = after or before
        assert record
        old, new = (JsonText.of(side.to_document()) if side else None for side in (before, after))
        return cls(record.kind, record.name, old, new)

    @property
    def before(self) -> dict[str, Any] | None:
        return self.before_json.value if self.before_json else None

    @property
    def after(self) -> dict[str, Any] | None:
        return self.after_json.value if self.after_json else None

    @property
    def verb(self) -> str:
        return "create" if not self.before_json else "delete" if not self.after_json else "update"

    @property
    def fields(self) -> list[FieldChange]:
        """The fields that differ, with the defaults spelt out."""
        return [
            FieldChange(path, *(default_of(self.kind, path) if side is None else side for side in sides))
            for path, *sides in differences(self.before or {}, self.after or {})
        ]
