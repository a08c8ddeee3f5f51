"""The activity's JSON as the lines of a file."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from ..base.jsondata import JsonText
from ..formats import spreadsheet
from .recorded import ANSWERS, GuardrailRow

_COLUMNS = (
    *("time", "count", "kind", "caller", "run", "profile", "tool", "action", "approval"),
    *("reasons", "watched", "revision", "context", "arguments", "guardrails", "base", "cwd"),
    *("home", "real_paths", "request", "request_state", "answered_by", "facts"),
)


def as_json_lines(rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    return (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def as_csv(rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    return spreadsheet.lines(chain([_COLUMNS], map(_cells, rows)))


def guardrails_in_words(guardrails: Iterable[GuardrailRow]) -> str:
    """As in `stay in the repo: rules[0].only; no shell: deny (watching)`."""
    return "; ".join(
        one["name"] + (f": {one['rule']}" if one["rule"] else "") + ("" if one["enforce"] else " (watching)")
        for one in guardrails
    )


def answer_in_words(row: Mapping[str, Any]) -> str:
    """As in `request 3f2a: approved by ana, used`. Empty for a row that has no person's part."""
    if not (request := row.get("request")):
        return "the runtime's word" if "approval" in row else ""
    steps = [
        f"{step} by {request['by']}" if step in ANSWERS else step
        for step in request.get("times", ())
        if step != "asked"
    ]
    return f"request {request['id']}: {', '.join(steps) or request.get('state', 'no longer kept')}"


def _cells(row: Mapping[str, Any]) -> list[object]:
    row = {**row, "guardrails": guardrails_in_words(row.get("guardrails", ()))}
    if request := row.get("request"):
        row |= {"request": request["id"], "request_state": request.get("state")}
        row["answered_by"] = request.get("by")
    return [_cell(row.get(key)) for key in _COLUMNS]


def _cell(value: object) -> object:
    if isinstance(value, list):
        return " ".join(value)
    return JsonText.of(value) if isinstance(value, dict) else value


EXPORTS = {"csv": as_csv, "jsonl": as_json_lines}
