"""Showing text that a model wrote, so that no invisible character can make two values look alike."""

import json
import re
from contextlib import suppress

from markupsafe import Markup, escape

from ...base.visible import made_visible
from ...policy.edit.showing import spelled_out

_LONGEST_INDENTED = 20_000  # indenting a deep value multiplies its size
_TEXT = re.compile(r'("(?:[^"\\]++|\\.)*+")')
_ESCAPE = re.compile(r"(\\(?:x.{2}|u.{4}|U.{8}|.))")


def as_json(value: object) -> Markup:
    """All of it. JSON tells 1 from "1", and doubles a backslash, so no text can pose as an escape."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_INDENTED:
        with suppress(RecursionError):
            text = json.dumps(value, ensure_ascii=False, indent=2)
    parts = _TEXT.split(made_visible(text))
    return Markup().join(_text(part) if index % 2 else part for index, part in enumerate(parts))


def as_key(name: str) -> Markup:
    return escape(name) if name.isascii() and name.isidentifier() else as_json(name)


def html_spelled_out(html: Markup) -> Markup:
    return Markup(spelled_out(html, "&lt;U+{:04X}&gt;"))


def _text(quoted: str) -> Markup:
    """Isolated, so that right-to-left letters cannot change places with the values beside them."""
    parts = _ESCAPE.split(quoted)
    inner = Markup().join(_marked(part) if index % 2 else part for index, part in enumerate(parts))
    return inner if quoted.isascii() else Markup('<bdi dir="ltr">{}</bdi>').format(inner)


def _marked(sequence: str) -> str:
    if sequence in ("\\\\", '\\"'):
        return sequence
    return Markup("<mark>{}</mark>").format(sequence) + "\n" * (sequence == "\\n")
