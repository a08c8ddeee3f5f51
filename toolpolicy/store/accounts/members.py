"""Who is among a profile's `members`."""

import json
from collections.abc import Iterable

from ...base.fields import key_of
from ...policy.model.policy import Policy
from ...policy.model.records import Profile
from ..sql.database import Database

_OWNER = "SELECT users.name, groups FROM users JOIN tokens ON owner = users.name WHERE tokens.name = ?"


def is_member(profile: Profile, user: str, groups: Iterable[str]) -> bool:
    return not {*map(key_of, profile.members)}.isdisjoint(map(key_of, (user, *groups)))


def owner_is_member(database: Database, policy: Policy, token: str, profiles: Iterable[str]) -> bool:
    """Whether the token's owner is, as of now, a member of each profile."""
    _, (owner, groups) = database.stamp_and_row(_OWNER, token)
    found = [policy.get(Profile, name) for name in profiles]
    return owner is not None and all(
        one and is_member(one, owner, json.loads(groups or "[]")) for one in found
    )
