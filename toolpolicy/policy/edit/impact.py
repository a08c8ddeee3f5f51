"""Impact: how one profile's answer differs between two policies."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..decide.decision import Decision
from ..model.catalog import Catalog


class ActionChange(NamedTuple):
    name: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class Impact:
    profile: str
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    redefined: tuple[str, ...] = ()
    actions: tuple[ActionChange, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.gained or self.lost or self.redefined or self.actions)

    def about(self, tools: Container[str]) -> "Impact":
        """The part that concerns these lower-case names."""
        gained, lost, redefined = (
            tuple(name for name in names if name.lower() in tools)
            for names in (self.gained, self.lost, self.redefined)
        )
        actions = tuple(change for change in self.actions if change.name.lower() in tools)
        return Impact(self.profile, gained, lost, redefined, actions)

    def to_dict(self) -> dict[str, Any]:
        return {
            "profile": self.profile,
            "gained": list(self.gained),
            "lost": list(self.lost),
            "redefined": list(self.redefined),
            "actions": [change._asdict() for change in self.actions],
        }


def redefined_between(before: Catalog, after: Catalog) -> set[str]:
    """The names that have a new description, schema or ability behind them."""
    old = {tool.name: tool for tool in before}
    return {tool.name for tool in after if tool.name in old and old[tool.name].definition != tool.definition}


def impact(profile: str, before: Decision | None, after: Decision | None, redefined: set[str]) -> Impact:
    """`redefined` is for the stored tools. A profile that is new, or gone, has no decision on one side."""
    if before is None or after is None:
        return Impact(profile, gained=after.names if after else (), lost=before.names if before else ())
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    if before.names != after.names:
        old, new = set(before.names), set(after.names)
        gained, lost = tuple(sorted(new - old)), tuple(sorted(old - new))

    # Few tools can differ while they stay visible, so only those are compared one by one.
    suspects = redefined | {tool.name for d in (before, after) for tool in d.context.runtime_tools}
    for action in ("preview", "forbidden"):
        suspects |= set(before.with_action(action)).symmetric_difference(after.with_action(action))
    changed, actions = [], []
    for name in sorted(suspects and suspects.intersection(after.names).difference(gained)):
        was, now = before.verdict(name), after.verdict(name)
        assert was and now
        if was.tool.definition != now.tool.definition:
            changed.append(name)
        if was.action != now.action:
            actions.append(ActionChange(name, was.action, now.action))
    return Impact(profile, gained, lost, tuple(changed), tuple(actions))
