"""Patterns with `*`, matched without backtracking, and the form in which `never` compares text."""

import unicodedata
from collections.abc import Callable

# Stands for text that is not known. No pattern can hold it, so only a `*` matches it.
UNKNOWN = "\0"

# Characters with no width, which macOS leaves out when it compares file names.
_INVISIBLE = dict.fromkeys(
    [0xAD, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x2070), 0xFEFF]
)
# Normalising a run of accents takes quadratic time, so long text is normalised a piece at a time.
_PIECE = 512


def fold(text: str) -> str:
    """`text` without regard to letter case or Unicode form."""
    if text.isascii():
        return text.lower()
    text = text.translate(_INVISIBLE)
    return "".join(_fold_piece(text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))


def _fold_piece(text: str) -> str:
    # Going through upper case joins the dotless i to i, as Windows and Java do.
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).upper().casefold())


class Wildcard:
    """A pattern for the whole of a text, in which `*` is any run of characters."""

    __slots__ = ("first", "last", "middle", "sample")

    def __init__(self, pattern: str, form: Callable[[str], str] = str) -> None:
        parts = [form(part) for part in pattern.split("*")]
        self.first, self.middle = parts[0], [part for part in parts[1:-1] if part]
        self.last = parts[-1] if len(parts) > 1 else None
        self.sample = UNKNOWN.join(parts)

    def matches(self, text: str) -> bool:
        if self.last is None:
            return text == self.first
        start, end = len(self.first), len(text) - len(self.last)
        if start > end or not text.startswith(self.first) or not text.endswith(self.last):
            return False
        for part in self.middle:
            found = text.find(part, start, end)
            if found < 0:
                return False
            start = found + len(part)
        return True

    def covers(self, other: "Wildcard") -> bool:
        """Whether this matches every text that `other` matches."""
        return self.matches(other.sample)

    def overlaps(self, other: "Wildcard") -> bool:
        """Whether some text matches both."""
        if other.last is None:
            return self.matches(other.first)
        if self.last is None:
            return other.matches(self.first)
        starts = self.first.startswith(other.first) or other.first.startswith(self.first)
        return starts and (self.last.endswith(other.last) or other.last.endswith(self.last))
