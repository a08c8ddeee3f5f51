"""From a URL or a path to an SQLAlchemy engine."""

import math
import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from sqlalchemy import URL, Engine, NullPool, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from ...base.errors import DatabaseUnavailableError, invalid
from ...base.words import quoted
from . import postgres

LOCK_TIMEOUT = 15  # seconds that a writer waits for another
DEFAULT_TIMEOUT = 10  # seconds that the database may leave a read unanswered
_LONGEST = 86_400

Target = str | os.PathLike[str] | URL | Engine

# Taken for a path, or split at the wrong @, these would put a password into messages.
_NOT_A_PATH = re.compile(
    r"\s*(postgres(ql)?|sqlite)(\+\w+)?:|(.*\s)?(host|dbname|password) *=", re.IGNORECASE
)
_SECOND_AT_SIGN = re.compile(r"[^:]*://[^:/]*:[^@]*@.*@")
_SEVERAL_HOSTS = re.compile(r"(postgres[^:]*://(?:[^@]*@)?)([^@/?]*,[^@/?]*)((?:[/?][^@]*)?)")
_HOST_AND_PORT = re.compile(r"(?:\[(.+)\]|([^:]+))(?::(\d+))?")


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
        if found := _SEVERAL_HOSTS.fullmatch(text):
            return make_url(found[1] + found[3]).update_query_dict(_hosts_and_ports(found[2]))
        return make_url(text)
    except (ArgumentError, ValueError):
        raise invalid("database", "is not a URL such as postgresql://user@host/name") from None


def _hosts_and_ports(text: str) -> dict[str, str]:
    """libpq's `a:5432,b:5433`, which SQLAlchemy takes only as two lists in the query."""
    hosts, ports = [], []
    for address in text.split(","):
        if not (found := _HOST_AND_PORT.fullmatch(address)):
            raise ValueError(address)
        hosts.append(unquote(found[1] or found[2]))
        ports.append(found[3] or "5432")
    return {"host": ",".join(hosts), "port": ",".join(ports)}


def checked_timeout(seconds: object) -> float:
    if seconds is None:
        return DEFAULT_TIMEOUT
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= _LONGEST:
        raise invalid("timeout", f"must be seconds, above 0 and at most {_LONGEST}, not {quoted(seconds)}")
    return seconds


def file_of(url: URL) -> str | None:
    """The absolute path of an SQLite database, unless it is in memory."""
    path = url.database or ""
    if url.query.get("uri") and path.startswith("file:"):
        path = unquote(path.removeprefix("file:"))
    in_memory = path in ("", ":memory:") or url.query.get("mode") == "memory"
    return None if url.get_backend_name() != "sqlite" or in_memory else str(Path(path).absolute())


def describe(url: URL) -> str:
    """For messages: without a password, which may also be in the query."""
    place = {key: value for key, value in url.query.items() if key in ("host", "port")}
    return file_of(url) or unquote(url.set(drivername=url.get_backend_name(), query=place).render_as_string())


def make_engine(url: URL, timeout: float) -> Engine:
    options: dict[str, object]
    if url.get_backend_name() == "postgresql":
        to_connect = str(min(math.ceil(timeout), 5))  # for each host; the driver makes it 2 at least
        defaults = {"connect_timeout": to_connect, "tcp_user_timeout": "15000", "client_encoding": "utf8"}
        url = url.update_query_dict({**defaults, **url.query})
        options = {"pool_size": 10, "max_overflow": 5, "pool_timeout": timeout}
    elif path := file_of(url):
        # `mode=rw` keeps SQLite from creating a file that is missing.
        defaults = {"mode": "rw", "timeout": str(timeout)}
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
    if engine.driver == "psycopg":  # ahead of SQLAlchemy's own first queries
        event.listen(engine, "connect", lambda opened, _: postgres.configure(opened, timeout), insert=True)
    elif file_of(url):  # once for each connection, since it makes SQLite compile every statement again
        event.listen(engine, "connect", lambda opened, _: opened.execute("PRAGMA foreign_keys = ON").close())
    return engine
