"""The tables of users, their sign-ins, and tokens."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Table, Text

from ..sql.columns import NAME, Instant, among, json_column, metadata, named_table, since, text_column

ROLES = ("member", "viewer", "editor", "admin")
TOKEN_ROLES = ("runtime", "viewer", "editor")


users = named_table(
    "users",
    text_column("role"),
    text_column("password_hash"),  # empty for someone who signs in at a provider
    since("0007", json_column("groups", nullable=True)),
    since("0010", text_column("issuer", nullable=True)),  # these two say who that is
    since("0010", text_column("subject", nullable=True)),
    among("role", ROLES),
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
    text_column("username_hash"),  # people do type their password into the wrong field
    text_column("address"),
    Column("created_at", Instant, nullable=False),
)

tokens = named_table(
    "tokens",
    Column("secret_hash", Text, nullable=False, unique=True),
    json_column("profiles", nullable=True),  # null when the token is not bound
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant),
    since("0002", text_column("role")),
    since("0007", text_column("owner", nullable=True)),  # a user's name
    since("0010", Column("audited", Boolean)),
    since("0010", Column("needs_membership", Boolean)),
    since("0010", Column("last_seen_at", Instant)),
    among("role", TOKEN_ROLES),
)

secrets = Table("secrets", metadata, Column("name", Text, primary_key=True), text_column("value"))
