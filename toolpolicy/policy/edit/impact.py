"""Impact: how one profile's answer differs between two policies."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated, Any, NamedTuple

from ...base.fields import ACTIONS, ActionName
from ...base.shapes import AsObject, IfAny, Shaped
from ..decide.decision import Decision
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

# The fields of an impact that hold a `RuleChange` for each tool, with the words for each direction.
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
        "changed": "has other approvers, and perhaps more of them, for",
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
    """How a profile's answer differs. A profile that is new, or gone, has no decision on one side.

    `redefined` names the stored tools that have a new definition, and `renamed` gives old tools' new names.
    """
    if before is None or after is None:
        return Impact(profile, gained=after.names if after else (), lost=before.names if before else ())
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    if before.names != after.names:
        old, new = set(before.names), set(after.names)
        gained, lost = tuple(sorted(new - old)), tuple(sorted(old - new))
    changed = redefined.intersection(after.names).difference(gained) if redefined else set()
    actions, locations = [], []
    for name in sorted(_suspects(before, after).difference(gained)):
        was, now = before.verdict(name), after.verdict(name)
        assert was and now
        if was.tool.definition != now.tool.definition:
            changed.add(name)
        # What the runtime really gets comes first. Where that stays, the answer in another format may not.
        both = before.delivered.actions[name], after.delivered.actions[name]
        if both[0] == both[1]:
            both = was.action, now.action
        if both[0] != both[1]:
            actions.append(ActionChange(name, *both))
        if was.location != now.location:
            locations.append(LocationChange(name, was.location, now.location))
    sides = Sides.of(before, after, renamed, counters)
    return Impact(
        profile,
        gained,
        lost,
        redefined=tuple(sorted(changed)),
        actions=tuple(actions),
        locations=tuple(locations),
        rules=_listed(sides.spread(_rule_changes(sides))),
        approvers=_listed(sides.spread(approver_changes(sides))),
        limits=_listed(sides.spread(limit_changes(sides))),
        after=_listed(sides.spread(after_changes(sides))),
    )


def _suspects(before: Decision, after: Decision) -> set[str]:
    """Of the visible tools, the few that may have another action or location, and the client's own."""
    names = {tool.name for decision in (before, after) for tool in decision.context.runtime_tools}
    for was, now in ((before, after), (before.delivered, after.delivered)):
        for action in ("preview", "forbidden"):
            names |= set(was.with_action(action)).symmetric_difference(now.with_action(action))
    names |= set(before.at_control_plane).symmetric_difference(after.at_control_plane)
    return names.intersection(after.names) if names else names


def with_later_impact(
    now: Impact,
    before: Decision | None,
    after: Decision | None,
    renamed: Mapping[str, str],
    counters: Counters,
) -> Impact:
    """Adds to `now` what will differ once exceptions have ended, so that a later end counts as wider."""
    if before is None or after is None:
        return now
    old, new = before.temporary_exceptions, after.temporary_exceptions
    # One exception can hide the effect of another. So each that differs is tried just before it ends, when
    # the fewest others are open. The run is also tried once they have all ended.
    moments = {one.ends - timedelta.resolution for one in old ^ new if one.ends}
    moments.update(sorted(one.ends for one in old | new if one.ends)[-1:])
    for moment in sorted(moments):
        now = _joined(now, impact(now.profile, before.at(moment), after.at(moment), set(), renamed, counters))
    return now


def _joined(one: Impact, other: Impact) -> Impact:
    """Both impacts as one. Where they differ about a tool's action, the one that loosens it is kept."""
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


def _rule_changes(sides: Sides) -> Changes:
    changes = {}
    for name, former in sides.compared.items():
        was, now = sides.before.verdict(former), sides.after.verdict(name)
        assert was and now
        old, new = was.enforced_rules, now.enforced_rules
        if how := direction(covers(new, old), covers(old, new)):
            changes[name] = how
    return changes
