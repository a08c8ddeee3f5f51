"""What a runtime asks: a profile or a context, and what it may add to either."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, StrictBool, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from ...base.errors import invalid
from ...base.fields import (
    ACCESS_LEVELS,
    AccessLevel,
    Entry,
    ListOf,
    Model,
    Name,
    RevisionNumber,
    Text,
    ToolName,
)
from ...base.words import quoted
from ..model.context import Context, RuntimeTools
from ..model.facts import Facts
from ..model.folders import AbsolutePath, Folder, RealPaths
from ..model.policy import Policy
from ..model.records import Profile
from ..rules.call import Call
from .decision import Decision

PER_RUN = ("access_level", "runtime_tools", "required_tools")


class Request(Model):
    """Give `profile` or `context`. `access_level`, `runtime_tools` and `required_tools` go with a profile."""

    profile: Name | None = None
    context: Context | None = None
    only: ListOf[Entry] | None = None
    without: ListOf[Entry] = ()
    access_level: AccessLevel | None = None
    runtime_tools: RuntimeTools = ()
    required_tools: ListOf[ToolName] = ()
    at: RevisionNumber | None = None
    run: Name | None = Field(default=None, description="The runtime's id for this run: a whole conversation.")
    record: bool = Field(default=True, description="False keeps this request out of the activity.")

    @property
    def bare_profile(self) -> str | None:
        """The profile's name, when nothing else in the request bears on its answer."""
        if self.context is not None or self.only is not None or self.without:
            return None
        return None if self.access_level or self.runtime_tools or self.required_tools else self.profile

    def decide(self, policy: Policy) -> Decision:
        if self.profile is not None and self.context is None:
            profile = policy.find(Profile, self.profile, "profile")
            context = self._varied(profile.context)
            return Decision(policy, context, profile.name, self.only, self.without, profile.format)
        if self.profile is not None or self.context is None:
            raise invalid("profile", "give a profile or a context" + (", not both" if self.profile else ""))
        for field in PER_RUN:
            if getattr(self, field):
                raise invalid(field, "goes beside a profile; with a context, put it in the context")
        return Decision(policy, self.context, None, self.only, self.without)

    def _varied(self, context: Context) -> Context:
        """A profile's context with what the request adds. A request can only lower the access level."""
        if self.access_level:
            level = min(self.access_level, context.access_level or "public", key=ACCESS_LEVELS.index)
            context = context.but(access_level=level)
        if self.runtime_tools:
            tools = {tool.name.lower(): tool for tool in context.runtime_tools + self.runtime_tools}
            context = context.but(runtime_tools=tuple(tools.values()))
        if self.required_tools:
            context = context.but(required_tools=context.required_tools + self.required_tools)
        return context


def _mapping(value: object) -> object:
    if not isinstance(value, (dict, Mapping)) and value != []:  # PHP's spelling of {}
        raise ValueError(f"must be a mapping from each argument's name to its value, not {quoted(value)}")
    return value or {}


# Taken as they are. A value that no rule can read fails the rule, and is no mistake in the request.
Arguments = Annotated[Mapping[str, Any], PlainValidator(_mapping), WithJsonSchema({"type": "object"})]


class CheckRequest(Request):
    """Give the tool's exact name, and `profile` or `context`. A tool that has rules needs `arguments`."""

    tool: Text
    source: Name | None = Field(default=None, description="With it, `tool` is the name at that source.")
    arguments: Arguments | None = None
    base: Folder | None = Field(default=None, description="Where relative patterns and paths start.")
    cwd: Folder | None = Field(default=None, description="Where relative paths start, if not at `base`.")
    home: AbsolutePath | None = Field(default=None, description="The folder that `~` stands for.")
    # These two have a factory, because pydantic would make a deep copy of a default for every call.
    real_paths: RealPaths = Field(
        default_factory=dict,
        description="For an absolute path or glob that the call names, the real paths that it stands for.",
    )
    facts: Facts = Field(
        default_factory=dict, description="What the runtime knows of the run, for `only_facts`."
    )
    approval: Literal["approved", "declined"] | None = Field(
        default=None, description="What a person said to this call. It is recorded, and changes no answer."
    )

    def to_document(self) -> dict[str, Any]:
        """Empty `real_paths` and `facts` are left out too, since an earlier release would refuse them."""
        fields = super().to_document().items()
        return {name: value for name, value in fields if value or name not in ("real_paths", "facts")}

    @property
    def tool_call(self) -> Call:
        folders = (self.base, self.cwd, self.source, self.home, self.real_paths)
        return Call(self.tool, self.arguments, *folders, self.facts)


def _not_given(value: object) -> None:
    raise ValueError("does not go with admit, which lets a call run now")


class AdmitRequest(CheckRequest):
    """As for `check`, but without `at`."""

    at: Annotated[None, PlainValidator(_not_given), SkipJsonSchema()] = None
    approval: Literal["approved", "declined"] | None = Field(
        default=None, description="What the runtime's own user said to this call."
    )
    call: Text | None = Field(
        default=None, description="The runtime's id for this call. An approval reported for it is good once."
    )
    can_ask: StrictBool = Field(
        default=True,
        description="False when the runtime has nobody to ask. A `preview` call is then refused.",
    )
    left_to_client: StrictBool = Field(
        default=False,
        description="A `preview` call is left to the client's own prompts, which may not ask. It is counted.",
    )
    reports_answer: StrictBool = Field(
        default=True,
        description="False when the runtime never learns its user's answer. A `preview` call is counted.",
    )
    withheld: StrictBool = Field(
        default=False, description="The runtime will not run this call anyway, so it is recorded as refused."
    )
    wait: Annotated[float, Field(strict=True, ge=0, le=86_400)] = Field(
        default=0, description="Seconds to wait for an approver. The client waits: a server answers at once."
    )
    dry_run: StrictBool = Field(
        default=False, description="Answer as things stand, and change and record nothing."
    )

    @property
    def is_refused_by_runtime(self) -> bool:
        return self.approval == "declined" or self.withheld

    @property
    def uses_approval(self) -> bool:
        """Whether admitting the call uses up an approval."""
        return self.approval == "approved" and self.call is not None


def checked_facts(facts: object) -> dict[str, object]:
    """The facts as a request would hold them, for an enforcer that gets them before it has a call."""
    return CheckRequest.parse({"tool": "", "facts": facts}).facts
