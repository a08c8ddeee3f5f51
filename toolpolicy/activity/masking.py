"""The copy of a call's arguments that may be kept: no secrets, and a bounded size.

`MASKED` stands wherever something was left out. As a key, it says that the object had more keys.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic_core import to_json

from ..base.jsondata import text_fault
from .credentials import holds_credential, is_secret_name, looks_random, reads_a_secret, words_of
from .schema_marks import SchemaMarks
from .secret_patterns import LABEL_KEYS, VALUE_KEYS

MASKED = "[masked]"
LONGEST_VALUE = 2_000
MOST_BYTES = 16 * 1024
ALL_MASKED = f'{{"{MASKED}":"{MASKED}"}}'
_LONGEST_KEY = 200
_DEEPEST = 16
_MOST_WORDS = 50
_SMALL = 16  # the room that a number, a mask or the punctuation around a value takes
_NO_MARKS = SchemaMarks()


def masked(arguments: Mapping[str, Any], marks: SchemaMarks = _NO_MARKS) -> str:
    """As JSON. `marks` say what the tool's schema calls secret."""
    # The room is counted in characters, and one of them can take six bytes of JSON.
    for room in (MOST_BYTES - 512, MOST_BYTES // 3, MOST_BYTES // 7):
        text = to_json(_Copy(marks, room).mapping(arguments, 0))
        if len(text) <= MOST_BYTES:
            return text.decode()
    return ALL_MASKED


def may_be_kept(text: str) -> bool:
    if len(text) > LONGEST_VALUE or (not text.isascii() and text_fault(text)):
        return False
    return not (holds_credential(text) or looks_random(text))


class _Copy:
    """One walk through a call's arguments. It stops when its room is used up, however large they are."""

    __slots__ = ("_marks", "_room")

    def __init__(self, marks: SchemaMarks, room: int) -> None:
        self._marks, self._room = marks, room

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
            if is_secret_name(name) or self._marks.covers(name, depth) or _is_labelled(name, given):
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
            is_labelled = isinstance(previous, str) and _is_label(previous, in_pair=len(given) == 2)
            kept.append(MASKED if is_labelled else self._value(value, depth))
            previous = value
        return kept


def _is_plain_key(name: str) -> bool:
    return (len(name) < 16 and name.isidentifier()) or may_be_kept(name)


def _is_label(text: str, *, in_pair: bool) -> bool:
    """As in ["--password", "x"], ["setenv", "DB_PASSWORD", "x"] and ["db.password", "x"]."""
    if (
        len(text) > 80
        or "/" in text
        or "=" in text
        or not (in_pair or text.startswith("-") or text.isupper())
    ):
        return False
    return is_secret_name(text.rpartition(".")[2])


def _is_a_command_with_a_secret(items: list[Any] | tuple[Any, ...]) -> bool:
    """As in ["curl", "-u", "a:b"], where no item alone gives it away."""
    return holds_credential(" ".join(word for word in _texts(items) if not holds_credential(word)))


def _is_labelled(name: str, beside: Mapping[Any, Any]) -> bool:
    """Whether the object's other keys say that this one holds a secret.

    As in {"name": "DB_PASSWORD", "value": "x"}, {"value": "x", "secret": true} and a login's `stdin`.
    """
    if name in ("stdin", "input"):
        return any(reads_a_secret(" ".join(_texts(other))) for other in islice(beside.values(), _MOST_WORDS))
    if _last_word(name) not in VALUE_KEYS:
        return False
    for key, other in islice(beside.items(), _MOST_WORDS):
        if isinstance(key, str) and len(key) <= _LONGEST_KEY:
            if other is True and _last_word(key) in ("secret", "sensitive", "secure", "masked"):
                return True
            if _last_word(key) in LABEL_KEYS and any(map(is_secret_name, _texts(other))):
                return True
    return False


@lru_cache(maxsize=4096)
def _last_word(name: str) -> str:
    """In the singular, so that `ParameterValues` gives `value`."""
    return words_of(name).rpartition(" ")[2].removesuffix("s")


def _texts(value: object) -> list[str]:
    """The start of a text, or of each of the first texts in a list."""
    items = value[:_MOST_WORDS] if isinstance(value, list | tuple) else [value]
    return [item[:_LONGEST_KEY] for item in items if isinstance(item, str)]
