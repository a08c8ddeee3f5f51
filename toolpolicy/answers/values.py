"""What the resolver returns. Answers are immutable, and the JSON in them is a fresh copy on each read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..base.fields import Model
from ..base.jsondata import JsonText
from ..base.lazy import lazy
from ..formats.outgoing import FORMATS, Format, format_notices, render
from ..policy.decide.decision import Decision, ToolVerdict
from ..policy.decide.notices import Notice, Spelling, notices
from ..policy.decide.reasons import Reason

UNRECORDED = Notice(
    "unrecorded_change",
    "The policy was changed directly in the database. The next write records that as a revision.",
)


class _FormatChoice(Model):
    format: Format


def _format(name: str) -> str:
    return name if name in FORMATS else _FormatChoice.parse({"format": name}).format


def _dicts(items: tuple[Any, ...]) -> list[dict[str, Any]]:
    return [item.to_dict() for item in items]


@dataclass(frozen=True, slots=True)
class Tool:
    """A visible tool. A runtime tool has no ability and no category."""

    name: str
    description: str
    ability: str | None
    category: str | None
    action: str
    execution_location: str
    _schema: JsonText = field(repr=False)

    @property
    def input_schema(self) -> dict[str, Any]:
        return self._schema.value  # type: ignore[no-any-return]

    def to_dict(self) -> dict[str, Any]:
        keys = ("name", "description", "input_schema", "ability", "category", "action", "execution_location")
        return {key: getattr(self, key) for key in keys}


def _tool(verdict: ToolVerdict) -> Tool:
    tool, ability = verdict.tool, verdict.tool.ability
    action, location = verdict.action, verdict.run.location(tool)
    return Tool(
        tool.name,
        tool.description,
        ability.name or None,
        ability.category or None,
        action,
        location,
        tool.input_schema,
    )


@dataclass(frozen=True, eq=False, repr=False)
class _Answer:
    revision: int
    _decision: Decision
    _unrecorded: bool

    @property
    def missing_required(self) -> tuple[str, ...]:
        return self._decision.missing_required

    @lazy
    def warnings(self) -> tuple[Notice, ...]:
        return (*([UNRECORDED] if self._unrecorded else []), *notices(self._decision))

    def _ending(self, warnings: tuple[Notice, ...]) -> dict[str, Any]:
        return {"missing_required": list(self.missing_required), "warnings": _dicts(warnings)}


@dataclass(frozen=True, eq=False, repr=False)
class ToolSet(_Answer):
    """A run's visible tools, in order of name. Look one up by its exact name, or iterate over them."""

    @property
    def names(self) -> tuple[str, ...]:
        return self._decision.names

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Tool]:
        return map(_tool, self._decision.visible_tools())

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._decision.actions

    def __getitem__(self, name: str) -> Tool:
        verdict = self._decision.verdict(name) if name in self else None
        if verdict is None:
            raise KeyError(name)
        return _tool(verdict)

    def __repr__(self) -> str:
        return f"ToolSet(revision={self.revision}, names={self.names})"

    def to(self, format: str) -> Any:
        """The bare value that a target takes, such as `openai`, `anthropic` or `mcp`."""
        return render(self._decision, _format(format))

    def to_dict(self, format: str | None = None) -> dict[str, Any]:
        if format is None:
            tools, warnings = _dicts(tuple(self)), self.warnings
        else:
            format = _format(format)
            tools = render(self._decision, format)
            warnings = (*self.warnings, *format_notices(self._decision, format))
        return {"revision": self.revision, "tools": tools, **self._ending(warnings)}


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


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(_Answer):
    """Every tool, with why it is visible or with every gate that hides it."""

    @property
    def modes(self) -> tuple[Mode, ...]:
        return tuple(Mode(*mode) for mode in self._decision.modes)

    @lazy
    def visible(self) -> tuple[Visible, ...]:
        return tuple(Visible(v.tool.name, v.action, v.because) for v in self._decision.visible_tools())

    @lazy
    def hidden(self) -> tuple[Hidden, ...]:
        return tuple(Hidden(v.tool.name, v.reasons) for v in self._decision.verdicts() if not v.visible)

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
            **self._ending(self.warnings),
        }


@dataclass(frozen=True, slots=True)
class Check:
    """Whether one tool may be called now. Truthy only when it may."""

    revision: int
    tool: str
    action: str
    reasons: tuple[Reason, ...]

    @property
    def allowed(self) -> bool:
        return self.action == "direct"

    def __bool__(self) -> bool:
        return self.action == "direct"

    def to_dict(self) -> dict[str, Any]:
        head = {"revision": self.revision, "tool": self.tool, "allowed": self.allowed}
        return {**head, "action": self.action, "reasons": _dicts(self.reasons)}


def check(revision: int, decision: Decision, name: str) -> Check:
    verdict = decision.verdict(name)
    if verdict is None or verdict.tool.name != name:
        return Check(revision, name, "forbidden", (Spelling.of(decision).unknown_tool(name),))
    return Check(revision, name, verdict.action, verdict.reasons)
