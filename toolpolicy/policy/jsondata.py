"""JSON values that both databases can hold, within the limits."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from .errors import quoted

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 64
TOO_LARGE = "is over the size limit of 64 MiB"
TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_DRAFTS = (
    "https://json-schema.org/draft/2020-12/schema",
    "http://json-schema.org/draft-07/schema#",
    "http://json-schema.org/draft-04/schema#",
)


class JsonText(str):
    """A JSON value kept as text: immutable, in its key order, and with `1` unequal to `true`."""

    __slots__ = ()

    @classmethod
    def of(cls, value: object) -> "JsonText":
        return cls(json.dumps(value, ensure_ascii=False, separators=(",", ":")))

    @property
    def value(self) -> Any:
        """A fresh copy, which the caller may change."""
        return json.loads(self)


def place_of(path: tuple[str | int, ...]) -> str:
    """`("projections", 3, "modes")` as `projections[3].modes`."""
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step}" if _is_plain(step) else f"[{quoted(step)}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")


def _is_plain(key: str) -> bool:
    return 0 < len(key) <= 200 and key.isprintable()


def text_fault(text: str) -> str | None:
    found = _UNSTORABLE.search(text)
    if not found:
        return None
    return "contains a NUL character" if found[0] == "\0" else "contains a lone surrogate, which is not text"


def walk(value: object, depth: int = 0) -> Iterator[tuple[tuple[str | int, ...], object]]:
    """Every value inside `value` with its path, in order. Stops with ValueError at the nesting limit."""
    stack: list[tuple[tuple[str | int, ...], object]] = [((), value)]
    while stack:
        path, item = stack.pop()
        yield path, item
        if isinstance(item, dict | list | tuple):
            if depth + len(path) >= MAX_DEPTH:
                raise ValueError(TOO_DEEP)
            children = item.items() if isinstance(item, dict) else enumerate(item)
            stack += [((*path, step), child) for step, child in children][::-1]


def _fault(item: object) -> str | None:
    if isinstance(item, str):
        return text_fault(item)
    if isinstance(item, dict):
        if not all(isinstance(key, str) for key in item):
            return "has a key that is not text"
        return text_fault("".join(item))
    if isinstance(item, float) and not math.isfinite(item):
        return "is NaN or infinite, which JSON cannot hold"
    if item is None or isinstance(item, int | float | list | tuple):
        return None
    return f"is a {type(item).__name__}, which JSON cannot hold"


def json_object(value: object, depth: int) -> JsonText:
    """Check a JSON object that stands `depth` levels down in an exported policy file."""
    if isinstance(value, JsonText):
        return value
    if value == []:  # PHP's spelling of {}
        value = {}
    if not isinstance(value, dict):
        raise ValueError(f"must be a JSON object, not {quoted(value)}")
    size = 0
    for path, item in walk(value, depth):
        if fault := _fault(item):
            raise ValueError(f"{place_of(path)} {fault}".lstrip())
        # Counted on the way, because shared references can make a small object expand without end.
        size += len(item) + 3 if isinstance(item, str) else 8
        if size > MAX_BYTES:
            raise ValueError(TOO_LARGE)
    return JsonText.of(value)


def json_schema(value: object, depth: int) -> JsonText:
    """Check a JSON Schema. Any common draft will do, and no `$schema` or `$ref` is ever fetched."""
    if isinstance(value, JsonText):
        return value
    text = json_object(value, depth)
    schema, errors = text.value, []
    for draft in _DRAFTS:
        try:
            jsonschema_rs.meta.validate({**schema, "$schema": draft})
        except jsonschema_rs.ValidationError as error:
            errors.append(error)
        else:
            return text
    place, found = place_of(tuple(errors[0].instance_path)), quoted(errors[0].instance)
    raise ValueError(f"is not a valid JSON Schema: {place} cannot be {found}")


def input_schema(value: object, depth: int) -> JsonText:
    text = json_schema(value, depth)
    if isinstance(value, dict) and "object" not in value.get("type", "object"):
        raise ValueError("must have the type 'object', because a tool's arguments are one")
    return text
