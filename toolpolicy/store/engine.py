"""From a URL or a path to an SQLAlchemy engine."""

import os
from pathlib import Path
from urllib.parse import quote, unquote

from sqlalchemy import URL, Engine, StaticPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from ..policy.errors import DatabaseUnavailableError, invalid, quoted

LOCK_TIMEOUT = 15  # seconds that a writer waits for another

Target = str | os.PathLike[str] | URL | Engine


def url_of(target: object) -> URL:
    if isinstance(target, os.PathLike) or (isinstance(target, str) and target and "://" not in target):
        return URL.create("sqlite", database=str(Path(target).expanduser()))
    if not isinstance(target, str | URL) or not target:
        raise invalid("database", f"must be a URL, a path or an Engine, not {quoted(target)}")
    try:
        url = make_url(target)
    except (ArgumentError, ValueError):
        raise invalid("database", "is not a URL such as postgresql://user@host/name") from None
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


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


def require_supported(url: URL) -> None:
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise invalid("database", f"toolpolicy works with SQLite and Postgres, not {quoted(url.drivername)}")


def make_engine(url: URL) -> Engine:
    options: dict[str, object] = {}
    if url.get_backend_name() == "postgresql":
        defaults = {"connect_timeout": "5", "tcp_user_timeout": "15000", "client_encoding": "utf8"}
        url = url.update_query_dict({**defaults, **url.query})
    elif path := file_of(url):
        # `mode=rw` keeps SQLite from creating a file that is missing.
        defaults = {"mode": "rw", "timeout": str(LOCK_TIMEOUT)}
        query = {**defaults, **url.query, "uri": "true"}
        url = url.set(database=f"file:{quote(path, errors='surrogateescape')}").update_query_dict(query)
    else:
        options = {"poolclass": StaticPool, "connect_args": {"check_same_thread": False}}
    try:
        # Transactions are begun and ended by hand, so a connection never has one to roll back.
        return create_engine(
            url, isolation_level="AUTOCOMMIT", pool_reset_on_return=None, hide_parameters=True, **options
        )
    except ImportError as error:
        advice = "install toolpolicy with its `postgres` extra"
        raise DatabaseUnavailableError(f"The database driver {error.name} is missing: {advice}.") from None
    except (ArgumentError, ValueError) as error:
        raise invalid("database", f"the URL cannot be used: {error}") from None
