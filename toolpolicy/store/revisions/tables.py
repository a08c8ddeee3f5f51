"""The tables of the policy's history."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table, Text

from ..sql.columns import Instant, json_column, metadata, since, text_column

revisions = Table(
    "revisions",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("created_at", Instant, nullable=False),
    text_column("author"),
    text_column("message"),
    Column("change_count", Integer, nullable=False),
    Column("impact_count", Integer, nullable=False),
    json_column("broken_contracts"),
    since("0002", Column("reverts", Integer)),  # the revision that this one undid
    since("0005", Column("by_token", Boolean)),  # whether the author is a token; null where that is not known
)

revision_changes = Table(
    "revision_changes",
    metadata,
    Column("revision", Integer, ForeignKey("revisions.number"), primary_key=True),
    Column("position", Integer, primary_key=True),
    text_column("kind"),
    text_column("name"),
    Column("before_key", Text, index=True),  # the name on each side, in the form in which names are compared
    Column("after_key", Text, index=True),
    json_column("before", nullable=True),
    json_column("after", nullable=True),
)

revision_impacts = Table(
    "revision_impacts",
    metadata,
    Column("revision", Integer, ForeignKey("revisions.number"), primary_key=True),
    Column("position", Integer, primary_key=True),
    text_column("profile"),
    Column("profile_key", Text, nullable=False, index=True),
    json_column("gained"),
    json_column("lost"),
    json_column("redefined"),
    json_column("actions"),  # {tool: [before, after]}
    since("0002", json_column("rules")),  # {tool: change}
    since("0005", json_column("locations", nullable=True)),  # {tool: [before, after]}
    since("0007", json_column("approvers", nullable=True)),  # {tool: "narrower", "wider" or "changed"}
    since("0009", json_column("limits", nullable=True)),  # the same
    since("0009", json_column("after", nullable=True)),  # the same
)
