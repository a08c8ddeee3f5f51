"""Holding a call's arguments against a JSON Schema."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NoReturn

import jsonschema_rs

from ...base.jsondata import JsonText, containers, place_of
from ...base.words import quoted

Validate = Callable[[Mapping[str, Any]], str | None]

_LONGEST_CAUSE = 300
_COSTLY = {"anyOf": list, "oneOf": list, "$ref": str, "$dynamicRef": str, "$recursiveRef": str}
_MOST_PARTS = 20_000  # a few definitions that refer to each other can spell millions of names


def validator(schema: JsonText) -> Validate:
    """A function that says what is wrong with some arguments. What cannot be checked is wrong."""
    compiled = _compiled(schema.value)
    explainer = cache(lambda: _compiled(json.loads(schema, object_hook=_cheap_to_explain)))

    def mismatch(arguments: Mapping[str, Any]) -> str | None:
        if isinstance(compiled, str):
            return f"The tool's schema cannot be used, so no arguments satisfy it: {compiled}."
        try:
            containers(arguments := dict(arguments))  # the validator has no limit on depth of its own
            if compiled.is_valid(arguments):
                return None
            return f"The arguments do not fit the tool's schema{_first_mistake(explainer(), arguments)}."
        except (TypeError, ValueError) as error:
            return f"The arguments cannot be held against the tool's schema: {_cause(error)}."

    return mismatch


def _cheap_to_explain(part: dict[str, Any]) -> dict[str, Any]:
    """One object of a schema, rewritten so that looking for a mistake follows a single path.

    `validate` gathers the mistakes of every branch of a choice, and follows a reference each time that it
    meets it. Under a schema that refers to itself, both are exponential in the value's depth. A condition is
    answered as `is_valid` is, which does neither. The result is only for messages, and decides nothing.
    """
    for keyword, kind in _COSTLY.items():
        if isinstance(part.get(keyword), kind) and isinstance(others := part.get("allOf", []), list):
            test = {keyword: part.pop(keyword)}
            part["allOf"] = [*others, {"if": test, "else": test if kind is str else False}]
    return part


def _first_mistake(explainer: "jsonschema_rs.Validator | str", arguments: dict[str, Any]) -> str:
    """The end of a sentence, or nothing where the mistake cannot be found cheaply."""
    try:
        if not isinstance(explainer, str):
            explainer.validate(arguments)
    except jsonschema_rs.ValidationError as error:
        place, cause = place_of(tuple(error.instance_path)), _cause(error)
        if error.schema_path[-1:] in (["else"], ["not"]):
            cause = f"{quoted(error.instance)} does not have one of the forms that are allowed there"
        return f"{place and f' at {place}'}: {cause}"
    return ""


def argument_names(schema: object) -> Iterator[str]:
    """As a rule names them: dots go into objects, and lists are walked without being named."""
    return (name for name, _ in arguments_of(schema))


def arguments_of(schema: object) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each argument's name with its schema, those nearest the top first."""
    waiting: list[tuple[str, Any, tuple[str, ...]]] = [("", schema, ())]
    for parent, part, followed in waiting:
        if not isinstance(part, dict) or len(waiting) > _MOST_PARTS:
            continue
        if isinstance(link := part.get("$ref"), str) and link not in followed:
            waiting.append((parent, _linked(schema, link), (*followed, link)))
        for keyword in ("items", "prefixItems", "anyOf", "oneOf", "allOf"):
            inner = part.get(keyword, [])
            waiting += [(parent, one, followed) for one in (inner if isinstance(inner, list) else [inner])]
        if isinstance(properties := part.get("properties"), dict):
            for name, inner in properties.items():
                yield parent + name, inner if isinstance(inner, dict) else {}
                waiting.append((f"{parent}{name}.", inner, followed))


def _linked(schema: Any, link: str) -> object:
    start, *steps = link.split("/")
    for step in steps:
        schema = schema.get(step) if isinstance(schema, dict) else None
    return schema if start == "#" else None


def _compiled(schema: dict[str, Any]) -> "jsonschema_rs.Validator | str":
    """By the draft that it names, else by the newest in which it is valid. Otherwise, why it cannot be."""
    causes = []
    for make in (jsonschema_rs.validator_for, jsonschema_rs.Draft7Validator, jsonschema_rs.Draft4Validator):
        try:
            return make(schema, retriever=never_fetch)
        except (jsonschema_rs.ReferencingError, ValueError) as error:
            causes.append(_cause(error))
    return causes[0]


def never_fetch(uri: str) -> NoReturn:
    raise ValueError("a schema may refer only to its own parts")


def _cause(error: Exception) -> str:
    cause = str(getattr(error, "message", error)).partition("\n")[0]
    half = _LONGEST_CAUSE // 2  # the value comes first, and what it should be comes last
    return cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:half]}...{cause[-half:]}"
