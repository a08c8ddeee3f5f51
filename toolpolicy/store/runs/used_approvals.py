"""The approvals that runtimes have reported and used, so that each is good once."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, Row, select

from ..sql.versions import exists
from .tables import used_approvals as table

SINCE = table.info["since"]
KEPT_FOR = timedelta(days=90)


def find(connection: Connection, key: str) -> Row[str | None] | None:
    """The use of this approval, with its `attempt`."""
    if not exists(connection, table):
        return None
    return connection.execute(select(table.c.attempt).where(table.c.key == key)).first()


def add(connection: Connection, key: str, attempt: str | None, now: datetime) -> None:
    connection.execute(table.delete().where(table.c.used_at < now - KEPT_FOR))
    connection.execute(table.insert().values(key=key, attempt=attempt, used_at=now))
