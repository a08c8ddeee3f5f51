"""What a resolver returns.

Answers are values: immutable, equal when their JSON is, and rebuilt from that JSON by `from_dict`. The JSON
inside them is a fresh copy on each read.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

from pydantic_core import from_json, to_json

from ..base.errors import invalid
from ..base.fields import Model, plain
from ..base.jsondata import JsonText
from ..base.lazy import lazy
from ..formats.outgoing import FORMATS, Format, format_notices, render
from ..formats.tool import Details, Tool
from ..policy.decide.notices import Notice
from ..policy.decide.reasons import Reason
from ..policy.model.records import Origin
from . import shapes


class Contents(Protocol):
    """All of a `ToolSet` but its names. Most callers read little of it, so it may be worked out late."""

    @property
    def tools(self) -> tuple[Tool, ...]: ...
    @property
    def missing_required(self) -> tuple[str, ...]: ...
    @property
    def warnings(self) -> tuple[Notice, ...]: ...
    def told(self, warning: Notice) -> Notice:
        """A format's warning, as this caller may see it."""


class _Given(NamedTuple):
    """Contents that came from JSON or from a pickle."""

    tools: tuple[Tool, ...]
    missing_required: tuple[str, ...]
    warnings: tuple[Notice, ...]

    def told(self, warning: Notice) -> Notice:
        return warning


@dataclass(frozen=True, eq=False, repr=False)
class ToolSet:
    """A run's visible tools, in order of name. Look one up by its exact name, or iterate over them."""

    revision: int
    names: tuple[str, ...]
    _contents: Contents

    @property
    def missing_required(self) -> tuple[str, ...]:
        return self._contents.missing_required

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._contents.warnings

    @lazy
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._contents.tools)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._positions

    def __getitem__(self, name: str) -> Tool:
        if name not in self:
            raise KeyError(name)
        return self._contents.tools[self._positions[name]]

    def __repr__(self) -> str:
        return f"ToolSet(revision={self.revision}, names={self.names})"

    def _fields(self) -> tuple[int, tuple[str, ...], _Given]:
        return self.revision, self.names, _Given(tuple(self), self.missing_required, self.warnings)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ToolSet):
            return NotImplemented
        return self is other or self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((self.revision, self.names))

    def __reduce__(self) -> tuple[Any, ...]:
        return ToolSet, self._fields()

    def to(self, format: str) -> Any:
        """The bare value that a target takes, such as `openai`, `anthropic` or `mcp`."""
        format = _format(format)
        if format == "names":
            return list(self.names)
        if text := self._payloads.get(format):
            return from_json(text)
        payload = render(self._contents.tools, format)
        self._payloads[format] = to_json(payload)
        return payload

    @lazy
    def _payloads(self) -> dict[str, bytes]:
        """As JSON, since parsing that is the quickest way to a fresh copy for each caller."""
        return {}

    def to_dict(self, format: str | None = None) -> dict[str, Any]:
        tools, warnings = _dicts(self) if format is None else self.to(format), self.warnings
        if format is not None and _format(format) != "names":
            warnings += tuple(map(self._contents.told, format_notices(tuple(self), _format(format))))
        return {"revision": self.revision, "tools": tools, **_ending(self.missing_required, warnings)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The answer whose `to_dict()` this is."""
        shape = shapes.Tools.read(data)
        given = _Given(
            tuple(map(_tool, shape.tools)), tuple(shape.missing_required), _notices(shape.warnings)
        )
        return cls(shape.revision, tuple(tool.name for tool in shape.tools), given)


def with_details(tools: ToolSet) -> dict[str, Any]:
    """`to_dict()`, with what `from_dict` needs to give every format in full."""
    answer = tools.to_dict()
    for tool, entry in zip(tools, answer["tools"], strict=True):
        if tool.details:
            entry["details"] = plain(tool.details._asdict())
    return answer


class Mode(NamedTuple):
    name: str
    tool_count: int


class Visible(NamedTuple):
    name: str
    action: str
    because: tuple[str, ...]


class Hidden(NamedTuple):
    name: str
    reasons: tuple[Reason, ...]


@dataclass(frozen=True, repr=False)
class Explanation:
    """Every tool, with why it is visible or with every gate that hides it."""

    revision: int
    modes: tuple[Mode, ...]
    visible: tuple[Visible, ...]
    hidden: tuple[Hidden, ...]
    missing_required: tuple[str, ...]
    warnings: tuple[Notice, ...]

    def __repr__(self) -> str:
        return (
            f"Explanation(revision={self.revision}, {len(self.visible)} visible, {len(self.hidden)} hidden)"
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "revision": self.revision,
            "modes": [mode._asdict() for mode in self.modes],
            "visible": [{"name": n, "action": a, "because": list(why)} for n, a, why in self.visible],
            "hidden": [{"name": name, "reasons": _dicts(reasons)} for name, reasons in self.hidden],
            **_ending(self.missing_required, self.warnings),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The answer whose `to_dict()` this is."""
        shape = shapes.ExplainAnswer.read(data)
        return cls(
            shape.revision,
            tuple(Mode(mode.name, mode.tool_count) for mode in shape.modes),
            tuple(Visible(tool.name, tool.action, tuple(tool.because)) for tool in shape.visible),
            tuple(Hidden(tool.name, _reasons(tool.reasons)) for tool in shape.hidden),
            tuple(shape.missing_required),
            _notices(shape.warnings),
        )


@dataclass(frozen=True, slots=True)
class Check:
    """Whether one call may be made now. Truthy only when it may."""

    revision: int
    tool: str
    action: str
    reasons: tuple[Reason, ...]
    watched: tuple[Reason, ...] = ()  # what guardrails that only watch would have done

    @property
    def allowed(self) -> bool:
        return self.action == "direct"

    def __bool__(self) -> bool:
        return self.action == "direct"

    def to_dict(self) -> dict[str, Any]:
        head = {"revision": self.revision, "tool": self.tool, "allowed": self.allowed, "action": self.action}
        watched = {"watched": _dicts(self.watched)} if self.watched else {}
        return {**head, "reasons": _dicts(self.reasons), **watched}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The answer whose `to_dict()` this is."""
        shape = shapes.CheckAnswer.read(data)
        if shape.allowed != (shape.action == "direct"):
            raise invalid("answer.allowed", f"contradicts the action {shape.action!r}")
        return cls(shape.revision, shape.tool, shape.action, _reasons(shape.reasons), _reasons(shape.watched))


class _FormatChoice(Model):
    format: Format


def _format(name: str) -> str:
    return name if name in FORMATS else _FormatChoice.parse({"format": name}).format


def _dicts(items: Iterable[Any]) -> list[dict[str, Any]]:
    return [item.to_dict() for item in items]


def _ending(missing_required: tuple[str, ...], warnings: tuple[Notice, ...]) -> dict[str, Any]:
    return {"missing_required": list(missing_required), "warnings": _dicts(warnings)}


def _notices(given: list[shapes.Notice]) -> tuple[Notice, ...]:
    return tuple(Notice(notice.code, notice.message) for notice in given)


def _reasons(given: list[shapes.Reason]) -> tuple[Reason, ...]:
    return tuple(Reason(reason.code, reason.message, reason.fix) for reason in given)


def _tool(tool: shapes.Tool) -> Tool:
    head = (tool.name, tool.description, tool.ability, tool.category, tool.action, tool.execution_location)
    return Tool(*head, JsonText.of(tool.input_schema), tool.guarded, _details(tool.details))


def _details(given: shapes.Details | None) -> Details | None:
    if given is None:
        return None
    output, hints = (
        None if it is None else JsonText.of(it) for it in (given.output_schema, given.annotations)
    )
    origin = Origin.parse(dict(given.origin)) if given.origin else None
    return Details(given.writes, given.label, output, hints, origin, tuple(given.former_names))
