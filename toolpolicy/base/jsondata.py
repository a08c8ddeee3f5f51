"""JSON values that both databases can hold, within the limits."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .words import quoted

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 64
# What a value that an alias or a shared reference repeats counts for, on top of its text. Without it a
# file of a few lines could stay under the size limit and still take gigabytes of memory.
REPEAT_BYTES = 32
TOO_LARGE = "is over the size limit of 64 MiB"
TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"

_CONTAINERS = (dict, list, tuple)
_LARGEST_NUMBER = 10**4000  # Python reads and writes no more than 4,300 digits
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

Path = tuple[str | int, ...]


class JsonText(str):
    """A JSON value kept as text: immutable, in its key order, and with `1` unequal to `true`."""

    __slots__ = ()

    @classmethod
    def of(cls, value: object) -> "JsonText":
        return cls(json.dumps(value, ensure_ascii=False, separators=(",", ":")))

    @property
    def value(self) -> Any:
        """A fresh copy, which the caller may change."""
        return json.loads(self)


def place_of(path: Path) -> str:
    """`("projections", 3, "modes")` as `projections[3].modes`."""
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step}" if _is_plain(step) else f"[{quoted(step)}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")


def _is_plain(key: str) -> bool:
    return 0 < len(key) <= 200 and key.isprintable()


def text_fault(text: str) -> str | None:
    """Why a database could not hold this text, or None if both can."""
    found = _UNSTORABLE.search(text)
    if not found:
        return None
    return "contains a NUL character" if found[0] == "\0" else "contains a lone surrogate, which is not text"


def containers(value: object, depth: int = 0) -> list[Any]:
    """The mappings and lists in `value`. Raises ValueError past the size or the nesting limit.

    One that is shared is counted as often as it occurs but is not expanded, so a bomb is refused at once.
    """
    found: list[Any] = []
    level: dict[int, Any] = {id(value): value} if isinstance(value, _CONTAINERS) else {}
    occurrences, size = {id(value): 1}, 0
    while level:
        if depth >= MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        found += level.values()
        below: dict[int, Any] = {}
        counts: dict[int, int] = {}
        for identity, container in level.items():
            times = occurrences[identity]
            size += (times + (times - 1) * REPEAT_BYTES) * len(container)
            for member in _members(container):
                if isinstance(member, str):
                    size += times * len(member)
                elif isinstance(member, _CONTAINERS):
                    below[id(member)] = member
                    counts[id(member)] = counts.get(id(member), 0) + times
            if size > MAX_BYTES:
                raise ValueError(TOO_LARGE)
        level, occurrences, depth = below, counts, depth + 1
    return found


def _members(container: Any) -> Sequence[object]:
    return (*container, *container.values()) if isinstance(container, dict) else container


def walk(value: object, path: Path = ()) -> Iterator[tuple[Path, object]]:
    """Every value inside `value` with its path, in order. Only for a value that is within the limits."""
    yield path, value
    if isinstance(value, _CONTAINERS):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(child, (*path, step))


def _fault(item: object) -> str | None:
    if isinstance(item, str):
        return text_fault(item)
    if isinstance(item, dict):
        if not all(isinstance(key, str) for key in item):
            return "has a key that is not text"
        return text_fault("".join(item))
    if isinstance(item, float) and not math.isfinite(item):
        return "is NaN or infinite, which JSON cannot hold"
    if isinstance(item, int) and abs(item) >= _LARGEST_NUMBER:
        return "has too many digits"
    if item is None or isinstance(item, int | float | list | tuple):
        return None
    return f"is a {type(item).__name__}, which JSON cannot hold"


def json_object(value: object, depth: int) -> JsonText:
    """Check a JSON object that stands `depth` levels down in an exported policy file."""
    if isinstance(value, JsonText):
        return value
    if value == []:  # PHP's spelling of {}
        value = {}
    if not isinstance(value, dict):
        raise ValueError(f"must be a JSON object, not {quoted(value)}")
    members = (member for container in containers(value, depth) for member in _members(container))
    if _fault(value) or any(map(_fault, members)):
        path, item = next(found for found in walk(value) if _fault(found[1]))
        raise ValueError(f"{place_of(path)} {_fault(item)}".lstrip())
    return JsonText.of(value)
