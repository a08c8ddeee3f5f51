"""Printing. Results go to standard output, and messages to standard error."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import click

from ..activity.replay.changes import is_loosened
from ..activity.replay.words import sentences
from ..base.jsondata import JsonText
from ..base.shapes import Json
from ..base.text import dump_json
from ..base.words import some
from ..policy.edit.diff import FieldChange, RecordChange
from ..policy.edit.impact import DIRECTIONS
from ..policy.edit.replayed import Replay
from ..policy.edit.showing import list_edit, parts, passages, spelled_out

MOST_CHANGES_SHOWN = 50
ROWS_IN_A_TABLE = 50
_MARKS = {"kept": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}  # as in git's word diff
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _safe(text: str) -> str:
    """Descriptions come from other people's servers, and must not steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def show(text: str = "", **style: Any) -> None:
    click.secho(_safe(text), **style)


def say(text: str, **style: Any) -> None:
    click.secho(_safe(text), err=True, **style)


def show_document(text: str) -> None:
    """JSON or YAML, where such characters stand only in double quotes, so escaping them changes no value."""
    click.echo(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text), nl=False)


def show_json(data: object) -> None:
    show_document(dump_json(data))


def show_export(lines: Iterable[str]) -> None:
    for line in lines:
        show_document(line.replace("\r\n", "\n"))


def time_cell(iso_time: str) -> str:
    return iso_time[:19].replace("T", " ")


def show_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def show_reasons(reasons: Iterable[Json], indent: str) -> None:
    for reason in reasons:
        show(f"{indent}{reason['code']}: {reason['message']}\n{indent}  Fix: {reason['fix']}")


def _brief(value: object) -> str:
    text = "none" if value is None else JsonText.of(value)
    return text if len(text) <= 100 else f"{text[:97]}..."


def _entry(text: str) -> str:
    return JsonText.of(text) if not text or " " in text else text


def _lines(part: FieldChange) -> Iterator[str]:
    """Nothing that differs is cut."""
    if edit := list_edit(part):
        signed = [*(f"+{_entry(entry)}" for entry in edit[0]), *(f"-{_entry(entry)}" for entry in edit[1])]
        yield f"{part.field}: {' '.join(signed)}"
    elif marked := passages(part):
        text = "".join(_MARKS[change].format(text) for change, text in marked)
        yield f"{part.field}: {JsonText.of(text)}"
    elif None in (part.before, part.after) and isinstance(whole := part.before or part.after, dict):
        yield f"{part.field}: {'removed' if part.after is None else 'added'}"
        yield from (f"  {key}: {JsonText.of(value)}" for key, value in whole.items())
    else:
        before, after = ("none" if side is None else JsonText.of(side) for side in (part.before, part.after))
        yield f"{part.field}: {before} -> {after}"


def show_changes(changes: Sequence[Json], indent: str = "") -> None:
    for data in changes[:MOST_CHANGES_SHOWN]:
        before, after = (data[side] and JsonText.of(data[side]) for side in ("before", "after"))
        change = RecordChange(data["kind"], data["name"], before, after)
        show(f"{indent}{change.verb} {change.kind} {change.name}")
        for field in change.fields if change.verb == "update" else ():
            for line in chain.from_iterable(map(_lines, parts(field))):
                show(f"{indent}  {spelled_out(line)}")
    if len(changes) > MOST_CHANGES_SHOWN:
        show(f"{indent}... and {len(changes) - MOST_CHANGES_SHOWN:,} more (--json lists them all)")


def _directions(effect: Json) -> Iterator[tuple[str, list[str], str]]:
    for field, verbs in DIRECTIONS.items():
        for change, verb in verbs.items():
            names = [one["name"] for one in effect.get(field, ()) if one["change"] == change]
            loud = verb.replace("wider", "WIDER").replace("more", "MORE") if change == "wider" else verb
            yield loud, names, "yellow" if change == "narrower" else "red"


def show_impact(impact: Iterable[Json], indent: str = "") -> None:
    for effect in impact:
        for verb, names, colour in (
            ("gains", effect["gained"], "green"),
            ("loses", effect["lost"], "red"),
            ("has a new definition of", effect["redefined"], "yellow"),
            *_directions(effect),
        ):
            if names:
                show(f"{indent}{effect['profile']} {verb} {some(names, 200)}", fg=colour)
        for action in effect["actions"]:
            moved = "{name} goes from {before} to {after}".format_map(action)
            show(f"{indent}{effect['profile']}: {moved}", fg="yellow")
        for location in effect.get("locations", ()):
            moved = "{name} moves from {before} to {after}".format_map(location)
            show(f"{indent}{effect['profile']}: {moved}", fg="red")


def show_replay(replay: Replay, indent: str) -> None:
    for sentence, risky in sentences(replay):
        show(indent + sentence, fg="red" if risky else None)
    for row in replay["changed"][:MOST_CHANGES_SHOWN]:
        given = _brief(row["arguments"]) if row["arguments"] else ""
        call = f"{row['profile'] or 'a context'}: {row['tool']} {given}"
        moved = "{before} -> {after} ({count:,}x)".format_map(row)
        show(f"{indent}  {call.rstrip()}: {moved}", fg="red" if is_loosened(row) else None)
    for run in replay["contexts"][:MOST_CHANGES_SHOWN]:
        sides = {"gains": run["gained"], "loses": run["lost"]}
        moves = " and ".join(f"{verb} {some(names)}" for verb, names in sides.items() if names)
        show(f"{indent}The context {_brief(run['context'])} ({run['count']:,}x) {moves}")
    if max(len(replay["changed"]), len(replay["contexts"])) > MOST_CHANGES_SHOWN:
        show(f"{indent}... and more (--json lists them all)")
