"""Lint for members: a list that lets nobody make a token."""

from collections.abc import Iterable, Iterator
from itertools import chain

from ...base.words import did_you_mean, nearest, some
from ..model.records import Profile
from .finding import Finding
from .lint_approvers import People
from .reasons import Place


def lint_members(profiles: Iterable[Profile], people: People) -> Iterator[Finding]:
    """`profiles` are those that have members."""
    known = [*people, *chain.from_iterable(people.values())]
    for profile in profiles:
        if not any(profile.has_member(user, groups) for user, groups in people.items()):
            meant = next(filter(None, (nearest(name, known) for name in profile.members[:8])), None)
            message = f"No user is, or is in, {some(map(repr, profile.members))}{did_you_mean(meant) or '.'}"
            remedy = (
                "Correct the list, or add the user. A provider's group is known once someone in it signs in."
            )
            yield Finding("members_name_nobody", Place.of(profile, "members"), message, remedy)
