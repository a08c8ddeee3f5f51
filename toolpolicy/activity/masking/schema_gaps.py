"""Whether a schema can be held against arguments of which some were not kept."""

import json
from typing import Any

from .arguments import MASKED
from .here_documents import TEXT_NOT_KEPT

# The keywords that test nothing, and then also those that test only which arguments an object has.
_NOTES = {"$schema", "title", "description", "default", "examples", "format", "writeOnly"}
_OUTLINE = _NOTES | {"type", "properties", "required", "additionalProperties"}


def tests_what_is_missing(schema: dict[str, Any], kept: dict[str, Any]) -> bool:
    """False only where the arguments that were kept plainly fit the schema just as the whole ones did."""
    missing = {name: value for name, value in kept.items() if _is_cut(value)}
    if MASKED in kept or (missing and not schema.keys() <= _OUTLINE):
        return True
    listed, others = schema.get("properties", {}), schema.get("additionalProperties", True)
    return any(_tests(listed.get(name, others), value) for name, value in missing.items())


def _is_cut(value: object) -> bool:
    text = json.dumps(value)
    return MASKED in text or TEXT_NOT_KEPT in text


def _tests(schema: object, value: object) -> bool:
    # A value of any type may have been masked whole. One that lost a part is of the type that it had.
    harmless = _NOTES if value == MASKED else _NOTES | {"type"}
    return isinstance(schema, dict) and not schema.keys() <= harmless
