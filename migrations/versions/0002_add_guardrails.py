"""Add guardrails, token roles and waiting definitions, and make the triggers fire in every session."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

EARLIER_POLICY_TABLES = ("abilities", "projections", "agents", "profiles")
NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def upgrade() -> None:
    create_guardrails()
    create_waiting_definitions()
    add_columns()
    if not is_sqlite():
        # Ordinary triggers are skipped under `session_replication_role = replica`, which bulk loaders set.
        for table in (*EARLIER_POLICY_TABLES, "guardrails"):
            op.execute(f"ALTER TABLE {table} ENABLE ALWAYS TRIGGER stamp_{table}")
        grant_as_on_profiles("guardrails")
        grant_as_on_profiles("waiting_definitions")


def grant_as_on_profiles(table: str) -> None:
    """A role that could read the policy, such as a runtime's read-only one, can still read all of it."""
    grants = op.get_bind().exec_driver_sql(
        "SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
        " FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))"
        " WHERE pg_class.oid = 'profiles'::regclass"
    )
    for privilege, role in grants.all():
        op.execute(f"GRANT {privilege} ON {table} TO {role}")


def create_guardrails() -> None:
    flags = {
        name: sa.Boolean(create_constraint=True, name=f"ck_guardrails_{name}")
        for name in ("always", "enforce")
    }
    op.create_table(
        "guardrails",
        sa.Column("name", NAME, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("description", "deny", "preview", "rules")),
        *(sa.Column(name, type_, nullable=False) for name, type_ in flags.items()),
        sa.PrimaryKeyConstraint("name", name="pk_guardrails"),
    )
    op.create_index("uq_guardrails_lower_name", "guardrails", [sa.text("lower(name)")], unique=True)
    if is_sqlite():
        for event in ("insert", "update", "delete"):
            op.execute(
                f"CREATE TRIGGER stamp_guardrails_{event} AFTER {event} ON guardrails"
                " BEGIN UPDATE stamp SET value = lower(hex(randomblob(16))); END"
            )
    else:
        op.execute(
            "CREATE TRIGGER stamp_guardrails BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON guardrails"
            " FOR EACH STATEMENT EXECUTE FUNCTION renew_stamp()"
        )


def create_waiting_definitions() -> None:
    flag = sa.Boolean(create_constraint=True, name="ck_waiting_definitions_rejected")
    op.create_table(
        "waiting_definitions",
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("key", "source", "fingerprint", "definition")
        ),
        sa.Column("found_at", sa.DateTime, nullable=False),
        sa.Column("rejected", flag, nullable=False, server_default=sa.false()),
        sa.PrimaryKeyConstraint("key", name="pk_waiting_definitions"),
    )


def add_columns() -> None:
    # In plain SQL: on SQLite, Alembic would rebuild the table to add a check, and that drops its triggers.
    op.execute("ALTER TABLE agents ADD COLUMN guardrails TEXT NOT NULL DEFAULT '[]'")
    for table in ("agents", "profiles"):
        check = f" CONSTRAINT ck_{table}_record_arguments CHECK (record_arguments IN (0, 1))"
        op.execute(
            f"ALTER TABLE {table} ADD COLUMN record_arguments BOOLEAN NOT NULL DEFAULT false"
            + (check if is_sqlite() else "")
        )
    op.execute("ALTER TABLE revisions ADD COLUMN reverts INTEGER")
    op.execute("ALTER TABLE revision_impacts ADD COLUMN rules TEXT NOT NULL DEFAULT '{}'")
    op.execute(
        "ALTER TABLE tokens ADD COLUMN role TEXT NOT NULL DEFAULT 'runtime'"
        " CONSTRAINT ck_tokens_role CHECK (role IN ('runtime', 'viewer', 'editor'))"
    )


def downgrade() -> None:
    if not is_sqlite():
        for table in EARLIER_POLICY_TABLES:
            op.execute(f"ALTER TABLE {table} ENABLE TRIGGER stamp_{table}")
    op.execute("ALTER TABLE tokens DROP COLUMN role")
    op.execute("ALTER TABLE revisions DROP COLUMN reverts")
    op.execute("ALTER TABLE revision_impacts DROP COLUMN rules")
    for table in ("agents", "profiles"):
        op.execute(f"ALTER TABLE {table} DROP COLUMN record_arguments")
    op.execute("ALTER TABLE agents DROP COLUMN guardrails")
    op.drop_table("waiting_definitions")
    op.drop_table("guardrails")
