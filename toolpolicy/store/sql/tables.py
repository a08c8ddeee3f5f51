"""The tables, as the migrations make them.

JSON is kept as text, because JSONB reorders keys. Records refer to each other by name, through deferred
foreign keys, so that a change is its old rows deleted and its new rows inserted.
"""

from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Identity,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    func,
)

from ...base.fields import ACCESS_LEVELS, ACTIONS

ROLES = ("member", "viewer", "editor", "admin")
TOKEN_ROLES = ("runtime", "viewer", "editor")

LARGEST_INTEGER = 2**31 - 1  # that Postgres takes

Item = TypeVar("Item", Table, Column[Any])

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# Postgres then compares and lower-cases names as SQLite does, whatever its locale.
NAME = Text().with_variant(Text(collation="C"), "postgresql")


class Instant(TypeDecorator[datetime]):
    """A moment in UTC. SQLite would drop an offset."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _text(name: str, *, nullable: bool = False) -> Column[str]:
    return Column(name, Text, nullable=nullable)


def _json(name: str, *, nullable: bool = False) -> Column[str]:
    return Column(name, Text, nullable=nullable, info={"json": True})


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean(create_constraint=True, name=name), nullable=False)


def since(version: str, item: Item) -> Item:
    """Mark a table or column as added by a later migration, so that readers do without it before that."""
    item.info["since"] = version
    return item


def _among(column: str, values: tuple[str, ...]) -> CheckConstraint:
    return CheckConstraint(f"{column} IN {values}", name=column)


def _refers(name: str, table: str, *, nullable: bool = False) -> Column[str]:
    key = ForeignKey(f"{table}.name", deferrable=True, initially="DEFERRED")
    return Column(name, NAME, key, nullable=nullable, index=True)


def _named(name: str, *items: Column[str] | Column[bool] | Column[datetime] | CheckConstraint) -> Table:
    table = Table(name, metadata, Column("name", NAME, primary_key=True), *items)
    Index(f"uq_{name}_lower_name", func.lower(table.c.name), unique=True)
    return table


abilities = _named(
    "abilities",
    _text("label"),
    _text("description"),
    _text("category"),
    _flag("writes"),
    _text("access_level"),
    _flag("enabled"),
    _flag("available"),
    _json("former_names"),
    _json("origin", nullable=True),
    _json("annotations", nullable=True),
    _json("input_schema"),
    _json("output_schema", nullable=True),
    _among("access_level", ACCESS_LEVELS),
)

projections = _named(
    "projections",
    _refers("ability", "abilities"),
    _json("modes"),
    _flag("requires_opt_in"),
    _flag("requires_pipeline_opt_in"),
    _flag("mandatory"),
    _flag("enabled"),
    _text("action_policy"),
    _json("action_policy_by_mode"),
    _json("former_names"),
    _text("description", nullable=True),
    _json("input_schema", nullable=True),
    _among("action_policy", ACTIONS),
)

guardrails = _named(
    "guardrails",
    _text("description"),
    _flag("always"),
    _flag("enforce"),
    _json("deny"),
    _json("preview"),
    _json("rules"),
    since("0006", _json("exceptions", nullable=True)),
    since("0007", _json("approvers", nullable=True)),
    since("0009", _json("limits", nullable=True)),
    since("0009", _json("after", nullable=True)),
)
since("0002", guardrails)

agents = _named(
    "agents",
    _text("description"),
    _json("tool_policy", nullable=True),
    _json("action_policy"),
    since("0002", _json("guardrails")),
    since("0002", _flag("record_arguments")),
)

profiles = _named(
    "profiles",
    _text("description"),
    _refers("agent", "agents", nullable=True),  # the context's agent, lifted out for the foreign key
    _json("context"),
    _json("expect"),
    since("0002", _flag("record_arguments")),
    since("0005", _text("format", nullable=True)),
    since("0010", _json("members", nullable=True)),
)

POLICY_TABLES = (abilities, projections, guardrails, agents, profiles)

# One row. Triggers on the policy's tables give `value` a fresh random value on every change. The write path
# copies it to `recorded`, so the two differ exactly when someone has changed those tables by hand.
stamp = Table(
    "stamp",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _text("value"),
    _text("recorded"),
    Column("revision", Integer, nullable=False),
    since("0009", _json("stopped_runs", nullable=True)),
    CheckConstraint("id = 1", name="one_row"),
)

revisions = Table(
    "revisions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("created_at", Instant, nullable=False),
    _text("author"),
    _text("message"),
    Column("change_count", Integer, nullable=False),
    Column("impact_count", Integer, nullable=False),
    _json("broken_contracts"),
    since("0002", Column("reverts", Integer)),  # the revision that this one undid
    since("0005", Column("by_token", Boolean)),  # whether the author is a token; null where that is not known
)

revision_changes = Table(
    "revision_changes",
    metadata,
    Column("revision", Integer, ForeignKey("revisions.number"), primary_key=True),
    Column("position", Integer, primary_key=True),
    _text("kind"),
    _text("name"),
    Column("before_key", Text, index=True),  # the name on each side, in the form in which names are compared
    Column("after_key", Text, index=True),
    _json("before", nullable=True),
    _json("after", nullable=True),
)

revision_impacts = Table(
    "revision_impacts",
    metadata,
    Column("revision", Integer, ForeignKey("revisions.number"), primary_key=True),
    Column("position", Integer, primary_key=True),
    _text("profile"),
    Column("profile_key", Text, nullable=False, index=True),
    _json("gained"),
    _json("lost"),
    _json("redefined"),
    _json("actions"),  # {tool: [before, after]}
    since("0002", _json("rules")),  # {tool: change}
    since("0005", _json("locations", nullable=True)),  # {tool: [before, after]}
    since("0007", _json("approvers", nullable=True)),  # {tool: "narrower", "wider" or "changed"}
    since("0009", _json("limits", nullable=True)),  # the same
    since("0009", _json("after", nullable=True)),  # the same
)

# Definitions that an import found changed, until an operator accepts them. They are no part of the policy.
waiting_definitions = Table(
    "waiting_definitions",
    metadata,
    Column("key", Text, primary_key=True),  # a hash of the source and of its name for the tool
    _text("source"),
    _text("fingerprint"),
    _json("definition"),
    Column("found_at", Instant, nullable=False),
    Column("rejected", Boolean(create_constraint=True, name="rejected"), nullable=False, default=False),
    since("0005", _text("rejected_by", nullable=True)),
    since("0005", Column("rejected_at", Instant)),
    since("0005", _text("rejected_because", nullable=True)),
)
since("0002", waiting_definitions)

# The calls that have run on an approval which their runtime reported.
used_approvals = Table(
    "used_approvals",
    metadata,
    Column("key", Text, primary_key=True),  # a hash of the caller, the run and the call's id
    _text("attempt", nullable=True),  # a hash of the request with its Idempotency-Key, if it had one
    Column("used_at", Instant, nullable=False, index=True),
)
since("0004", used_approvals)

# The columns are the fields of an `ApprovalRequest`.
approval_requests = Table(
    "approval_requests",
    metadata,
    Column("id", Text, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    *map(_text, ("terms", "state", "caller", "tool")),
    *map(_json, ("call", "reasons", "approvers")),
    Column("run", Text, index=True),
    *(_text(name, nullable=True) for name in ("owner", "profile", "answered_by", "note", "attempt")),
    Column("revision", Integer, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant, nullable=False, index=True),
    Column("answered_at", Instant),
    Column("closed_at", Instant),
)
since("0007", approval_requests)

# The columns are the fields of a `Message`.
webhook_messages = Table(
    "webhook_messages",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    *map(_text, ("id", "type")),
    _json("content"),
    Column("created_at", Instant, nullable=False, index=True),
    Column("tries", Integer, nullable=False),
    Column("due_at", Instant, index=True),
    _text("error", nullable=True),
)
since("0008", webhook_messages)

# One row, once a server has run with a webhook.
webhook_sender = Table(
    "webhook_sender",
    metadata,
    Column("seen_at", Instant, nullable=False),
    Column("busy_until", Instant, nullable=False),
)
since("0008", webhook_sender)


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
    *map(_text, ("amount", "total", "caller")),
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

# The columns are the fields of an `Event`.
audit_events = Table(
    "audit_events",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), Identity(), primary_key=True),
    Column("at", Instant, nullable=False, index=True),
    _text("actor"),
    Column("by_token", Boolean, nullable=False),
    _text("kind"),
    Column("subject", Text, nullable=False, index=True),
    _json("details"),
)

for _table in (spending, marks, done_once, audit_events):
    since("0009", _table)

users = _named(
    "users",
    _text("role"),
    _text("password_hash"),  # empty for someone who signs in at a provider
    since("0007", _json("groups", nullable=True)),
    since("0010", _text("issuer", nullable=True)),  # these two say who that is
    since("0010", _text("subject", nullable=True)),
    _among("role", ROLES),
)
Index("uq_users_issuer", users.c.issuer, users.c.subject, unique=True)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("secret_hash", Text, primary_key=True),
    Column("username", NAME, ForeignKey("users.name"), nullable=False),
    Column("expires_at", Instant, nullable=False),
)

sign_in_failures = Table(
    "sign_in_failures",
    metadata,
    Column("id", Integer, primary_key=True),
    _text("username_hash"),  # people do type their password into the wrong field
    _text("address"),
    Column("created_at", Instant, nullable=False),
)

tokens = _named(
    "tokens",
    Column("secret_hash", Text, nullable=False, unique=True),
    _json("profiles", nullable=True),  # null when the token is not bound
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant),
    since("0002", _text("role")),
    since("0007", _text("owner", nullable=True)),  # a user's name
    since("0010", Column("audited", Boolean)),
    since("0010", Column("needs_membership", Boolean)),
    since("0010", Column("last_seen_at", Instant)),
    _among("role", TOKEN_ROLES),
)

secrets = Table("secrets", metadata, Column("name", Text, primary_key=True), _text("value"))
