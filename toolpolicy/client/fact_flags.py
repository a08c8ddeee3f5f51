"""The values of `--fact NAME=VALUE`. The command line and the hook's quick start both read them here."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ..base.errors import InvalidInputError, invalid
from ..base.read_json import load_json
from ..base.words import quoted

_OPENS_JSON = ("[", '"')


def read_facts(flags: Iterable[str]) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    for flag in flags:
        name, equals, text = flag.partition("=")
        if not name or not equals:
            raise invalid("--fact", f"must be NAME=VALUE, as in customer=c42, not {quoted(flag)}")
        if name in facts:
            raise invalid("--fact", f'{quoted(name)} is given twice; write several values as ["a", "b"]')
        try:
            facts[name] = load_json(text) if text.startswith(_OPENS_JSON) else _unquoted(text)
        except InvalidInputError as error:
            raise invalid(f"--fact {name}", str(error)) from None
    return facts


def fact_flag(name: str, value: object) -> str:
    """What `read_facts` reads back as this fact."""
    is_bare = isinstance(value, str) and not value.startswith(_OPENS_JSON) and _unquoted(value) == value
    return f"{name}={value if is_bare else json.dumps(value)}"


def _unquoted(text: str) -> Any:
    """A number, true, false, or else text. An id that only looks like a number, as 12e4 does, stays text."""
    with suppress(InvalidInputError, OverflowError):
        value = load_json(text)
        if isinstance(value, int | float) and math.isfinite(value) and json.dumps(value) == text:
            return value
    return text
