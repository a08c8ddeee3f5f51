"""One run before and after a change, for comparing what its guardrails and approvers do to each tool."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...base.lazy import lazy
from ...base.references import references
from ..decide.decision import Decision
from ..decide.gates import Evaluation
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
    """The names of the enforced guardrails with `after` that one call wakes, on each side."""

    before: frozenset[str]
    after: frozenset[str]


@dataclass(frozen=True)
class Sides:
    """One run's decisions before and after a change. Tools go by their new names, unless noted.

    Tools that the same lists match on both sides change in the same way. So only one of each such group is
    compared, and `spread` gives its result to the others.
    """

    before: Decision
    after: Decision
    renamed: Mapping[str, str]  # from a tool's old name to its new one
    counters: Counters
    groups: dict[str, list[str]]  # each under the one of its tools that is compared
    compared: dict[str, str]  # the old name of each of those

    @classmethod
    def of(cls, before: Decision, after: Decision, renamed: Mapping[str, str], counters: Counters) -> "Sides":
        old, new = _lists_by_tool(before), _lists_by_tool(after)
        names = sorted({renamed.get(name, name) for name in old}.union(new))
        if not names:
            return cls(before, after, renamed, counters, {}, {})
        former = {now: was for was, now in renamed.items()}
        was_visible, is_visible = set(before.names), set(after.names)
        alike = defaultdict(list)
        for name in names:
            if name in is_visible and (was := former.get(name, name)) in was_visible:
                alike[old.get(was), new.get(name)].append(name)
        groups = {group[0]: group for group in alike.values()}
        return cls(
            before, after, renamed, counters, groups, {name: former.get(name, name) for name in groups}
        )

    def spread(self, changes: Changes) -> Changes:
        """The changes of the tools that were compared, for every tool in their groups."""
        return {name: how for first, how in changes.items() for name in self.groups.get(first, [first])}

    @lazy
    def kept(self) -> dict[str, str]:
        """Those of `compared` that can be called on both sides."""
        pairs = self.compared.items()
        return {
            now: was for now, was in pairs if _is_usable(self.before, was) and _is_usable(self.after, now)
        }

    @lazy
    def newcomers(self) -> list[tuple[str, str]]:
        """Pairs of an old tool that could be called, and a tool with its ability that can newly be called."""
        usable = _usable(self.before)
        names = _usable(self.after).difference(self.renamed.get(name, name) for name in usable)
        old, new = self.before.policy.catalog, self.after.policy.catalog
        return [
            (other, tool.name)
            for tool in filter(None, map(new.get, names))
            for other in select(old.names, old.matching([tool.ability.name, *tool.ability.former_names]))
            if other in usable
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
        """The guardrails that a deleted tool still wakes, in a run that called it before the change."""
        old = self.before.verdict(was)
        if self.after.verdict(now) or not old:
            return []
        marked = self.after.after([Mark(old.tool.name, old.tool.ability.name)])
        return [one.name for one in woken(marked)]

    def waking(self, *wakings: Waking) -> "Sides":
        """The same run, after calls that have woken these guardrails."""
        before = self.before.waking({name: "" for one in wakings for name in one.before})
        after = self.after.waking({name: "" for one in wakings for name in one.after})
        return replace(self, before=before, after=after)

    @lazy
    def later(self) -> dict[Waking, "Sides"]:
        """The run after each kind of call. More calls only add guardrails, so they show nothing wider."""
        return {one: self.waking(one) for one in self._wakings()}


def woken(decision: Decision) -> list[Guardrail]:
    """The enforced guardrails with `after` that apply by now."""
    return [one for one in decision.stored.enforced if one.after]


def _usable(decision: Decision) -> set[str]:
    return set(decision.names_of(lambda run: run.visible & ~run.actions["forbidden"]))


def _is_usable(decision: Decision, name: str) -> bool:
    verdict = decision.verdict(name)
    return verdict is not None and verdict.action != "forbidden"


def _lists_by_tool(decision: Decision) -> dict[str, tuple[int, ...]]:
    """For each visible tool, the numbers of the sets of `_sets` that hold it, if any does."""
    found: dict[str, tuple[int, ...]] = {}
    for run in decision.evaluations:
        for number, tools in enumerate(_sets(run)):
            for name in select(run.catalog.names, tools & run.visible):
                found[name] = (*found.get(name, ()), number)
    return found


def _sets(run: Evaluation) -> Iterator[int]:
    """All that can set one tool apart from another: its action, and each list of tools in a guardrail."""
    yield from (run.actions["preview"], run.actions["forbidden"])
    for guardrail in run.guardrails:
        for found in references(guardrail):
            if found.refers.source == "entries":
                yield run.catalog.matching(found.names, removing=found.removing)


def _woken_by_tool(decision: Decision) -> dict[str, list[str]]:
    found = defaultdict(list)
    for run in decision.evaluations:
        for guardrail in (one for one in run.dormant if one.enforce):
            for name in select(run.catalog.names, run.listed_by([guardrail], "after")):
                found[name].append(guardrail.name)
    return found
