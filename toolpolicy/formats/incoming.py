"""Reading a tool catalog, in the format of MCP, a model provider, WordPress or WP Codebox."""

import re
from collections.abc import Iterator
from typing import Any

from ..base.errors import MOST_PROBLEMS, InvalidInputError, Problem, invalid
from ..base.jsondata import Path, place_of
from ..base.shapes import Json
from ..base.words import quoted, some
from . import data_machine
from .files import NEEDS_A_PROFILE, permissions_key, refuse_other_documents
from .offer import Listing, source_name
from .readers import (
    GEMINI_LISTS,
    GEMINI_SCHEMAS,
    Reader,
    as_on_the_wire,
    at_keys,
    offer_of,
    read_wordpress,
    reader_for,
)

# The keys under which a function keeps its definition. Any other lone key is a provider's own tool.
_HOLDERS = {"function", "toolSpec", "inputSchema", "input_schema", "parameters", "name"}


def read_catalog(data: object, source: str) -> Listing:
    """Read a parsed catalog file. Any tool that is not valid makes the whole file so."""
    refuse_other_documents(data)
    if isinstance(data, dict) and permissions_key(data) and "tools" not in data:
        raise invalid("", NEEDS_A_PROFILE)
    if isinstance(data, dict) and "jsonrpc" in data and "error" in data:
        raise invalid("error", "this is a JSON-RPC error, not a list of tools")
    if isinstance(data, dict) and "tool_projections" in data:
        listing = _whole(data.get("abilities"), source, ("abilities",), read_wordpress)
        return data_machine.with_tools(listing, data["tool_projections"])
    path: Path = ()
    paged = False
    # Unwrap a response or a request. `tools` comes twice, since a Codebox snapshot may stand under that key.
    for key in ("result", "toolConfig", "config", "tools", "tools"):
        if isinstance(data, dict) and (key == "tools" or "tools" not in data) and key in data:
            # The second spelling is what the Python SDK's model_dump() writes.
            paged |= any(data.get(cursor) is not None for cursor in ("nextCursor", "next_cursor"))
            data, path = data[key], (*path, key)
    listing = _whole([data] if _gemini_list(data) else data, source, path)
    if paged:
        listing.partial = True
        listing.notes.append("It has a nextCursor, so it is not the whole catalog. No tool is withdrawn.")
    return listing


def _whole(entries: object, source: str, path: Path, reader: Reader | None = None) -> Listing:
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
    if any(isinstance(at_keys(entry, holder, "name"), str) for holder in ("function", "toolSpec")):
        return not _why_skipped(entry)
    is_marked = (
        entry.get("type") == "function"
        or entry.keys() & {"inputSchema", "input_schema", *GEMINI_SCHEMAS}
        or any(at_keys(entry, "parameters", key) is not None for key in ("type", "properties"))
        or reader_for(entry, ()) is read_wordpress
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
        (key for key in GEMINI_LISTS if isinstance(entry, dict) and isinstance(entry.get(key), list)), None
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
    audience = at_keys(entry, "_meta", "ui", "visibility")
    if isinstance(audience, list) and "model" not in audience:
        return "is only for its server's own app"
    return "runs only as a task" if at_keys(entry, "execution", "taskSupport") == "required" else None


def read_tools(
    entries: list[Any] | Json, source: str, path: Path = ("tools",), reader: Reader | None = None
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
        entry = entry if reader else as_on_the_wire(entry, at)
        read = reader or reader_for(entry, at)
        listing.wordpress |= read is read_wordpress
        try:
            offer = offer_of(read(entry, listing.notes), at)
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
