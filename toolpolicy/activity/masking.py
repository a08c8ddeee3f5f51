"""The copy of a call's arguments that may be kept: no secrets, and a bounded size.

`MASKED` stands wherever something was left out. As a key, it says that the object had more keys.
"""

import math
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json

from ..base.jsondata import text_fault
from .credentials import holds_credential, is_secret_name, looks_random

MASKED = "[masked]"
LONGEST_VALUE = 2_000
MOST_BYTES = 16 * 1024
ALL_MASKED = f'{{"{MASKED}":"{MASKED}"}}'
_LONGEST_KEY = 200
_DEEPEST = 16
_MOST_WORDS = 50
_SMALL = 16  # the room that a number, a mask or the punctuation around a value takes


def masked(arguments: Mapping[str, Any], secret_names: frozenset[str] = frozenset()) -> str:
    """As JSON. `secret_names` are the lower-case names that the tool's schema marks as secret."""
    # The room is counted in characters, and one of them can take six bytes of JSON.
    for room in (MOST_BYTES - 512, MOST_BYTES // 3, MOST_BYTES // 7):
        text = to_json(_Copy(secret_names, room).mapping(arguments, 0))
        if len(text) <= MOST_BYTES:
            return text.decode()
    return ALL_MASKED


def may_be_kept(text: str) -> bool:
    if len(text) > LONGEST_VALUE or (not text.isascii() and text_fault(text)):
        return False
    return not (holds_credential(text) or looks_random(text))


class _Copy:
    """One walk through a call's arguments. It stops when its room is used up, however large they are."""

    __slots__ = ("_room", "_secret_names")

    def __init__(self, secret_names: frozenset[str], room: int) -> None:
        self._secret_names, self._room = secret_names, room

    def mapping(self, given: Mapping[Any, Any], depth: int) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        for name, value in given.items():
            if self._room <= 0:
                return kept | {MASKED: MASKED}
            self._room -= _SMALL
            if not isinstance(name, str) or len(name) > _LONGEST_KEY or not _is_plain_key(name):
                kept[MASKED] = MASKED
                continue
            self._room -= len(name)
            secret = is_secret_name(name) or name.lower() in self._secret_names
            if secret or (name in ("value", "Value", "text") and _labels_a_secret(given)):
                kept[name] = value if value is None or isinstance(value, bool) else MASKED
            else:
                kept[name] = self._value(value, depth)
        return kept

    def _value(self, value: object, depth: int) -> object:
        if isinstance(value, str):
            if len(value) > self._room or not may_be_kept(value):
                return MASKED
            self._room -= len(value)
            return value
        if value is None or (isinstance(value, int) and value.bit_length() <= 64):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if depth < _DEEPEST and isinstance(value, dict | Mapping):
            return self.mapping(value, depth + 1)
        if depth < _DEEPEST and isinstance(value, list | tuple):
            return self._list(value, depth + 1)
        return MASKED

    def _list(self, given: list[Any] | tuple[Any, ...], depth: int) -> list[Any]:
        if _is_a_command_with_a_secret(given):
            return [self._value(given[0], depth), MASKED]
        kept: list[Any] = []
        previous = None
        for value in given:
            if self._room <= 0:
                return [*kept, MASKED]
            self._room -= 4
            # As in ["--password", "x"] and ["Authorization", "x"].
            labelled = _is_label(previous) and (str(previous).startswith("-") or len(given) == 2)
            kept.append(MASKED if labelled else self._value(value, depth))
            previous = value
        return kept


def _is_plain_key(name: str) -> bool:
    return (len(name) < 16 and name.isidentifier()) or may_be_kept(name)


def _is_label(text: object) -> bool:
    if not isinstance(text, str) or len(text) > 40 or "/" in text or "." in text:
        return False
    return is_secret_name(text)


def _is_a_command_with_a_secret(items: list[Any] | tuple[Any, ...]) -> bool:
    """As in ["curl", "-u", "a:b"], where no item alone gives it away."""
    words = [item[:_LONGEST_KEY] for item in items[:_MOST_WORDS] if isinstance(item, str)]
    return holds_credential(" ".join(word for word in words if not holds_credential(word)))


def _labels_a_secret(pair: Mapping[Any, Any]) -> bool:
    """As in {"name": "DB_PASSWORD", "value": "x"}."""
    labels = (pair.get(key) for key in ("name", "key", "Name", "Key", "field", "selector", "element"))
    return any(isinstance(label, str) and is_secret_name(label[:_LONGEST_KEY]) for label in labels)
