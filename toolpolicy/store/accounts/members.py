"""A profile's `members`, and the tokens that they make for themselves."""

import json
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import Connection, select

from ...base.errors import invalid
from ...base.fields import LONGEST_NAME, Model, Slug, key_of
from ...base.words import quoted
from ...policy.model.policy import Policy
from ...policy.model.records import Profile
from ..reader import Reader
from ..sql.database import Database
from . import tokens
from .tables import users
from .users import groups_of, people

USUAL_DAYS, MOST_DAYS = 30, 90
MOST_TOKENS = 10  # that one user has made
LONGEST_LABEL = 40

_OWNER = "SELECT users.name, groups FROM users JOIN tokens ON owner = users.name WHERE tokens.name = ?"


class _Wanted(Model):
    label: Slug


def profiles_of(connection: Connection, policy: Policy, user: str) -> list[Profile]:
    if connection.scalar(select(users.c.name).where(users.c.name == user)) is None:
        return []
    groups = groups_of(connection, user)
    return [profile for profile in policy.sorted(Profile) if profile.has_member(user, groups)]


def create_token(
    reader: Reader, user: str, profile: str, label: str, days: int = USUAL_DAYS
) -> tuple[str, str]:
    """Returns its name and its secret. A label has no slash, so no two users can come to the same name."""
    label = _Wanted.parse({"label": label}).label
    name = f"{user}/{label}"
    if len(label) > LONGEST_LABEL or len(name) > LONGEST_NAME:
        raise invalid("label", "is too long")
    if not 1 <= days <= MOST_DAYS:
        raise invalid("days", f"must be from 1 to {MOST_DAYS}")
    with reader.database.writing(since=tokens.MEMBERS_VERSION) as connection:
        now, policy = reader.database.now(), reader.load(connection).policy
        own = {key_of(one.name): one.name for one in profiles_of(connection, policy, user)}
        if key_of(profile) not in own:  # the same words whether or not it exists
            raise invalid("profile", f"you are not a member of a profile named {quoted(profile)}")
        if tokens.is_taken(connection, name):
            raise invalid(
                "label", f"there is already a token named {name!r}; revoke it, or take another label"
            )
        if (
            sum(one.needs_membership and one.owner == user for one in tokens.stored(connection))
            >= MOST_TOKENS
        ):
            raise invalid("", f"You have made {MOST_TOKENS} tokens, which is the most. Revoke one first.")
        bound, expires_at = [own[key_of(profile)]], now + timedelta(days=days)
        token = tokens.Token(name, bound, expires_at, owner=user, audited=True, needs_membership=True)
        return name, tokens.add(connection, token, now, user)


def _is_member_of_all(policy: Policy, profiles: Iterable[str], user: str, groups: list[str]) -> bool:
    found = (policy.get(Profile, name) for name in profiles)
    return all(one and one.has_member(user, groups) for one in found)


def owner_is_member(database: Database, policy: Policy, token: str, profiles: Iterable[str]) -> bool:
    """Whether the token's owner is, as of now, a member of each profile."""
    _, (owner, groups) = database.stamp_and_row(_OWNER, token)
    return owner is not None and _is_member_of_all(policy, profiles, owner, json.loads(groups or "[]"))


def stopped_tokens(reader: Reader) -> set[str]:
    """The tokens that would work, but that their owners are no longer members."""
    database = reader.database
    held = [t for t in tokens.list_all(database) if t.needs_membership and not t.has_expired(database.now())]
    if not held:
        return set()
    policy, groups = reader.current().policy, people(database)
    return {
        one.name
        for one in held
        if one.owner not in groups
        or not _is_member_of_all(policy, one.profiles or (), one.owner, groups[one.owner])
    }


def changes_since(reader: Reader, stopped_before: set[str]) -> list[str]:
    """What a change of someone's groups has done to their tokens."""
    stopped = stopped_tokens(reader)
    return [
        *(
            f"The token {name!r} has stopped: its owner is no longer a member."
            for name in sorted(stopped - stopped_before)
        ),
        *(f"The token {name!r} works again." for name in sorted(stopped_before - stopped)),
    ]
