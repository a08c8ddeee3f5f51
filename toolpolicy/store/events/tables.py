"""The tables of the audit log and of the webhooks."""

from sqlalchemy import BigInteger, Boolean, Column, Identity, Integer, Table, Text

from ..sql.columns import Instant, json_column, metadata, since, text_column

# The columns are the fields of an `Event`.
audit_events = Table(
    "audit_events",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), Identity(), primary_key=True),
    Column("at", Instant, nullable=False, index=True),
    text_column("actor"),
    Column("by_token", Boolean, nullable=False),
    text_column("kind"),
    Column("subject", Text, nullable=False, index=True),
    json_column("details"),
)
since("0009", audit_events)

# The columns are the fields of a `Message`.
webhook_messages = Table(
    "webhook_messages",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    *map(text_column, ("id", "type")),
    json_column("content"),
    Column("created_at", Instant, nullable=False, index=True),
    Column("tries", Integer, nullable=False),
    Column("due_at", Instant, index=True),
    text_column("error", nullable=True),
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
