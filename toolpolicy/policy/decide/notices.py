"""Warnings: parts of a request that have no effect, which is seldom what was meant."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from ...base.fields import BUILT_IN_MODES
from ...base.jsondata import place_of
from ...base.references import Reference, references
from ...base.shapes import IfAny, Internal, Shaped
from ...base.words import did_you_mean, nearest, quoted, some
from ..model.bits import select
from ..model.catalog import Catalog
from ..model.policy import Policy
from ..model.records import Profile, Record
from .decision import Decision
from .reasons import Place, Reason

# Looking for the nearest name reads every name, so an answer with thousands of misses gets only so many.
MOST_SUGGESTIONS = 25


@dataclass(frozen=True, slots=True)
class Notice(Shaped):
    """A warning that comes with an answer. A token that is bound to profiles gets no `message`."""

    code: str
    message: Annotated[str, IfAny] = ""
    place: Annotated[Place | None, Internal] = field(default=None, compare=False)


class Spelling:
    """Finds the entries and categories that match nothing. Make one for each answer."""

    def __init__(self, policy: Policy, catalogs: Sequence[Catalog]) -> None:
        self.policy = policy
        self.catalogs = catalogs
        self._suggestions: dict[tuple[str, str], str | None] = {}

    @classmethod
    def of(cls, decision: Decision) -> "Spelling":
        return cls(decision.policy, [evaluation.catalog for evaluation in decision.evaluations])

    @classmethod
    def of_policy(cls, policy: Policy) -> "Spelling":
        """For records that many runs share, whose lists may name the runtime tools of any profile."""
        runtime = (tool for profile in policy.sorted(Profile) for tool in profile.context.runtime_tools)
        return cls(policy, [policy.catalog, Catalog.of_runtime_tools(runtime, BUILT_IN_MODES)])

    def entries(self, entries: Iterable[str], place: Place, *, removing: bool = False) -> Iterator[Notice]:
        named = self.policy.catalog.index  # most entries are a tool's name, which is quick to see
        for entry in dict.fromkeys(entry for entry in entries if entry.lower() not in named):
            if not any(catalog.matching([entry], removing=removing) for catalog in self.catalogs):
                code, ending = self._diagnose(entry)
                yield Notice(code, f"{entry!r} in {place} matches no tool{ending}", place)

    def categories(self, categories: Iterable[str], place: Place) -> Iterator[Notice]:
        known = self.policy.catalog.by_category
        for name in dict.fromkeys(categories):
            if name not in known:
                ending = self._suggest("category", name, known)
                yield Notice("unknown_category", f"{name!r} in {place} is no tool's category{ending}", place)

    def reference(self, found: Reference, place: Place) -> Iterator[Notice]:
        if found.refers.source == "categories":
            yield from self.categories(found.names, place)
        elif found.refers.source in ("entries", "tools"):
            yield from self.entries(found.names, place, removing=found.removing)

    def record(self, record: Record) -> Iterator[Notice]:
        for found in references(record):
            yield from self.reference(found, Place.of(record, field_of(found)))

    def why_missing(self, decision: Decision, name: str) -> tuple[Reason, ...]:
        verdict = decision.verdict(name)
        return verdict.reasons if verdict else (self.unknown_tool(name),)

    def unknown_tool(self, name: str) -> Reason:
        stored, start = self.policy.catalog, f"There is no tool named {quoted(name)}"
        fix = "Use a projection's exact name, or create the projection."
        if "/" in name and "*" not in name and (tools := select(stored.names, stored.matching([name]))):
            return Reason("unknown_tool", f"{start}: that is the ability behind {some(tools)}.", fix)
        code, ending = self._diagnose(name)
        if code == "not_projected" and (ability := self.policy.unprojected_like(name)):
            called = "" if "/" in name else f" named {quoted(name)}"
            fix = f"Create a projection{called} of the ability {ability!r}."
            return Reason("unknown_tool", start + ending, fix, Place("ability", ability, "projections"))
        return Reason("unknown_tool", start + ending, fix)

    def _diagnose(self, entry: str) -> tuple[str, str]:
        """A code, and the end of a sentence which says that nothing matches."""
        stored = self.policy.catalog
        if tool := stored.get(entry):  # only `check` minds letter case
            return "unmatched_entry", did_you_mean(tool.name)
        if "*" not in entry and (former := stored.matching([entry], removing=True)):
            tool = stored.tools[former.bit_length() - 1]
            name = tool.ability.name if "/" in entry else tool.name
            return "unmatched_entry", f": it was renamed to {name!r}."
        if ability := self.policy.unprojected_like(entry):
            return "not_projected", f": the ability {ability!r} has no projection."
        if "/" in entry:
            return "unmatched_entry", self._suggest("ability", entry, (tool.ability.name for tool in stored))
        names = filter(None, (catalog.nearest(entry[:200]) for catalog in self.catalogs))
        return "unmatched_entry", self._suggest("tool", entry, names)

    def _suggest(self, kind: str, name: str, known: Iterable[str]) -> str:
        if (kind, name) not in self._suggestions and len(self._suggestions) < MOST_SUGGESTIONS:
            self._suggestions[kind, name] = nearest(name, known)
        return did_you_mean(self._suggestions.get((kind, name))) or "."


def field_of(found: Reference) -> str:
    """A tool policy's entries and categories are spoken of as one field."""
    return place_of(found.path[:-1] if "tool_policy" in found.path else found.path)


def context_notices(decision: Decision, spelling: Spelling) -> Iterator[Notice]:
    context = decision.context

    def at(field: str) -> Place:
        return Place.in_context(decision.profile, field)

    if context.allow_only == () and not context.allow_only_explicit:
        message = "An empty allow_only means no allow list. For no optional tools, set allow_only_explicit."
        yield Notice("empty_allow_only", message, at("allow_only"))
    if "" in context.modes:
        message = "A blank mode carries no tools, and does not stand for the default."
        yield Notice("blank_mode", message, at("modes"))
    if context.access_level and not context.is_interactive:
        message = f"The access level {context.access_level!r} has no effect on a run that is not interactive."
        yield Notice("access_level_ignored", message, at("access_level"))
    for tool in context.runtime_tools:
        if decision.policy.catalog.get(tool.name):
            message = f"The runtime tool {tool.name!r} is dropped, because a stored tool has that name."
            yield Notice("runtime_tool_dropped", message, at("runtime_tools"))
    for found in references(context):
        yield from spelling.reference(found, at(field_of(found)))


def notices(decision: Decision) -> Iterator[Notice]:
    evaluation, spelling = decision.stored, Spelling.of(decision)
    yield from context_notices(decision, spelling)
    if evaluation.agent:
        yield from spelling.record(evaluation.agent)
    if evaluation.only:
        yield from spelling.entries(evaluation.only, Place("", "", "only"))
    if evaluation.without:
        yield from spelling.entries(evaluation.without, Place("", "", "without"), removing=True)
    if names := some(verdict.tool.name for verdict in decision.undelivered):
        cause = f"The profile is delivered as {decision.format}, which cannot ask or enforce a rule"
        yield Notice("not_delivered", f"{cause}. So its runtime cannot use {names}.")
