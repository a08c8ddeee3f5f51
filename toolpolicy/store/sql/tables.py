"""The policy's tables, and its stamp. Each other folder of the store has a `tables.py` of its own.

Records refer to each other by name, through deferred foreign keys, so that a change is its old rows deleted
and its new rows inserted.
"""

from sqlalchemy import Boolean, CheckConstraint, Column, ForeignKey, Integer, Table, Text

from ...base.fields import ACCESS_LEVELS, ACTIONS
from .columns import NAME, Instant, among, flag_column, json_column, metadata, named_table, since, text_column


def _refers(name: str, table: str, *, nullable: bool = False) -> Column[str]:
    key = ForeignKey(f"{table}.name", deferrable=True, initially="DEFERRED")
    return Column(name, NAME, key, nullable=nullable, index=True)


abilities = named_table(
    "abilities",
    text_column("label"),
    text_column("description"),
    text_column("category"),
    flag_column("writes"),
    text_column("access_level"),
    flag_column("enabled"),
    flag_column("available"),
    json_column("former_names"),
    json_column("origin", nullable=True),
    json_column("annotations", nullable=True),
    json_column("input_schema"),
    json_column("output_schema", nullable=True),
    among("access_level", ACCESS_LEVELS),
)

projections = named_table(
    "projections",
    _refers("ability", "abilities"),
    json_column("modes"),
    flag_column("requires_opt_in"),
    flag_column("requires_pipeline_opt_in"),
    flag_column("mandatory"),
    flag_column("enabled"),
    text_column("action_policy"),
    json_column("action_policy_by_mode"),
    json_column("former_names"),
    text_column("description", nullable=True),
    json_column("input_schema", nullable=True),
    among("action_policy", ACTIONS),
)

guardrails = named_table(
    "guardrails",
    text_column("description"),
    flag_column("always"),
    flag_column("enforce"),
    json_column("deny"),
    json_column("preview"),
    json_column("rules"),
    since("0006", json_column("exceptions", nullable=True)),
    since("0007", json_column("approvers", nullable=True)),
    since("0009", json_column("limits", nullable=True)),
    since("0009", json_column("after", nullable=True)),
)
since("0002", guardrails)

agents = named_table(
    "agents",
    text_column("description"),
    json_column("tool_policy", nullable=True),
    json_column("action_policy"),
    since("0002", json_column("guardrails")),
    since("0002", flag_column("record_arguments")),
)

profiles = named_table(
    "profiles",
    text_column("description"),
    _refers("agent", "agents", nullable=True),  # the context's agent, lifted out for the foreign key
    json_column("context"),
    json_column("expect"),
    since("0002", flag_column("record_arguments")),
    since("0005", text_column("format", nullable=True)),
    since("0010", json_column("members", nullable=True)),
)

POLICY_TABLES = (abilities, projections, guardrails, agents, profiles)

# One row. Triggers on the policy's tables give `value` a fresh random value on every change. The write path
# copies it to `recorded`, so the two differ exactly when someone has changed those tables by hand.
stamp = Table(
    "stamp",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    text_column("value"),
    text_column("recorded"),
    Column("revision", Integer, nullable=False),
    since("0009", json_column("stopped_runs", nullable=True)),
    CheckConstraint("id = 1", name="one_row"),
)


# Definitions that an import found changed, until an operator accepts them. They are no part of the policy.
waiting_definitions = Table(
    "waiting_definitions",
    metadata,
    Column("key", Text, primary_key=True),  # a hash of the source and of its name for the tool
    text_column("source"),
    text_column("fingerprint"),
    json_column("definition"),
    Column("found_at", Instant, nullable=False),
    Column("rejected", Boolean(create_constraint=True, name="rejected"), nullable=False, default=False),
    since("0005", text_column("rejected_by", nullable=True)),
    since("0005", Column("rejected_at", Instant)),
    since("0005", text_column("rejected_because", nullable=True)),
)
since("0002", waiting_definitions)
