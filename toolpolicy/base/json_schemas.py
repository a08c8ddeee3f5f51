"""Checking that a JSON value is a JSON Schema."""

from functools import reduce
from operator import getitem
from typing import Any

import jsonschema_rs

from .jsondata import JsonText, Path, json_object, place_of
from .words import quoted

_DRAFTS = (
    "https://json-schema.org/draft/2020-12/schema",
    "http://json-schema.org/draft-07/schema#",
    "http://json-schema.org/draft-04/schema#",
)


def json_schema(value: object, depth: int) -> JsonText:
    """Check a JSON Schema. Any common draft will do, and no `$schema` or `$ref` is ever fetched."""
    if isinstance(value, JsonText):
        return value
    text = json_object(value, depth)
    schema = text.value
    if any(jsonschema_rs.meta.is_valid({**schema, "$schema": draft}) for draft in _DRAFTS):
        return text
    path = _first_mistake(schema)
    found = quoted(reduce(getitem, path, schema))
    raise ValueError(f"is not a valid JSON Schema: {place_of(path)} cannot be {found}")


def _first_mistake(schema: dict[str, Any]) -> Path:
    """The place of one mistake, found by halving the schema with `is_valid`, which is cheap.

    `validate` alone would name it, but gathers every mistake under an `anyOf` first: a schema of 10 kB can
    take it a second and 190 MB. The `jsonschema` package also takes many seconds over a large one.
    """
    draft = _DRAFTS[1] if "draft-0" in str(schema.get("$schema")) else _DRAFTS[0]
    path: Path = ()
    item: Any = schema

    def alone(children: list[tuple[Any, Any]]) -> dict[str, Any]:
        """The schema, with nothing in it but these children of `item`."""
        part: Any = dict(children) if isinstance(item, dict) else [child for _, child in children]
        for step in reversed(path):
            part = [part] if isinstance(step, int) else {step: part}
        return {**part, "$schema": draft}

    children: list[tuple[Any, Any]] = list(schema.items())
    while children:
        if len(children) > 1:
            halves = children[: len(children) // 2], children[len(children) // 2 :]
            wrong = next((half for half in halves if not jsonschema_rs.meta.is_valid(alone(half))), None)
            if wrong is None:  # wrong only together, as a repeated entry is
                return path
            children = wrong
        elif isinstance(children[0][1], dict | list):
            path, item = (*path, children[0][0]), children[0][1]
            children = list(item.items() if isinstance(item, dict) else enumerate(item))
        else:
            break
    try:
        jsonschema_rs.meta.validate(alone(children))
    except jsonschema_rs.ValidationError as error:
        return (*path, *(step for step, _ in children))[: len(error.instance_path)]
    return path


def input_schema(value: object, depth: int) -> JsonText:
    text = json_schema(value, depth)
    if isinstance(value, dict) and "object" not in value.get("type", "object"):
        raise ValueError("must have the type 'object', because a tool's arguments are one")
    return text
