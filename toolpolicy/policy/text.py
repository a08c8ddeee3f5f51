"""YAML and JSON text, read as people save it and written so that it reads back the same."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from .errors import InvalidInputError, Problem, invalid, quoted
from .jsondata import MAX_BYTES, MAX_DEPTH, TOO_DEEP, TOO_LARGE, place_of, walk

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SafeDumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)

# YAML 1.2's plain scalars. PyYAML follows 1.1, where the tools `on` and `no` would be booleans.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]+\Z")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?\Z")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)\Z", re.IGNORECASE)
_LOOKS_LIKE_JSON = re.compile(r'\s*(?://|/\*|[\[{][\s\[{]*(?:"|//|/\*))')
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_JSON_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])", re.DOTALL)


def load(source: bytes | str, problems: list[Problem] | None = None) -> Any:
    """Read one YAML or JSON document.

    Duplicate keys are errors. With `problems` they are added to it, to be reported with other mistakes.
    """
    if len(source) > MAX_BYTES:
        raise invalid("", f"the file {TOO_LARGE}")
    text = (_decode(source) if isinstance(source, bytes) else source).removeprefix("\ufeff")
    duplicates: list[Problem] = []
    data = _json(text, duplicates) if _LOOKS_LIKE_JSON.match(text) else _YamlReader(duplicates).read(text)
    if data is None:
        raise invalid("", "the file is empty")
    if problems is not None:
        problems += duplicates
    elif duplicates:
        raise InvalidInputError(*duplicates)
    return data


def _decode(source: bytes) -> str:
    encoding = json.detect_encoding(source)
    try:
        return source.decode(encoding)
    except UnicodeDecodeError as error:
        line = source.count(b"\n", 0, error.start) + 1
        raise invalid(f"line {line}", "is not UTF-8 or UTF-16 text; save the file as UTF-8") from None


def load_json(text: str) -> Any:
    """Read JSON and nothing else, refusing duplicate keys."""
    duplicates: list[Problem] = []
    data = _strict_json(text, duplicates)
    if duplicates:
        raise InvalidInputError(*duplicates)
    return data


def _json(text: str, duplicates: list[Problem]) -> Any:
    try:
        return _strict_json(text, duplicates)
    except InvalidInputError:
        # Editors' settings files have comments and trailing commas. Blanking them keeps the line numbers.
        for pattern in (_JSON_COMMENT, _TRAILING_COMMA):
            text = pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
        return _strict_json(text, duplicates)


def _strict_json(text: str, duplicates: list[Problem]) -> Any:
    repeated: dict[int, tuple[object, str]] = {}

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            seen: dict[str, int] = {}
            twice = next(key for i, (key, _) in enumerate(pairs) if seen.setdefault(key, i) != i)
            repeated[id(result)] = (result, twice)
        return result

    try:
        data = json.loads(text, object_pairs_hook=mapping)
        # Shallow text cannot be too deep, and most text is spared the walk.
        if repeated or text.count("{") + text.count("[") > MAX_DEPTH:
            duplicates += [
                Problem(place_of((*path, repeated[id(item)][1])), "this key is given twice")
                for path, item in walk(data)
                if id(item) in repeated
            ]
    except json.JSONDecodeError as error:
        raise invalid(f"line {error.lineno}, column {error.colno}", f"not valid JSON: {error.msg}") from None
    except RecursionError:
        raise invalid("", f"the document {TOO_DEEP}") from None
    except ValueError as error:
        cause = TOO_DEEP if error.args == (TOO_DEEP,) else "has a number with too many digits"
        raise invalid("", f"the document {cause}") from None
    return data


@dataclass
class _Node:
    value: Any
    size: int = 0  # in characters, with aliases expanded
    height: int = 0
    merges: list[dict[str, Any]] = field(default_factory=list)


class _YamlReader:
    """Builds plain values from the parser's events, so that each limit applies before the work is done."""

    def __init__(self, duplicates: list[Problem]) -> None:
        self.duplicates = duplicates
        self.anchors: dict[str, _Node] = {}
        self.expanded = 0  # what aliases have added so far

    def read(self, text: str) -> Any:
        self.budget = MAX_BYTES - len(text)
        try:
            self.events = yaml.parse(text, _Loader)
            documents = [
                (event, self._node(next(self.events), 0).value)
                for event in self.events
                if isinstance(event, yaml.DocumentStartEvent)
            ]
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            place = f"line {mark.line + 1}, column {mark.column + 1}" if mark else ""
            raise invalid(place, f"not valid YAML: {error.problem}{_hint(text, mark)}") from None
        except (yaml.YAMLError, UnicodeError):
            found = yaml.reader.Reader.NON_PRINTABLE.search(text)
            line = text.count("\n", 0, found.start() if found else 0) + 1
            what = "a NUL character" if found and found[0] == "\0" else "a character that YAML does not allow"
            raise invalid(f"line {line}", f"contains {what}") from None
        documents = [(event, value) for event, value in documents if value is not None]
        if len(documents) > 1:
            raise invalid(_line(documents[1][0]), "a second YAML document starts here; a file holds one")
        return documents[0][1] if documents else None

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            raise invalid(_line(event), f"{quoted(event.tag)} is read as a YAML tag; put the value in quotes")
        start = event.start_mark.index + self.expanded
        end: Any = event
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(_scalar(event))
        elif depth >= MAX_DEPTH:
            raise invalid(_line(event), f"the document {TOO_DEEP}")
        else:
            node = _Node({} if isinstance(event, yaml.MappingStartEvent) else [], height=1)
            while not isinstance(end := next(self.events), yaml.CollectionEndEvent):
                self._add(node, end, depth + 1)
            for merged in node.merges:
                node.value.update({key: item for key, item in merged.items() if key not in node.value})
        if event.anchor:
            node.size = end.end_mark.index + self.expanded - start
            self.anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> _Node:
        node = self.anchors.get(event.anchor)
        if node is None:
            cause = (
                f"*{event.anchor} is read as an alias, but no anchor has that name; put a pattern in quotes"
            )
            raise invalid(_line(event), cause)
        self.expanded += node.size
        if self.expanded > self.budget:
            raise invalid(_line(event), f"with its aliases expanded, the file {TOO_LARGE}")
        if depth + node.height > MAX_DEPTH:
            raise invalid(_line(event), f"the document {TOO_DEEP}")
        return node

    def _add(self, parent: _Node, event: Any, depth: int) -> None:
        if isinstance(parent.value, list):
            child = self._node(event, depth)
            parent.value.append(child.value)
        elif not isinstance(event, yaml.ScalarEvent):
            raise invalid(_line(event), "a key must be text")
        else:
            child = self._node(next(self.events), depth)
            if event.value == "<<" and not event.style:
                merges = child.value if isinstance(child.value, list) else [child.value]
                if not all(isinstance(merged, dict) for merged in merges):
                    raise invalid(_line(event), "<< takes a mapping, or a list of mappings")
                parent.merges += merges
            elif event.value in parent.value:
                self.duplicates.append(Problem(_line(event), f"the key {quoted(event.value)} is given twice"))
            else:
                parent.value[event.value] = child.value
        parent.height = max(parent.height, child.height + 1)


def _line(event: Any) -> str:
    return f"line {event.start_mark.line + 1}"


def _hint(text: str, mark: Any) -> str:
    line = "".join(text.split("\n")[mark.line : mark.line + 1]) if mark else ""
    if "\t" in line:
        return "; indent with spaces, not tabs"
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
