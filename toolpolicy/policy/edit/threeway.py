"""The three-way merge of two edits to one record, entry by entry."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ...base.errors import InvalidInputError
from ...base.fields import Model, key_of
from ...base.jsondata import Path, place_of
from ..model.context import Context, HostToolPolicy, RuntimeTool, ToolPolicy
from ..model.exceptions import GuardrailException
from ..model.limits import Limit
from ..model.records import ExpectedCall, Guardrail, Origin
from ..rules.rule import Files, Rule

M = TypeVar("M", bound=Model)

# What it means to leave these fields out, so that a first entry from each side merges as any two would.
_UNSAID: dict[tuple[type[Model], str], object] = {
    (Context, "modes"): ("pipeline",),
    (Context, "allow_only"): ("*",),
    (Context, "host_tool_policy"): HostToolPolicy(default_location="runner"),
}
# An empty one of these has a meaning of its own: no restriction, the default mode, or "from the start".
_NEVER_EMPTY = {(Context, "categories"), (Context, "modes"), (Rule, "only"), (Guardrail, "after")}
_DENY_NOTHING = ToolPolicy(mode="deny")


class Versions(NamedTuple):
    """One value as it was, and as each of the two edits left it."""

    base: Any
    mine: Any
    theirs: Any

    def each(self, read: Callable[[Any], Any]) -> "Versions":
        return Versions(*map(read, self))


def three_way(base: M, mine: M, theirs: M) -> tuple[M, list[str]]:
    """Both edits to `base`, and the places where they clash. In a clash, mine stands."""
    merge = _Merge()
    return merge.value(Versions(base, mine, theirs), ()), merge.clashes


class _Merge:
    def __init__(self) -> None:
        self.clashes: list[str] = []

    def clash(self, sides: Versions, path: Path) -> Any:
        self.clashes.append(place_of(path))
        return sides.mine

    def value(self, sides: Versions, path: Path, key: Callable[[str], str] = key_of) -> Any:
        base, mine, theirs = sides
        if mine in (base, theirs):
            return theirs
        if theirs == base:
            return mine
        if all(isinstance(side, Model) for side in sides) and _have_parts(sides):
            return self.model(sides, path)
        if all(isinstance(side, Mapping) for side in sides):
            return self.mapping(sides, path)
        if all(isinstance(side, tuple) for side in sides):
            is_text = isinstance((base or mine)[0], str)
            return _entries(sides, key) if is_text else self.rows(sides, path)
        return self.clash(sides, path)

    def model(self, sides: Versions, path: Path) -> Model:
        model = type(sides.mine)
        fields = {name: self.field(sides, name, (*path, name)) for name in model.model_fields}
        if model is Context and not fields["allow_only"]:
            # An allow list that has lost its last entry allows everything, unless it is marked explicit.
            listed = sides.each(lambda context: context.has_allow_list)
            fields["allow_only_explicit"] = self.value(listed, path)
        if model is Rule and _allowed_clashes(sides, fields):
            fields |= {
                "only": sides.mine.only,
                "only_facts": self.clash(sides, (*path, "only_facts")).only_facts,
            }
        return self.valid(fields, sides.mine, path)

    def valid(self, fields: dict[str, Any], mine: Model, path: Path) -> Model:
        """Each edit is valid, but the two together may not be. Only the fields at fault then clash."""
        try:
            return mine.parse(fields)
        except InvalidInputError as error:
            named = {re.split(r"[.\[]", found.place)[0] for found in error.problems}
        at_fault = sorted(name for name in named if name in fields and fields[name] != getattr(mine, name))
        self.clashes += [place_of((*path, name)) for name in at_fault] or [place_of(path)]
        if not at_fault:
            return mine
        return self.valid(fields | {name: getattr(mine, name) for name in at_fault}, mine, path)

    def field(self, holders: Versions, name: str, path: Path) -> Any:
        model, sides = type(holders.mine), holders.each(lambda holder: getattr(holder, name))
        if sides.base in (sides.mine, sides.theirs) or sides.mine == sides.theirs:
            return self.value(sides, path)
        unsaid = _DENY_NOTHING if name == "tool_policy" else _UNSAID.get((model, name))
        said = sides.each(lambda value: value or unsaid) if unsaid else sides
        if (model, name) == (Context, "allow_only"):
            said = holders.each(
                lambda context: (context.allow_only or ()) if context.has_allow_list else ("*",)
            )
            if _undoes_narrowing(said):
                return self.clash(sides, path)
        never_empty = (model, name) in _NEVER_EMPTY
        if never_empty and not all(said):
            return self.clash(sides, path)
        case_matters = model in (Rule, Files) and name != "tools"
        merged = self.value(said, path, str if case_matters else key_of)
        # With no approvers left, the runtime's own user could approve, which neither side chose.
        needs_an_entry = never_empty or (name == "approvers" and sides.mine and sides.theirs)
        if needs_an_entry and not merged:
            return self.clash(sides, path)
        return next((side for side in sides[1:] if not side), merged) if merged == unsaid else merged

    def mapping(self, sides: Versions, path: Path) -> dict[str, Any]:
        spelling = {key_of(name): name for side in sides for name in side}
        keyed = sides.each(lambda side: {key_of(name): item for name, item in side.items()})
        merged = {
            name: self.value(Versions(*(side.get(key) for side in keyed)), (*path, name))
            for key, name in spelling.items()
        }
        return {name: item for name, item in merged.items() if item is not None}

    def rows(self, sides: Versions, path: Path) -> tuple[Model, ...]:
        """Rules, limits, exceptions, calls or runtime tools, each merged with its own other versions."""
        base: dict[Hashable, Model] = dict(enumerate(sides.base))
        mine, theirs = (_aligned(sides.base, side) for side in sides[1:])
        merged = (
            self.value(Versions(base.get(key), mine.get(key), theirs.get(key)), (*path, index))
            for index, key in enumerate(theirs | mine)
        )
        return tuple(row for row in merged if row is not None)


def _have_parts(sides: Versions) -> bool:
    """Whether the fields mean the same on every side, and each means something without the others."""
    if isinstance(sides.mine, ToolPolicy):  # an allow policy's entries must not end up in a deny policy
        return len({policy.mode for policy in sides}) == 1
    if isinstance(sides.mine, Limit):
        # One side's higher max with the other side's shorter span would be a rate that neither chose.
        base, mine, theirs = sides.each(lambda limit: (limit.sum, limit.max, limit.per, limit.each))
        return base in (mine, theirs) or bool(mine == theirs)
    # One side's new pattern must not get the other side's new profile or later end, which nobody chose.
    return not isinstance(sides.mine, Origin | GuardrailException)


def _allowed_clashes(rules: Versions, merged: Mapping[str, Any]) -> bool:
    """`only` and `only_facts` are one list of what passes, and without either of them everything does."""
    base, mine, theirs = rules.each(lambda rule: (rule.only, rule.only_facts))
    if base in (mine, theirs) or mine == theirs or not any(rule.only_facts for rule in rules):
        return False
    return not (all(rule.lists_allowed for rule in rules) and (merged["only"] or merged["only_facts"]))


def _entries(sides: Versions, key: Callable[[str], str]) -> tuple[str, ...]:
    base, mine, theirs = sides.each(lambda side: {key(entry): entry for entry in side})
    return tuple(
        entry for k, entry in (theirs | mine).items() if k not in base or (k in mine and k in theirs)
    )


def _undoes_narrowing(lists: Versions) -> bool:
    """Whether one side's allow list would let back in what the other side's shuts out."""
    base, mine, theirs = lists.each(lambda entries: set(map(key_of, entries)))
    if mine == theirs:
        return False
    if "*" in base:
        return "*" not in mine | theirs
    return any(
        "*" in one and "*" not in other and base - other for one, other in ((mine, theirs), (theirs, mine))
    )


def _identity(row: Model) -> Hashable:
    if isinstance(row, RuntimeTool):
        return key_of(row.name)
    if isinstance(row, ExpectedCall):
        return row.key
    return row


def _aligned(base: Sequence[Model], side: Sequence[Model]) -> dict[Hashable, Model]:
    """A side's rows, each under the position of the base's row that it was, or else under its identity."""
    places = {_identity(row): index for index, row in enumerate(base)}
    found = [places.pop(_identity(row), None) for row in side]
    # Rules, limits and exceptions have no names, so an edited one is taken for the missing one most like it.
    likeness = (
        (score, new, old)
        for new, row in enumerate(side)
        if found[new] is None and isinstance(row, Rule | Limit | GuardrailException)
        for old in places.values()
        if (score := _likeness(row, base[old]))
    )
    taken = set()
    for _, new, old in sorted(likeness, key=lambda match: -match[0]):
        if found[new] is None and old not in taken:
            found[new] = old
            taken.add(old)
    return {_identity(row) if old is None else old: row for row, old in zip(side, found, strict=True)}


def _likeness(row: Rule | Limit | GuardrailException, other: Any) -> int:
    if isinstance(row, Rule):
        is_alike = row.kind == other.kind and (row.tools == other.tools or row.arguments == other.arguments)
    elif isinstance(row, Limit):
        is_alike = bool(set(row.tools) & set(other.tools)) or row.but(tools=other.tools) == other
    else:
        is_alike = row.tools == other.tools or row.reason == other.reason
    return sum(value == getattr(other, field) for field, value in row) if is_alike else 0
