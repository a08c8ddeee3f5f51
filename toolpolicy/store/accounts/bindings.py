"""What a change of profiles means for the tokens that are bound to them by name."""

import json

from sqlalchemy import Connection, select

from ...base.fields import key_of
from ...base.words import quoted, some
from ...policy.edit.diff import Pairs
from ...policy.model.records import Profile
from ..sql.versions import may_read
from .tables import tokens


def _bound(connection: Connection) -> dict[str, list[str]]:
    query = select(tokens.c.name, tokens.c.profiles).where(tokens.c.profiles.is_not(None))
    return {name: json.loads(profiles) for name, profiles in connection.execute(query.order_by("name"))}


def follow_renames(connection: Connection, pairs: Pairs) -> None:
    """Keep tokens bound to profiles that are renamed. Deleting a profile never unbinds a token."""
    renames = {
        key_of(old.name): new.name
        for old, new in pairs
        if isinstance(old, Profile) and new and old.name != new.name
    }
    for name, profiles in _bound(connection).items() if renames else ():
        bound = sorted({renames.get(key_of(profile), profile) for profile in profiles})
        if bound != profiles:
            connection.execute(
                tokens.update().where(tokens.c.name == name).values(profiles=json.dumps(bound))
            )


def cautions(connection: Connection, pairs: Pairs) -> tuple[str, ...]:
    """Name the tokens that lose their profile, and those that a deleted one's name would hand to another."""
    before = {key_of(old.name) for old, new in pairs if isinstance(old, Profile) and new}
    deleted = [old.name for old, new in pairs if isinstance(old, Profile) and new is None]
    named = [new.name for _, new in pairs if isinstance(new, Profile) and key_of(new.name) not in before]
    # A read-only role may make a dry run, but is told nothing about tokens.
    if not (deleted or named) or not may_read(connection, tokens):
        return ()
    holders: dict[str, list[str]] = {}
    for token, profiles in _bound(connection).items():
        for profile in profiles:
            holders.setdefault(key_of(profile), []).append(quoted(token))
    sentences = (
        (deleted, "{} bound to the profile {!r}, and will get an error when asking for it."),
        (named, "{} still bound to the name {!r}, and will get this profile's tools."),
    )
    return tuple(
        sentence.format(
            f"The token {found[0]} is" if len(found) == 1 else f"The tokens {some(found)} are", name
        )
        for names, sentence in sentences
        for name in names
        if (found := holders.get(key_of(name)))
    )
