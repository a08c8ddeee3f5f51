"""API tokens. Only a hash is stored, and every request looks it up, so revoking one is immediate."""

import hashlib
import json
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from sqlalchemy import Connection, select

from ...base.errors import InvalidInputError, Problem, UnknownRecordError, invalid, no_such
from ...base.fields import Model, Name, key_of, one_of
from ...base.times import moment
from ...base.words import nearest, quoted
from ...policy.model.records import Profile
from .. import approval_requests as requests
from ..reader import Reader
from ..sql.database import Database
from ..sql.tables import TOKEN_ROLES, tokens, users
from ..sql.versions import FIRST_VERSION, POLICY_VERSION, columns_of

PEOPLE_VERSION = "0007"  # the first in which tokens have owners, and users have groups

# The first schema has no roles. There the inner `role` finds no such column in `tokens`, and so is the outer.
_LOOK_UP = (
    "SELECT name, profiles, expires_at, (SELECT role FROM tokens WHERE name = token.name) FROM"
    " (SELECT name, profiles, expires_at, 'runtime' AS role FROM tokens WHERE secret_hash = ?) AS token"
)


class Token(NamedTuple):
    name: str
    profiles: list[str] | None  # None when it is not bound
    expires_at: datetime | None
    created_at: datetime | None = None
    stamp: str | None = None  # the policy's, read with the token to save a request its second query
    role: str = "runtime"
    owner: str | None = None  # a user's name; only a listing reads it

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class _Wanted(Model):
    name: Name
    role: Annotated[str, one_of(*TOKEN_ROLES)]


def hash_of(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def parse_expiry(text: str, now: datetime) -> datetime:
    if (expiry := moment(text, "expires", now, ahead=True)) <= now:
        raise invalid("expires", f"{quoted(text)} is not in the future")
    return expiry


def create(
    reader: Reader,
    name: str,
    profiles: Sequence[str] = (),
    expires_at: datetime | None = None,
    role: str = "runtime",
    owner: str | None = None,
) -> str:
    """Make a token, and return its secret, which is never available again."""
    wanted, secret = _Wanted.parse({"name": name, "role": role}), f"tp_{secrets.token_urlsafe(32)}"
    name = wanted.name
    if profiles and wanted.role != "runtime":
        cause = f"the role {wanted.role} reads the whole policy, so its token cannot be bound to profiles"
        raise invalid("profiles", cause)
    with reader.database.writing(since=POLICY_VERSION if owner is None else PEOPLE_VERSION) as connection:
        policy = reader.load(connection).policy
        bound = sorted({policy.find(Profile, profile, "profiles").name for profile in profiles})
        if any(key_of(other) == key_of(name) for other in connection.scalars(select(tokens.c.name))):
            raise invalid("name", f"there is already a token named {name!r}")
        row = {
            **dict(wanted),
            "secret_hash": hash_of(secret),
            "profiles": json.dumps(bound) if bound else None,
            "created_at": reader.database.now(),
            "expires_at": expires_at,
        }
        if owner is not None:
            row["owner"] = _user_named(connection, owner)
        # An earlier token of this name may have gone with its owner, and left requests behind.
        requests.cancel_open(connection, requests.c.caller == name, reader.database.now())
        connection.execute(tokens.insert().values(row))
    return secret


def _user_named(connection: Connection, owner: str) -> str:
    names = {key_of(name): name for name in connection.scalars(select(users.c.name))}
    if key_of(owner) not in names:
        raise InvalidInputError(
            Problem("owner", f"{quoted(owner)} is not a user", nearest(owner, names.values()))
        )
    return str(names[key_of(owner)])


def revoke(database: Database, name: str) -> None:
    with database.writing(since=FIRST_VERSION) as connection:
        names = {key_of(known): known for known in connection.scalars(select(tokens.c.name))}
        if key_of(name) not in names:
            raise UnknownRecordError(no_such("token", name, names.values()))
        connection.execute(tokens.delete().where(tokens.c.name == names[key_of(name)]))
        requests.cancel_open(connection, requests.c.caller == names[key_of(name)], database.now())


def list_all(database: Database) -> list[Token]:
    with database.reading() as connection:
        found = connection.execute(select(*columns_of(connection, tokens)).order_by(tokens.c.name)).all()
    return [
        Token(
            row.name,
            row.profiles and json.loads(row.profiles),
            row.expires_at,
            row.created_at,
            role=getattr(row, "role", "runtime"),
            owner=getattr(row, "owner", None),
        )
        for row in found
    ]


def authenticate(database: Database, secret: str) -> Token | None:
    stamp, (name, profiles, expires_at, role) = database.stamp_and_row(_LOOK_UP, hash_of(secret))
    if name is None:
        return None
    expiry = expires_at and datetime.fromisoformat(str(expires_at)).replace(tzinfo=UTC)
    token = Token(name, None if profiles is None else json.loads(profiles), expiry, stamp=stamp, role=role)
    return None if token.has_expired(database.now()) else token
