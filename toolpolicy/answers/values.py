"""The answers to `resolve`, `explain`, `check` and `admit`.

They are values: immutable, equal when their JSON is, and rebuilt from that JSON by `from_dict`. The JSON
inside them is a fresh copy on each read.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Self

from pydantic import StrictInt, computed_field
from pydantic_core import from_json, to_json

from ..base.errors import invalid
from ..base.fields import ActionName, Model
from ..base.lazy import lazy
from ..base.shapes import AsObject, IfAny, Internal, Json, Shaped, dump, read
from ..base.targets import FORMATS, Format
from ..formats.outgoing import format_notices, render
from ..formats.tool import Tool
from ..policy.decide.approvers import Lists
from ..policy.decide.notices import Notice
from ..policy.decide.reasons import Reason


@dataclass(frozen=True)
class Resolution(Shaped):
    """A run's visible tools. With a `format`, `tools` holds what that target takes."""

    revision: StrictInt
    tools: tuple[Tool, ...]
    missing_required: tuple[str, ...]
    warnings: tuple[Notice, ...]


@dataclass(frozen=True, eq=False, repr=False)
class ToolSet:
    """A run's visible tools, in order of name. Look one up by its exact name, or iterate over them."""

    revision: int
    names: tuple[str, ...]
    # Many callers read only the names, so the rest is worked out when it is first read.
    _list_tools: Callable[[], tuple[Tool, ...]]
    _list_missing: Callable[[], tuple[str, ...]]
    _list_warnings: Callable[[], tuple[Notice, ...]]

    @lazy
    def _tools(self) -> dict[str, Tool]:
        return dict(zip(self.names, self._list_tools(), strict=True))

    @lazy
    def missing_required(self) -> tuple[str, ...]:
        return self._list_missing()

    @lazy
    def warnings(self) -> tuple[Notice, ...]:
        return self._list_warnings()

    @lazy
    def _name_set(self) -> frozenset[str]:
        return frozenset(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._name_set

    def __getitem__(self, name: str) -> Tool:
        if name not in self:
            raise KeyError(name)
        return self._tools[name]

    def __repr__(self) -> str:
        return f"ToolSet(revision={self.revision}, names={self.names})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ToolSet):
            return NotImplemented
        return self is other or resolution_of(self) == resolution_of(other)

    def __hash__(self) -> int:
        return hash((self.revision, self.names))

    def __reduce__(self) -> tuple[Any, ...]:
        return _tool_set_of, (resolution_of(self),)

    def to(self, format: str) -> Any:
        """The bare value that a target takes, such as `openai`, `anthropic` or `mcp`."""
        format = _format(format)
        if format == "names":
            return list(self.names)
        if text := self._payloads.get(format):
            return from_json(text)
        payload = render(tuple(self), format)
        self._payloads[format] = to_json(payload)
        return payload

    @lazy
    def _payloads(self) -> dict[str, bytes]:
        """As JSON, since parsing that is the quickest way to a fresh copy for each caller."""
        return {}

    def to_dict(self, format: str | None = None) -> Json:
        if format is None:
            return dump(Resolution, resolution_of(self), {"tools": {"__all__": {"details"}}})  # type: ignore[no-any-return]
        format, warnings = _format(format), self.warnings
        if format != "names":
            warnings += tuple(format_notices(tuple(self), format))
        rest = Resolution(self.revision, (), self.missing_required, warnings)
        return rest.to_dict() | {"tools": self.to(format)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "ToolSet":
        """The answer whose `to_dict()` this is."""
        return _tool_set_of(read(Resolution, data))


def resolution_of(tools: ToolSet) -> Resolution:
    """All that a tool set holds. Its JSON has the details that `from_dict` needs to give every format."""
    return Resolution(tools.revision, tuple(tools), tools.missing_required, tools.warnings)


def _tool_set_of(given: Resolution) -> ToolSet:
    names = tuple(tool.name for tool in given.tools)
    return ToolSet(
        given.revision, names, lambda: given.tools, lambda: given.missing_required, lambda: given.warnings
    )


class _FormatChoice(Model):
    format: Format


def _format(name: str) -> str:
    return name if name in FORMATS else _FormatChoice.parse({"format": name}).format


class Mode(NamedTuple):
    name: str
    tool_count: StrictInt


class Visible(NamedTuple):
    name: str
    action: ActionName
    because: tuple[str, ...]


class Hidden(NamedTuple):
    name: str
    reasons: tuple[Reason, ...]


@dataclass(frozen=True, repr=False)
class Explanation(Shaped):
    """Every tool, with why it is visible or with every gate that hides it."""

    revision: StrictInt
    modes: tuple[Annotated[Mode, AsObject], ...]
    visible: tuple[Annotated[Visible, AsObject], ...]
    hidden: tuple[Annotated[Hidden, AsObject], ...]
    missing_required: tuple[str, ...]
    warnings: tuple[Notice, ...]

    def __repr__(self) -> str:
        return (
            f"Explanation(revision={self.revision}, {len(self.visible)} visible, {len(self.hidden)} hidden)"
        )

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The answer whose `to_dict()` this is."""
        return read(cls, data)


class Approval(NamedTuple):
    """A call's request to its approvers."""

    id: str
    state: str  # pending, approved, declined, used, expired or cancelled
    url: str
    expires_at: str


@dataclass(frozen=True, slots=True)
class Check(Shaped):
    """Whether one call may be made now. Truthy only when it may.

    `watched` is what the guardrails that only watch would have done.
    """

    revision: StrictInt
    tool: str
    action: ActionName
    reasons: tuple[Reason, ...]
    watched: Annotated[tuple[Reason, ...], IfAny] = ()
    approval: Annotated[Annotated[Approval, AsObject] | None, IfAny] = None
    approvers: Annotated[Lists, Internal] = field(default=(), compare=False, repr=False)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def allowed(self) -> bool:
        return self.action == "direct"

    def __bool__(self) -> bool:
        return self.allowed

    def to_dict(self) -> Json:
        """The JSON, with `allowed` near the top, where pydantic would put it last."""
        return dict.fromkeys(("revision", "tool", "allowed")) | Shaped.to_dict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The answer whose `to_dict()` this is."""
        check = read(cls, data)
        if data.get("allowed") is not check.allowed:
            raise invalid("answer.allowed", f"contradicts the action {check.action!r}")
        return check
