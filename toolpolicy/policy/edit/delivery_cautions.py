"""Cautions about what a profile's runtime will not be able to use, and what its lock does not hold."""

from collections.abc import Container, Iterable, Iterator, Mapping

from ...base.words import some
from ..decide.decision import Decision
from ..decide.verdict import ToolVerdict
from ..model.records import Profile
from .impact import Impact


def missing_required(was: Decision | None, now: Decision, renamed: Mapping[str, str]) -> Iterator[str]:
    known = {renamed.get(name, name).lower() for name in was.missing_required} if was else set()
    if missing := [name for name in now.missing_required if name.lower() not in known]:
        yield f"{now.profile!r} requires {some(missing)}, which it will not be able to call."


def undelivered(was: Decision | None, now: Decision, renamed: Mapping[str, str]) -> Iterator[str]:
    def new(before: Iterable[ToolVerdict], after: Iterable[ToolVerdict]) -> str:
        known = {renamed.get(one.tool.name, one.tool.name) for one in before}
        return some(one.tool.name for one in after if one.tool.name not in known)

    if names := new(was.undelivered if was else (), now.undelivered):
        yield (
            f"{now.profile!r} is delivered as {now.format}, which cannot ask for an approval or enforce"
            f" a rule. So it will not be able to use {names}."
        )
    unattended = was.delivered.required_but_unattended if was else ()
    if names := new(unattended, now.delivered.required_but_unattended):
        yield f"{now.profile!r} requires {names}, but is autonomous, so nobody can approve a call of it."


def unpinned(
    profile: Profile, effect: Impact, renamed: Mapping[str, str], stopped: Container[str]
) -> Iterator[str]:
    """The changes that a locked contract does not stop, since it follows renames and pins no definition.

    `stopped` names the tools that break one of its terms.
    """
    lock, new_names = f"The lock of {profile.name!r}", set(renamed.values()).intersection(effect.gained)
    if changed := sorted(name for name in new_names.union(effect.redefined) if name not in stopped):
        cause = f"{lock} does not pin a tool's name, schema or description"
        yield f"{cause}, so it does not stop this change to {some(changed)}."
    pinned = set(map(str.lower, profile.expect.locations))
    if moved := [move.name for move in effect.locations if move.name.lower() not in pinned]:
        yield f"{lock} pins no location for {some(moved)}, so it does not stop this move."
