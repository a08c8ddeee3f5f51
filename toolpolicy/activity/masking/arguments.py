"""The copy of a call's arguments that may be kept: no secrets, and a bounded size.

`MASKED` stands wherever something was left out. As a key, it says that the object had more keys.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from pydantic_core import to_json

from ...base.jsondata import text_fault
from .credentials import (
    holds_credential,
    is_secret_name,
    is_source_file,
    looks_random,
    reads_a_secret,
    words_of,
)
from .echoed_text import without_echoed_text
from .here_documents import without_bodies
from .schema_marks import SchemaMarks
from .secret_patterns import FLAG_KEYS, LABEL_KEYS, TEXT_KEYS, VALUE_KEYS

MASKED = "[masked]"
ERASED = "[erased]"  # in place of what `activity erase` took out of a request for approval
LONGEST_VALUE = 2_000
MOST_BYTES = 16 * 1024
ALL_MASKED = f'{{"{MASKED}":"{MASKED}"}}'
_LONGEST_KEY = 200
_LONGEST_COMMAND = 100_000  # with its here-documents; no rule reads a longer one
_DEEPEST = 16
_MOST_WORDS = 50
_MOST_SEARCHED = 4 * MOST_BYTES  # characters; a secret takes no room, but finding it takes time
_SMALL = 16  # the room that a number, a mask or the punctuation around a value takes
_NO_MARKS = SchemaMarks()
_INPUT_KEYS = ("stdin", "input")
_MAY_BE_LABELLED = {*VALUE_KEYS, *TEXT_KEYS, *_INPUT_KEYS}


def masked(arguments: Mapping[str, Any], marks: SchemaMarks = _NO_MARKS) -> str:
    """As JSON. `marks` say what the tool's schema calls secret."""
    # The room is counted in characters, but one can take six bytes of JSON. So it may take more tries.
    for room in (MOST_BYTES - 512, MOST_BYTES // 3, MOST_BYTES // 7):
        text = to_json(_Copy(marks, room).mapping(arguments, 0))
        if len(text) <= MOST_BYTES:
            return text.decode()
    return ALL_MASKED


def masked_real_paths(real_paths: Mapping[str, Sequence[str]], arguments: str, folders: str) -> str:
    """All of them as JSON, or else MASKED, since a replay with only some would give another answer.

    `arguments` and `folders` are the call's, already masked.
    """
    text = to_json(real_paths)
    if len(text) > MOST_BYTES or not all(map(may_be_kept, chain(real_paths, *real_paths.values()))):
        return MASKED
    if MASKED in arguments:  # a piece of a secret may have been taken for a file's name
        names = {name for path in real_paths for name in re.split(r"[/\\]", path)}
        if not all(name in arguments or name in folders for name in names):
            return MASKED
    return text.decode()


def may_be_kept(text: str) -> bool:
    if len(text) > LONGEST_VALUE or (not text.isascii() and text_fault(text)):
        return False
    return not (holds_credential(text) or looks_random(text))


class _Copy:
    """One walk through a call's arguments. It stops when its room is used up, however large they are."""

    __slots__ = ("_marks", "_room", "_searched")

    def __init__(self, marks: SchemaMarks, room: int) -> None:
        self._marks, self._room, self._searched = marks, room, 0

    def mapping(self, given: Mapping[Any, Any], depth: int) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        labelled: dict[str, bool] = {}  # by a key's last word, whether the other keys call its value a secret
        for name, value in given.items():
            if self._room <= 0:
                return kept | {MASKED: MASKED}
            self._room -= _SMALL
            if not isinstance(name, str) or len(name) > _LONGEST_KEY or not self._is_plain_key(name):
                kept[MASKED] = MASKED
                continue
            self._room -= len(name)
            if (word := _last_word(name)) in _MAY_BE_LABELLED and word not in labelled:
                labelled[word] = self._is_labelled(word, given)
            if is_secret_name(name) or self._marks.covers(name, depth) or labelled.get(word):
                kept[name] = value if value is None or isinstance(value, bool) else MASKED
            elif name.lower() in self._marks.commands and isinstance(value, str):
                kept[name] = self._command(value, depth)
            else:
                kept[name] = self._value(value, depth)
        return kept

    def _command(self, command: str, depth: int) -> object:
        if len(command) > _LONGEST_COMMAND or self._searched > _MOST_SEARCHED:
            return MASKED
        kept = without_echoed_text(without_bodies(command, MASKED))
        self._searched += len(command) // 4  # parsing costs less than searching for secrets does
        return self._value(kept, depth)

    def _value(self, value: object, depth: int) -> object:
        if isinstance(value, str):
            fits = len(value) <= min(self._room, LONGEST_VALUE)
            if not (fits and self._may_search(value) and may_be_kept(value)):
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
        if (words := _texts(given)) and (not self._may_search(*words) or _is_a_command_with_a_secret(words)):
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

    def _may_search(self, *texts: str) -> bool:
        """Charge these texts to the budget for searching. Text that cannot be searched is not kept."""
        self._searched += sum(map(len, texts))
        return self._searched <= _MOST_SEARCHED

    def _is_plain_key(self, name: str) -> bool:
        return (len(name) < 16 and name.isidentifier()) or (self._may_search(name) and may_be_kept(name))

    def _is_labelled(self, word: str, beside: Mapping[Any, Any]) -> bool:
        """Whether an object's other keys say that one which ends in `word` holds a secret."""
        return any(
            not self._may_search(*_texts(other)) or _labels(key, other, word)
            for key, other in islice(beside.items(), _MOST_WORDS)
            if isinstance(key, str) and len(key) <= _LONGEST_KEY and _last_word(key) != word
        )


def _is_label(text: str, *, in_pair: bool) -> bool:
    """As in ["--password", "x"], ["setenv", "DB_PASSWORD", "x"] and ["db.password", "x"]."""
    if len(text) > 80 or "/" in text or "=" in text or is_source_file(text):
        return False
    return (in_pair or text.startswith("-") or text.isupper()) and is_secret_name(text)


def _is_a_command_with_a_secret(words: list[str]) -> bool:
    """As in ["curl", "-u", "a:b"], where no item alone gives it away."""
    return holds_credential(" ".join(word for word in words if not holds_credential(word)))


def _labels(key: str, value: object, word: str) -> bool:
    """Whether this member of an object says that another, whose key ends in `word`, holds a secret."""
    texts = _texts(value)
    if word in _INPUT_KEYS:  # {"command": "docker login --password-stdin", "stdin": "x"}
        return reads_a_secret(" ".join(texts))
    if value is True:
        return _last_word(key) in FLAG_KEYS
    if _last_word(key) in LABEL_KEYS:  # {"name": "DB_PASSWORD", ...} and {"secret_name": "db", "value": "x"}
        subject = words_of(key).rpartition(" ")[0]
        return any(map(is_secret_name, texts)) or (word in VALUE_KEYS and is_secret_name(subject))
    return word in VALUE_KEYS and any(" " not in text and is_secret_name(text, True) for text in texts)


@lru_cache(maxsize=4096)
def _last_word(name: str) -> str:
    """In the singular, so that `ParameterValues` gives `value`."""
    return words_of(name).rpartition(" ")[2].removesuffix("s")


def _texts(value: object) -> list[str]:
    """The start of a text, or of each of the first texts in a list."""
    items = value[:_MOST_WORDS] if isinstance(value, list | tuple) else [value]
    return [item[:_LONGEST_KEY] for item in items if isinstance(item, str)]
