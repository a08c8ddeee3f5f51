"""Lint for members: a list that lets nobody make a token."""

from collections.abc import Iterable, Iterator

from ..model.records import Profile
from .finding import Finding
from .lint_approvers import People, names_nobody
from .reasons import Place


def lint_members(profiles: Iterable[Profile], people: People) -> Iterator[Finding]:
    """`profiles` are those that have members."""
    for profile in profiles:
        if not any(profile.has_member(user, groups) for user, groups in people.items()):
            message = names_nobody(profile.members, people)
            remedy = (
                "Correct the list, or add the user. A provider's group is known once someone in it signs in."
            )
            yield Finding("members_name_nobody", Place.of(profile, "members"), message, remedy)
