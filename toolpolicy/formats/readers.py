"""Reading one tool's definition, with a reader for each format."""

import re
from collections.abc import Callable
from typing import Any

from ..base.errors import InvalidInputError, Problem
from ..base.jsondata import Path, place_of
from ..base.shapes import Json
from ..base.words import quoted
from .offer import HINTS, Offer
from .schemas import from_gemini, from_php

GEMINI_LISTS = ("functionDeclarations", "function_declarations")
GEMINI_SCHEMAS = ("parametersJsonSchema", "parameters_json_schema")


# Each reader gives, for each of Offer's fields, the key that the source uses and the value.
Fields = dict[str, tuple[str, Any]]
Reader = Callable[[Json, list[str]], Fields]


def offer_of(fields: Fields, path: Path) -> Offer:
    """An error names the key as the source spells it."""
    try:
        return Offer.parse({name: value for name, (_, value) in fields.items()})
    except InvalidInputError as error:
        within = f"{place_of(path)}." if path else ""
        renamed = (Problem(within + fields[p.place][0], p.cause) for p in error.problems)
        raise InvalidInputError(*renamed) from None


def reader_for(entry: Json, path: Path) -> Reader:
    if set(path) & set(GEMINI_LISTS) or entry.keys() & set(GEMINI_SCHEMAS):
        return _gemini
    if isinstance(entry.get("toolSpec"), dict) or isinstance(at_keys(entry, "inputSchema", "json"), dict):
        return _bedrock
    if "runtime_tool_id" in entry:
        return _codebox
    if "inputSchema" in entry:
        return _mcp
    if isinstance(entry.get("function"), dict) or "parameters" in entry:
        return _openai
    name = entry.get("name")
    if isinstance(name, str) and "/" in name and entry.keys() & {"label", "category", "meta"}:
        return read_wordpress
    return _anthropic if "input_schema" in entry else _mcp


def as_on_the_wire(entry: Json, path: Path) -> Json:
    """The Python SDK's model_dump() spells an MCP tool's keys as Anthropic does. This gives it MCP's own."""
    if reader_for(entry, path) is not _anthropic or not entry.keys() & {
        "annotations",
        "output_schema",
        "meta",
    }:
        return entry

    def camel(mapping: Json) -> Json:
        return {
            re.sub(r"(?<=[a-z])_(.)", lambda found: found[1].upper(), str(k)): v for k, v in mapping.items()
        }

    inner = {
        key: camel(entry[key]) for key in ("annotations", "execution") if isinstance(entry.get(key), dict)
    }
    return {"_meta": entry.get("meta")} | camel(entry | inner)


def _taking(entry: Json, prefix: str = "", **keys: str) -> Fields:
    keys |= {"name": "name", "description": "description"}
    fields = {name: (prefix + key, entry.get(key)) for name, key in keys.items()}
    for name in fields.keys() & {"input_schema", "output_schema"}:
        key, schema = fields[name]
        # PHP servers make the same slips in every format, and a model provider would refuse them.
        mended = from_php(schema)
        fields[name] = key, None if mended == {} else mended
    return fields


def _given(hints: object) -> object:
    """Without the hints that are null."""
    return ({k: v for k, v in hints.items() if v is not None} or None) if isinstance(hints, dict) else hints


def _mcp(entry: Json, notes: list[str]) -> Fields:
    hints = _given(entry.get("annotations"))
    title = entry.get("title") or at_keys(hints, "title")
    fields = _taking(entry, input_schema="inputSchema", output_schema="outputSchema")
    return fields | {"label": ("title", title), "annotations": ("annotations", hints)}


def _openai(entry: Json, notes: list[str]) -> Fields:
    if isinstance(entry.get("function"), dict):
        return _taking(entry["function"], "function.", input_schema="parameters")
    return _taking(entry, input_schema="parameters")


def _anthropic(entry: Json, notes: list[str]) -> Fields:
    return _taking(entry, input_schema="input_schema")


def _gemini(entry: Json, notes: list[str]) -> Fields:
    if key := next((key for key in GEMINI_SCHEMAS if entry.get(key) is not None), None):
        return _taking(entry, input_schema=key)
    return _taking(entry | {"parameters": from_gemini(entry.get("parameters"))}, input_schema="parameters")


def _bedrock(entry: Json, notes: list[str]) -> Fields:
    spec = entry.get("toolSpec", entry)
    given = spec.get("inputSchema")
    schema = {"inputSchema.json": given.get("json", given) if isinstance(given, dict) else given}
    return _taking(spec | schema, "toolSpec." * (spec is not entry), input_schema="inputSchema.json")


def _codebox(entry: Json, notes: list[str]) -> Fields:
    return {"name": ("runtime_tool_id", entry["runtime_tool_id"])}


def read_wordpress(entry: Json, notes: list[str]) -> Fields:
    fields = _taking(entry, **{key: key for key in ("label", "category", "input_schema", "output_schema")})
    key, schema = fields["input_schema"]
    kind = schema.get("type", "object") if isinstance(schema, dict) else "object"
    if kind == "null":
        fields[key] = key, None
    elif "object" not in (kind if isinstance(kind, list) else [kind]):
        fields[key] = key, {"type": "object", "properties": {"input": schema}, "required": ["input"]}
        notes.append(f"{quoted(entry.get('name'))} takes one bare value, so the model passes it as `input`.")
    marks = at_keys(entry, "meta", "annotations")
    names = zip(("readonly", "destructive", "idempotent"), HINTS, strict=False)
    hints = {hint: marks.get(mark) for mark, hint in names} if isinstance(marks, dict) else None
    return fields | {"annotations": ("meta.annotations", _given(hints))}


def at_keys(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
