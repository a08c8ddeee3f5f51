"""What a change of profiles' `members` means for people and their tokens."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain

from sqlalchemy import Connection

from ...base.fields import key_of
from ...base.words import counted, quoted, some
from ...policy.decide.lint_approvers import People, names_nobody
from ...policy.edit.diff import Pairs
from ...policy.model.records import Profile
from ..sql.tables import profiles
from ..sql.versions import exists, may_read
from . import tables, tokens
from .users import groups_by_user


def of_members(connection: Connection, pairs: Pairs, now: datetime) -> tuple[str, ...]:
    changed = [
        (old if isinstance(old, Profile) else new.but(members=()), new)
        for old, new in pairs
        if isinstance(new, Profile) and new.members != getattr(old, "members", ())
    ]
    if not changed or not exists(connection, profiles.c.members):
        return ()
    said = [sentence for old, new in changed for sentence in _who_may(old, new)]
    # A read-only role may make a dry run, but is told nothing about users or tokens.
    if may_read(connection, tables.users) and may_read(connection, tables.tokens):
        people = groups_by_user(connection)
        held = [one for one in tokens.stored(connection) if one.needs_membership and not one.has_expired(now)]
        for old, new in changed:
            said += [*_unknown(old, new, people), *_of_tokens(old, new, people, held)]
    return tuple(said)


def _beyond(one: Profile, other: Profile) -> list[str]:
    known = set(map(key_of, other.members))
    return [name for name in one.members if key_of(name) not in known]


def _who_may(old: Profile, new: Profile) -> Iterator[str]:
    for names, verb in ((_beyond(new, old), "gains"), (_beyond(old, new), "loses")):
        if names:
            yield (
                f"The profile {new.name!r} {verb} {some(map(quoted, names))} among its members,"
                " who may make their own tokens for it."
            )


def _unknown(old: Profile, new: Profile, people: People) -> Iterator[str]:
    known = set(map(key_of, chain(people, *people.values())))
    if unknown := [name for name in _beyond(new, old) if key_of(name) not in known]:
        yield names_nobody(unknown, people)


def _of_tokens(old: Profile, new: Profile, people: People, held: list[tokens.Token]) -> Iterator[str]:
    bound = [one for one in held if key_of(old.name) in map(key_of, one.profiles or ())]
    was, now = ({user for user, groups in people.items() if p.has_member(user, groups)} for p in (old, new))
    for owners, fate in ((was - now, "stop working"), (now - was, "work again")):
        if names := [quoted(one.name) for one in bound if one.owner in owners]:
            yield f"{counted(len(names), 'token')} for {new.name!r} will {fate}: {some(names)}."
