"""Setting up and migrating the schema. Only Alembic makes it."""

import os
import threading
import time
from pathlib import Path

from sqlalchemy import Connection, inspect

from ...base.errors import UpgradeNeededError
from ...resources import folder
from . import triggers
from .database import Database
from .engine import LOCK_TIMEOUT
from .faults import LockedError
from .versions import SCHEMA_VERSION, VERSIONS, version_of

_alembic_lock = threading.Lock()  # Alembic keeps the migration in progress in module globals


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    return None if version is None else str(version)


def _tables(connection: Connection) -> set[str]:
    """Alembic's own table outlives a downgrade, so it counts only while it holds a version."""
    return set(inspect(connection).get_table_names()) - (
        set() if _version(connection) else {"alembic_version"}
    )


def _refuse_foreign(database: Database, connection: Connection) -> None:
    tables = _tables(connection)
    if tables and not tables >= {"stamp", "alembic_version"}:
        raise database.unavailable("it holds another program's tables; give toolpolicy a database of its own")


def current_version(database: Database) -> str | None:
    with database.reading(since=None) as connection:
        _refuse_foreign(database, connection)
        return _version(connection)


def require_triggers(database: Database, connection: Connection) -> None:
    if tables := triggers.unwatched_tables(connection, version_of(connection)):
        raise database.unavailable(
            f"the triggers on {', '.join(tables)} are missing or switched off, so changes could be missed;"
            " run `toolpolicy db upgrade` to put them back",
            UpgradeNeededError,
        )


def is_empty(database: Database) -> bool:
    """Whether it has no tables at all, or is an SQLite file that does not exist yet."""
    if database.path and not os.path.lexists(database.path):
        return True
    with database.reading(since=None) as connection:
        return not _tables(connection)


def set_up(database: Database) -> None:
    """Make the schema in an empty database. Any other is only checked: it takes `upgrade` to alter one."""
    if is_empty(database):
        upgrade(database, only_if_empty=True)
    else:
        current_version(database)
    database.stamp()


def upgrade(database: Database, *, only_if_empty: bool = False) -> list[str]:
    """Set up or migrate the schema, in one transaction. Returns the tables whose triggers it put back."""
    if database.path:
        _create_file(database, database.path)
    with database.writing(since=None) as connection:
        # Looked at again under the lock, since several processes may be starting at once.
        _refuse_foreign(database, connection)
        version = _version(connection)
        if version and only_if_empty:
            return []
        if version and version not in VERSIONS:
            raise database.wrong_schema(version)
        mended = triggers.mend(connection, version) if version else []
        if version != SCHEMA_VERSION:
            migrate(connection, "head")
            if database.is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise database.unavailable("a row refers to a missing record, so it was not migrated")
        return mended


def migrate(connection: Connection, target: str, *, down: bool = False) -> None:
    from alembic import command  # slow to import, and readers never need it
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(folder("migrations")).replace("%", "%%"))
    with _alembic_lock:
        if connection.dialect.name == "postgresql" and _version(connection):
            # Every other transaction reads the stamp first, and so waits here. Otherwise it could hold one
            # table that a migration needs while it waited for another, which is a deadlock.
            connection.exec_driver_sql("LOCK TABLE stamp")
        (command.downgrade if down else command.upgrade)(config, target)


def _create_file(database: Database, path: str) -> None:
    try:
        # Never opened if it exists: closing a file drops the locks that this process holds on it.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))  # it will hold password hashes
    except FileExistsError:
        pass
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise database.unavailable(f"it cannot be created in {Path(path).parent} ({cause})") from None
    # The first switch to WAL does not wait for other connections, as other statements do.
    deadline = time.monotonic() + LOCK_TIMEOUT
    while is_empty(database):
        try:
            with database.connection("PRAGMA journal_mode = WAL"):
                return
        except LockedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)
