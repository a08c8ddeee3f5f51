"""Holding a call's arguments against a JSON Schema."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import jsonschema_rs

from ...base.jsondata import JsonText, containers, place_of

Validate = Callable[[Mapping[str, Any]], str | None]

_LONGEST_CAUSE = 300


def validator(schema: JsonText) -> Validate:
    """A function that says what is wrong with some arguments. What cannot be checked is wrong."""
    compiled = _compiled(schema.value)

    def mismatch(arguments: Mapping[str, Any]) -> str | None:
        if isinstance(compiled, str):
            return f"The tool's schema cannot be used, so no arguments satisfy it: {compiled}."
        try:
            containers(arguments := dict(arguments))  # the validator has no limit on depth of its own
            compiled.validate(arguments)
        except jsonschema_rs.ValidationError as error:
            place = place_of(tuple(error.instance_path))
            return f"The arguments do not fit the tool's schema{place and f' at {place}'}: {_cause(error)}."
        except (TypeError, ValueError) as error:
            return f"The arguments cannot be held against the tool's schema: {_cause(error)}."
        return None

    return mismatch


def _compiled(schema: dict[str, Any]) -> "jsonschema_rs.Validator | str":
    """By the draft that it names, else by the newest in which it is valid. Otherwise, why it cannot be."""
    causes = []
    for make in (jsonschema_rs.validator_for, jsonschema_rs.Draft7Validator, jsonschema_rs.Draft4Validator):
        try:
            return make(schema, retriever=_never_fetch)
        except (jsonschema_rs.ReferencingError, ValueError) as error:
            causes.append(_cause(error))
    return causes[0]


def _never_fetch(uri: str) -> NoReturn:
    raise ValueError("a schema may refer only to its own parts")


def _cause(error: Exception) -> str:
    cause = str(getattr(error, "message", error)).partition("\n")[0]
    half = _LONGEST_CAUSE // 2  # the value comes first, and what it should be comes last
    return cause if len(cause) <= _LONGEST_CAUSE else f"{cause[:half]}...{cause[-half:]}"
