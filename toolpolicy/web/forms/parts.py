"""The groups of controls that records share: tool policies, actions, and the run context."""

from typing import Any, ClassVar

from ...base.fields import ACCESS_LEVELS
from ...policy.model.context import Context, HostToolPolicy, ToolPolicy
from ...policy.model.records import ActionPolicy, Agent, Contract, ExpectedCall
from ..state import snapshot
from .controls import (
    Carried,
    Flag,
    Group,
    Line,
    Modes,
    Pairs,
    Paragraph,
    Part,
    Picker,
    Radio,
    Rows,
    Schema,
    Select,
)

ACTION_LABELS = {"direct": "Run directly", "preview": "A person approves each call", "forbidden": "Forbidden"}
LEVELS = {level: level for level in ACCESS_LEVELS}
ENTRIES = "Tool names, ability names such as code/git-push, or patterns such as workspace_*."
GUARDRAILS = "Shared restrictions. Each can only take away, and those marked Always apply anyway."
APPROVERS = "Users, groups, or owner for the owner of the caller's token."


class _Sorting(Part):
    """A mapping from names to one of a few values, edited as a list of names for each value."""

    @classmethod
    def spread(cls, value: Any) -> dict[str, Any]:
        mapping = value or {}
        return {kind: [name for name in mapping if mapping[name] == kind] for kind in mapping.values()}

    def process(self, *arguments: Any, **options: Any) -> None:
        super().process(*arguments, **options)
        seen: dict[str, object] = {}
        for field in self:
            twice = [
                name for name in field.data if seen.setdefault(name, field.label.text) != field.label.text
            ]
            field.process_errors = [f"{name!r} is also under {seen[name]!r}; keep one" for name in twice]

    def gather(self) -> Any:
        return dict(sorted((name, field.short_name) for field in self for name in field.data))


def actions_by(source: str = "") -> type[Part]:
    class Actions(_Sorting):
        direct = Picker(ACTION_LABELS["direct"], source=source)
        preview = Picker(ACTION_LABELS["preview"], source=source)
        forbidden = Picker(ACTION_LABELS["forbidden"], source=source)

    return Actions


class ToolPolicyPart(Part):
    model = ToolPolicy
    mode = Radio(
        "Which tools does it let through?",
        choices={"": "No policy", "allow": "Allow only these", "deny": "All but these"},
    )
    tools = Picker("Tools", f"{ENTRIES} Allowing a tool by its exact name also opts it in.")
    categories = Picker("Categories")

    def gather(self) -> Any:
        return self.data if self.mode.data else None


class _Locations(_Sorting):
    runner = Picker("On the runner")
    control_plane = Picker("On the control plane", "These become opt-in.")
    disabled = Picker("Disabled")


class HostPolicyPart(Part):
    model = HostToolPolicy
    default_location = Radio(
        "Where do tools run, unless listed below?",
        choices={
            "": "No host policy",
            "runner": "On the runner",
            "control_plane": "On the control plane",
            "disabled": "Nowhere",
        },
    )
    tools = Group(_Locations)

    @classmethod
    def spread(cls, value: Any) -> dict[str, Any]:
        if not value:
            return {}
        return {**value, "tools": {name: tool["execution_location"] for name, tool in value["tools"].items()}}

    def gather(self) -> Any:
        tools = {name: {"execution_location": place} for name, place in self.tools.data.items()}
        return {**self.data, "tools": tools} if self.default_location.data else None


class RuntimeToolPart(Part):
    name = Line("Name")
    description = Paragraph("Description")
    input_schema = Schema("Input schema", "JSON Schema. Blank means any object.")

    def gather(self) -> Any:
        return self.data if any(self.data.values()) else None


def _agents() -> dict[str, str]:
    return {"": "No agent"} | {agent.name: agent.name for agent in snapshot().policy.sorted(Agent)}


class ContextPart(Part):
    model = Context
    folds: ClassVar[dict[str, tuple[str, ...]]] = {
        "Who is behind the run": ("access_level", "interactive", "autonomous", "allow_write_tools"),
        "Categories and required tools": ("categories", "required_tools"),
    }

    modes = Modes("Modes", "A run gets the tools that share a mode with it. None means pipeline.")
    agent = Select("Agent", "Its standing rules apply too.", choices=_agents)
    guardrails = Picker("Guardrails", GUARDRAILS)
    approvers = Picker(
        "Approvers",
        f"{APPROVERS} They answer where a guardrail names none. With none, the runtime asks its own user.",
        source="approvers",
    )
    allow_list = Radio("Allow list", choices={"": "No allow list", "only": "Only these tools"})
    allow_only = Picker(
        "Allowed tools",
        f"{ENTRIES} Only an exact name opts a tool in: use * and a name for the usual tools plus that one."
        " With none, the run gets only mandatory tools.",
    )
    allow_only_explicit = Carried("")
    deny = Picker("Never these tools", f"{ENTRIES} A deny always wins.")
    access_level = Select(
        "Caller's access level",
        "Only interactive runs check it.",
        choices={"": "Not given (public)", **LEVELS},
    )
    interactive = Flag("Interactive", "A run with the chat mode always is.")
    autonomous = Flag(
        "Autonomous", "No person is behind the run, so a tool that writes must be named.", default=True
    )
    allow_write_tools = Flag("Allow write tools", "Lifts that rule. Opt-in tools must still be named.")
    tool_policy = Group(ToolPolicyPart, "The run's tool policy")
    categories = Picker("Only these categories", "Leave it empty for every category.")
    required_tools = Picker("Required tools", "Reported as missing when they are hidden.")
    host_tool_policy = Group(HostPolicyPart, "Host policy")
    runtime_tools = Rows(
        RuntimeToolPart, "Runtime tools", "Tools that the client runs itself. They are opt-in.", noun="tool"
    )

    @classmethod
    def spread(cls, value: Any) -> dict[str, Any]:
        context = dict(value or {})
        return context | {
            "allow_list": "only" if context.get("allow_only") or context.get("allow_only_explicit") else ""
        }

    def gather(self) -> Any:
        context = self.data
        if not context.pop("allow_list"):
            return context | {"allow_only": None, "allow_only_explicit": False}
        # "Only these tools" with none chosen must not be stored as the empty list that means no list.
        return context | {"allow_only_explicit": context["allow_only_explicit"] or not context["allow_only"]}


class CallPart(Part):
    model = ExpectedCall
    folds: ClassVar[dict[str, tuple[str, ...]]] = {
        "The run so far": ("after", "facts"),
        "Folders": ("base", "cwd", "home", "real_paths"),
    }

    tool = Line("Tool")
    arguments = Schema("Arguments", 'A JSON object, such as {"path": ".env"}.')
    action = Select("Must be", choices=dict(reversed(ACTION_LABELS.items())))
    after = Picker("Tools already called", "For the guardrails that start after a call.")
    facts = Schema("Facts", 'What the runtime knows of the run, such as {"customer": "c42"}.')
    base = Line("Base", "The folder that the runtime gives, for relative paths and patterns.")
    cwd = Line("Working folder", "Where relative paths start, if not at the base.")
    home = Line("Home folder", "The folder that ~ stands for.")
    real_paths = Schema("Real paths", 'Where links lead, as in {"/repo/link": ["/etc/hosts"]}.')

    def gather(self) -> Any:
        lines = (self.tool.data, self.base.data, self.cwd.data, self.home.data, *self.after.data)
        objects = self.arguments.text + self.facts.text + self.real_paths.text
        return self.data if any(lines) or objects.strip() else None


class ContractPart(Part):
    model = Contract
    folds: ClassVar[dict[str, tuple[str, ...]]] = {
        "Pinned abilities and locations": ("abilities", "locations")
    }

    visible = Picker("Must see")
    hidden = Picker("Must never see", ENTRIES)
    exact = Flag(
        "Allow no other tool", "Any tool that is not under Must see, or pinned, breaks the contract."
    )
    actions = Group(actions_by(), "Pinned actions")
    abilities = Pairs(
        "The ability behind each tool", "One on each line, such as workspace_edit = code/workspace-edit."
    )
    locations = Pairs(
        "Where each tool runs", "One on each line, such as workspace_edit = runner, or = control_plane."
    )
    calls = Rows(CallPart, "Pinned calls", "Calls that must keep their answer.", noun="call")


class ActionPolicyPart(Part):
    model = ActionPolicy
    tools = Group(actions_by(), "Actions by tool", "These come first.")
    categories = Group(actions_by(), "Actions by category", "These override the projection's own.")
