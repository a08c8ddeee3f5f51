"""Reading YAML 1.2 within the limits."""

import re
from typing import Any, NamedTuple

import yaml

from .errors import InvalidInputError, Problem, invalid
from .fields import MAX_ENTRIES
from .jsondata import MAX_BYTES, MAX_DEPTH, REPEAT_BYTES, TOO_DEEP, TOO_LARGE, text_fault
from .words import quoted

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

# YAML 1.2's plain scalars. PyYAML follows 1.1, where the tools `on` and `no` would be booleans.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_INTEGER = re.compile(r"[-+]?[0-9]+\Z")
FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?\Z")
NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)\Z", re.IGNORECASE)
# Under such a key stands free-form JSON, whose lists have no limit of their own.
_FREE_FORM = re.compile(r"schema|annotations|parameters|^x-", re.IGNORECASE)


class _Node(NamedTuple):
    value: Any
    height: int = 0  # the levels of lists and mappings in it, which an alias adds to its own depth


class YamlReader:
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
            raise _syntax_mistake(text, error) from None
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
            is_record = child.value and isinstance(child.value, dict)  # a section may have any number
            entries += 0 if is_record else 1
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


def _syntax_mistake(text: str, error: yaml.MarkedYAMLError) -> InvalidInputError:
    mark = error.problem_mark
    if mark is None:
        return invalid("", f"not valid YAML: {error.problem}")
    place, lines = f"line {mark.line + 1}, column {mark.column + 1}", text.split("\n", mark.line + 1)
    above, line = "".join(lines[: mark.line]), "".join(lines[mark.line : mark.line + 1])
    # The parser looks ahead along a line, so it can meet its own limit on brackets before the reader does.
    before = line[: mark.column]
    if sum(map(before.count, "[{")) - sum(map(before.count, "]}")) > MAX_DEPTH:
        return invalid(place, f"the document {TOO_DEEP}")
    return invalid(place, f"not valid YAML: {error.problem}{_hint(above, line)}")


def _hint(above: str, line: str) -> str:
    """The likely remedy for a mistake in this line, to end a message with."""
    if line.startswith("```"):
        return "; remove the Markdown code fence"
    if "\t" in line:
        return "; indent with spaces, not tabs"
    if "\xa0" in above + line:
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
    if NOT_FINITE.match(text):
        return float(text.replace(".", ""))
    return float(text) if FLOAT.match(text) else text
