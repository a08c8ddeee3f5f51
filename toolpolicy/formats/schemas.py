"""Other people's JSON Schemas: comparing them, and rewriting their dialects and slips."""

import json
import re
from collections.abc import Callable
from typing import Any

from ..base.jsondata import MAX_DEPTH
from ..base.shapes import Json

_MAPS = ("properties", "patternProperties", "definitions", "$defs", "dependentSchemas")
_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems", "items")
_SINGLES = (
    *("items", "additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties"),
    *("not", "if", "then", "else", "contains", "propertyNames"),
)
_COUNTS = {f"{end}{what}" for end in ("min", "max") for what in ("Items", "Length", "Properties")}
_GEMINI_KEYS = {
    re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key): key
    for key in (*_COUNTS, "anyOf", "additionalProperties", "propertyOrdering")
}


def rewritten(schema: Any, rewrite: Callable[[Json], Json], depth: int = 0) -> Any:
    """The schema with `rewrite` applied to it and then to each schema inside it, but never to a value."""
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return schema
    result = rewrite(dict(schema))
    for key, value in result.items():
        if key in _MAPS and isinstance(value, dict):
            result[key] = {name: rewritten(item, rewrite, depth + 1) for name, item in value.items()}
        elif key in _LISTS and isinstance(value, list):
            result[key] = [rewritten(item, rewrite, depth + 1) for item in value]
        elif key in _SINGLES:
            result[key] = rewritten(value, rewrite, depth + 1)
    return result


def parts_of(schema: Json) -> list[Json]:
    """The schema, and each schema inside it."""
    parts: list[Json] = []

    def note(part: Json) -> Json:
        parts.append(part)
        return part

    rewritten(schema, note)
    return parts


def in_order(schema: Any) -> Any:
    """With the lists whose order means nothing sorted."""

    def sort(part: Json) -> Json:
        sets = (key for key in ("required", "enum", "type") if isinstance(part.get(key), list))
        return part | {
            key: sorted(part[key], key=lambda item: json.dumps(item, sort_keys=True)) for key in sets
        }

    return rewritten(schema, sort)


def from_php(schema: Any, depth: int = 0) -> Any:
    """Standard JSON Schema, from one with `[]` for an empty object and `required: true` on a property."""
    if schema == []:
        return {}
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return schema
    result = {key: value for key, value in schema.items() if key != "required" or not isinstance(value, bool)}
    for key, value in result.items():
        if key in _MAPS and isinstance(value, dict):
            result[key] = {name: from_php(item, depth + 1) for name, item in value.items()}
        elif key in ("anyOf", "oneOf", "allOf") and isinstance(value, list):
            result[key] = [from_php(item, depth + 1) for item in value]
        elif key in (*_MAPS, "items", "additionalProperties", "not"):
            result[key] = from_php(value, depth + 1)
    if result.get("default") == [] and result.get("type") == "object":
        result["default"] = {}
    properties, required = schema.get("properties"), result.get("required", [])
    if isinstance(properties, dict) and isinstance(required, list):
        marked = [
            n for n, item in properties.items() if isinstance(item, dict) and item.get("required") is True
        ]
        if marked:
            result["required"] = required + [name for name in marked if name not in required]
    return result


def from_gemini(schema: Any) -> Any:
    """Standard JSON Schema, from the OpenAPI dialect that Gemini takes as `parameters`."""

    def standard(given: Json) -> Json:
        part = {_GEMINI_KEYS.get(key, key): value for key, value in given.items() if value is not None}
        part.pop("propertyOrdering", None)
        for key in part.keys() & _COUNTS:  # protobuf writes a 64-bit number as text
            if str(part[key]).isdecimal() and len(str(part[key])) < 20:
                part[key] = int(part[key])
        if isinstance(kind := part.pop("type", None), str) and kind.lower() != "type_unspecified":
            part = {"type": kind.lower(), **part}
        elif isinstance(kind, list):
            part = {"type": kind, **part}
        if part.pop("nullable", False) is True:
            if isinstance(part.get("type"), str) and part["type"] not in ("null", "object"):
                part["type"] = [part["type"], "null"]
            for key, null in (("enum", None), ("anyOf", {"type": "null"})):
                if isinstance(part.get(key), list):
                    part[key] = [*part[key], null]
            if part.get("type") == "object" and given != schema:
                part["type"] = ["object", "null"]
        return part

    return rewritten(schema, standard)
