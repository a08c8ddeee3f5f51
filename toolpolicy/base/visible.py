"""Showing a person the characters that a model or a shell would read, and that they could not see."""

import unicodedata


def made_visible(text: str) -> str:
    """With an escape for each character that has no shape of its own, but for spaces and line breaks."""
    return "".join(char if has_shape(char) or char == "\n" else ascii(char)[1:-1] for char in text)


def has_shape(char: str) -> bool:
    """Stricter than `isprintable`, which passes some blanks that can carry a hidden text."""
    if char.isascii():
        return char.isprintable()
    name = unicodedata.name(char, "")
    is_blank = any(word in name for word in ("VARIATION SELECTOR", "FILLER", "BLANK", "GRAPHEME JOINER"))
    return char.isprintable() and not is_blank
