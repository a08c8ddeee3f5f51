"""The five kinds of stored record."""

from typing import Annotated, ClassVar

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
    ListOf,
    MapOf,
    Model,
    Name,
    OutputSchema,
    Slug,
    Text,
    ToolName,
    Word,
)
from ...base.jsondata import JsonText
from ..rules.rule import Rule
from .context import Context, OptionalToolPolicy


class Record(Model):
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
    ability: AbilityName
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
    deny: ListOf[Entry] = ()
    preview: ListOf[Entry] = ()
    rules: ListOf[Rule] = ()


class ActionPolicy(Model):
    tools: MapOf[ToolName, Action] = Field(default={})
    categories: MapOf[Word, Action] = Field(default={})


class Agent(Record):
    """Standing rules for every run of one agent."""

    kind = "agent"
    section = "agents"

    name: Name
    description: Text = ""
    tool_policy: OptionalToolPolicy = None
    action_policy: ActionPolicy = ActionPolicy()
    guardrails: Annotated[ListOf[Name], Distinct] = ()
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

    tool: ToolName
    arguments: CallArguments = JsonText("{}")
    base: Text | None = None
    cwd: Text | None = None
    action: Action


class Contract(Model):
    """What a profile must see, must never see, and with which actions."""

    visible: ListOf[ToolName] = ()
    hidden: ListOf[Entry] = ()
    actions: MapOf[ToolName, Action] = Field(default={})
    abilities: MapOf[ToolName, AbilityName] = Field(default={})
    calls: ListOf[ExpectedCall] = ()
    exact: bool = False


class Profile(Record):
    """A saved run context."""

    kind = "profile"
    section = "profiles"

    name: Name
    description: Text = ""
    context: Context = Context()
    expect: Contract = Contract()
    record_arguments: bool = False

    @property
    def has_contract(self) -> bool:
        return any(value for _, value in self.expect)


# A record refers only to kinds that come before its own.
KINDS: dict[str, type[Record]] = {
    model.kind: model for model in (Ability, Projection, Guardrail, Agent, Profile)
}
