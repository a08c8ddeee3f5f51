"""One run, matched against one catalog: the sets of tools that the gates combine.

A set of tools is an integer with a bit for each tool, so `tools >> tool.index & 1` asks whether it has one.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain
from operator import and_, or_
from typing import Literal

from ...base.fields import ACTIONS, LOCATIONS
from ...base.lazy import lazy
from ..model.bits import from_indexes, select
from ..model.catalog import Catalog, CatalogTool, union
from ..model.context import Context, ToolPolicy
from ..model.exceptions import GuardrailException
from ..model.limits import Limit
from ..model.records import Agent, Guardrail
from ..rules.rule import Rule
from .loosening import AppliedRule, Exceptions, applied, is_about


@dataclass(eq=False, repr=False)
class MatchedRun:
    """The sets of tools that one run's context, agent and guardrails pick out of one catalog."""

    catalog: Catalog
    context: Context
    agent: Agent | None
    guardrails: tuple[Guardrail, ...]
    exceptions: Mapping[str, Exceptions]  # those that are open for this run, by their guardrail's name
    profile: str | None  # where the context is stored, for explanations
    only: tuple[str, ...] | None
    without: tuple[str, ...]
    fixed_list: str | None = None  # the run's format, if it is one that cannot ask about a call
    # For each guardrail with `after` that applies by now, the tool whose call made it so.
    woken: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.agent_policy = self.agent.tool_policy if self.agent else None
        self._rules: dict[int, list[tuple[Guardrail, list[AppliedRule]]]] = {}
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
    def dormant(self) -> list[Guardrail]:
        """The guardrails that wait for a call of one of their `after` tools."""
        return [one for one in self.guardrails if one.after and one.name not in self.woken]

    @lazy
    def applying(self) -> list[Guardrail]:
        return [one for one in self.guardrails if not one.after or one.name in self.woken]

    @lazy
    def enforced(self) -> list[Guardrail]:
        return [guardrail for guardrail in self.applying if guardrail.enforce]

    @lazy
    def watching(self) -> list[Guardrail]:
        return [guardrail for guardrail in self.applying if not guardrail.enforce]

    def removed_by(self, lists: Iterable[Iterable[str]]) -> int:
        """The tools that any of these lists matches, as a deny list would."""
        return self.catalog.matching(chain.from_iterable(lists), removing=True)

    def listed_by(self, guardrails: Iterable[Guardrail], field: Literal["deny", "preview", "after"]) -> int:
        """The tools that one of the guardrails has in that list, and has no exception for."""
        return reduce(or_, (self.removed_by([getattr(g, field)]) & ~self.spared(g) for g in guardrails), 0)

    def spared(self, guardrail: Guardrail, argument: str | None = None) -> int:
        """The tools that exceptions free from the whole guardrail, or from its rules on one argument."""
        bits = 0
        for exception, tools in self._excepted.get(guardrail.name, ()):
            covers = not exception.arguments if argument is None else is_about(exception, argument)
            if covers and not exception.adds:
                bits |= tools
        return bits

    def exceptions_on(self, guardrail: Guardrail, tool: CatalogTool) -> Exceptions:
        return tuple(one for one, tools in self._excepted.get(guardrail.name, ()) if tools >> tool.index & 1)

    @lazy
    def _excepted(self) -> dict[str, list[tuple[GuardrailException, int]]]:
        """An exception loosens, so its entries match as a grant's do: never by a former name."""
        return {
            name: [(one, self.catalog.matching(one.tools)) for one in exceptions]
            for name, exceptions in self.exceptions.items()
        }

    @lazy
    def guarded(self) -> int:
        """The tools that have an enforced rule."""
        return reduce(or_, map(self.guarded_by, self.enforced), 0)

    def guarded_by(self, guardrail: Guardrail) -> int:
        if guardrail.name not in self.exceptions:
            return self.removed_by(rule.tools for rule in guardrail.rules)
        bits = 0
        for rule in guardrail.rules:
            lifted = reduce(and_, (self.spared(guardrail, name) for name in rule.arguments))
            bits |= self.removed_by([rule.tools]) & ~lifted
        return bits

    def limits(self, tool: CatalogTool) -> list[tuple[Guardrail, Limit]]:
        """The limits that count the tool's calls, those of watching guardrails too."""
        return [(g, limit) for g, limit, tools in self._limited if tools >> tool.index & 1]

    @lazy
    def _limited(self) -> list[tuple[Guardrail, Limit, int]]:
        return [(g, limit, self.counted_by(g, limit)) for g in self.applying for limit in g.limits]

    def counted_by(self, guardrail: Guardrail, limit: Limit) -> int:
        return self.removed_by([limit.tools]) & ~self.spared(guardrail)

    def held_by(self, guardrail: Guardrail) -> int:
        """The tools that the guardrail has anything to say about, once it applies."""
        listed = self.listed_by([guardrail], "deny") | self.listed_by([guardrail], "preview")
        limited = (self.counted_by(guardrail, limit) for limit in guardrail.limits)
        return reduce(or_, limited, listed | self.guarded_by(guardrail))

    @lazy
    def remembering(self) -> list[tuple[Guardrail, int]]:
        """Each guardrail with limits or `after`, and the tools that it counts, waits for or restricts."""
        return [
            (g, self.listed_by([g], "after") | self.held_by(g))
            if g.after
            else (g, reduce(or_, (self.counted_by(g, limit) for limit in g.limits)))
            for g in self.guardrails
            if g.after or g.limits
        ]

    def remembered_by(self, tool: CatalogTool) -> tuple[Guardrail, ...]:
        return tuple(guardrail for guardrail, tools in self.remembering if tools >> tool.index & 1)

    @lazy
    def remembered(self) -> int:
        """The tools that an enforced limit or `after` concerns. Only `admit` can let them run."""
        return reduce(or_, (tools for guardrail, tools in self.remembering if guardrail.enforce), 0)

    @lazy
    def excepted(self) -> int:
        """The tools that any exception is about."""
        return reduce(or_, (tools for pairs in self._excepted.values() for _, tools in pairs), 0)

    def _stored_rules(self, tool: CatalogTool) -> Iterator[tuple[Guardrail, list[Rule]]]:
        """Each guardrail with its rules on the tool, before any exception."""
        return ((g, [rule for rule, tools in ruled if tools >> tool.index & 1]) for g, ruled in self._ruled)

    def applied_rules(self, tool: CatalogTool) -> list[tuple[Guardrail, list[AppliedRule]]]:
        """Each guardrail that has rules on the tool, watching ones too, with those rules."""
        if tool.index not in self._rules:
            pairs = (
                (g, applied(rules, self.exceptions_on(g, tool))) for g, rules in self._stored_rules(tool)
            )
            self._rules[tool.index] = [pair for pair in pairs if pair[1]]
        return self._rules[tool.index]

    def rules(self, tool: CatalogTool) -> list[tuple[Guardrail, list[Rule]]]:
        """Each guardrail with the rules that a call of the tool must pass, as its exceptions leave them."""
        return [(g, [test for rule in rules for test in rule.tests]) for g, rules in self.applied_rules(tool)]

    @lazy
    def _ruled(self) -> list[tuple[Guardrail, list[tuple[Rule, int]]]]:
        return [(g, [(rule, self.removed_by([rule.tools])) for rule in g.rules]) for g in self.applying]

    @lazy
    def actions(self) -> dict[str, int]:
        """The tools that have each action."""
        actions = self.asked_actions
        if not self.fixed_list:
            return actions
        usable = actions["direct"] & ~self.guarded & ~self.remembered
        return {"direct": usable, "preview": 0, "forbidden": self.catalog.all & ~usable}

    @lazy
    def asked_actions(self) -> dict[str, int]:
        """The tools that have each action, where the runtime can ask about each call."""
        own = self.own_actions
        held = own["direct"] & self.listed_by(self.enforced, "preview")
        # A guardrail with `after` hides nothing, since a model's list of tools should not shrink under it.
        refused = self.listed_by((one for one in self.enforced if one.after), "deny")
        return {
            "direct": own["direct"] & ~held & ~refused,
            "preview": (own["preview"] | held) & ~refused,
            "forbidden": own["forbidden"] | refused,
        }

    @lazy
    def own_actions(self) -> dict[str, int]:
        """The tools that have each action before any guardrail. Each layer overrides those before it."""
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
