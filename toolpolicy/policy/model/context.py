"""The run context: what a runtime says about one run."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from ...base.fields import (
    ANY_OBJECT,
    AccessLevel,
    Distinct,
    Entry,
    Keyword,
    ListOf,
    Location,
    MapOf,
    Model,
    Name,
    NoneIfEmpty,
    RuntimeSchema,
    Text,
    ToolName,
    Word,
)
from ...base.references import CATEGORIES, GRANTED, REMOVED, TOOLS, Refers
from ...base.words import quoted

Guardrails = Annotated[ListOf[Name], Distinct, Refers("guardrails", must_exist=True)]
Approvers = Annotated[ListOf[Name], Distinct]  # each a user, a group, or `owner`


class ToolPolicy(Model):
    """Allows only, or denies, the tools that match an entry or a category."""

    mode: Annotated[Literal["allow", "deny"], Keyword]
    tools: Annotated[ListOf[Entry], Refers("entries", removes=lambda policy: policy.mode == "deny")] = ()
    categories: Annotated[ListOf[Word], CATEGORIES] = ()


class HostTool(Model):
    execution_location: Location


class HostToolPolicy(Model):
    """Where the host runs each tool."""

    # Without it this could be exported as {}, which means no host policy at all.
    always_written = ("default_location",)

    default_location: Location = "disabled"
    tools: Annotated[MapOf[ToolName, HostTool], TOOLS] = Field(default={})


class RuntimeTool(Model):
    """A tool that the client runs itself."""

    name: ToolName
    description: Text = ""
    input_schema: RuntimeSchema = ANY_OBJECT


def _distinct_names(tools: tuple[RuntimeTool, ...]) -> tuple[RuntimeTool, ...]:
    seen: set[str] = set()
    for tool in tools:
        if tool.name.lower() in seen:
            raise ValueError(f"{quoted(tool.name)} is given twice")
        seen.add(tool.name.lower())
    return tools


RuntimeTools = Annotated[ListOf[RuntimeTool], AfterValidator(_distinct_names)]
OptionalToolPolicy = Annotated[ToolPolicy | None, NoneIfEmpty]


class Context(Model):
    """One run of an agent. One string stands for a list of one, and null for "not given"."""

    modes: Annotated[ListOf[Word], Distinct] = ()
    mode: ListOf[Word] = Field(default=(), description="Read as `modes` when that is absent.")
    interactive: bool = False
    access_level: AccessLevel | None = None
    agent: Annotated[Name | None, Refers("agents", must_exist=True)] = None
    guardrails: Guardrails = ()
    approvers: Approvers = ()  # for the calls that no guardrail with approvers asks about
    allow_only: Annotated[ListOf[Entry] | None, GRANTED] = None
    allow_only_explicit: bool = False
    tool_policy: OptionalToolPolicy = None
    deny: Annotated[ListOf[Entry], REMOVED] = ()
    categories: Annotated[ListOf[Word], CATEGORIES] = ()
    autonomous: bool = True
    allow_write_tools: bool = False
    host_tool_policy: Annotated[HostToolPolicy | None, NoneIfEmpty] = None
    runtime_tools: RuntimeTools = ()
    required_tools: Annotated[ListOf[ToolName], TOOLS] = ()

    @classmethod
    def prepare(cls, data: dict[str, Any]) -> dict[str, Any]:
        if "mode" in data:
            mode = data.pop("mode")
            if data.get("modes", []) in ([], ()):
                data["modes"] = mode
        return data

    @property
    def run_modes(self) -> tuple[str, ...]:
        return self.modes or ("pipeline",)

    @property
    def is_interactive(self) -> bool:
        return self.interactive or "chat" in self.modes

    @property
    def has_allow_list(self) -> bool:
        return bool(self.allow_only) or self.allow_only_explicit
