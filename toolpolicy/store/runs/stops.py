"""The runs that have been stopped.

Their ids are kept in the stamp's row, and a stop renews the stamp. So every reader learns of a stop before
its next answer, with no extra query and no extra grant.
"""

import json
import secrets

from sqlalchemy import Connection, case, select

from ..sql.tables import stamp
from ..sql.versions import exists

SINCE = stamp.c.stopped_runs.info["since"]


def stopped(connection: Connection) -> frozenset[str]:
    if not exists(connection, stamp.c.stopped_runs):
        return frozenset()
    return frozenset(json.loads(connection.scalar(select(stamp.c.stopped_runs)) or "[]"))


def save(connection: Connection, runs: frozenset[str]) -> None:
    value = secrets.token_hex(16)
    # A change by hand that no revision has recorded yet must stay known as one.
    recorded = case((stamp.c.recorded == stamp.c.value, value), else_=stamp.c.recorded)
    connection.execute(
        stamp.update().values(stopped_runs=json.dumps(sorted(runs)), value=value, recorded=recorded)
    )
