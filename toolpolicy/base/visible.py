"""Showing a person the characters that a model or a shell would read, and that they could not see."""

import re
import unicodedata
from collections.abc import Callable

_NOT_PLAIN = re.compile(r"[^ -~]")


def made_visible(text: str) -> str:
    """With an escape for each character that has no shape of its own, but for spaces and line breaks."""
    return escaped(text, lambda char: ascii(char)[1:-1], but_for="\n")


def escaped(text: str, escape: Callable[[str], str], *, but_for: str = "") -> str:
    """The same, for a text that has escapes of its own kind."""

    def shown(found: re.Match[str]) -> str:
        char = found[0]
        return char if char in but_for or has_shape(char) else escape(char)

    return _NOT_PLAIN.sub(shown, text)


def has_shape(char: str) -> bool:
    """Stricter than `isprintable`, which passes some blanks that can carry a hidden text."""
    if char.isascii():
        return char.isprintable()
    name = unicodedata.name(char, "")
    is_blank = any(word in name for word in ("VARIATION SELECTOR", "FILLER", "BLANK", "GRAPHEME JOINER"))
    return char.isprintable() and not is_blank
