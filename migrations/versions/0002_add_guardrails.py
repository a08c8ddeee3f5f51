"""Add guardrails, and the switch that keeps a run's arguments in the activity."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def upgrade() -> None:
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

    # In plain SQL: on SQLite, Alembic would rebuild the table to add a check, and that drops its triggers.
    op.execute("ALTER TABLE agents ADD COLUMN guardrails TEXT NOT NULL DEFAULT '[]'")
    for table in ("agents", "profiles"):
        check = f" CONSTRAINT ck_{table}_record_arguments CHECK (record_arguments IN (0, 1))"
        op.execute(
            f"ALTER TABLE {table} ADD COLUMN record_arguments BOOLEAN NOT NULL DEFAULT false"
            + (check if is_sqlite() else "")
        )


def downgrade() -> None:
    for table in ("agents", "profiles"):
        op.execute(f"ALTER TABLE {table} DROP COLUMN record_arguments")
    op.execute("ALTER TABLE agents DROP COLUMN guardrails")
    op.drop_table("guardrails")
