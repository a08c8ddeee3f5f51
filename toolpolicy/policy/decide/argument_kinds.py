"""Which kind of rule suits an argument, for the form, lint and suggestions. No answer depends on it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..model.catalog import CatalogTool
from ..model.schemas import arguments_of
from ..rules.wildcard import fold

Schema = dict[str, Any]

_WORDS = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Za-z][a-z]*")


class _Signs(NamedTuple):
    """Regular expressions for what marks an argument as being of one kind."""

    formats: str  # its schema's `format`
    names: str  # the last word of its name
    vague_names: str  # these count only with one of the next two
    description: str
    pattern: str  # the start of one of the rule's patterns


_SIGNS = {
    "url": _Signs(
        "[ui]ri|url",
        "url|href",
        "uri|link|endpoint|address|site|website|webhook|source|src|target",
        r"\burls?\b",
        "https?://",
    ),
    "email": _Signs("(idn-)?email", "e?mail|b?cc", "to|from|recipient|sender|address", r"\be-?mail", ".+@"),
    "command": _Signs(
        "shell|bash", "command|cmd|cmdline", "script|line|input|run", r"\b(shell|bash)\b", "(?!)"
    ),
    "path": _Signs(
        "(file-|directory-)?path",
        "(file|dir)?path|(file|dir|path)name|file|(work)?dir|directory|directories|folder|cwd",
        "source|src|destination|dest|dst|target|from|to|root|location|input|output",
        r"\b(path|file|directory|folder)s?\b",
        r"\.{0,2}/|\*\*/|[a-z]:[/\\]",
    ),
}

# Patterns that say what they are for, whatever the argument is called.
_TELLING_PATTERNS = {"url": r"https?://[\w*]\S*", "path": r"(\.{0,2}/[^/\s]+|\*\*)/.*"}


def schemas_by_argument(tools: Iterable[CatalogTool]) -> dict[str, list[Schema]]:
    """What the tools' schemas say of each argument, by its name as they spell it."""
    found: dict[str, list[Schema]] = {}
    for text in dict.fromkeys(tool.input_schema for tool in tools):
        for name, schema in arguments_of(text.value):
            found.setdefault(name, []).append(schema)
    return found


def kind_of(name: str, schemas: dict[str, list[Schema]], patterns: Sequence[str]) -> str:
    """The kind that the argument seems to be of. It is `text` where nothing says more."""
    own = [schema for known, listed in schemas.items() if fold(known) == fold(name) for schema in listed]
    kinds = {_kind(name, schema, patterns) for schema in own or [{}]}
    return next((kind for kind in (*_SIGNS, "number") if kind in kinds), "text")


def is_path(name: str, schema: Schema) -> bool:
    """Where paths are expected anyway, so that a vague name such as `source` counts too."""
    return _kind(name, schema, ["/"]) == "path"


def _kind(name: str, schema: Schema, patterns: Sequence[str]) -> str:
    forms = _forms(schema)
    types = {one for form in forms for one in _listed(form.get("type"))} - {"array", "null"}
    if any("enum" in form for form in forms):
        return "text"
    if types and "string" not in types:
        return "number" if types <= {"integer", "number"} and not patterns else "text"
    for kind, signs in _SIGNS.items():
        if any(re.fullmatch(signs.formats, str(form.get("format"))) for form in forms):
            return kind
    words = [word.lower() for word in _WORDS.findall(name.rpartition(".")[2])]
    endings = ("".join(words[-1:]), "".join(words[-2:]))  # file_name is filename
    for kind, signs in _SIGNS.items():
        is_hinted = re.search(signs.description, str(schema.get("description", "")), re.IGNORECASE) or any(
            re.match(signs.pattern, pattern, re.IGNORECASE) for pattern in patterns
        )
        names = f"{signs.names}|{signs.vague_names}" if is_hinted else signs.names
        if any(re.fullmatch(f"(?:{names})(?:e?s)?", ending) for ending in endings):
            return kind
    for kind, telling in _TELLING_PATTERNS.items():
        if patterns and all(re.fullmatch(telling, pattern) for pattern in patterns):
            return kind
    return "text"


def _forms(schema: Schema) -> list[Schema]:
    """The schema, with those of its alternatives and of its items."""
    inner = [part for key in ("items", "anyOf", "oneOf", "allOf") for part in _listed(schema.get(key))]
    return [schema, *(form for part in inner if isinstance(part, dict) for form in _forms(part))]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
