"""The people who may sign in to the admin."""

import json
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NamedTuple

from sqlalchemy import Connection, null, select
from werkzeug.security import generate_password_hash

from ...base.errors import ConflictError, UnknownRecordError, invalid, no_such
from ...base.fields import ListOf, Model, Name, key_of, one_of
from ...base.jsondata import text_fault
from ...policy.decide.approvers import OWNER
from ..events import audit
from ..runs import approval_requests
from ..sql.database import Database
from ..sql.versions import FIRST_VERSION, exists, may_read, version_of
from .tables import ROLES, TOKEN_ROLES, sign_in_failures, sign_ins, tokens, users
from .tokens import MEMBERS_VERSION, PEOPLE_VERSION, end, hash_of

SHORTEST_PASSWORD = 8
LONGEST_PASSWORD = 1024
# In place of an address among the failed sign-ins, which no real one can be. While that row lasts, others'
# failures from the user's address do not keep the user out.
PASSWORD_WAS_SET = "\tpassword set"


class User(NamedTuple):
    name: str
    role: str
    from_provider: bool = False  # they have no password, and the provider sets their role and groups

    @property
    def is_local_admin(self) -> bool:
        """An admin with a password, who can sign in while the provider is down."""
        return self.role == "admin" and not self.from_provider


USER_COLUMNS = (users.c.name, users.c.role, users.c.password_hash == "")


class _Account(Model):
    name: Name
    role: Annotated[str, one_of(*ROLES)]


class _Groups(Model):
    groups: ListOf[Name]


def checked_groups(groups: Sequence[str]) -> list[str]:
    """In order, and each once."""
    names = {key_of(name): name for name in reversed(_Groups.parse({"groups": groups}).groups)}
    if OWNER in names:
        raise invalid("groups", f"{OWNER!r} stands for a token's owner, so it cannot be a group's name")
    return [names[key] for key in sorted(names)]


def check_password(password: str, place: str = "password") -> None:
    if fault := text_fault(password):
        raise invalid(place, fault)
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise invalid(place, f"must have {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters")


def _hashed(password: str, place: str = "password") -> str:
    check_password(password, place)
    return generate_password_hash(password)


def by_key(connection: Connection) -> dict[str, User]:
    found = connection.execute(select(*USER_COLUMNS).order_by(users.c.name))
    return {key_of(row.name): User(*row) for row in found}


def groups_of(connection: Connection, name: str) -> list[str]:
    if not exists(connection, users.c.groups):
        return []
    return list(json.loads(connection.scalar(select(users.c.groups).where(users.c.name == name)) or "[]"))


def are_readable(database: Database) -> bool:
    with database.reading() as connection:
        return may_read(connection, users)


def people(database: Database) -> dict[str, list[str]]:
    """Every user's groups, by the user's name."""
    with database.reading() as connection:
        return groups_by_user(connection)


def groups_by_user(connection: Connection) -> dict[str, list[str]]:
    groups = users.c.groups if exists(connection, users.c.groups) else null()
    found = connection.execute(select(users.c.name, groups).order_by(users.c.name))
    return {name: json.loads(stored or "[]") for name, stored in found}


def _find(connection: Connection, name: str) -> User:
    known = by_key(connection)
    if key_of(name) not in known:
        raise UnknownRecordError(no_such("user", name, (user.name for user in known.values())))
    return known[key_of(name)]


def _find_local(connection: Connection, name: str, refusal: str) -> User:
    user = _find(connection, name)
    if user.from_provider:
        raise ConflictError(f"{user.name!r} uses single sign-on, so {refusal}.")
    return user


def list_all(database: Database) -> list[User]:
    with database.reading() as connection:
        return list(by_key(connection).values())


def add(
    database: Database,
    name: str,
    password: str,
    role: str,
    groups: Sequence[str] = (),
    *,
    by: str = audit.ITSELF,
) -> User:
    account, password_hash = _Account.parse({"name": name, "role": role}), _hashed(password)
    groups = checked_groups(groups)
    later = {"groups": json.dumps(groups)} if groups else {}
    since = max(_first_with(account.role), PEOPLE_VERSION if later else FIRST_VERSION)
    with database.writing(since=since) as connection:
        if key_of(account.name) in by_key(connection):
            raise invalid("name", f"there is already a user named {account.name!r}")
        # Lists of approvers and members name users and groups alike.
        if any(key_of(account.name) in map(key_of, theirs) for theirs in groups_by_user(connection).values()):
            raise invalid("name", f"there is already a group named {account.name!r}")
        connection.execute(users.insert().values(**dict(account), **later, password_hash=password_hash))
        audit.note(
            connection, database.now(), by, "user.added", account.name, role=account.role, groups=groups
        )
    return User(account.name, account.role)


def _first_with(role: str) -> str:
    return MEMBERS_VERSION if role == "member" else FIRST_VERSION


def add_first_admin(database: Database, password: str | None) -> str | None:
    """With no local users yet, create `admin` and return its password, generated if none is given."""
    with database.reading() as connection:  # so that a server starts while a writer holds the lock
        if _local(connection):
            return None
    with database.writing(since=FIRST_VERSION) as connection:
        if _local(connection):
            return None
        password = password or secrets.token_urlsafe(12)
        password_hash = _hashed(password, "TOOLPOLICY_ADMIN_PASSWORD")
        connection.execute(users.insert().values(name="admin", role="admin", password_hash=password_hash))
        audit.note(connection, database.now(), audit.ITSELF, "user.added", "admin", role="admin", groups=[])
    return password


def set_password(database: Database, name: str, password: str, *, by: str = audit.ITSELF) -> None:
    """It also ends the user's sign-ins, and lets the user past any throttle that is on now."""
    password_hash = _hashed(password)
    with database.writing(since=FIRST_VERSION) as connection:
        user = _find_local(connection, name, "they cannot have a password here")
        connection.execute(
            users.update().where(users.c.name == user.name).values(password_hash=password_hash)
        )
        connection.execute(sign_ins.delete().where(sign_ins.c.username == user.name))
        name_hash = hash_of(key_of(name))
        connection.execute(sign_in_failures.delete().where(sign_in_failures.c.username_hash == name_hash))
        row = {"username_hash": name_hash, "address": PASSWORD_WAS_SET, "created_at": database.now()}
        connection.execute(sign_in_failures.insert().values(row))
        audit.note(connection, database.now(), by, "user.password_set", user.name)


def set_role(
    database: Database, name: str, role: str, *, was: str | None = None, by: str = audit.ITSELF
) -> list[str]:
    """`was` is the role that the caller means to replace. If someone has set a third, that one stands."""
    role = _Account.parse({"name": name, "role": role}).role
    with database.writing(since=_first_with(role)) as connection:
        user = _find_local(connection, name, "their role comes from their groups at the provider")
        if was and user.role not in (was, role):
            raise ConflictError(
                f"Someone changed the role from {was} to {user.role} meanwhile. Save again to make it {role}."
            )
        if role != "admin":
            _keep_an_admin(connection, user)
        return save_role(connection, user, role, database.now(), by)


def save_role(connection: Connection, user: User, role: str, now: datetime, by: str) -> list[str]:
    """A lower role also revokes the user's tokens that could do more than it, whose names it returns."""
    if role == user.role:
        return []
    connection.execute(users.update().where(users.c.name == user.name).values(role=role))
    audit.note(connection, now, by, "user.role_changed", user.name, before=user.role, after=role)
    lost = ROLES[ROLES.index(role) + 1 : ROLES.index(user.role) + 1]
    return _end_tokens(connection, user.name, lost, now, by)


def _end_tokens(
    connection: Connection, owner: str, roles: Sequence[str], now: datetime, by: str
) -> list[str]:
    if not exists(connection, tokens.c.owner):
        return []
    query = select(tokens.c.name).where(tokens.c.owner == owner, tokens.c.role.in_(roles))
    names = sorted(connection.scalars(query))
    for name in names:
        end(connection, name, now, by)
    return names


def require_groups(database: Database) -> None:
    """Raises for a database whose schema has none."""
    with database.reading() as connection:
        if not exists(connection, users.c.groups):
            raise database.wrong_schema(version_of(connection))


def set_groups(database: Database, name: str, groups: Sequence[str], *, by: str = audit.ITSELF) -> list[str]:
    """They take the place of the groups that the user had."""
    wanted = checked_groups(groups)
    with database.writing(since=PEOPLE_VERSION) as connection:
        user = _find_local(connection, name, "their groups come from the provider")
        save_groups(connection, user.name, wanted, database.now(), by)
    return wanted


def save_groups(connection: Connection, name: str, groups: list[str], now: datetime, by: str) -> None:
    if groups != (before := groups_of(connection, name)):
        connection.execute(users.update().where(users.c.name == name).values(groups=json.dumps(groups)))
        audit.note(connection, now, by, "user.groups_changed", name, before=before, after=groups)


def remove(database: Database, name: str, *, by: str = audit.ITSELF) -> list[str]:
    """It also ends the user's sign-ins, and revokes the tokens that they own, whose names it returns."""
    with database.writing(since=FIRST_VERSION) as connection:
        user = _find(connection, name)
        _keep_an_admin(connection, user)
        return delete(connection, user.name, database.now(), by)


def delete(connection: Connection, name: str, now: datetime, by: str) -> list[str]:
    connection.execute(sign_ins.delete().where(sign_ins.c.username == name))
    connection.execute(users.delete().where(users.c.name == name))
    audit.note(connection, now, by, "user.removed", name)
    approval_requests.forget_user(connection, name)
    return _end_tokens(connection, name, TOKEN_ROLES, now, by)


def _local(connection: Connection) -> list[User]:
    return [user for user in by_key(connection).values() if not user.from_provider]


def _keep_an_admin(connection: Connection, leaving: User) -> None:
    admins = [user for user in by_key(connection).values() if user.role == "admin"]
    if [user for user in admins if user.is_local_admin] == [leaving]:
        who = "admin" if admins == [leaving] else "admin with a password"
        raise ConflictError(f"{leaving.name!r} is the last {who}. Make another user an admin first.")
