"""Small pieces of messages."""

import json
import re
from collections.abc import Iterable, Mapping


def nearest(name: str, known: Iterable[str], cutoff: int = 60) -> str | None:
    """The known name that `name` is most likely a misspelling of, if any is close."""
    from rapidfuzz import fuzz, process  # slow to import, and only a mistake needs it

    spellings = {candidate.lower(): candidate for candidate in known}
    best = process.extractOne(name[:200].lower(), list(spellings), scorer=fuzz.ratio, score_cutoff=cutoff)
    return spellings[best[0]] if best else None


def slug(text: str) -> str:
    """The form of a source's name under which its tools are filed."""
    return re.sub(r"[^a-z0-9_.-]+", "-", text.lower())[:64].strip("-.")


def quoted(value: object) -> str:
    """Someone's input, short and printable enough to stand in a message."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, int) and value.bit_length() > 200:
        return "a very large number"
    text = repr(value[:300] if isinstance(value, str) else value)
    return text if len(text) <= 210 else f"{text[:200]}..."


def some(names: Iterable[str], most: int = 8) -> str:
    """A comma-separated list, cut short when it is long."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def did_you_mean(suggestion: str | None) -> str:
    return f"; did you mean {quoted(suggestion)}?" if suggestion else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def without_repeats(messages: Iterable[str]) -> list[str]:
    """Two rules may give the same message, or one may start with the sentence that the last one ended on."""
    kept: list[str] = []
    for message in dict.fromkeys(messages):
        first, _, rest = message.partition(". ")
        kept.append(rest if rest and kept and kept[-1].endswith(f" {first}.") else message)
    return kept
