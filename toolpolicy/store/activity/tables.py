"""The activity's tables. No trigger watches them, so recording never moves the stamp.

Times are seconds since 1970, which cost nothing to convert on the way in.
"""

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Identity,
    Index,
    Integer,
    Table,
    Text,
    event,
    text,
)

from ..sql.columns import metadata, since

SINCE = "0003"
# A database at an earlier schema may be shared with a release that would misread a rule's place in a row.
RULES_SINCE = "0005"


def _texts(*names: str, key: bool = False) -> list[Column[str]]:
    return [Column(name, Text, nullable=False, primary_key=key) for name in names]


# A row is a `RecordedDecision`, and how often it was decided within one second.
activity = Table(
    "activity",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), Identity(), primary_key=True),
    Column("at", Double, nullable=False),
    Column("count", Integer, nullable=False),
    Column("size", Integer, nullable=False),  # roughly its bytes, for the cap
    *_texts("caller", "run", "profile", "request", "tool", "action", "outcome", "reasons", "watched"),
    Column("revision", Integer, nullable=False),
    Column("arguments", Text),
    Index("ix_activity_at", "at"),
    *(Index(f"ix_activity_{name}", name, "at") for name in ("caller", "profile", "tool")),
)
# Most rows have nothing in these columns, and stay out of their indexes. A query has to repeat the condition.
UNUSUAL = {"run": "", "request": "", "outcome": "allowed"}
_partial_indexes = {
    Index(f"ix_activity_{name}", activity.c[name], activity.c.at): text(f"{name} != '{usual}'")
    for name, usual in UNUSUAL.items()
}


@event.listens_for(activity, "before_create")
def _add_conditions(table: Table, connection: Connection, **_: object) -> None:
    """Giving an index `postgresql_where` would import that dialect, which slows every hook on SQLite."""
    for index, condition in _partial_indexes.items():
        index.dialect_options[connection.dialect.name]["where"] = condition


# A context can be large and is sent again and again, so `activity.request` holds only its hash.
requests = Table("activity_requests", metadata, *_texts("key", key=True), *_texts("request"))

# The rows' sums by the hour, so that a chart or the cap never reads them all. Decisions that were dropped
# have no rows, and are counted here under the outcome `dropped`.
totals = Table(
    "activity_totals",
    metadata,
    Column("at", Double, primary_key=True),
    *_texts("caller", "profile", "outcome", key=True),
    Column("count", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("last_at", Double, nullable=False),
)

# When each profile last made a call to each tool that was not refused.
uses = Table(
    "activity_uses", metadata, *_texts("profile", "tool", key=True), Column("at", Double, nullable=False)
)

for _table in (activity, requests, totals, uses):
    since(SINCE, _table)
