"""Impact: how one profile's answer differs between two policies."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated, Any, NamedTuple

from ...base.fields import ACTIONS, ActionName
from ...base.shapes import AsObject, IfAny, Shaped
from ..decide.decision import Decision
from ..model.bits import select
from ..model.catalog import Catalog
from .after_impact import after_changes
from .approver_impact import approver_changes
from .counters import UNCHANGED, Counters
from .limit_impact import limit_changes
from .sides import Changes, Sides, covers, direction, either


class ActionChange(NamedTuple):
    name: str
    before: ActionName
    after: ActionName


class LocationChange(NamedTuple):
    name: str
    before: str
    after: str


class RuleChange(NamedTuple):
    name: str
    change: str  # narrower, wider or changed


RuleChanges = Annotated[tuple[Annotated[RuleChange, AsObject], ...], IfAny]

# The fields of an impact that hold those, each with the words for its three kinds of change.
DIRECTIONS = {
    "rules": {
        "wider": "has wider rules on",
        "changed": "has changed rules, which may be wider, on",
        "narrower": "has narrower rules on",
    },
    "limits": {
        "wider": "has wider limits on",
        "changed": "has changed limits, which may be wider, on",
        "narrower": "has narrower limits on",
    },
    "after": {
        "wider": "has wider rules, depending on what a run has called, on",
        "changed": "has changed rules, which may be wider depending on what a run has called, on",
        "narrower": "has narrower rules, depending on what a run has called, on",
    },
    "approvers": {
        "wider": "lets more people approve",
        "changed": "has other approvers, who may be more, for",
        "narrower": "lets fewer people approve",
    },
}


@dataclass(frozen=True, slots=True)
class Impact(Shaped):
    """How one profile's answer differs after a change."""

    profile: str
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    redefined: tuple[str, ...] = ()
    actions: tuple[Annotated[ActionChange, AsObject], ...] = ()
    rules: RuleChanges = ()
    locations: Annotated[tuple[Annotated[LocationChange, AsObject], ...], IfAny] = ()
    approvers: RuleChanges = ()
    limits: RuleChanges = ()
    after: RuleChanges = ()

    @property
    def directions(self) -> dict[str, tuple[RuleChange, ...]]:
        return {field: getattr(self, field) for field in DIRECTIONS}

    @property
    def may_be_wider(self) -> bool:
        return any(one.change != "narrower" for changes in self.directions.values() for one in changes)

    def __bool__(self) -> bool:
        moved = self.actions or self.locations or any(self.directions.values())
        return bool(self.gained or self.lost or self.redefined or moved)

    def about(self, tools: Container[str]) -> "Impact":
        """The part that concerns these lower-case names."""
        gained, lost, redefined = (
            tuple(name for name in names if name.lower() in tools)
            for names in (self.gained, self.lost, self.redefined)
        )
        actions = tuple(change for change in self.actions if change.name.lower() in tools)
        locations = tuple(change for change in self.locations if change.name.lower() in tools)
        directions = {
            field: tuple(change for change in changes if change.name.lower() in tools)
            for field, changes in self.directions.items()
        }
        return Impact(self.profile, gained, lost, redefined, actions, locations=locations, **directions)


def redefined_between(before: Catalog, after: Catalog) -> set[str]:
    """The names that have a new definition behind them."""
    old = {tool.name: tool for tool in before}
    return {tool.name for tool in after if tool.name in old and old[tool.name].definition != tool.definition}


def impact(
    profile: str,
    before: Decision | None,
    after: Decision | None,
    redefined: set[str],
    renamed: Mapping[str, str],
    counters: Counters = UNCHANGED,
) -> Impact:
    """`redefined` is for the stored tools. A profile that is new, or gone, has no decision on one side."""
    if before is None or after is None:
        return Impact(profile, gained=after.names if after else (), lost=before.names if before else ())
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    if before.names != after.names:
        old, new = set(before.names), set(after.names)
        gained, lost = tuple(sorted(new - old)), tuple(sorted(old - new))

    # Few tools can differ in any other way while they stay visible, so only those are compared one by one.
    suspects = {tool.name for decision in (before, after) for tool in decision.context.runtime_tools}
    for was, now in ((before, after), (before.delivered, after.delivered)):
        for action in ("preview", "forbidden"):
            suspects |= set(was.with_action(action)).symmetric_difference(now.with_action(action))
    suspects |= set(before.at_control_plane).symmetric_difference(after.at_control_plane)
    changed = set(redefined and redefined.intersection(after.names).difference(gained))
    actions, locations = [], []
    for name in sorted(suspects and suspects.intersection(after.names).difference(gained)):
        old_tool, new_tool = before.verdict(name), after.verdict(name)
        assert old_tool and new_tool
        if old_tool.tool.definition != new_tool.tool.definition:
            changed.add(name)
        # What the runtime really gets comes first. Where that stays, the answer in another format may not.
        sides = before.delivered.actions[name], after.delivered.actions[name]
        if sides[0] == sides[1]:
            sides = old_tool.action, new_tool.action
        if sides[0] != sides[1]:
            actions.append(ActionChange(name, *sides))
        if old_tool.location != new_tool.location:
            locations.append(LocationChange(name, old_tool.location, new_tool.location))
    in_order = tuple(filter(changed.__contains__, after.names)) if changed else ()
    rules = tuple(_rule_changes(before, after, renamed))
    both = Sides(before, after, renamed, counters)
    others = (_listed(compare(both)) for compare in (approver_changes, limit_changes, after_changes))
    return Impact(profile, gained, lost, in_order, tuple(actions), rules, tuple(locations), *others)


def with_later_impact(
    now: Impact,
    before: Decision | None,
    after: Decision | None,
    renamed: Mapping[str, str],
    counters: Counters,
) -> Impact:
    """`now`, and what will differ once exceptions have ended. So to move an end later is to widen."""
    if before is None or after is None:
        return now
    old, new = before.temporary_exceptions, after.temporary_exceptions
    # Another exception may hide the effect of one that differs. Fewest can, just before that one ends.
    moments = {one.ends - timedelta.resolution for one in old ^ new if one.ends}
    moments.update(sorted(one.ends for one in old | new if one.ends)[-1:])
    for moment in sorted(moments):
        now = _joined(now, impact(now.profile, before.at(moment), after.at(moment), set(), renamed, counters))
    return now


def _joined(one: Impact, other: Impact) -> Impact:
    """Where the two differ about a tool, the one that gives more power is told."""
    actions = {change.name: change for change in one.actions}
    for change in other.actions:
        if change.name not in actions or ACTIONS.index(change.after) < ACTIONS.index(change.before):
            actions[change.name] = change
    directions: dict[str, Any] = {
        field: _listed(either(one.directions[field], other.directions[field])) for field in DIRECTIONS
    }
    return replace(
        one,
        gained=tuple(sorted({*one.gained, *other.gained})),
        lost=tuple(sorted({*one.lost, *other.lost})),
        actions=tuple(sorted(actions.values())),
        **directions,
    )


def _listed(changes: Changes) -> tuple[RuleChange, ...]:
    return tuple(RuleChange(*pair) for pair in sorted(changes.items()))


def _rule_changes(before: Decision, after: Decision, renamed: Mapping[str, str]) -> Iterator[RuleChange]:
    guarded = {renamed.get(name, name) for name in _guarded(before)}.union(_guarded(after))
    former = {new: old for old, new in renamed.items()} if guarded else {}
    for name in sorted(guarded):
        was, now = before.verdict(former.get(name, name)), after.verdict(name)
        if was and now and was.visible and now.visible:
            old, new = was.enforced_rules, now.enforced_rules
            if how := direction(covers(new, old), covers(old, new)):
                yield RuleChange(name, how)


def _guarded(decision: Decision) -> list[str]:
    return [
        name
        for evaluation in decision.evaluations
        for name in select(evaluation.catalog.names, evaluation.visible & evaluation.guarded)
    ]
