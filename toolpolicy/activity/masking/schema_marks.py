"""The arguments that a tool's schema marks as secret, or as a shell command."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import jsonschema_rs

from ...base.jsondata import JsonText, walk

Schema = dict[str, Any]

_MARKS = ("writeOnly", "secret", "sensitive", "x-secret", "x-sensitive")
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
# The keywords whose schemas describe the same value, and those whose schemas describe members with no name.
_SAME_VALUE = ("anyOf", "oneOf", "allOf", "if", "then", "else", "dependentSchemas", "dependencies")
_OTHER_PROPERTIES = ("additionalProperties", "unevaluatedProperties")
_ITEMS = ("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema")


@dataclass
class SchemaMarks:
    """A name that is marked anywhere in a schema is secret at any depth, since a call may not fit it."""

    names: set[str] = field(default_factory=set)  # in lower case
    patterns: set[str] = field(default_factory=set)
    # For each schema that marks the arguments it does not list, those that it lists.
    all_but: list[set[str]] = field(default_factory=list)
    commands: set[str] = field(default_factory=set)  # the names with `format: shell`, in lower case

    def covers(self, name: str, depth: int) -> bool:
        if name.lower() in self.names:
            return True
        if self.patterns and any(_matches(pattern, name) for pattern in self.patterns):
            return True
        return bool(self.all_but) and depth == 0 and any(name not in listed for listed in self.all_but)


@lru_cache(maxsize=1024)
def marks_of(*schemas: JsonText | None) -> SchemaMarks:
    marks = SchemaMarks()
    for text in filter(None, schemas):
        _Document(text.value).add_to(marks)
    return marks


class _Document:
    """One schema, with what its references can mean."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._parts = [part for _, part in walk(root) if isinstance(part, dict)]
        self._resources = [root, *(part for part in self._parts if isinstance(part.get("$id"), str))]
        self._named: dict[str, list[Schema]] = defaultdict(list)
        for part in self._parts:
            for keyword in ("$anchor", "$dynamicAnchor", "$id", "id"):
                if isinstance(part.get(keyword), str):
                    self._named[_last_name(part[keyword])].append(part)

    def add_to(self, marks: SchemaMarks) -> None:
        for part in self._parts:
            marks.commands.update(name.lower() for name in _commands(part.get("properties")))
        if not any(map(_is_marked, self._parts)):
            return
        for part in self._parts:
            marks.names.update(name.lower() for name in self._secret_keys(part.get("properties")))
            marks.patterns.update(self._secret_keys(part.get("patternProperties")))
        for part in self._reached(self._root, _SAME_VALUE):
            if _is_marked(part):
                marks.all_but.append(set())
            elif self._holds_secret([part.get(keyword) for keyword in _OTHER_PROPERTIES]):
                marks.all_but.append(set(part.get("properties", ())))

    def _secret_keys(self, schemas: object) -> list[str]:
        found = schemas.items() if isinstance(schemas, dict) else ()
        return [key for key, schema in found if self._holds_secret(schema)]

    def _holds_secret(self, schema: object) -> bool:
        return any(map(_is_marked, self._reached(schema, _SAME_VALUE + _OTHER_PROPERTIES + _ITEMS)))

    def _reached(self, start: object, keywords: tuple[str, ...]) -> Iterator[Schema]:
        waiting, seen = [start], set()
        while waiting:
            part = waiting.pop()
            if isinstance(part, list):
                waiting += part
            elif isinstance(part, dict) and id(part) not in seen:
                seen.add(id(part))
                yield part
                for keyword, inner in part.items():
                    if keyword in _REFERENCES and isinstance(inner, str):
                        waiting += self._targets(unquote(inner))
                    elif keyword in keywords:
                        is_by_name = keyword.startswith("depend") and isinstance(inner, dict)
                        waiting += inner.values() if is_by_name else [inner]

    def _targets(self, reference: str) -> list[Any]:
        """All that it could mean. Base URIs are not worked out, since masking too much does no harm."""
        address, _, fragment = reference.partition("#")
        if fragment.startswith("/") or not (address or fragment):
            return [_pointed_at(resource, fragment) for resource in self._resources]
        return self._named[_last_name(reference)]


def _is_marked(part: Schema) -> bool:
    return part.get("format") in ("password", "secret") or any(part.get(mark) is True for mark in _MARKS)


def _commands(schemas: object) -> list[str]:
    found = schemas.items() if isinstance(schemas, dict) else ()
    return [key for key, schema in found if isinstance(schema, dict) and schema.get("format") == "shell"]


def _last_name(uri: str) -> str:
    return uri.replace("#", "/").rstrip("/").rpartition("/")[2]


def _pointed_at(target: Any, pointer: str) -> object:
    for step in pointer.split("/")[1:]:
        members = {str(n): item for n, item in enumerate(target)} if isinstance(target, list) else target
        target = (
            members.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(members, dict) else None
        )
    return target


@lru_cache(maxsize=4096)
def _matches(pattern: str, name: str) -> bool:
    """In linear time. A pattern that cannot be matched that way, such as a look-ahead, covers every name."""
    try:
        validator = jsonschema_rs.validator_for(
            {"pattern": pattern}, pattern_options=jsonschema_rs.RegexOptions()
        )
    except ValueError:
        return True
    return validator.is_valid(name) or validator.is_valid(name.lower())
