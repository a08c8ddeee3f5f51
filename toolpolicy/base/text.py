"""YAML and JSON text, read as people save it and written so that it reads back the same."""

import json
import re
from collections import Counter
from typing import Any, NamedTuple

import yaml

from .errors import InvalidInputError, NotTextError, Problem, invalid
from .fields import MAX_ENTRIES
from .jsondata import (
    MAX_BYTES,
    MAX_DEPTH,
    REPEAT_BYTES,
    TOO_DEEP,
    TOO_LARGE,
    containers,
    place_of,
    text_fault,
    walk,
)
from .words import quoted

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SafeDumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)

# YAML 1.2's plain scalars. PyYAML follows 1.1, where the tools `on` and `no` would be booleans.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_INTEGER = re.compile(r"[-+]?[0-9]+\Z")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?\Z")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)\Z", re.IGNORECASE)
# Under such a key stands free-form JSON, whose lists have no limit of their own.
_FREE_FORM = re.compile(r"schema|annotations|parameters|^x-", re.IGNORECASE)
_OPENS_LIKE_JSON = re.compile(r'\s*(?://|/\*|[\[{][\s\[{]*(?:"|//|/\*))')
_YAML_WORD = re.compile(r"[\w'#&*<~./-]")  # how an unquoted value, an anchor or a YAML comment starts
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT_START = re.compile(r"(?<![^\s,\[{])/[/*]")  # but not inside an unquoted URL or path
_JSON_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])", re.DOTALL)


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


def load_json(text: str) -> Any:
    """Read JSON and nothing else, refusing duplicate keys."""
    duplicates: list[Problem] = []
    try:
        data = _strict_json(text, duplicates)
    except json.JSONDecodeError as error:
        raise _json_mistake(error) from None
    if duplicates:
        raise InvalidInputError(*duplicates)
    return data


def _json_or_yaml(text: str, duplicates: list[Problem]) -> Any:
    try:
        return _json_with_comments(text, duplicates)
    except json.JSONDecodeError as error:
        if _is_broken_json(text, error.pos):
            raise _json_mistake(error) from None
    return _YamlReader(duplicates).read(text)


def _is_broken_json(text: str, mistake_at: int) -> bool:
    r"""Whether it was meant as JSON, which YAML would misread.

    YAML takes `"D:\env"` for an escape, and a missing comma or a `//` comment for part of a value.
    """
    if not _OPENS_LIKE_JSON.match(text):
        return False
    has_comments = _COMMENT_START.search(re.sub(_STRING, "", text))
    return bool(has_comments) or not _YAML_WORD.match(text, mistake_at)


def _json_mistake(error: json.JSONDecodeError) -> InvalidInputError:
    cause = f"not valid JSON: {re.sub(' at$', ' here', error.msg)}"
    return invalid(f"line {error.lineno}, column {error.colno}", cause)


def _json_with_comments(text: str, duplicates: list[Problem]) -> Any:
    """Editors' settings have comments and trailing commas. Blanking them keeps each line and column.

    The libraries fall short: json5 takes over ten seconds a megabyte, json-with-comments shifts the
    line numbers, and pyjson5 and python-rapidjson give none.
    """
    try:
        return _strict_json(text, duplicates)
    except json.JSONDecodeError as error:
        if not text.startswith(("/", ",", "]", "}"), error.pos):
            raise
    for pattern in (_JSON_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    return _strict_json(text, duplicates)


def _strict_json(text: str, duplicates: list[Problem]) -> Any:
    repeated: dict[int, tuple[object, list[str]]] = {}  # holding each mapping keeps its id its own

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeated[id(result)] = (result, [key for key, times in counts.items() if times > 1])
        return result

    try:
        data = json.loads(text, object_pairs_hook=mapping)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise invalid("", f"the document {TOO_DEEP}") from None
    except ValueError:
        raise invalid("", "the document has a number with too many digits") from None
    if text.count("{") + text.count("[") > MAX_DEPTH:  # most contexts are spared the look
        require_within_limits(data)
    if repeated:
        duplicates += [
            Problem(place_of((*path, key)), "this key is given twice")
            for path, item in walk(data)
            if id(item) in repeated
            for key in repeated[id(item)][1]
        ]
    return data


def require_within_limits(data: object) -> None:
    try:
        containers(data)
    except ValueError as error:
        raise invalid("", f"the document {error}") from None


class _Node(NamedTuple):
    value: Any
    height: int = 0


class _YamlReader:
    """Builds plain values from the parser's events, so that each limit applies before the work is done.

    The loaders of PyYAML, yamlcore and ruamel.yaml accept an alias bomb, and take two to six times as long.
    Deep nesting crashes the process in ruamel.yaml, yaml-rs and py-yaml12.
    """

    def __init__(self, duplicates: list[Problem]) -> None:
        self.duplicates = duplicates
        self.anchors: dict[str, tuple[_Node, int]] = {}  # with what each repeat adds to the size
        self.expanded = 0  # what aliases have added so far
        self.values = 0
        self.keys: list[str] = []  # on the way to the value that is being read

    def read(self, text: str) -> Any:
        self.budget = MAX_BYTES - len(text)
        self.events = yaml.parse(text, _Loader)
        data = None
        try:
            for event in self.events:
                if isinstance(event, yaml.DocumentStartEvent):
                    value = self._node(next(self.events), 0).value
                    if value is not None and data is not None:
                        raise invalid(_line(event), "a second YAML document starts here; a file holds one")
                    data = data if value is None else value
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            place = f"line {mark.line + 1}, column {mark.column + 1}" if mark else ""
            if "nesting depth" in str(error.problem):  # the parser looks ahead, and has its own limit
                raise invalid(place, f"the document {TOO_DEEP}") from None
            raise invalid(place, f"not valid YAML: {error.problem}{_hint(text, mark)}") from None
        except (yaml.YAMLError, UnicodeError):
            found = yaml.reader.Reader.NON_PRINTABLE.search(text)
            line = text.count("\n", 0, found.start() if found else 0) + 1
            fault = text_fault(found[0]) if found else None
            raise invalid(f"line {line}", fault or "contains a character that YAML does not allow") from None
        return data

    def _size_at(self, mark: Any) -> int:
        return int(mark.index) + self.expanded + self.values * REPEAT_BYTES

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag and event.tag not in _TAGS:
            raise invalid(_line(event), f"{quoted(event.tag)} is read as a YAML tag; put the value in quotes")
        start = self._size_at(event.start_mark) if event.anchor else 0
        self.values += 1
        if isinstance(event, yaml.ScalarEvent):
            node, end = _Node(_scalar(event)), event
        elif depth >= MAX_DEPTH:
            raise invalid(_line(event), f"the document {TOO_DEEP}")
        elif isinstance(event, yaml.MappingStartEvent):
            node, end = self._mapping(depth + 1)
        else:
            node, end = self._list(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = node, self._size_at(end.end_mark) - start
        return node

    def _alias(self, event: Any, depth: int) -> _Node:
        if event.anchor not in self.anchors:
            cause = "is read as an alias, but no anchor has that name; put a pattern in quotes"
            raise invalid(_line(event), f"*{event.anchor} {cause}")
        node, size = self.anchors[event.anchor]
        self.expanded += size
        if self.expanded > self.budget:
            raise invalid(_line(event), f"with its aliases expanded, the file {TOO_LARGE}")
        if depth + node.height > MAX_DEPTH:
            raise invalid(_line(event), f"the document {TOO_DEEP}")
        return node

    def _list(self, depth: int) -> tuple[_Node, Any]:
        items, height, entries = [], 0, 0
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            child = self._node(event, depth)
            items.append(child.value)
            entries += not (
                child.value and isinstance(child.value, dict)
            )  # a section has any number of records
            if entries == MAX_ENTRIES + 1 and not any(map(_FREE_FORM.search, self.keys)):
                name = f"the list {quoted(self.keys[-1])}" if self.keys else "the list"
                raise invalid(
                    _line(event), f"{name} is over the limit of {MAX_ENTRIES:,} entries for one list"
                )
            height = max(height, child.height)
        return _Node(items, height + 1), event

    def _mapping(self, depth: int) -> tuple[_Node, Any]:
        items: dict[str, Any] = {}
        written, height = set(), 0
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise invalid(_line(event), "a key must be text")
            self.keys.append(event.value)
            child = self._node(next(self.events), depth)
            key = self.keys.pop()
            if key in written:
                self.duplicates.append(Problem(_line(event), f"the key {quoted(key)} is given twice"))
            elif key == "<<" and not event.style:
                for merged in child.value if isinstance(child.value, list) else [child.value]:
                    if not isinstance(merged, dict):
                        raise invalid(_line(event), "<< takes a mapping, or a list of mappings")
                    items |= {name: item for name, item in merged.items() if name not in items}
            else:
                items[key] = child.value
            written.add(key)
            height = max(height, child.height)
        return _Node(items, height + 1), event


def _line(event: Any) -> str:
    return f"line {event.start_mark.line + 1}"


def _hint(text: str, mark: Any) -> str:
    lines = text.split("\n", mark.line + 1) if mark else []
    line = "".join(lines[mark.line : mark.line + 1]) if mark else ""
    if line.startswith("```"):
        return "; remove the Markdown code fence"
    if "\t" in line:
        return "; indent with spaces, not tabs"
    if "\xa0" in "".join(lines[:-1]) + line:
        return "; replace the no-break spaces on or above this line with plain ones"
    return "; put a pattern that starts with * in quotes" if re.search(r"[\s\[,]\*", line) else ""


def _scalar(event: Any) -> object:
    text: str = event.value
    if event.style or (event.tag or "").endswith(":str"):
        return text
    if len(text) <= 5 and text.lower() in _WORDS and text in (text.lower(), text.title(), text.upper()):
        return _WORDS[text.lower()]
    if _INTEGER.match(text):
        try:
            return int(text)
        except ValueError:
            raise invalid(_line(event), "this number has too many digits") from None
    if _NOT_FINITE.match(text):
        return float(text.replace(".", ""))
    return float(text) if _FLOAT.match(text) else text


class _Dumper(_SafeDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: Any, text: str) -> Any:
    style: str | None
    if _FLOAT.match(text) or _NOT_FINITE.match(text) or not text.replace("\n", "").isprintable():
        style = '"'
    else:
        style = (
            "|" if "\n" in text.rstrip("\n") and not text.endswith("\n\n") else '"' if "\n" in text else None
        )
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _represent_text)


def dump_yaml(data: object) -> str:
    """One value on each line, so that a change to a policy in git is a small diff."""
    return str(yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000))


def dump_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
