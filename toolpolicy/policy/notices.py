"""Warnings: parts of a question that have no effect, which is seldom what was meant."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from .bits import select
from .catalog import Catalog
from .context import ToolPolicy
from .decision import Decision
from .errors import did_you_mean, nearest, quoted
from .policy import Policy
from .reasons import Place, Reason
from .records import Agent

# Looking for the nearest name reads every name, so a list of thousands of misses gets no more than this.
MOST_SUGGESTIONS = 25


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning that comes with an answer."""

    code: str
    message: str
    place: Place | None = None

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}


class Spelling:
    """Finds the entries and categories that match nothing."""

    def __init__(self, policy: Policy, catalogs: Sequence[Catalog]) -> None:
        self.policy = policy
        self.catalogs = catalogs

    @classmethod
    def of(cls, decision: Decision) -> "Spelling":
        return cls(decision.policy, [outcome.run.catalog for outcome in decision.outcomes])

    def entries(self, entries: Iterable[str], place: Place, *, removing: bool = False) -> Iterator[Notice]:
        missed = (
            entry
            for entry in dict.fromkeys(entries)
            if not any(catalog.matching([entry], removing=removing) for catalog in self.catalogs)
        )
        for entry in islice(missed, MOST_SUGGESTIONS):
            code, ending = self._diagnose(entry)
            yield Notice(code, f"{entry!r} in {place} matches no tool{ending}", place)
        for entry in missed:
            yield Notice("unmatched_entry", f"{entry!r} in {place} matches no tool.", place)

    def categories(self, categories: Iterable[str], place: Place) -> Iterator[Notice]:
        known = self.policy.catalog.by_category
        for name in dict.fromkeys(categories):
            if name not in known:
                ending = did_you_mean(nearest(name, known)) or "."
                yield Notice("unknown_category", f"{name!r} in {place} is no tool's category{ending}", place)

    def tool_policy(self, policy: ToolPolicy | None, place: Place) -> Iterator[Notice]:
        if policy:
            yield from self.entries(policy.tools, place, removing=policy.mode == "deny")
            yield from self.categories(policy.categories, place)

    def agent(self, agent: Agent) -> Iterator[Notice]:
        yield from self.tool_policy(agent.tool_policy, Place.of(agent, "tool_policy"))
        yield from self.entries(agent.action_policy.tools, Place.of(agent, "action_policy.tools"))
        yield from self.categories(
            agent.action_policy.categories, Place.of(agent, "action_policy.categories")
        )

    def unknown_tool(self, name: str) -> Reason:
        message = f"There is no tool named {quoted(name)}{self._diagnose(name)[1]}"
        if ability := self._unprojected(name):
            fix = f"Create a projection named {quoted(name)} of the ability {ability!r}."
            return Reason("unknown_tool", message, fix, Place("ability", ability, "projections"))
        return Reason("unknown_tool", message, "Use a projection's exact name, or create the projection.")

    def _diagnose(self, entry: str) -> tuple[str, str]:
        """A code, and the end of a sentence which says that nothing matches."""
        stored = self.policy.catalog
        if ability := self._unprojected(entry):
            return "not_projected", f": the ability {ability!r} has no projection."
        former = (
            0
            if "*" in entry or "/" in entry or stored.get(entry)
            else stored.matching([entry], removing=True)
        )
        if former:
            return "unmatched_entry", f": it was renamed to {select(stored.names, former)[0]!r}."
        if "/" in entry:
            known = [tool.ability.name for tool in stored]
        else:
            known = [name for catalog in self.catalogs for name in catalog.names]
        return "unmatched_entry", did_you_mean(nearest(entry, known)) or "."

    def _unprojected(self, entry: str) -> str | None:
        """The ability without a projection that the entry most likely stands for."""
        wanted = _words(entry)
        names = (ability.name for ability in self.policy.unprojected)
        return next((name for name in names if wanted in (_words(name), _words(name.split("/")[-1]))), None)


def _words(name: str) -> str:
    return re.sub(r"[-_./]", "", name.lower())


def context_notices(decision: Decision) -> Iterator[Notice]:
    context, spelling = decision.question.context, Spelling.of(decision)

    def at(field: str) -> Place:
        return Place.in_context(decision.question.profile, field)

    if context.allow_only == () and not context.allow_only_explicit:
        message = "An empty allow_only means no allow list. For no optional tools, set allow_only_explicit."
        yield Notice("empty_allow_only", message, at("allow_only"))
    if context.access_level and not context.is_interactive:
        message = f"The access level {context.access_level!r} has no effect on a run that is not interactive."
        yield Notice("access_level_ignored", message, at("access_level"))
    for tool in context.runtime_tools:
        if decision.policy.catalog.get(tool.name):
            message = f"The runtime tool {tool.name!r} is dropped, because a stored tool has that name."
            yield Notice("runtime_tool_dropped", message, at("runtime_tools"))
    yield from spelling.entries(context.allow_only or (), at("allow_only"))
    yield from spelling.tool_policy(context.tool_policy, at("tool_policy"))
    yield from spelling.entries(context.deny, at("deny"), removing=True)
    yield from spelling.categories(context.categories, at("categories"))
    if context.host_tool_policy:
        yield from spelling.entries(context.host_tool_policy.tools, at("host_tool_policy.tools"))
    yield from spelling.entries(context.required_tools, at("required_tools"))


def notices(decision: Decision) -> Iterator[Notice]:
    question, spelling = decision.question, Spelling.of(decision)
    yield from context_notices(decision)
    if question.agent:
        yield from spelling.agent(question.agent)
    yield from spelling.entries(question.only or (), Place("", "", "only"))
    yield from spelling.entries(question.without, Place("", "", "without"), removing=True)
