"""From a URL or a path to an SQLAlchemy engine."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from sqlalchemy import URL, Engine, NullPool, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from ...base.errors import DatabaseUnavailableError, invalid
from ...base.words import quoted

LOCK_TIMEOUT = 15  # seconds that a writer waits for another
# Without it, a lock left on a table would hold every reader, and with them a server's threads, for good.
_READ_LOCK_TIMEOUT = (
    "SELECT set_config('lock_timeout', '2s', false) WHERE current_setting('lock_timeout') = '0'"
)

Target = str | os.PathLike[str] | URL | Engine

# Taken for a path, or split at the wrong @, these would put a password into messages.
_NOT_A_PATH = re.compile(
    r"\s*(postgres(ql)?|sqlite)(\+\w+)?:|(.*\s)?(host|dbname|password) *=", re.IGNORECASE
)
_SECOND_AT_SIGN = re.compile(r"[^:]*://[^:/]*:[^@]*@.*@")


def url_of(target: object) -> URL:
    if isinstance(target, Engine):
        url = target.url
    elif isinstance(target, os.PathLike):
        url = _url_of_path(os.fsdecode(target))
    elif isinstance(target, str | URL) and target:
        url = _parsed(target) if isinstance(target, str) else target
    else:
        given = "empty" if target == "" else f"of the type {type(target).__name__}"
        raise invalid("database", f"must be a URL, a path or an Engine, but is {given}")
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise invalid("database", f"toolpolicy works with SQLite and Postgres, not {quoted(url.drivername)}")
    if "\0" in (url.database or ""):
        raise invalid("database", "contains a NUL character")
    return url


def _url_of_path(path: str) -> URL:
    return URL.create("sqlite", database=os.path.expanduser(path))  # noqa: PTH111 (which raises for ~unknown)


def _parsed(text: str) -> URL:
    if "://" not in text and not _NOT_A_PATH.match(text):
        return _url_of_path(text)
    if _SECOND_AT_SIGN.match(text):
        raise invalid("database", "has more than one @; write an @ in a password as %40")
    try:
        return make_url(text)
    except (ArgumentError, ValueError):
        raise invalid("database", "is not a URL such as postgresql://user@host/name") from None


def file_of(url: URL) -> str | None:
    """The absolute path of an SQLite database, unless it is in memory."""
    path = url.database or ""
    if url.query.get("uri") and path.startswith("file:"):
        path = unquote(path.removeprefix("file:"))
    in_memory = path in ("", ":memory:") or url.query.get("mode") == "memory"
    return None if url.get_backend_name() != "sqlite" or in_memory else str(Path(path).absolute())


def describe(url: URL) -> str:
    """For messages: without a password, which may also be in the query."""
    return file_of(url) or url.set(drivername=url.get_backend_name(), query={}).render_as_string()


def make_engine(url: URL) -> Engine:
    options: dict[str, object]
    if url.get_backend_name() == "postgresql":
        defaults = {"connect_timeout": "5", "tcp_user_timeout": "15000", "client_encoding": "utf8"}
        url = url.update_query_dict({**defaults, **url.query})
        options = {"pool_size": 10, "max_overflow": 5}
    elif path := file_of(url):
        # `mode=rw` keeps SQLite from creating a file that is missing.
        defaults = {"mode": "rw", "timeout": str(LOCK_TIMEOUT)}
        query = {**defaults, **url.query, "uri": "true"}
        url = url.set(database=f"file:{quote(path, errors='surrogateescape')}").update_query_dict(query)
        options = {"poolclass": NullPool, "connect_args": {"check_same_thread": False}}
    else:
        options = {"poolclass": StaticPool, "connect_args": {"check_same_thread": False}}
    try:
        # Transactions are begun and ended by hand, so a connection never has one to roll back.
        engine = create_engine(
            url, isolation_level="AUTOCOMMIT", pool_reset_on_return=None, hide_parameters=True, **options
        )
    except ImportError as error:
        advice = "install toolpolicy with its `postgres` extra"
        raise DatabaseUnavailableError(f"The database driver {error.name} is missing: {advice}.") from None
    except (ArgumentError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0].partition(" URL: ")[0]  # the rest may quote the URL
        raise invalid("database", f"the URL cannot be used: {cause}") from None
    if engine.name == "postgresql":
        event.listen(engine, "connect", lambda connection, _: connection.cursor().execute(_READ_LOCK_TIMEOUT))
    return engine
