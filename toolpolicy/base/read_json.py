"""Reading JSON within the limits, strictly or as editors save their settings."""

import json
import re
from collections import Counter
from typing import Any

from .errors import InvalidInputError, Problem, invalid
from .jsondata import MAX_DEPTH, TOO_DEEP, containers, place_of, walk

_OPENS_LIKE_JSON = re.compile(r'\s*(?://|/\*|[\[{][\s\[{]*(?:"|//|/\*))')
_YAML_WORD = re.compile(r"[\w'#&*<~./-]")  # how an unquoted value, an anchor or a YAML comment starts
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT_START = re.compile(r"(?<![^\s,\[{])/[/*]")  # but not inside an unquoted URL or path
_JSON_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])", re.DOTALL)


def load_json(text: str) -> Any:
    """Read JSON and nothing else, refusing duplicate keys."""
    duplicates: list[Problem] = []
    try:
        data = _strict_json(text, duplicates)
    except json.JSONDecodeError as error:
        raise json_mistake(error) from None
    if duplicates:
        raise InvalidInputError(*duplicates)
    return data


def is_broken_json(text: str, mistake_at: int) -> bool:
    r"""Whether it was meant as JSON, which YAML would misread.

    YAML takes `"D:\env"` for an escape, and a missing comma or a `//` comment for part of a value.
    """
    if not _OPENS_LIKE_JSON.match(text):
        return False
    has_comments = _COMMENT_START.search(re.sub(_STRING, "", text))
    return bool(has_comments) or not _YAML_WORD.match(text, mistake_at)


def json_mistake(error: json.JSONDecodeError) -> InvalidInputError:
    cause = f"not valid JSON: {re.sub(' at$', ' here', error.msg)}"
    return invalid(f"line {error.lineno}, column {error.colno}", cause)


def json_with_comments(text: str, duplicates: list[Problem]) -> Any:
    """Editors' settings have comments and trailing commas. Blanking them keeps each line and column.

    The libraries fall short: json5 takes over ten seconds a megabyte, json-with-comments shifts the
    line numbers, and pyjson5 and python-rapidjson give none.
    """
    try:
        return _strict_json(text, duplicates)
    except json.JSONDecodeError as error:
        if not text.startswith(("/", ",", "]", "}"), error.pos):
            raise
    for pattern in (_JSON_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    return _strict_json(text, duplicates)


def _strict_json(text: str, duplicates: list[Problem]) -> Any:
    repeated: dict[int, tuple[object, list[str]]] = {}  # holding each mapping keeps its id its own

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeated[id(result)] = (result, [key for key, times in counts.items() if times > 1])
        return result

    try:
        data = json.loads(text, object_pairs_hook=mapping)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise invalid("", f"the document {TOO_DEEP}") from None
    except ValueError:
        raise invalid("", "the document has a number with too many digits") from None
    if text.count("{") + text.count("[") > MAX_DEPTH:  # with fewer brackets it cannot be too deep
        require_within_limits(data)
    if repeated:
        duplicates += [
            Problem(place_of((*path, key)), "this key is given twice")
            for path, item in walk(data)
            if id(item) in repeated
            for key in repeated[id(item)][1]
        ]
    return data


def require_within_limits(data: object) -> None:
    try:
        containers(data)
    except ValueError as error:
        raise invalid("", f"the document {error}") from None
