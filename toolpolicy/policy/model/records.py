"""The five kinds of stored record."""

import json
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

from ...base.fields import (
    ANY_OBJECT,
    AbilityName,
    AccessLevel,
    Action,
    CallArguments,
    Distinct,
    Entry,
    InputSchema,
    JsonObject,
    Keyword,
    ListOf,
    MapOf,
    Model,
    Name,
    OutputSchema,
    Slug,
    Text,
    ToolName,
    Word,
    key_of,
)
from ...base.jsondata import JsonText
from ...base.references import CATEGORIES, REMOVED, TOOLS, Refers
from ...base.targets import Format
from ..rules.call import Call
from ..rules.rule import Rule
from .context import Approvers, Context, Guardrails, OptionalToolPolicy
from .exceptions import GuardrailException
from .facts import Facts
from .folders import AbsolutePath, RealPaths
from .limits import Limit


class Record(Model):
    """One named thing that a store holds."""

    kind: ClassVar[str]
    section: ClassVar[str]  # its list in a document, and its table

    name: str


class Origin(Model):
    """Where an import found an ability, and the fingerprint of the definition that was approved."""

    source: Name
    name: Text
    fingerprint: Text = ""


class Ability(Record):
    """Something a host can do."""

    kind = "ability"
    section = "abilities"

    name: AbilityName
    label: Text = ""
    description: Text = ""
    category: Slug = "general"
    writes: bool = False
    access_level: AccessLevel = "public"
    enabled: bool = True
    available: bool = True
    former_names: ListOf[AbilityName] = ()
    origin: Origin | None = None
    annotations: JsonObject | None = None
    input_schema: InputSchema = ANY_OBJECT
    output_schema: OutputSchema | None = None


def _not_empty(modes: tuple[str, ...]) -> tuple[str, ...]:
    if not modes:
        raise ValueError("needs at least one mode, such as chat or pipeline")
    return modes


class Projection(Record):
    """An ability as the model sees it."""

    kind = "projection"
    section = "projections"

    name: ToolName
    ability: Annotated[AbilityName, Refers("abilities", must_exist=True)]
    modes: Annotated[ListOf[Slug], Distinct, AfterValidator(_not_empty)] = ("chat",)
    requires_opt_in: bool = False
    requires_pipeline_opt_in: bool = False
    mandatory: bool = False
    enabled: bool = True
    action_policy: Action = "direct"
    action_policy_by_mode: MapOf[Slug, Action] = Field(default={})
    former_names: ListOf[ToolName] = ()
    description: Text | None = None
    input_schema: InputSchema | None = None


class Guardrail(Record):
    """Restrictions that many runs share. It can only take away."""

    kind = "guardrail"
    section = "guardrails"

    name: Name
    description: Text = ""
    always: bool = False  # it applies to every run
    enforce: bool = True  # when false it only watches, and changes no answer
    deny: Annotated[ListOf[Entry], REMOVED] = ()
    preview: Annotated[ListOf[Entry], REMOVED] = ()
    rules: ListOf[Rule] = ()
    exceptions: ListOf[GuardrailException] = ()
    approvers: Approvers = ()  # for the calls that it asks about
    limits: ListOf[Limit] = ()
    after: Annotated[ListOf[Entry], Distinct, REMOVED] = ()  # it applies once a run has called one of these

    @property
    def listed(self) -> tuple[str, ...]:
        """Its entries outside its rules. Only an exception for the whole tool lifts these."""
        counted = (entry for limit in self.limits for entry in limit.tools)
        return (*self.deny, *self.preview, *self.after, *counted)

    @property
    def restricted(self) -> tuple[str, ...]:
        """The entries of all that it refuses, asks about, tests or counts."""
        parts: tuple[Rule | Limit, ...] = (*self.rules, *self.limits)
        return (*self.deny, *self.preview, *(entry for part in parts for entry in part.tools))


class ActionPolicy(Model):
    tools: Annotated[MapOf[ToolName, Action], TOOLS] = Field(default={})
    categories: Annotated[MapOf[Word, Action], CATEGORIES] = Field(default={})


class Agent(Record):
    """Standing rules for every run of one agent."""

    kind = "agent"
    section = "agents"

    name: Name
    description: Text = ""
    tool_policy: OptionalToolPolicy = None
    action_policy: ActionPolicy = ActionPolicy()
    guardrails: Guardrails = ()
    record_arguments: bool = False

    @property
    def restricts_nothing(self) -> bool:
        policy = self.tool_policy
        if policy and policy.mode == "allow":
            hides = all(entry.strip("*") for entry in policy.tools)
        else:
            hides = bool(policy and (policy.tools or policy.categories))
        actions = {*self.action_policy.tools.values(), *self.action_policy.categories.values()}
        return not hides and not self.guardrails and actions <= {"direct"}


class ExpectedCall(Model):
    """A call, and the action that it must have."""

    always_written = ("arguments",)

    tool: Annotated[ToolName, TOOLS]
    arguments: CallArguments = JsonText("{}")
    base: Text | None = None
    cwd: Text | None = None
    home: AbsolutePath | None = None
    real_paths: RealPaths = Field(default={})
    facts: Facts = Field(default={})
    after: Annotated[ListOf[ToolName], Distinct, TOOLS] = ()  # the tools that the run has already called
    action: Action

    @property
    def call(self) -> Call:
        return Call(
            self.tool,
            self.arguments.value,
            base=self.base,
            cwd=self.cwd,
            home=self.home,
            real_paths=self.real_paths,
            facts=self.facts,
        )

    @property
    def key(self) -> tuple[str | None, ...]:
        """Equal for two terms about the same call, whatever they expect of it."""
        arguments = json.dumps(self.arguments.value, sort_keys=True)
        return (
            self.tool.lower(),
            arguments,
            self.base,
            self.cwd,
            self.home,
            json.dumps(self.real_paths, sort_keys=True),
            json.dumps(self.facts),
            " ".join(sorted(map(str.lower, self.after))),
        )


RunningLocation = Annotated[Literal["runner", "control_plane"], Keyword]


class Contract(Model):
    """What a profile must see, must never see, and with which actions and locations."""

    visible: Annotated[ListOf[ToolName], TOOLS] = ()
    hidden: Annotated[ListOf[Entry], REMOVED] = ()
    actions: Annotated[MapOf[ToolName, Action], TOOLS] = Field(default={})
    abilities: Annotated[MapOf[ToolName, AbilityName], Refers("tools", values="abilities")] = Field(
        default={}
    )
    locations: Annotated[MapOf[ToolName, RunningLocation], TOOLS] = Field(default={})
    calls: ListOf[ExpectedCall] = ()
    exact: bool = False


class Profile(Record):
    """A saved run context."""

    kind = "profile"
    section = "profiles"

    name: Name
    description: Text = ""
    format: Format | None = None  # how its runtime gets the tools, where that limits what it can use
    context: Context = Context()
    expect: Contract = Contract()
    record_arguments: bool = False
    members: Annotated[ListOf[Name], Distinct] = ()  # users and groups, who may make their own tokens for it

    def has_member(self, user: str, groups: Iterable[str]) -> bool:
        return not {*map(key_of, self.members)}.isdisjoint(map(key_of, (user, *groups)))

    @property
    def has_contract(self) -> bool:
        return any(value for _, value in self.expect)


# A record refers only to kinds that come before its own, except that an exception names profiles.
KINDS: dict[str, type[Record]] = {
    model.kind: model for model in (Ability, Projection, Guardrail, Agent, Profile)
}
SECTIONS = {model.section: model for model in KINDS.values()}
