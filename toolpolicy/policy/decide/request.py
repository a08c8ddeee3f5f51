"""What a runtime asks: a profile or a context, and what it may add to either."""

from ...base.errors import invalid
from ...base.fields import ACCESS_LEVELS, AccessLevel, Entry, ListOf, Model, Name, RevisionNumber, ToolName
from ..model.context import Context, RuntimeTools
from ..model.policy import Policy
from ..model.records import Profile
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

    @property
    def bare_profile(self) -> str | None:
        """The profile's name, when nothing else in the request bears on its answer."""
        if self.context is not None or self.only is not None or self.without:
            return None
        return None if any(getattr(self, field) for field in PER_RUN) else self.profile

    def decide(self, policy: Policy) -> Decision:
        if self.profile is not None and self.context is None:
            profile = policy.find(Profile, self.profile, "profile")
            return Decision(policy, self._varied(profile.context), profile.name, self.only, self.without)
        if self.profile is not None or self.context is None:
            raise invalid("profile", "give a profile or a context" + (", not both" if self.profile else ""))
        for field in PER_RUN:
            if getattr(self, field):
                raise invalid(field, "goes beside a profile; with a context, put it in the context")
        return Decision(policy, self.context, None, self.only, self.without)

    def _varied(self, context: Context) -> Context:
        if self.access_level:
            level = min(self.access_level, context.access_level or "public", key=ACCESS_LEVELS.index)
            context = context.but(access_level=level)
        if self.runtime_tools:
            tools = {tool.name.lower(): tool for tool in context.runtime_tools + self.runtime_tools}
            context = context.but(runtime_tools=tuple(tools.values()))
        if self.required_tools:
            context = context.but(required_tools=context.required_tools + self.required_tools)
        return context
