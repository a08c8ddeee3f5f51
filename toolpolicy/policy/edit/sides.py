"""One run before and after a change, for comparing what depends on the run's past."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...base.lazy import lazy
from ..decide.decision import Decision
from ..decide.past import Mark
from ..model.bits import select
from ..model.records import Guardrail
from ..rules.rule import Rule
from .counters import Counters

Changes = dict[str, str]  # for each tool: narrower, wider or changed


def direction(narrower: bool, wider: bool) -> str | None:
    """`narrower` says that the new side stops all that the old one does, and `wider` says the reverse."""
    return None if narrower and wider else "narrower" if narrower else "wider" if wider else "changed"


def either(*found: Iterable[tuple[str, str]]) -> Changes:
    """A tool that is narrower in one case and wider in another has changed."""
    changes: Changes = {}
    for name, how in (pair for pairs in found for pair in pairs):
        changes[name] = how if changes.get(name, how) == how else "changed"
    return changes


def covers(rules: list[Rule], others: list[Rule]) -> bool:
    """True only when `rules` stop every call that `others` do, and as strictly."""
    return all(other in rules or any(rule.at_least_as_strict_as(other) for rule in rules) for other in others)


class Waking(NamedTuple):
    """The enforced guardrails that some calls make apply, by name."""

    before: frozenset[str]
    after: frozenset[str]


@dataclass(frozen=True)
class Sides:
    before: Decision
    after: Decision
    renamed: Mapping[str, str]
    counters: Counters

    @lazy
    def kept(self) -> dict[str, str]:
        """The tools that can be called on both sides, from the new name to the old."""
        old, new = {self.renamed.get(name, name): name for name in _usable(self.before)}, _usable(self.after)
        return {name: old[name] for name in new if name in old}

    @lazy
    def newcomers(self) -> list[tuple[str, str]]:
        """Each tool that can newly be called, after each that gave the run the same ability before."""
        names = [name for name in _usable(self.after) if name not in self.kept]
        old, new = self.before.policy.catalog, self.after.policy.catalog
        return [
            (other, tool.name)
            for tool in filter(None, map(new.get, names))
            for other in select(old.names, old.matching([tool.ability.name, *tool.ability.former_names]))
            if self.before.actions.get(other, "forbidden") != "forbidden"
        ]

    def _wakings(self) -> set[Waking]:
        """What one call can wake. A tool that this profile lacks counts, since a run may change profile."""
        old, new = _woken_by_tool(self.before), _woken_by_tool(self.after)
        if not old and not new:
            return set()
        former = {now: was for was, now in self.renamed.items()}
        pairs = [(name, self.renamed.get(name, name)) for name in old]
        pairs += [(was, name) for name in new if self.before.verdict(was := former.get(name, name))]
        return {
            Waking(frozenset(old.get(was, ())), frozenset(new.get(now) or self._woken_by_deleted(was, now)))
            for was, now in (*pairs, *self.newcomers)
        } - {Waking(frozenset(), frozenset())}

    def _woken_by_deleted(self, was: str, now: str) -> list[str]:
        """A run keeps the mark of a tool that is gone."""
        old = self.before.verdict(was)
        if self.after.verdict(now) or not old:
            return []
        marked = self.after.after([Mark(old.tool.name, old.tool.ability.name)])
        return [one.name for one in woken(marked)]

    def waking(self, *wakings: Waking) -> "Sides":
        """The same run, further on."""
        before = self.before.waking({name: "" for one in wakings for name in one.before})
        after = self.after.waking({name: "" for one in wakings for name in one.after})
        return replace(self, before=before, after=after)

    @lazy
    def later(self) -> dict[Waking, "Sides"]:
        """The run after each kind of call. More calls only add guardrails, so they show nothing wider."""
        return {one: self.waking(one) for one in self._wakings()}


def woken(decision: Decision) -> list[Guardrail]:
    return [one for one in decision.stored.enforced if one.after]


def _usable(decision: Decision) -> list[str]:
    return [name for name, action in decision.actions.items() if action != "forbidden"]


def _woken_by_tool(decision: Decision) -> dict[str, list[str]]:
    found = defaultdict(list)
    for run in decision.evaluations:
        for guardrail in (one for one in run.dormant if one.enforce):
            for name in select(run.catalog.names, run.listed_by([guardrail], "after")):
                found[name].append(guardrail.name)
    return found
