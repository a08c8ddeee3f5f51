"""Recognising a tool catalog: MCP, OpenAI, Anthropic or WordPress Abilities."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import StringConstraints

from ..base.errors import MOST_PROBLEMS, InvalidInputError, Problem, invalid
from ..base.fields import ANY_OBJECT, InputSchema, JsonObject, Model, OutputSchema, Text
from ..base.jsondata import MAX_DEPTH, Path, place_of
from ..base.words import quoted, slug

HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
WORDPRESS_PAGE = 50
_SCHEMA_MAPS = ("properties", "patternProperties", "definitions", "$defs")

Json = dict[str, Any]


class Offer(Model):
    """A tool as its source defines it."""

    name: Annotated[Text, StringConstraints(min_length=1, max_length=1000)]
    label: Text = ""
    description: Text = ""
    category: Text = ""
    input_schema: InputSchema = ANY_OBJECT
    output_schema: OutputSchema | None = None
    annotations: JsonObject | None = None

    @property
    def read_only(self) -> bool:
        return self.annotations is not None and self.annotations.value.get("readOnlyHint") is True

    @property
    def fingerprint(self) -> str:
        """A hash of what an operator approves: description, schemas and hints, in any key order."""
        hints = self.annotations.value if self.annotations else {}
        schemas = [schema and schema.value for schema in (self.input_schema, self.output_schema)]
        definition = [self.description, *schemas, [hints.get(hint) for hint in HINTS]]
        return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:32]


@dataclass
class Listing:
    """What one source offers."""

    source: str
    offers: list[Offer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    partial: bool = False  # one page of several, so a tool that it lacks may still exist
    wordpress: bool = False


def source_name(text: str) -> str:
    """The name under which a source's tools are filed. It is also their category."""
    if not (name := slug(text)):
        raise invalid("source", f"{quoted(text)} has no letter from a to z or digit; give the source a name")
    return name


def is_server_list(data: object) -> bool:
    """Whether this is an MCP client's list of servers, and not a list of tools."""
    return isinstance(data, dict) and "tools" not in data and ("mcpServers" in data or "servers" in data)


def read_catalog(data: object, source: str) -> Listing:
    """Read a parsed catalog file. Any tool that is not valid makes the whole file so."""
    path: Path = ()
    if isinstance(data, dict) and "jsonrpc" in data and "error" in data:
        raise invalid("error", "this is a JSON-RPC error, not a list of tools")
    if isinstance(data, dict) and isinstance(data.get("result"), dict):
        data, path = data["result"], ("result",)
    # The second spelling is what the Python SDK's model_dump() writes.
    paged = isinstance(data, dict) and any(data.get(key) is not None for key in ("nextCursor", "next_cursor"))
    if isinstance(data, dict) and "tools" in data:
        data, path = data["tools"], (*path, "tools")
    if not isinstance(data, list):
        known = "an MCP tools/list result, OpenAI or Anthropic tools, or a WordPress Abilities listing"
        raise invalid(place_of(path), f"this is not a list of tools; expected {known}")
    listing, problems = read_tools(data, source, path)
    if problems:
        raise InvalidInputError(*problems)
    if paged:
        listing.partial = True
        listing.notes.append("It has a nextCursor, so it is not the whole catalog. No tool is withdrawn.")
    return listing


def read_tools(entries: list[Any], source: str, path: Path = ("tools",)) -> tuple[Listing, list[Problem]]:
    """The valid tools of a list, and what is wrong with the others."""
    listing = Listing(source_name(source))
    problems: list[Problem] = []
    places: dict[str, str] = {}
    for index, entry in enumerate(entries):
        if len(problems) > MOST_PROBLEMS:
            listing.partial = True
            break
        place = place_of((*path, index))
        if not isinstance(entry, dict):
            problems.append(Problem(place, f"a tool must be a mapping, not {quoted(entry)}"))
            continue
        kind = entry.get("type")
        kind = kind.strip().lower() if isinstance(kind, str) else kind
        if kind not in (None, "function") and not (kind == "custom" and "input_schema" in entry):
            listing.notes.append(f"Skipped {place}: its type is {quoted(kind)}, not a function.")
            continue
        reader = _reader(entry)
        listing.wordpress |= reader is _wordpress
        try:
            offer = _parse(reader(entry, listing.notes), (*path, index))
        except InvalidInputError as error:
            problems += error.problems
            continue
        if (first := places.setdefault(offer.name, place)) == place:
            listing.offers.append(offer)
        else:
            problems.append(Problem(f"{place}.name", f"{quoted(offer.name)} is also the name of {first}"))
    return listing, problems


# Each reader gives, for each of Offer's fields, the key that the source uses and the value.
Fields = dict[str, tuple[str, Any]]


def _parse(fields: Fields, path: Path) -> Offer:
    try:
        return Offer.parse({name: value for name, (_, value) in fields.items()})
    except InvalidInputError as error:
        renamed = (Problem(f"{place_of(path)}.{fields[p.place][0]}", p.cause) for p in error.problems)
        raise InvalidInputError(*renamed) from None


def _reader(entry: Json) -> Callable[[Json, list[str]], Fields]:
    if "inputSchema" in entry:
        return _mcp
    if isinstance(entry.get("function"), dict) or "parameters" in entry:
        return _openai
    name = entry.get("name")
    if isinstance(name, str) and "/" in name and entry.keys() & {"label", "category", "meta"}:
        return _wordpress
    return _anthropic if "input_schema" in entry else _mcp


def _taking(entry: Json, prefix: str = "", **keys: str) -> Fields:
    keys |= {"name": "name", "description": "description"}
    fields = {name: (prefix + key, entry.get(key)) for name, key in keys.items()}
    for name in fields.keys() & {"input_schema", "output_schema"}:
        key, schema = fields[name]
        # PHP servers make the same slips in every format, and a model provider would refuse them.
        mended = _from_php(schema)
        fields[name] = key, None if mended == {} else mended
    return fields


def _given(hints: object) -> object:
    return ({k: v for k, v in hints.items() if v is not None} or None) if isinstance(hints, dict) else hints


def _mcp(entry: Json, notes: list[str]) -> Fields:
    hints = _given(entry.get("annotations"))
    title = entry.get("title") or (hints.get("title") if isinstance(hints, dict) else None)
    fields = _taking(entry, input_schema="inputSchema", output_schema="outputSchema")
    return fields | {"label": ("title", title), "annotations": ("annotations", hints)}


def _openai(entry: Json, notes: list[str]) -> Fields:
    if isinstance(entry.get("function"), dict):
        return _taking(entry["function"], "function.", input_schema="parameters")
    return _taking(entry, input_schema="parameters")


def _anthropic(entry: Json, notes: list[str]) -> Fields:
    return _taking(entry, input_schema="input_schema")


def _wordpress(entry: Json, notes: list[str]) -> Fields:
    fields = _taking(entry, **{key: key for key in ("label", "category", "input_schema", "output_schema")})
    key, schema = fields["input_schema"]
    kind = schema.get("type", "object") if isinstance(schema, dict) else "object"
    if kind == "null":
        fields[key] = key, None
    elif "object" not in (kind if isinstance(kind, list) else [kind]):
        fields[key] = key, {"type": "object", "properties": {"input": schema}, "required": ["input"]}
        notes.append(f"{quoted(entry['name'])} takes one bare value, so the model passes it as `input`.")
    meta = entry.get("meta")
    marks = meta.get("annotations") if isinstance(meta, dict) else None
    names = zip(("readonly", "destructive", "idempotent"), HINTS, strict=False)
    hints = {hint: marks.get(mark) for mark, hint in names} if isinstance(marks, dict) else None
    return fields | {"annotations": ("meta.annotations", _given(hints))}


def _from_php(schema: Any, depth: int = 0) -> Any:
    """Standard JSON Schema, from one with `[]` for an empty object and `required: true` on a property."""
    if schema == []:
        return {}
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return schema
    result = {key: value for key, value in schema.items() if key != "required" or not isinstance(value, bool)}
    for key, value in result.items():
        if key in _SCHEMA_MAPS and isinstance(value, dict):
            result[key] = {name: _from_php(item, depth + 1) for name, item in value.items()}
        elif key in ("anyOf", "oneOf", "allOf") and isinstance(value, list):
            result[key] = [_from_php(item, depth + 1) for item in value]
        elif key in (*_SCHEMA_MAPS, "items", "additionalProperties", "not"):
            result[key] = _from_php(value, depth + 1)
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
