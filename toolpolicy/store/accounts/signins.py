"""Sign-ins and their throttle. They live in the database, so that every server agrees."""

import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache

from sqlalchemy import Connection, select
from werkzeug.security import check_password_hash, generate_password_hash

from ...base.errors import ToolPolicyError
from ...base.fields import key_of
from ...base.jsondata import text_fault
from ..events import audit
from ..events.tables import audit_events
from ..sql.database import Database
from ..sql.versions import FIRST_VERSION, exists
from . import tables
from .tables import sign_in_failures as failures
from .tables import sign_ins, users
from .tokens import hash_of
from .users import LONGEST_PASSWORD, PASSWORD_WAS_SET, USER_COLUMNS, User, by_key

LIFETIME = timedelta(hours=12)
WINDOW = timedelta(minutes=15)
# Failures within the window. The first limit is low and the last is high, so that one stranger cannot
# lock a user out everywhere, and many together still get few guesses.
PER_NAME_AND_ADDRESS, PER_ADDRESS, PER_NAME = 5, 30, 50
# In the audit log, for each user and for all other names together. So a flood can neither fill the log, nor
# push out what it says of anyone else.
FAILURES_KEPT = 1000
NOBODY = "(unknown)"


class ThrottledError(ToolPolicyError):
    """Too many sign-ins have failed."""


@cache
def _decoy_hash() -> str:
    """Checked for an unknown name, so that the time taken does not tell which names exist."""
    return generate_password_hash(secrets.token_hex())


def sign_in(database: Database, name: str, password: str, address: str) -> str | None:
    """The secret of a new sign-in, or None when the name or the password is wrong."""
    with _checking(database, name, password, address) as (connection, user):
        return user and begin(connection, user.name, database.now(), "password", address)


def is_password(database: Database, name: str, password: str, address: str) -> bool:
    """It signs nobody in, but a wrong guess is throttled and logged as a failed sign-in is."""
    with _checking(database, name, password, address) as (_, user):
        return user is not None


@contextmanager
def _checking(
    database: Database, name: str, password: str, address: str
) -> Iterator[tuple[Connection, User | None]]:
    """The user, if the password is right, and a transaction in which that password cannot change."""
    name_hash, now = hash_of(key_of(name)), database.now()
    given_address, address = address, _plain(address)
    with database.reading() as connection:  # so that a flood of guesses never queues for the write lock
        _refuse_if_throttled(connection, name_hash, address, now)
    with database.writing(since=FIRST_VERSION) as connection:
        # Counted as a failure until it succeeds, so that parallel guesses cannot outrun the throttle.
        _count_attempt(connection, name_hash, address, now)
        user = by_key(connection).get(key_of(name))
        stored = _password_hash(connection, user)
    guess = "" if text_fault(password) else password[: LONGEST_PASSWORD + 1]
    is_right = check_password_hash(stored or _decoy_hash(), guess) and bool(stored)
    with database.writing(since=FIRST_VERSION) as connection:
        if user is None or not is_right or _password_hash(connection, user) != stored:
            cause = "wrong password" if user else "no such user"
            note_failure(connection, user, now, "password", given_address, cause)
            yield connection, None
        else:
            connection.execute(
                failures.delete().where(failures.c.username_hash == name_hash, failures.c.address == address)
            )
            yield connection, user


def begin(connection: Connection, name: str, now: datetime, method: str, address: str) -> str:
    """The secret of a new sign-in, for a user who has shown who they are."""
    secret = secrets.token_urlsafe(32)
    connection.execute(sign_ins.delete().where(sign_ins.c.expires_at <= now))
    row = {"secret_hash": hash_of(secret), "username": name, "expires_at": now + LIFETIME}
    connection.execute(sign_ins.insert().values(row))
    audit.note(connection, now, name, "user.signed_in", name, method=method, address=_plain(address))
    return secret


def note_failure(
    connection: Connection,
    user: User | None,
    now: datetime,
    method: str,
    address: str,
    cause: str,
    **more: str,
) -> None:
    """A name that is no user's is never logged, since people do type their password into that field."""
    log, kind, name = audit_events, "user.sign_in_failed", user.name if user else NOBODY
    if exists(connection, log):
        about = {"method": method, "address": _plain(address), "cause": cause, **more}
        audit.note(connection, now, audit.ITSELF, kind, name, **about)
        theirs = select(log.c.id).where(log.c.subject == name, log.c.kind == kind).order_by(log.c.id.desc())
        connection.execute(log.delete().where(log.c.id.in_(theirs.offset(FAILURES_KEPT))))


def _plain(address: str) -> str:
    return ascii(address[:100])[1:-1]  # it may come from a header


def _password_hash(connection: Connection, user: User | None) -> str | None:
    return user and connection.scalar(select(users.c.password_hash).where(users.c.name == user.name))


def _refuse_if_throttled(connection: Connection, name_hash: str, address: str, now: datetime) -> None:
    query = select(failures.c.username_hash, failures.c.address).where(
        failures.c.created_at >= now - WINDOW,
        (failures.c.username_hash == name_hash) | (failures.c.address == address),
    )
    recent = Counter((row.username_hash, row.address) for row in connection.execute(query))
    password_was_set = recent.pop((name_hash, PASSWORD_WAS_SET), 0)
    by_name = sum(count for (name, _), count in recent.items() if name == name_hash)
    by_address = sum(count for (_, origin), count in recent.items() if origin == address)
    if (
        recent[name_hash, address] >= PER_NAME_AND_ADDRESS
        or by_name >= PER_NAME
        or (by_address >= PER_ADDRESS and not password_was_set)
    ):
        raise ThrottledError(f"Too many failed sign-ins. Try again in {WINDOW.seconds // 60} minutes.")


def _count_attempt(connection: Connection, name_hash: str, address: str, now: datetime) -> None:
    connection.execute(failures.delete().where(failures.c.created_at < now - WINDOW))
    _refuse_if_throttled(connection, name_hash, address, now)
    connection.execute(failures.insert().values(username_hash=name_hash, address=address, created_at=now))


def signed_in_user(database: Database, secret: str) -> User | None:
    live = (sign_ins.c.secret_hash == hash_of(secret)) & (sign_ins.c.expires_at > database.now())
    with database.reading() as connection:
        row = connection.execute(select(*USER_COLUMNS).join(sign_ins).where(live)).first()
    return User(*row) if row else None


def sign_out(database: Database, secret: str) -> None:
    with database.writing(since=FIRST_VERSION) as connection:
        connection.execute(sign_ins.delete().where(sign_ins.c.secret_hash == hash_of(secret)))


def cookie_key(database: Database) -> str:
    """The key that signs cookies: random, made once, and shared by every server on this database."""
    query = select(tables.secrets.c.value).where(tables.secrets.c.name == "cookie_key")
    with database.reading() as connection:
        if key := connection.scalar(query):
            return str(key)
    with database.writing(since=FIRST_VERSION) as connection:
        if not connection.scalar(query):
            connection.execute(tables.secrets.insert().values(name="cookie_key", value=secrets.token_hex(32)))
        return str(connection.scalar(query))
