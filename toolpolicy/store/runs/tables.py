"""The tables that `admit` reads and writes."""

from datetime import datetime

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from ..sql.columns import Instant, json_column, metadata, since, text_column

# The calls that have run on an approval which their runtime reported.
used_approvals = Table(
    "used_approvals",
    metadata,
    Column("key", Text, primary_key=True),  # a hash of the caller, the run and the call's id
    text_column("attempt", nullable=True),  # a hash of the request with its Idempotency-Key, if it had one
    Column("used_at", Instant, nullable=False, index=True),
)
since("0004", used_approvals)

# The columns are the fields of an `ApprovalRequest`.
approval_requests = Table(
    "approval_requests",
    metadata,
    Column("id", Text, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    *map(text_column, ("terms", "state", "caller", "tool")),
    *map(json_column, ("call", "reasons", "approvers")),
    Column("run", Text, index=True),
    *(text_column(name, nullable=True) for name in ("owner", "profile", "answered_by", "note", "attempt")),
    Column("revision", Integer, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant, nullable=False, index=True),
    Column("answered_at", Instant),
    Column("closed_at", Instant),
)
since("0007", approval_requests)


def _until() -> Column[datetime]:
    """When a row stops counting, and may be deleted."""
    return Column("until", Instant, nullable=False, index=True)


def _keys(*names: str) -> list[Column[str]]:
    return [Column(name, Text, primary_key=True) for name in names]


# What admitted calls have spent of each limit. Amounts are fractions, as text, so that sums are exact.
spending = Table(
    "spending",
    metadata,
    *_keys("counter", "scope"),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    *map(text_column, ("amount", "total", "caller")),
    Column("run", Text, index=True),
    _until(),
    Index("ix_spending_span", "counter", "scope", "until", "number"),
)

# The tools that each run has called, of those that a guardrail's `after` names.
marks = Table(
    "marks",
    metadata,
    *_keys("run", "caller", "tool", "ability"),
    Column("at", Instant, nullable=False),
    _until(),
)

# Hashes of what must not happen twice for a while: admitting one request, and telling of one limit.
done_once = Table("done_once", metadata, *_keys("key"), _until())


for _table in (spending, marks, done_once):
    since("0009", _table)
