"""Users who sign in at an OpenID provider. Their account follows what it says at each sign-in."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from ...base.errors import AccessDeniedError, InvalidInputError
from ...base.fields import MAX_ENTRIES, key_of
from ..events import audit
from ..sql.database import Database
from . import signins, users
from .tables import ROLES
from .tables import users as table
from .tokens import MEMBERS_VERSION, hash_of

METHOD = "sso"


class Person(NamedTuple):
    """As the provider describes them. The issuer and the subject say who they are."""

    issuer: str
    subject: str
    email: str  # empty if there is none, or if it is unverified
    groups: list[str]


def sign_in(database: Database, person: Person, roles: Mapping[str, str], address: str) -> str:
    """The secret of a new sign-in. `roles` has a role for each group's key."""
    groups = _valid(person.groups)
    role = max((roles[key] for key in map(key_of, groups) if key in roles), key=ROLES.index, default=None)
    with database.writing(since=MEMBERS_VERSION) as connection:
        now, user = database.now(), _account(connection, person)
        if role is None:
            cause = "in no group with a role"
            refusal = "You are in no group that may use toolpolicy. Ask an admin to add you to one."
        elif user:
            users.save_role(connection, user, role, now, audit.ITSELF)
            users.save_groups(connection, user.name, groups, now, audit.ITSELF)
            return signins.begin(connection, user.name, now, METHOD, address)
        elif name := _free_name(connection, person, [*roles, *groups]):
            _add(connection, person, name, role, groups, now)
            return signins.begin(connection, name, now, METHOD, address)
        else:
            cause = "the name is taken"
            refusal = f"Your name here would be {_own_name(person)}, which is taken. Ask an admin to free it."
        who = {} if user else {"person": _address(person) or _own_name(person)}
        signins.note_failure(connection, user, now, METHOD, address, cause, **who)
        if user:
            users.delete(connection, user.name, now, audit.ITSELF)
    raise AccessDeniedError(refusal)  # after the commit, so that the removal stands


def note_failure(database: Database, address: str, cause: str) -> None:
    """For a sign-in in which the provider vouched for nobody."""
    with database.writing(since=MEMBERS_VERSION) as connection:
        signins.note_failure(connection, None, database.now(), METHOD, address, cause)


def _valid(groups: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for group in groups:
        with suppress(InvalidInputError):
            kept += users.checked_groups([group])
    return users.checked_groups(kept[:MAX_ENTRIES])


def _account(connection: Connection, person: Person) -> users.User | None:
    same = (table.c.issuer == person.issuer) & (table.c.subject == person.subject)
    row = connection.execute(select(*users.USER_COLUMNS).where(same)).first()
    return users.User(*row) if row else None


def _free_name(connection: Connection, person: Person, groups: list[str]) -> str | None:
    """A name that no user or group has, since lists of approvers and members name both alike."""
    taken = set(map(key_of, groups))
    for name, theirs in users.groups_by_user(connection).items():
        taken.update(map(key_of, [name, *theirs]))
    return next((name for name in (_address(person), _own_name(person)) if name and name not in taken), None)


def _address(person: Person) -> str:
    """Only in ASCII, since some other letters compare as equal to those."""
    is_plain = re.fullmatch(r"[\w.+'-]{1,64}@[\w.-]{1,135}", person.email, re.ASCII)
    return person.email.lower() if is_plain else ""


def _own_name(person: Person) -> str:
    readable = re.sub(r"[^a-z0-9]+", "-", person.subject.lower())[:20].strip("-")
    return f"sso-{readable}-{hash_of(f'{person.issuer} {person.subject}')[:12]}"


def _add(
    connection: Connection, person: Person, name: str, role: str, groups: list[str], now: datetime
) -> None:
    who = {"issuer": person.issuer, "subject": person.subject}
    row = {"name": name, "role": role, "groups": json.dumps(groups), "password_hash": "", **who}
    connection.execute(table.insert().values(row))
    audit.note(connection, now, audit.ITSELF, "user.added", name, role=role, groups=groups)
