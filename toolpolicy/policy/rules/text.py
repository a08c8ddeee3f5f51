"""The kind `text`: the whole value against patterns with `*`."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from .kind import Folders, Kind, RefusedError, UnreadableError, shown, text_of
from .number import is_number
from .wildcard import Wildcard, fold

Meaning = str | Decimal  # "true", "false" or a number

_LONGEST = 100_000
_WHOLE_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.0)?")  # not 007, which is a code
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "enable", "enabled"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "off", "disable", "disabled", ""), "false"),
}


class TextPattern(NamedTuple):
    wildcard: Wildcard
    meaning: Meaning | None = None  # of a flag or a whole number under `never`, which has other spellings


class TextKind(Kind[TextPattern]):
    def __init__(self, only: Sequence[str], never: Sequence[str]) -> None:
        super().__init__(only, never)
        meanings = {pattern.meaning for pattern in self.never.values()}
        # Such a rule is about a flag, and tools disagree on whether any other word is true or false.
        self.wants_flag = not only and meanings in ({"true"}, {"false"})

    @staticmethod
    def compile(text: str, *, broad: bool) -> TextPattern:
        if not broad:
            return TextPattern(Wildcard(text))
        wildcard, folded = Wildcard(text.strip(), fold), fold(text).strip()
        if folded in ("true", "false"):
            return TextPattern(wildcard, folded)
        return TextPattern(wildcard, Decimal(folded) if _WHOLE_NUMBER.fullmatch(folded) else None)

    @staticmethod
    def covers(wide: TextPattern, narrow: TextPattern) -> bool:
        if narrow.meaning is None:
            return wide.wildcard.covers(narrow.wildcard)
        return wide.meaning == narrow.meaning or wide.wildcard.covers(Wildcard("*"))

    def at_least_as_strict_as(self, other: Kind[TextPattern]) -> bool:
        assert isinstance(other, TextKind)
        return self.wants_flag >= other.wants_flag and super().at_least_as_strict_as(other)

    def check(self, value: object, folders: Folders) -> None:
        is_spelt = isinstance(value, bool) or is_number(value)
        text = json.dumps(value) if is_spelt else text_of(value, "text, a number or a flag", _LONGEST)
        if self.never:
            self._check_never(value, fold(text))
        if self.only and not any(pattern.wildcard.matches(text) for pattern in self.only.values()):
            raise self.not_admitted(value)

    def _check_never(self, value: object, folded: str) -> None:
        forms, meanings = {folded, folded.strip()}, _meanings(folded.strip())
        if isinstance(value, float) and value.is_integer():
            forms.add(str(int(value)))  # most tools cannot tell 1.0 from 1
        for written, pattern in self.never.items():
            if any(map(pattern.wildcard.matches, forms)):
                raise self.ruled_out(value, written)
            if pattern.meaning in meanings:
                raise RefusedError(
                    "never", f"must not be {written}, and tools may read {shown(value)} as that"
                )
        if self.wants_flag and not meanings:
            raise UnreadableError(f"must be true or false, not {shown(value)}")


def _meanings(text: str) -> tuple[Meaning, ...]:
    """What a tool that wants a flag or a number may take the text for."""
    if text in ("true", "false"):
        return text, Decimal(text == "true")
    if text in _FLAGS:
        return (_FLAGS[text],)
    try:
        number = Decimal(text)
    except InvalidOperation:
        return ()
    return ("true" if number else "false", number) if number.is_finite() else ()
