"""Reading a tool catalog, in the format of MCP, a model provider, WordPress or WP Codebox."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ..base.errors import MOST_PROBLEMS, InvalidInputError, Problem, invalid
from ..base.jsondata import Path, place_of
from ..base.words import quoted, some
from . import data_machine
from .files import NEEDS_A_PROFILE, permissions_key, refuse_other_documents
from .offer import HINTS, Listing, Offer, source_name
from .schemas import from_gemini, from_php

_GEMINI_LISTS = ("functionDeclarations", "function_declarations")
_GEMINI_SCHEMAS = ("parametersJsonSchema", "parameters_json_schema")

Json = dict[str, Any]


def read_catalog(data: object, source: str) -> Listing:
    """Read a parsed catalog file. Any tool that is not valid makes the whole file so."""
    refuse_other_documents(data)
    if isinstance(data, dict) and permissions_key(data) and "tools" not in data:
        raise invalid("", NEEDS_A_PROFILE)
    if isinstance(data, dict) and "jsonrpc" in data and "error" in data:
        raise invalid("error", "this is a JSON-RPC error, not a list of tools")
    if isinstance(data, dict) and "tool_projections" in data:
        listing = _whole(data.get("abilities"), source, ("abilities",), _wordpress)
        return data_machine.with_tools(listing, data["tool_projections"])
    path: Path = ()
    paged = False
    for key in ("result", "toolConfig", "config", "tools", "tools"):  # a snapshot has its own `tools`
        if isinstance(data, dict) and (key == "tools" or "tools" not in data) and key in data:
            # The second spelling is what the Python SDK's model_dump() writes.
            paged |= any(data.get(cursor) is not None for cursor in ("nextCursor", "next_cursor"))
            data, path = data[key], (*path, key)
    listing = _whole([data] if _gemini_list(data) else data, source, path)
    if paged:
        listing.partial = True
        listing.notes.append("It has a nextCursor, so it is not the whole catalog. No tool is withdrawn.")
    return listing


def _whole(entries: object, source: str, path: Path, reader: "Reader | None" = None) -> Listing:
    if not isinstance(entries, list | dict) or (isinstance(entries, dict) and not _is_one_tool(entries)):
        raise invalid(place_of(path), f"this is not a list of tools{_what_instead(entries)}")
    if isinstance(entries, list) and all(
        isinstance(name, str) and re.fullmatch(r"[\w.-]+", name) for name in entries
    ):  # the `names` format
        entries = [{"name": name} for name in entries]
    listing, problems = read_tools(entries, source, path, reader)
    if problems:
        raise InvalidInputError(*problems)
    if isinstance(entries, dict):
        listing.partial = True
        listing.notes.append("It is one tool and not a list, so no other tool is withdrawn.")
    return listing


def _is_one_tool(entry: Json) -> bool:
    """Many files have a name and a description, so only a mark of some tool format counts."""
    if any(isinstance(_at(entry, holder, "name"), str) for holder in ("function", "toolSpec")):
        return not _why_skipped(entry)
    is_marked = (
        entry.get("type") == "function"
        or entry.keys() & {"inputSchema", "input_schema", *_GEMINI_SCHEMAS}
        or any(_at(entry, "parameters", key) is not None for key in ("type", "properties"))
        or _reader(entry, ()) is _wordpress
    )
    return bool("name" in entry and is_marked and not _why_skipped(entry))


def _what_instead(data: object) -> str:
    """Goes on from "this is not a list of tools"."""
    expected = "expected MCP, OpenAI, Anthropic, Gemini or Bedrock tools, or WordPress abilities"
    if not isinstance(data, dict) or not data:
        return f"; {expected}"
    if "name" in data:
        why = _why_skipped(data) or "it has no schema, such as `inputSchema`. If it is one, put it in a list"
        return f", nor plainly one tool: {why}"
    return f", but a mapping with the keys {some(map(quoted, data), 5)}; {expected}, as a list"


def _gemini_list(entry: object) -> str | None:
    return next(
        (key for key in _GEMINI_LISTS if isinstance(entry, dict) and isinstance(entry.get(key), list)), None
    )


def _flattened(entries: list[Any] | Json, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(entries, dict):
        yield path, entries
        return
    for index, entry in enumerate(entries):
        if key := _gemini_list(entry):
            yield from (((*path, index, key, number), inner) for number, inner in enumerate(entry[key]))
        else:
            yield (*path, index), entry


def _why_skipped(entry: Json) -> str | None:
    kind = entry.get("type")
    kind = kind.strip().lower() if isinstance(kind, str) else kind
    if kind not in (None, "function") and not (kind == "custom" and "input_schema" in entry):
        return f"its type is {quoted(kind)}, not a function"
    given = [key for key, value in entry.items() if value is not None]
    if len(given) == 1 and isinstance(entry[given[0]], dict) and given[0] not in _HOLDERS:
        return f"{quoted(given[0])} is the provider's own, not a function"
    if "runtime_tool_id" in entry and entry.get("allowed") is not True:
        return f"the snapshot does not allow {quoted(entry['runtime_tool_id'])}"
    return None


def _why_not_for_models(entry: Json) -> str | None:
    audience = _at(entry, "_meta", "ui", "visibility")
    if isinstance(audience, list) and "model" not in audience:
        return "is only for its server's own app"
    return "runs only as a task" if _at(entry, "execution", "taskSupport") == "required" else None


_HOLDERS = {"function", "toolSpec", "inputSchema", "input_schema", "parameters", "name"}


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def read_tools(
    entries: list[Any] | Json, source: str, path: Path = ("tools",), reader: "Reader | None" = None
) -> tuple[Listing, list[Problem]]:
    """The valid tools of a list, or the one tool, and what is wrong with the others."""
    listing = Listing(source_name(source))
    problems: list[Problem] = []
    places: dict[str, str] = {}
    for at, entry in _flattened(entries, path):
        if len(problems) > MOST_PROBLEMS:
            listing.partial = True
            break
        place = place_of(at)
        if not isinstance(entry, dict):
            problems.append(Problem(place, f"a tool must be a mapping, not {quoted(entry)}"))
            continue
        if why := _why_skipped(entry):
            listing.notes.append(f"Skipped {place}: {why}.")
            continue
        read = reader or _reader(entry, at)
        if read is _anthropic and entry.keys() & {"annotations", "output_schema", "meta"}:
            read, entry = _mcp, _as_on_the_wire(entry)
        listing.wordpress |= read is _wordpress
        try:
            offer = _parse(read(entry, listing.notes), at)
        except InvalidInputError as error:
            problems += error.problems
            continue
        if (first := places.setdefault(offer.name, place)) == place:
            listing.offers.append(offer)
            if why := _why_not_for_models(entry):
                listing.not_for_models[offer.name] = why
        else:
            problems.append(Problem(f"{place}.name", f"{quoted(offer.name)} is also the name of {first}"))
    return listing, problems


# Each reader gives, for each of Offer's fields, the key that the source uses and the value.
Fields = dict[str, tuple[str, Any]]
Reader = Callable[[Json, list[str]], Fields]


def _parse(fields: Fields, path: Path) -> Offer:
    try:
        return Offer.parse({name: value for name, (_, value) in fields.items()})
    except InvalidInputError as error:
        within = f"{place_of(path)}." if path else ""
        renamed = (Problem(within + fields[p.place][0], p.cause) for p in error.problems)
        raise InvalidInputError(*renamed) from None


def _reader(entry: Json, path: Path) -> Reader:
    if set(path) & set(_GEMINI_LISTS) or entry.keys() & set(_GEMINI_SCHEMAS):
        return _gemini
    if isinstance(entry.get("toolSpec"), dict) or isinstance(_at(entry, "inputSchema", "json"), dict):
        return _bedrock
    if "runtime_tool_id" in entry:
        return _codebox
    if "inputSchema" in entry:
        return _mcp
    if isinstance(entry.get("function"), dict) or "parameters" in entry:
        return _openai
    name = entry.get("name")
    if isinstance(name, str) and "/" in name and entry.keys() & {"label", "category", "meta"}:
        return _wordpress
    return _anthropic if "input_schema" in entry else _mcp


def _as_on_the_wire(entry: Json) -> Json:
    """An MCP tool that the Python SDK's model_dump() wrote with its own names for the fields."""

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


def _gemini(entry: Json, notes: list[str]) -> Fields:
    if key := next((key for key in _GEMINI_SCHEMAS if entry.get(key) is not None), None):
        return _taking(entry, input_schema=key)
    return _taking(entry | {"parameters": from_gemini(entry.get("parameters"))}, input_schema="parameters")


def _bedrock(entry: Json, notes: list[str]) -> Fields:
    spec = entry.get("toolSpec", entry)
    given = spec.get("inputSchema")
    schema = {"inputSchema.json": given.get("json", given) if isinstance(given, dict) else given}
    return _taking(spec | schema, "toolSpec." * (spec is not entry), input_schema="inputSchema.json")


def _codebox(entry: Json, notes: list[str]) -> Fields:
    return {"name": ("runtime_tool_id", entry["runtime_tool_id"])}


def _wordpress(entry: Json, notes: list[str]) -> Fields:
    fields = _taking(entry, **{key: key for key in ("label", "category", "input_schema", "output_schema")})
    key, schema = fields["input_schema"]
    kind = schema.get("type", "object") if isinstance(schema, dict) else "object"
    if kind == "null":
        fields[key] = key, None
    elif "object" not in (kind if isinstance(kind, list) else [kind]):
        fields[key] = key, {"type": "object", "properties": {"input": schema}, "required": ["input"]}
        notes.append(f"{quoted(entry.get('name'))} takes one bare value, so the model passes it as `input`.")
    meta = entry.get("meta")
    marks = meta.get("annotations") if isinstance(meta, dict) else None
    names = zip(("readonly", "destructive", "idempotent"), HINTS, strict=False)
    hints = {hint: marks.get(mark) for mark, hint in names} if isinstance(marks, dict) else None
    return fields | {"annotations": ("meta.annotations", _given(hints))}
