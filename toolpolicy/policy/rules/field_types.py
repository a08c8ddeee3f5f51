"""The values that the fields of a rule may have: its kind, arguments, patterns and bounds."""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, PlainValidator, ValidationInfo, WithJsonSchema

from ...base.fields import Distinct, Keyword, ListOf, Name
from ...base.jsondata import text_fault
from ...base.words import quoted
from .command import CommandKind
from .email import EmailKind
from .kind import Kind
from .number import is_number
from .path import PathKind
from .text import TextKind
from .url import UrlKind

KindName = Annotated[Literal["text", "path", "command", "url", "email", "number"], Keyword]
WITH_PATTERNS: dict[str, type[Kind[Any]]] = {
    "text": TextKind,
    "path": PathKind,
    "command": CommandKind,
    "url": UrlKind,
    "email": EmailKind,
}

LONGEST_PATTERN = 1_000
_BROAD = ("never", "read_only", "unless")  # the fields whose patterns are read as `never` reads them


def _argument(name: str) -> str:
    if "" in name.split(".") or "*" in name or "[]" in name:
        raise ValueError(
            f"{quoted(name)} is not an argument's name: write one name, or names joined by dots as in"
            " files.path (lists are walked without being named, and * does not work here)"
        )
    return name


def _pattern(value: object, info: ValidationInfo) -> str:
    return _read_as(value, info.data.get("kind"), info)


def _path_pattern(value: object, info: ValidationInfo) -> str:
    return _read_as(value, "path", info)


def _read_as(value: object, kind: str | None, info: ValidationInfo) -> str:
    """The pattern as text. `kind` is None where there is none to go by: in an exception, or a faulty rule."""
    if kind in ("text", "number", None) and (isinstance(value, bool) or is_number(value)):
        value = json.dumps(value)
    if not isinstance(value, str):
        hint = "; put it in quotes" if isinstance(value, int | float) else ""
        raise ValueError(f"must be text, not {quoted(value)}{hint}")
    if len(value) > LONGEST_PATTERN:
        raise ValueError(f"is longer than the limit of {LONGEST_PATTERN:,} characters")
    if fault := text_fault(value):
        raise ValueError(fault)
    if kind in WITH_PATTERNS:
        try:
            WITH_PATTERNS[kind].compile(value, broad=info.field_name in _BROAD)
        except ValueError as error:
            raise ValueError(f"{quoted(value)} could never match: {error}") from None
    return value


def _bound(value: object) -> int | float:
    if not is_number(value):
        raise ValueError(f"must be a number, not {quoted(value)}")
    return value


Argument = Annotated[Name, AfterValidator(_argument)]
Pattern = Annotated[str, PlainValidator(_pattern), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Bound = Annotated[int | float, PlainValidator(_bound), WithJsonSchema({"type": "number"})]
_PathPattern = Annotated[str, PlainValidator(_path_pattern), WithJsonSchema({"type": "string"})]
PathPatterns = Annotated[ListOf[_PathPattern], Distinct]
Outcome = Annotated[Literal["preview", "forbidden"], Keyword]  # for a call that fails a test
