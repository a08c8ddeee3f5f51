"""YAML and JSON text, read as people save it and written so that it reads back the same."""

import json
from typing import Any

import yaml

from .errors import InvalidInputError, NotTextError, Problem, invalid
from .jsondata import MAX_BYTES, TOO_LARGE
from .read_json import is_broken_json, json_mistake, json_with_comments
from .read_yaml import FLOAT, NOT_FINITE, YamlReader

_SafeDumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def load(source: bytes | str, problems: list[Problem] | None = None) -> Any:
    """Read one document: as JSON if it is JSON, and otherwise as YAML.

    Duplicate keys are errors. With `problems` they are added to it, to be reported with other mistakes.
    """
    if len(source) > MAX_BYTES:
        raise invalid("", f"the file {TOO_LARGE}")
    text = decode(source)
    duplicates: list[Problem] = []
    data = _json_or_yaml(text, duplicates)
    if data is None:
        raise invalid("", "the file is empty")
    if problems is not None:
        problems += duplicates
    elif duplicates:
        raise InvalidInputError(*duplicates)
    return data


def decode(source: bytes | str, encoding: str | None = None) -> str:
    """The text, without a byte-order mark. Unless `encoding` is given, bytes may be UTF-8, 16 or 32.

    The standard library tells those apart by the first bytes. Nothing is guessed, so other bytes are refused.
    """
    try:
        text = source if isinstance(source, str) else source.decode(encoding or json.detect_encoding(source))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = "is not UTF-8 or UTF-16 text; save the file as UTF-8"
        raise NotTextError(Problem(f"line {line}", cause)) from None
    return text.removeprefix("\ufeff")


def _json_or_yaml(text: str, duplicates: list[Problem]) -> Any:
    try:
        return json_with_comments(text, duplicates)
    except json.JSONDecodeError as error:
        if is_broken_json(text, error.pos):
            raise json_mistake(error) from None
    return YamlReader(duplicates).read(text)


class _Dumper(_SafeDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: Any, text: str) -> Any:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=_style(text))


def _style(text: str) -> str | None:
    """Double quotes, a block of lines, or None to leave the choice to PyYAML."""
    # PyYAML follows YAML 1.1, and would not quote `1e3`, which is a number in 1.2.
    if FLOAT.match(text) or NOT_FINITE.match(text) or not text.replace("\n", "").isprintable():
        return '"'
    if "\n" not in text:
        return None
    return "|" if "\n" in text.rstrip("\n") and not text.endswith("\n\n") else '"'


_Dumper.add_representer(str, _represent_text)


def dump_yaml(data: object) -> str:
    """One value on each line, so that a change to a policy in git is a small diff."""
    return str(yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000))


def dump_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
