"""A changed field, taken apart for a person: the smallest parts that differ, and the words that do."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, takewhile
from operator import eq
from typing import Any, NamedTuple

from ...base.fields import Model, plain
from ...base.jsondata import JsonText
from ...base.visible import escaped, has_shape
from ..model.limits import Limit
from ..rules.rule import Files, Rule
from .diff import FieldChange

LONG = 60  # characters, past which a reader would not spot the difference between two values
_CONTEXT = 12  # words and signs that stay on each side of a marked passage
_MOST_COMPARED = 2_000  # words or items, since comparing takes quadratic time
_MODELS: dict[str, type[Model]] = {"rules[]": Rule, "rules[].files": Files, "limits[]": Limit}
_DEFAULTS = {
    path: {
        name: plain(field.default) for name, field in model.model_fields.items() if not field.is_required()
    }
    for path, model in _MODELS.items()
}


class Passage(NamedTuple):
    """A run of text that was `kept`, `removed` or `added`."""

    change: str
    text: str


def parts(change: FieldChange) -> list[FieldChange]:
    """Goes into mappings and lists of mappings, as in `rules[1].only`. A part that is absent is None."""
    return list(_parts(*change)) or [change._replace(field=f"{change.field} (only the order of its keys)")]


def _parts(path: str, before: Any, after: Any) -> Iterator[FieldChange]:
    if ascii(before) == ascii(after):  # with ==, 1 is True
        return
    if isinstance(before, dict) and isinstance(after, dict):
        defaults = _DEFAULTS.get(re.sub(r"\[\d+]", "[]", path), {})
        for key in before | after:
            old, new = (side.get(key, defaults.get(key)) for side in (before, after))
            if old is new is None and (key in before) != (key in after):  # as in a schema's `const: null`
                yield FieldChange(f"{path}.{key} is null", key in before, key in after)
            yield from _parts(f"{path}.{key}", old, new)
    elif all(isinstance(side, list) and all(isinstance(it, dict) for it in side) for side in (before, after)):
        yield from _items(path, before, after)
    else:
        yield FieldChange(path, before, after)


def _items(path: str, before: list[Any], after: list[Any]) -> Iterator[FieldChange]:
    """Each item that differs, with the old item that it most likely was. A deleted one has its old index."""
    old, new = ([ascii(item) for item in side] for side in (before, after))
    runs = [(range(a, b), range(c, d)) for _, a, b, c, d in _differing(old, new)]
    left = {at: before[at] for places, _ in runs for at in places}
    by_text = {old[at]: at for at in left}
    # An item that has only moved is paired with itself first, so that no edited item is paired with it.
    whole = {index: by_text.pop(new[index]) for _, run in runs for index in run if new[index] in by_text}
    for at in whole.values():
        del left[at]
    for places, run in runs:
        for index in run:
            alike = (at for at, item in islice(left.items(), 20) if _is_alike(item, after[index]))
            was = whole[index] if index in whole else next(alike, None)
            if was is not None and was != index and (index in whole or was not in places):
                yield FieldChange(f"{path}[{index}] position", was, index)
            if index not in whole:
                yield from _parts(f"{path}[{index}]", None if was is None else left.pop(was), after[index])
    yield from (FieldChange(f"{path}[{at}]", item, None) for at, item in left.items())


def _is_alike(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return 2 * sum(old.get(key) == value for key, value in new.items()) >= min(len(old), len(new))


def _differing(before: list[str], after: list[str]) -> list[tuple[str, int, int, int, int]]:
    """The runs that differ, as difflib gives them. Past a size, all between the equal ends is one run."""
    start = _equal_start(before, after)
    ending = _equal_start(before[start:][::-1], after[start:][::-1])
    old, new = before[start : len(before) - ending], after[start : len(after) - ending]
    if max(len(old), len(new)) > _MOST_COMPARED:
        return [("replace", start, start + len(old), start, start + len(new))]
    runs = SequenceMatcher(None, old, new).get_opcodes()
    return [(tag, a + start, b + start, c + start, d + start) for tag, a, b, c, d in runs if tag != "equal"]


def _equal_start(one: list[str], other: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


def list_edit(change: FieldChange) -> tuple[list[str], list[str]] | None:
    """The entries that were added and removed, when that is the whole story."""
    sides = change.before, change.after
    if not all(isinstance(side, list) and all(isinstance(entry, str) for entry in side) for side in sides):
        return None
    old, new = map(set, sides)
    if old == new:
        return None
    added = [entry for entry in change.after if entry not in old]
    return added, [entry for entry in change.before if entry not in new]


def passages(change: FieldChange) -> list[Passage]:
    """Two values as one text, with the words that differ marked. Empty if they need no marks."""
    if change.before in (None, "") or change.after in (None, ""):
        return []
    texts = [side if isinstance(side, str) else JsonText.of(side) for side in (change.before, change.after)]
    if all(len(text) <= LONG and all(map(has_shape, text)) for text in texts):
        return []
    old, new = (re.findall(r"\w+\s*|\W", text) for text in texts)
    found, position = [], 0
    for _, start, end, new_start, new_end in _differing(old, new):
        found.append(Passage("kept", _shortened(old[position:start])))
        found.append(Passage("removed", "".join(old[start:end])))
        found.append(Passage("added", "".join(new[new_start:new_end])))
        position = end
    found.append(Passage("kept", _shortened(old[position:])))
    return [passage for passage in found if passage.text]


def spelled_out(text: str, form: str = "<U+{:04X}>") -> str:
    """A model reads characters that a person cannot see, so whatever shows a change passes through this."""
    return escaped(text, lambda char: form.format(ord(char)), but_for="\t\n")


def _shortened(words: list[str]) -> str:
    if len(words) > 3 * _CONTEXT:
        words = [*words[:_CONTEXT], "… ", *words[-_CONTEXT:]]
    return "".join(words)
