"""The activity's JSON as the lines of a file."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from ..base.jsondata import JsonText
from ..formats import spreadsheet

_COLUMNS = (
    *("time", "count", "kind", "caller", "run", "profile", "tool", "action", "approval"),
    *("reasons", "watched", "revision", "context", "arguments"),
)


def as_json_lines(rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    return (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def as_csv(rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    return spreadsheet.lines(chain([_COLUMNS], ([_cell(row.get(key)) for key in _COLUMNS] for row in rows)))


def _cell(value: object) -> object:
    if isinstance(value, list):
        return " ".join(value)
    return JsonText.of(value) if isinstance(value, dict) else value


EXPORTS = {"csv": as_csv, "jsonl": as_json_lines}
