"""`user` and `token`."""

import sys
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

import click

from ..base.errors import NotTextError, invalid
from ..base.text import decode
from ..store.accounts import members, tokens, users
from ..store.accounts.tables import ROLES, TOKEN_ROLES
from ..store.reader import Reader
from ..store.sql import schema
from ..store.sql.database import Database
from . import backends
from .options import database_option, open_database, time_option
from .output import say, show, show_table

T = TypeVar("T")


def _creating(add: Callable[[Database], T]) -> T:
    """Before an empty database is set up, try in memory, so that a mistake leaves none behind."""
    database = open_database()
    if schema.is_empty(database):
        with closing(Database("sqlite://")) as trial:
            schema.set_up(trial)
            add(trial)
    schema.set_up(database)
    return add(database)


def _login_name() -> str:
    return backends.owner().name


def _password() -> str:
    """Asked for at a terminal, or read from standard input. Never an argument, which `ps` shows."""
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    try:
        return decode(sys.stdin.buffer.readline(8192), "utf-8").rstrip("\r\n")
    except NotTextError:
        raise invalid("password", "is not UTF-8 text") from None


@click.group()
@database_option
def user() -> None:
    """Manage who may sign in. A password is asked for, or read from standard input."""


@user.command()
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES, case_sensitive=False), default="viewer", show_default=True)
@click.option(
    "--group", "groups", multiple=True, help="A group for `approvers` or `members`. May be repeated."
)
@database_option
def add(name: str, role: str, groups: tuple[str, ...]) -> None:
    """Add a user."""
    password = _password()
    added = _creating(lambda database: users.add(database, name, password, role, groups, by=_login_name()))
    say(f"Added the {added.role} {added.name!r}.")


@user.command()
@click.argument("name")
@database_option
def passwd(name: str) -> None:
    """Set a user's password, and end their sign-ins."""
    users.set_password(open_database(), name, _password(), by=_login_name())
    say(f"Changed the password of {name!r}.")


@user.command("groups")
@click.argument("name")
@click.argument("groups", nargs=-1)
@click.option("--none", is_flag=True, help="Take the user out of every group.")
@database_option
def set_groups(name: str, groups: tuple[str, ...], none: bool) -> None:
    """Put a user in these groups, and in no others."""
    if bool(groups) == none:
        raise click.UsageError("Give either the groups or --none. `user list` shows who is in which.")
    reader = Reader(open_database())
    stopped = members.stopped_tokens(reader)
    stored = users.set_groups(reader.database, name, groups, by=_login_name())
    say(f"{name!r} is now in {', '.join(stored) or 'no group'}.")
    for sentence in members.changes_since(reader, stopped):
        say(sentence, fg="yellow")


@user.command()
@click.argument("name")
@database_option
def remove(name: str) -> None:
    """Remove a user, end their sign-ins, and revoke the tokens that they own."""
    revoked = users.remove(open_database(), name, by=_login_name())
    say(f"Removed {name!r}.")
    for owned in revoked:
        say(f"Revoked their token {owned!r}.")


@user.command("list")
@database_option
def list_users() -> None:
    """List the users, with their roles and groups."""
    database = open_database()
    groups = users.people(database)
    show_table(
        [
            (
                found.name,
                found.role,
                "; ".join(groups.get(found.name, ())),
                "single sign-on" if found.from_provider else "",
            )
            for found in users.list_all(database)
        ]
    )


@click.group()
@database_option
def token() -> None:
    """Manage the tokens that runtimes and scripts use for the HTTP API."""


@token.command()
@click.argument("name")
@click.option("--profile", "profiles", multiple=True, help="Bind it to this profile. May be repeated.")
@time_option("--expires", "When it stops working.", ahead=True)
@click.option(
    "--role",
    type=click.Choice(TOKEN_ROLES, case_sensitive=False),
    default="runtime",
    show_default=True,
    help="A runtime asks. A viewer also reads the policy and makes dry runs. An editor also writes.",
)
@click.option("--owner", metavar="USER", help="The user whose agent holds it: `owner` among approvers.")
@click.option("--audited", is_flag=True, help="Record its calls even when it asks for them not to be.")
@database_option
def create(
    name: str, profiles: tuple[str, ...], expires: str | None, role: str, owner: str | None, audited: bool
) -> None:
    """Make a token and print it, once."""

    def add(database: Database) -> str:
        expires_at = None if expires is None else tokens.parse_expiry(expires, database.now())
        return tokens.create(
            Reader(database), name, profiles, expires_at, role, owner, audited=audited, by=_login_name()
        )

    show(_creating(add))
    say("Keep it now. Only its hash is stored.")


@token.command()
@click.argument("name")
@database_option
def revoke(name: str) -> None:
    """Revoke a token, on every server, from the next request."""
    tokens.revoke(open_database(), name, by=_login_name())
    say(f"Revoked {name!r}.")


@token.command("list")
@database_option
def list_tokens() -> None:
    """List the tokens, without their secrets."""
    database, rows = open_database(), []
    stopped = members.stopped_tokens(Reader(database))
    for found in tokens.list_all(database):
        verb = "expired" if found.has_expired(database.now()) else "expires"
        expiry = f"{verb} {found.expires_at:%Y-%m-%d %H:%M} UTC" if found.expires_at else "never expires"
        scope = "; ".join(found.profiles or ["any profile or context"])
        notes = (
            found.owner and f"owned by {found.owner}",
            found.audited and "audited",
            found.last_seen_at and f"last seen {found.last_seen_at:%Y-%m-%d %H:%M} UTC",
            found.name in stopped and "stopped: its owner is no longer a member",
        )
        rows.append((found.name, found.role, expiry, scope, "; ".join(note for note in notes if note)))
    show_table(rows)
