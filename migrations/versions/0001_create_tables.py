"""Create the policy, its stamp and history, and the accounts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

POLICY_TABLES = ("abilities", "projections", "agents", "profiles")
NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def required(*names: str, type_: Any = sa.Text) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def optional(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text) for name in names]


def flags(table: str, *names: str) -> list[sa.Column[Any]]:
    # Without the check SQLite would store 'false' as text, which reads as true.
    types = (sa.Boolean(create_constraint=True, name=f"ck_{table}_{name}") for name in names)
    return [sa.Column(name, type_, nullable=False) for name, type_ in zip(names, types, strict=True)]


def among(table: str, column: str, *values: str) -> sa.CheckConstraint:
    return sa.CheckConstraint(f"{column} IN {values}", name=f"ck_{table}_{column}")


def refers(table: str, column: str, target: str, **options: Any) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], name=f"fk_{table}_{column}", **options)


def create(table: str, key: list[str], *items: Any, indexed: tuple[str, ...] = ()) -> None:
    op.create_table(table, *items, sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"))
    for column in indexed:
        op.create_index(f"ix_{table}_{column}", table, [column])


def create_named(table: str, *items: Any, indexed: tuple[str, ...] = ()) -> None:
    create(table, ["name"], *required("name", type_=NAME), *items, indexed=indexed)
    op.create_index(f"uq_{table}_lower_name", table, [sa.text("lower(name)")], unique=True)


def upgrade() -> None:
    create_policy()
    create_stamp()
    create_history()
    create_accounts()


def create_policy() -> None:
    create_named(
        "abilities",
        *required("label", "description", "category", "access_level"),
        *flags("abilities", "writes", "enabled", "available"),
        *required("former_names", "input_schema"),
        *optional("output_schema", "annotations", "origin"),
        among("abilities", "access_level", "public", "authenticated", "author", "editor", "admin"),
    )
    create_named(
        "projections",
        *required("ability", type_=NAME),
        *required("modes"),
        *flags("projections", "requires_opt_in", "requires_pipeline_opt_in", "mandatory", "enabled"),
        *required("action_policy", "action_policy_by_mode", "former_names"),
        *optional("description", "input_schema"),
        among("projections", "action_policy", "direct", "preview", "forbidden"),
        refers("projections", "ability", "abilities.name", deferrable=True, initially="DEFERRED"),
        indexed=("ability",),
    )
    create_named("agents", *required("description"), *optional("tool_policy"), *required("action_policy"))
    create_named(
        "profiles",
        *required("description"),
        sa.Column("agent", NAME),
        *required("context", "expect"),
        refers("profiles", "agent", "agents.name", deferrable=True, initially="DEFERRED"),
        indexed=("agent",),
    )


def create_stamp() -> None:
    create(
        "stamp",
        ["id"],
        sa.Column("id", sa.Integer, nullable=False, autoincrement=False),
        *required("value", "recorded"),
        *required("revision", type_=sa.Integer),
        sa.CheckConstraint("id = 1", name="ck_stamp_one_row"),
    )
    op.execute("INSERT INTO stamp (id, value, recorded, revision) VALUES (1, 'empty', 'empty', 0)")
    if op.get_bind().dialect.name == "sqlite":
        for table in POLICY_TABLES:
            for event in ("insert", "update", "delete"):
                op.execute(
                    f"CREATE TRIGGER stamp_{table}_{event} AFTER {event} ON {table}"
                    " BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END"
                )
        return
    # Once in a transaction: each update leaves a dead row, which every later update and read must step over.
    op.execute(
        "CREATE FUNCTION renew_stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " IF current_setting('toolpolicy.renewed', true) = TG_TABLE_SCHEMA THEN RETURN NULL; END IF;"
        " PERFORM set_config('toolpolicy.renewed', TG_TABLE_SCHEMA, true);"
        " EXECUTE 'UPDATE ' || quote_ident(TG_TABLE_SCHEMA) || '.stamp SET value = gen_random_uuid()';"
        " RETURN NULL; END $$"
    )
    for table in POLICY_TABLES:
        # BEFORE: a change by hand then locks the stamp first, like the write path, so they cannot deadlock.
        op.execute(
            f"CREATE TRIGGER stamp_{table} BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON {table}"
            " FOR EACH STATEMENT EXECUTE FUNCTION renew_stamp()"
        )


def create_history() -> None:
    create(
        "revisions",
        ["number"],
        sa.Column("number", sa.Integer, nullable=False, autoincrement=False),
        *required("created_at", type_=sa.DateTime),
        *required("author", "message"),
        *required("change_count", "impact_count", type_=sa.Integer),
        *required("broken_contracts"),
    )
    create(
        "revision_changes",
        ["revision", "position"],
        *required("revision", "position", type_=sa.Integer),
        *required("kind", "name"),
        *optional("before_key", "after_key", "before", "after"),
        refers("revision_changes", "revision", "revisions.number"),
        indexed=("before_key", "after_key"),
    )
    create(
        "revision_impacts",
        ["revision", "position"],
        *required("revision", "position", type_=sa.Integer),
        *required("profile", "profile_key", "gained", "lost", "redefined", "actions"),
        refers("revision_impacts", "revision", "revisions.number"),
        indexed=("profile_key",),
    )


def create_accounts() -> None:
    create_named(
        "users", *required("role", "password_hash"), among("users", "role", "viewer", "editor", "admin")
    )
    create(
        "sign_ins",
        ["secret_hash"],
        *required("secret_hash"),
        *required("username", type_=NAME),
        *required("expires_at", type_=sa.DateTime),
        refers("sign_ins", "username", "users.name"),
    )
    create(
        "sign_in_failures",
        ["id"],
        *required("id", type_=sa.Integer),
        *required("username_hash", "address"),
        *required("created_at", type_=sa.DateTime),
    )
    create_named(
        "tokens",
        *required("secret_hash"),
        *optional("profiles"),
        *required("created_at", type_=sa.DateTime),
        sa.Column("expires_at", sa.DateTime),
        sa.UniqueConstraint("secret_hash", name="uq_tokens_secret_hash"),
    )
    create("secrets", ["name"], *required("name", "value"))


def downgrade() -> None:
    accounts = ("secrets", "tokens", "sign_in_failures", "sign_ins", "users")
    for table in (
        *accounts,
        "revision_impacts",
        "revision_changes",
        "revisions",
        *POLICY_TABLES[::-1],
        "stamp",
    ):
        op.drop_table(table)
    if op.get_bind().dialect.name == "postgresql":
        op.execute("DROP FUNCTION renew_stamp()")
