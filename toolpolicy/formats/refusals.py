"""What model providers and MCP clients are known to refuse in a tool, and mending it where that is safe.

One such tool fails a whole request or a whole list. A mend never changes which arguments a schema takes.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import jsonschema_rs

from ..base.jsondata import JsonText
from ..base.shapes import Json
from ..base.words import quoted, some
from ..policy.model.schemas import never_fetch
from .schemas import parts_of, rewritten

LONGEST_NAME = 64
LONGEST_MADE_NAME = LONGEST_NAME - len("mcp__tools__")
_ANTHROPIC_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
# Python and Rust take these in a pattern, and JavaScript in its Unicode mode does not.
_NOT_JAVASCRIPT = re.compile(r"\\[^\^$\\.*+?()\[\]{}|/\-bBdDsSwWfnrtvcxupPk0-9]|\(\?[^:=!<]|\\[wds]-[^\]]")
_CACHED = 32_768


@lru_cache(maxsize=_CACHED)
def mended(text: JsonText, format: str) -> JsonText:
    schema = given = text.value
    if format == "gemini":
        return text
    if schema.get("type") != "object":  # arguments are always an object
        schema = schema | {"type": "object"}
    if format != "anthropic":  # an MCP client may pass its list on to OpenAI
        if not schema.keys() & {"properties", "oneOf", "anyOf", "allOf", "$ref"}:
            schema = schema | {"properties": {}}
        schema = rewritten(_without_booleans(schema), _with_items)
    return text if schema == given else JsonText.of(schema)


def _with_items(part: Json) -> Json:
    kind = part.get("type")
    is_array = kind == "array" or (isinstance(kind, list) and "array" in kind)
    return part | {"items": {}} if is_array and not part.keys() & {"items", "unevaluatedItems"} else part


def _without_booleans(part: Json) -> Json:
    if not isinstance(properties := part.get("properties"), dict):
        return part
    spelt: Json = {
        name: {} if own is True else {"not": {}} if own is False else own for name, own in properties.items()
    }
    return part | {"properties": spelt}


@lru_cache(maxsize=_CACHED)
def output_for_mcp(text: JsonText) -> JsonText | None:
    """None for one that MCP cannot carry, or that the TypeScript client could not compile."""
    schema = text.value
    if schema.get("type") != "object" or not _compiles(schema):  # revision 2025-11-25 allows only objects
        return None
    return JsonText.of(_without_booleans(schema))


def _compiles(schema: Json) -> bool:
    try:
        jsonschema_rs.Draft7Validator(schema, retriever=never_fetch)
    except (jsonschema_rs.ReferencingError, ValueError):
        return False
    for part in parts_of(schema):
        patterns = [part.get("pattern"), *(part.get("patternProperties") or ())]
        if any(isinstance(pattern, str) and not _is_javascript(pattern) for pattern in patterns):
            return False
        if "id" in part or part.get("enum") == [] or ("nullable" in part and "type" not in part):
            return False
    return True


def _is_javascript(pattern: str) -> bool:
    pattern = pattern.replace("\\\\", "")
    outside_classes = re.sub(r"\[(?:\\.|[^\]])*\]", "", pattern)
    return not _NOT_JAVASCRIPT.search(pattern) and "\\-" not in outside_classes


@lru_cache(maxsize=_CACHED)
def objections(text: JsonText, provider: str) -> tuple[str, ...]:
    """What a provider still refuses, once the schema is mended."""
    return tuple(_objections(text.value, provider)) if provider in ("openai", "anthropic") else ()


def _objections(schema: Json, provider: str) -> Iterator[str]:
    at_root = ("oneOf", "anyOf", "allOf", *(("enum", "not") if provider == "openai" else ()))
    yield from (f"it has {word} at its root" for word in at_root if word in schema)
    if provider == "anthropic":
        if odd := some(
            quoted(key) for key in schema.get("properties", {}) if not _ANTHROPIC_KEY.fullmatch(key)
        ):
            yield f"a property's key must be 1 to 64 letters, digits, _, . or -, unlike {odd}"
        if not jsonschema_rs.meta.is_valid(
            schema | {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        ):
            yield "it is not valid in JSON Schema 2020-12, which has no list as items or boolean bounds"


def refusals(name: str, input_schema: JsonText, output_schema: JsonText | None) -> Iterator[str]:
    """All that is known to go wrong with one tool, with any provider or client, in whole sentences."""
    for provider in ("openai", "anthropic"):
        for objection in objections(input_schema, provider):
            yield f"{provider} is known to refuse the schema of {name!r}: {objection}."
    if len(name) > LONGEST_MADE_NAME:
        yield f"{name!r} will be over {LONGEST_NAME} characters once an MCP client puts its prefix before it."
    if output_schema and output_schema.value.get("type") == "object" and not output_for_mcp(output_schema):
        yield f"MCP clients could not compile the output schema of {name!r}, so it is offered without one."
