"""The kind `text`: the whole value against patterns with `*`."""

import json

from .kind import Folders, Kind
from .number import is_number
from .wildcard import Wildcard, fold


class TextKind(Kind[Wildcard]):
    noun = "text, a number or a flag"
    longest = 100_000

    @staticmethod
    def compile(text: str, *, broad: bool) -> Wildcard:
        return Wildcard(text.strip(), fold) if broad else Wildcard(text)

    @staticmethod
    def covers(wide: Wildcard, narrow: Wildcard) -> bool:
        return wide.covers(narrow)

    def check(self, value: object, folders: Folders) -> None:
        text = json.dumps(value) if isinstance(value, bool) or is_number(value) else self.text_of(value)
        if self.never:
            folded = fold(text)
            forms = {folded, folded.strip()}
            if isinstance(value, float) and value.is_integer():
                forms.add(str(int(value)))  # most tools cannot tell 1.0 from 1
            for written, pattern in self.never.items():
                if any(map(pattern.matches, forms)):
                    raise self.ruled_out(value, written)
        if self.only and not any(pattern.matches(text) for pattern in self.only.values()):
            raise self.not_admitted(value)
