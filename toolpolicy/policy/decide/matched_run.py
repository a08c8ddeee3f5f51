"""One run, matched against one catalog: the bit sets that the gates combine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

from ...base.fields import ACTIONS, LOCATIONS
from ...base.lazy import lazy
from ..model.bits import from_indexes, select
from ..model.catalog import Catalog, CatalogTool, union
from ..model.context import Context, ToolPolicy
from ..model.records import Agent, Guardrail
from ..rules.rule import Rule


@dataclass(eq=False, repr=False)
class MatchedRun:
    """The sets of tools that one run's context, agent and guardrails pick out of one catalog."""

    catalog: Catalog
    context: Context
    agent: Agent | None
    guardrails: tuple[Guardrail, ...]
    profile: str | None  # where the context is stored, for explanations
    only: tuple[str, ...] | None
    without: tuple[str, ...]
    fixed_list: str | None = None  # the format, to judge the run as one that never asks about a call

    def __post_init__(self) -> None:
        self.agent_policy = self.agent.tool_policy if self.agent else None
        self._rules: dict[int, list[tuple[Guardrail, list[Rule]]]] = {}
        self._first_matches: dict[tuple[int, bool], dict[int, str]] = {}

        self.named, self.on_allow_list = self.catalog.match(self.context.allow_only or (), removing=False)
        self.in_allowed_category = 0
        self.rejected_by_agent = self._read(self.agent_policy)
        self.rejected_by_run = self._read(self.context.tool_policy)
        self.located = self._locate()

    def _read(self, policy: ToolPolicy | None) -> int:
        """Take note of what an allow policy opts in, and return the tools that the policy rejects."""
        if policy is None:
            return 0
        named, matched = self.catalog.match(policy.tools, removing=policy.mode == "deny")
        in_category = self.catalog.in_categories(policy.categories)
        if policy.mode == "deny":
            return matched | in_category
        self.named |= named
        self.in_allowed_category |= in_category
        return ~(matched | in_category)

    def _locate(self) -> dict[str, int]:
        host = self.context.host_tool_policy
        if host is None:
            return {"runner": self.catalog.all, "control_plane": 0, "disabled": 0}
        located = {
            place: self._by_name([n for n, tool in host.tools.items() if tool.execution_location == place])
            for place in LOCATIONS
        }
        located[host.default_location] |= self.catalog.all & ~union(located, LOCATIONS)
        return located

    def _by_name(self, names: Iterable[str]) -> int:
        index = self.catalog.index
        return from_indexes([index[key] for key in map(str.lower, names) if key in index])

    @lazy
    def enforced(self) -> list[Guardrail]:
        return [guardrail for guardrail in self.guardrails if guardrail.enforce]

    @lazy
    def watching(self) -> list[Guardrail]:
        return [guardrail for guardrail in self.guardrails if not guardrail.enforce]

    def removed_by(self, lists: Iterable[Iterable[str]]) -> int:
        """The tools that any of these lists matches, as a deny list would."""
        return self.catalog.matching(chain.from_iterable(lists), removing=True)

    @lazy
    def guarded(self) -> int:
        """The tools that have an enforced rule."""
        return self.removed_by(rule.tools for guardrail in self.enforced for rule in guardrail.rules)

    def rules(self, tool: CatalogTool) -> list[tuple[Guardrail, list[Rule]]]:
        """Each guardrail that has rules on the tool, watching ones too, with those rules."""
        if tool.index not in self._rules:
            pairs = (
                (guardrail, [rule for rule, tools in ruled if tools >> tool.index & 1])
                for guardrail, ruled in self._ruled
            )
            self._rules[tool.index] = [pair for pair in pairs if pair[1]]
        return self._rules[tool.index]

    @lazy
    def _ruled(self) -> list[tuple[Guardrail, list[tuple[Rule, int]]]]:
        return [(g, [(rule, self.removed_by([rule.tools])) for rule in g.rules]) for g in self.guardrails]

    @lazy
    def actions(self) -> dict[str, int]:
        """The tools that have each action."""
        actions = self.asked_actions
        if not self.fixed_list:
            return actions
        usable = actions["direct"] & ~self.guarded
        return {"direct": usable, "preview": 0, "forbidden": self.catalog.all & ~usable}

    @lazy
    def asked_actions(self) -> dict[str, int]:
        """The same, for a runtime that asks about each call. A guardrail can only make one stricter."""
        own = self.own_actions
        held = own["direct"] & self.removed_by(guardrail.preview for guardrail in self.enforced)
        return own | {"direct": own["direct"] ^ held, "preview": own["preview"] | held}

    @lazy
    def own_actions(self) -> dict[str, int]:
        """The same, by the projections and the agent alone. Each layer overrides those before it."""
        catalog, agent = self.catalog, self.agent
        layers = [
            (action, union(catalog.by_mode_action, [(mode, action) for mode in self.context.run_modes]))
            for action in ACTIONS
        ]
        if agent:
            rules = agent.action_policy
            layers += [(a, catalog.in_categories(_given(rules.categories, a))) for a in ACTIONS]
            layers += [(a, self._by_name(_given(rules.tools, a))) for a in ACTIONS]
        sets = {action: catalog.by_action.get(action, 0) for action in ACTIONS}
        for ruling, tools in layers:
            sets = {
                action: bits | tools if action == ruling else bits & ~tools for action, bits in sets.items()
            }
        return sets

    @lazy
    def ruled_by_name(self) -> int:
        """The tools whose action the agent sets by name."""
        agent = self.agent
        return self._by_name(agent.action_policy.tools) if agent else 0

    @lazy
    def modes(self) -> frozenset[str]:
        return frozenset(self.context.run_modes)

    @lazy
    def main_mode(self) -> str:
        """The first of the run's modes that carries tools, if any does."""
        modes = self.context.run_modes
        return next((mode for mode in modes if mode in self.catalog.by_mode), modes[0])

    def action(self, tool: CatalogTool) -> str:
        return _holder(self.actions, tool)

    def asked_action(self, tool: CatalogTool) -> str:
        return _holder(self.asked_actions, tool)

    def location(self, tool: CatalogTool) -> str:
        return _holder(self.located, tool)

    def first_match(self, entries: tuple[str, ...], tool: CatalogTool, *, removing: bool) -> str | None:
        """The entry that matches the tool, in one of this run's own lists. An exact name comes first."""
        key = (id(entries), removing)
        if key not in self._first_matches:
            found: dict[int, str] = {}
            seen = 0
            for entry in sorted(entries, key=lambda entry: entry.lower() not in self.catalog.index):
                new = self.catalog.matching([entry], removing=removing) & ~seen
                found.update((match.index, entry) for match in select(self.catalog.tools, new))
                seen |= new
            self._first_matches[key] = found
        return self._first_matches[key].get(tool.index)


def _given(rules: Mapping[str, str], action: str) -> list[str]:
    return [name for name, ruling in rules.items() if ruling == action]


def _holder(sets: dict[str, int], tool: CatalogTool) -> str:
    bit = 1 << tool.index
    for name, bits in sets.items():
        if bits & bit:
            return name
    raise LookupError(tool.name)
