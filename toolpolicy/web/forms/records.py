"""A form for each kind of record, and what they share: taking only what was edited, and marking mistakes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

from wtforms import Field

from ...base.errors import InvalidInputError, Problem
from ...base.fields import Model, plain
from ...base.targets import FORMATS
from ...policy.edit.diff import differences, flatten, patched
from ...policy.model.exceptions import GuardrailException
from ...policy.model.records import Ability, Agent, Guardrail, Profile, Projection, Record
from .controls import Flag, Group, Line, Modes, Paragraph, Part, Picker, Rows, Schema, Select
from .exceptions import ExceptionPart
from .limits import LimitPart
from .parts import (
    ACTION_LABELS,
    APPROVERS,
    ENTRIES,
    GUARDRAILS,
    LEVELS,
    ActionPolicyPart,
    ContextPart,
    ContractPart,
    ToolPolicyPart,
    actions_by,
)
from .rules import RulePart

R = TypeVar("R", bound=Record)

_FORMER = "Kept by a rename, so that a deny of an old name still holds."
_RECORDING = (
    "Activity keeps the values of each call, with secrets masked. Replays and suggested rules need them."
)


def _spelt_out(value: object) -> Any:
    """As a document, but with the defaults."""
    if isinstance(value, GuardrailException):  # where an empty list is a mistake, and not the default
        return value.to_document()
    if isinstance(value, Model | Mapping):
        return {name: _spelt_out(item) for name, item in dict(value).items()}
    return [_spelt_out(item) for item in value] if isinstance(value, tuple) else plain(value)


def _as_typed(stored: Any, shown: Any, sent: Any) -> Any:
    """The value that was sent, with each part that came back as it was shown taken from the stored value.

    A control cannot show everything, such as a line break in a name, and what it drops was not an edit.
    """
    if ascii(sent) == ascii(shown):  # compared as text, because Python takes 1 and True for equal
        return stored
    if all(isinstance(value, dict) for value in (stored, shown, sent)):
        return {k: _as_typed(stored.get(k), shown[k], v) if k in shown else v for k, v in sent.items()}
    if all(isinstance(value, list) for value in (stored, shown, sent)) and len(stored) == len(shown):
        if len(sent) == len(shown) and sum(a != b for a, b in zip(sent, shown, strict=True)) == 1:
            return [_as_typed(*row) for row in zip(stored, shown, sent, strict=True)]
        untouched = dict(zip(map(ascii, shown), stored, strict=True))
        return [untouched.get(ascii(item), item) for item in sent]
    return sent


class RecordForm(Part):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.problems: dict[str, list[str]] = defaultdict(list)  # by control's name; "" for the whole form
        for field in self.controls():
            if field.process_errors:
                self.problems[field.name] += field.process_errors

    @classmethod
    def showing(cls, record: Record) -> Self:
        return cls(data=_spelt_out(record))

    def edits(self, opened: Record) -> list[tuple[str, Any]]:
        """The fields that differ from an untouched form. No other field can be lost by passing through it."""
        stored = flatten(_spelt_out(opened))
        edited = differences(self.showing(opened).data, self.data)
        return [(path, _as_typed(stored[path], shown, sent)) for path, shown, sent in edited]

    def record(self, opened: Record | None, model: type[R]) -> R | None:
        """A new record, or `opened` with the form's edits. None if there are mistakes."""
        try:
            record = model.parse(patched(opened.to_document(), self.edits(opened)) if opened else self.data)
        except InvalidInputError as error:
            self.mark(error.problems)
            return None
        return None if self.problems else record

    def mark(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            field = self._field_at(problem.place)
            self.problems[field.name if field else ""].append(
                str(replace(problem, place="") if field else problem)
            )

    def _field_at(self, place: str) -> Field | None:
        field: Any = None
        for step in re.findall(r"[^.\[\]]+", place):
            if isinstance(field, Rows) and step.isdigit() and int(step) < len(field.filled):
                field = field.filled[int(step)]
            elif (part := self if field is None else getattr(field, "part", None)) and step in part:
                field = part[step]
            else:
                break
        return field  # type: ignore[no-any-return]


class AbilityForm(RecordForm):
    model = Ability
    name = Line("Name", "Two to four segments joined by /, such as code/workspace-write.")
    label = Line("Label", "A title for people.")
    description = Paragraph("Description", "The model reads this to decide when to call the tool.")
    category = Line("Category", "One lower-case word, which policies can allow or deny.", source="categories")
    writes = Flag("Writes", "It changes something, so an autonomous run must name it.")
    enabled = Flag("Enabled", "Your switch. Off hides every projection of it from every run.")
    available = Flag("Available", "Off when it is not set up, or its source no longer offers it.")
    access_level = Select("Access level", "The lowest level of caller, on interactive runs.", choices=LEVELS)
    input_schema = Schema("Input schema", "JSON Schema for its arguments.")
    former_names = Picker("Former names", _FORMER)


class ProjectionForm(RecordForm):
    model = Projection
    name = Line("Name", "What the model calls it: up to 64 letters, digits, _ and -.")
    ability = Line("Ability", "What it does. Type to search.")
    modes = Modes("Modes", "Only a run with one of these modes can see it.")
    enabled = Flag("Enabled", "Off hides it from every run.")
    requires_opt_in = Flag("Requires opt-in", "Hidden unless an allow list has its exact name.")
    requires_pipeline_opt_in = Flag("Requires opt-in for pipelines", "The same, on pipeline runs only.")
    mandatory = Flag("Mandatory", "Plumbing that allow lists need not mention. A deny still hides it.")
    action_policy = Select("Action", "What happens when the model calls it.", choices=ACTION_LABELS)
    action_policy_by_mode = Group(
        actions_by("modes"), "Actions by mode", "The strictest of a run's modes wins."
    )
    description = Paragraph("Description", "Leave it blank to use the ability's.")
    input_schema = Schema("Input schema", "JSON Schema. Leave it blank to use the ability's.")
    former_names = Picker("Former names", _FORMER)


class GuardrailForm(RecordForm):
    model = Guardrail
    folds: ClassVar[dict[str, tuple[str, ...]]] = {
        "Only after a call": ("after",),
        "Whole tools": ("deny", "preview"),
    }

    name = Line("Name", "Agents and runs refer to the guardrail by this name.")
    description = Paragraph("Description")
    enforce = Flag(
        "Enforce", "Off, it only watches: no answer changes, and Activity shows what it would refuse."
    )
    always = Flag("Always", "It applies to every run, whatever its context.")
    after = Picker(
        "Start once the run has called one of these",
        f"{ENTRIES} With none, it applies from the start. With some, it refuses what it would hide.",
    )
    deny = Picker("Hide these tools", ENTRIES)
    preview = Picker("A person approves each call of these", ENTRIES)
    approvers = Picker(
        "Approvers",
        f"{APPROVERS} They answer for the calls that this guardrail asks about, in place of the run's own.",
        source="approvers",
    )
    limits = Rows(
        LimitPart, "Limits", "Budgets: each counts calls, or adds up one of their arguments.", noun="limit"
    )
    rules = Rows(RulePart, "Rules", "Each tests some arguments. A call must pass them all.", noun="rule")
    exceptions = Rows(
        ExceptionPart, "Exceptions", "Each loosens this guardrail, and no other.", noun="exception"
    )


class AgentForm(RecordForm):
    model = Agent
    name = Line("Name", "Runs refer to the agent by this name.")
    description = Paragraph("Description")
    tool_policy = Group(ToolPolicyPart, "Tool policy", "With no policy, the agent hides no tool.")
    guardrails = Picker("Guardrails", GUARDRAILS)
    action_policy = Group(ActionPolicyPart)
    record_arguments = Flag("Record arguments", _RECORDING)


class ProfileForm(RecordForm):
    model = Profile
    name = Line("Name", "Runtimes ask for the profile by this name.")
    description = Paragraph("Description")
    format = Select(
        "Delivered as",
        "The contract, lint and reviews then go by what a runtime can use in this format.",
        choices={"": "Any format"} | {name: name for name in FORMATS},
    )
    context = Group(ContextPart)
    expect = Group(ContractPart, "Contract", "A change that would break it is refused, wherever it is made.")
    record_arguments = Flag("Record arguments", _RECORDING)
    members = Picker(
        "Members",
        "Users and groups who may make their own tokens for it. Taking someone out stops theirs.",
        source="members",
    )


class WhatIfForm(RecordForm):
    context = Group(ContextPart)
