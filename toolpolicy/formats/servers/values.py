"""Taking values out of a client's file."""

import re
from fnmatch import fnmatchcase
from typing import Any

from ...base.errors import invalid


def at(data: object, path: str) -> Any:
    """The value at a dotted path, or None. Editors write `a.b` either as one key or as two levels."""
    if not isinstance(data, dict):
        return None
    if path in data:
        return data[path]
    cuts = (index for index, character in enumerate(path) if character == ".")
    found = (at(data.get(path[:cut]), path[cut + 1 :]) for cut in cuts)
    return next((value for value in found if value is not None), None)


def text(value: object, place: str) -> str:
    if isinstance(value, int | float):
        return str(value).lower()
    if not isinstance(value, str | None):
        raise invalid(place, "must be text")
    if value and re.search("[\0\ud800-\udfff]", value):
        raise invalid(place, "holds a character that cannot be passed on")
    return value or ""


def text_list(given: object, place: str) -> tuple[str, ...]:
    if not isinstance(given, list | None):
        raise invalid(place, "must be a list")
    return tuple(text(item, f"{place}[{index}]") for index, item in enumerate(given or ()))


def text_map(given: object, place: str) -> dict[str, str]:
    if given != [] and not isinstance(given, dict | None):
        raise invalid(place, "must be a mapping from names to text")
    pairs = given.items() if isinstance(given, dict) else ()
    return {text(key, place): text(value, f"{place}.{key}") for key, value in pairs if value is not None}


def names(given: object, place: str) -> list[str]:
    """A list of names. One string stands for a list, with commas between its entries."""
    listed = given.split(",") if isinstance(given, str) else text_list(given, place)
    return [name.strip() for name in listed if name.strip()]


def matches(name: str, pattern: str, *, any_case: bool) -> bool:
    if any_case:
        name, pattern = name.lower(), pattern.lower()
    return name == pattern or fnmatchcase(name, pattern)
