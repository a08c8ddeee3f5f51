"""API tokens. Only a hash is stored, and every request looks it up, so revoking one is immediate."""

import hashlib
import json
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from sqlalchemy import Connection, select, true

from ...base.errors import InvalidInputError, Problem, UnknownRecordError, invalid, no_such
from ...base.fields import Model, Name, key_of, one_of
from ...base.times import in_utc, moment
from ...base.words import nearest, quoted
from ...policy.model.records import Profile
from ..events import audit
from ..reader import Reader
from ..runs import approval_requests as requests
from ..sql.database import Database
from ..sql.versions import FIRST_VERSION, POLICY_VERSION, columns_of, storable
from .tables import TOKEN_ROLES, tokens, users

PEOPLE_VERSION = "0007"  # the first in which tokens have owners, and users have groups
MEMBERS_VERSION = "0010"  # the first with members, audited tokens and users from a provider

# One query must serve every schema, and an earlier one lacks these columns. So each is read by a subquery on
# `tokens`. Where that table has no such column, SQL looks in the enclosing query, which gives this default.
# A default has its column's type, since Postgres refuses a prepared statement whose types an upgrade changed.
_LATER = {
    "role": "'runtime'",
    "audited": "CAST(NULL AS boolean)",
    "needs_membership": "CAST(NULL AS boolean)",
    "last_seen_at": "CAST(NULL AS timestamp)",
}
_INNER = ", ".join(f"(SELECT {column} FROM tokens WHERE name = token.name)" for column in _LATER)
_OUTER = ", ".join(f"{default} AS {column}" for column, default in _LATER.items())
_LOOK_UP = (
    f"SELECT name, profiles, expires_at, {_INNER} FROM"
    f" (SELECT name, profiles, expires_at, {_OUTER} FROM tokens WHERE secret_hash = ?) AS token"
)


class Token(NamedTuple):
    name: str
    profiles: list[str] | None  # None when it is not bound
    expires_at: datetime | None
    created_at: datetime | None = None
    stamp: str | None = None  # the policy's, read with the token to save a request its second query
    role: str = "runtime"
    owner: str | None = None  # a user's name; only a listing reads it
    audited: bool = False  # it cannot keep its calls out of the activity
    needs_membership: bool = False  # it works only while its owner is a member of its profiles
    last_seen_at: datetime | None = None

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
    *,
    audited: bool = False,
    by: str = audit.ITSELF,
) -> str:
    """Make a token, and return its secret, which is never available again."""
    wanted = _Wanted.parse({"name": name, "role": role})
    if profiles and wanted.role != "runtime":
        cause = f"the role {wanted.role} reads the whole policy, so its token cannot be bound to profiles"
        raise invalid("profiles", cause)
    since = MEMBERS_VERSION if audited else POLICY_VERSION if owner is None else PEOPLE_VERSION
    with reader.database.writing(since=since) as connection:
        policy = reader.load(connection).policy
        bound = sorted({policy.find(Profile, profile, "profiles").name for profile in profiles})
        if is_taken(connection, wanted.name):
            raise invalid("name", f"there is already a token named {wanted.name!r}")
        owner = None if owner is None else _user_named(connection, owner)
        token = Token(wanted.name, bound or None, expires_at, role=wanted.role, owner=owner, audited=audited)
        return add(connection, token, reader.database.now(), by)


def is_taken(connection: Connection, name: str) -> bool:
    return key_of(name) in map(key_of, connection.scalars(select(tokens.c.name)))


def add(connection: Connection, token: Token, now: datetime, by: str) -> str:
    """Store a token that has been checked, and return its secret."""
    secret = f"tp_{secrets.token_urlsafe(32)}"
    row = {
        "name": token.name,
        "role": token.role,
        "secret_hash": hash_of(secret),
        "profiles": token.profiles and json.dumps(token.profiles),
        "created_at": now,
        "expires_at": token.expires_at,
        "owner": token.owner,
        "audited": token.audited,
        "needs_membership": token.needs_membership,
    }
    # An earlier token of this name may have been deleted by hand, and left requests behind.
    requests.cancel_open(connection, requests.c.caller == token.name, now)
    connection.execute(tokens.insert().values(storable(connection, tokens, row)))
    expires = token.expires_at and f"{token.expires_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    about = {
        "role": token.role,
        "profiles": token.profiles or [],
        "owner": token.owner,
        "expires_at": expires,
    }
    audit.note(connection, now, by, "token.created", token.name, **about, audited=token.audited)
    return secret


def _user_named(connection: Connection, owner: str) -> str:
    names = {key_of(name): name for name in connection.scalars(select(users.c.name))}
    if key_of(owner) not in names:
        raise InvalidInputError(
            Problem("owner", f"{quoted(owner)} is not a user", nearest(owner, names.values()))
        )
    return str(names[key_of(owner)])


def revoke(database: Database, name: str, *, by: str = audit.ITSELF, owned_by: str | None = None) -> None:
    """With `owned_by`, another's token is as unknown as one that does not exist."""
    with database.writing(since=FIRST_VERSION) as connection:
        query = select(tokens.c.name).where(true() if owned_by is None else tokens.c.owner == owned_by)
        names = {key_of(known): known for known in connection.scalars(query)}
        if key_of(name) not in names:
            raise UnknownRecordError(no_such("token", name, names.values()))
        end(connection, names[key_of(name)], database.now(), by)


def end(connection: Connection, name: str, now: datetime, by: str) -> None:
    connection.execute(tokens.delete().where(tokens.c.name == name))
    requests.cancel_open(connection, requests.c.caller == name, now)
    audit.note(connection, now, by, "token.revoked", name)


def list_all(database: Database) -> list[Token]:
    with database.reading() as connection:
        return stored(connection)


def stored(connection: Connection) -> list[Token]:
    found = connection.execute(select(*columns_of(connection, tokens)).order_by(tokens.c.name))
    return [
        Token(
            row.name,
            row.profiles and json.loads(row.profiles),
            row.expires_at,
            row.created_at,
            role=getattr(row, "role", "runtime"),
            owner=getattr(row, "owner", None),
            audited=bool(getattr(row, "audited", None)),
            needs_membership=bool(getattr(row, "needs_membership", None)),
            last_seen_at=getattr(row, "last_seen_at", None),
        )
        for row in found
    ]


def authenticate(database: Database, secret: str) -> Token | None:
    stamp, row = database.stamp_and_row(_LOOK_UP, hash_of(secret))
    name, profiles, expires_at, role, audited, needs_membership, last_seen_at = row
    if name is None:
        return None
    token = Token(
        name,
        None if profiles is None else json.loads(profiles),
        _instant(expires_at),
        stamp=stamp,
        role=role,
        audited=bool(audited),
        needs_membership=bool(needs_membership),
        last_seen_at=_instant(last_seen_at),
    )
    return None if token.has_expired(database.now()) else token


def note_seen(database: Database, secret_hash: str, now: datetime) -> None:
    with database.writing(since=MEMBERS_VERSION, often=True) as connection:
        connection.execute(
            tokens.update().where(tokens.c.secret_hash == secret_hash).values(last_seen_at=now)
        )


def _instant(value: object) -> datetime | None:
    """SQLite's driver gives a time as text, and Postgres's as a datetime without a zone."""
    return in_utc(datetime.fromisoformat(str(value))) if value else None
