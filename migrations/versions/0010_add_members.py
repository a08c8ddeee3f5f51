"""Add users from a sign-on provider, the role member, profiles' members, and more about each token."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

ROLES = ("viewer", "editor", "admin")
COLUMNS: dict[str, dict[str, type[sa.types.TypeEngine[Any]]]] = {
    "profiles": {"members": sa.Text},
    "users": {"issuer": sa.Text, "subject": sa.Text},
    "tokens": {"audited": sa.Boolean, "needs_membership": sa.Boolean, "last_seen_at": sa.DateTime},
}


def upgrade() -> None:
    allow_roles("member", *ROLES)
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for table, columns in COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.create_index("uq_users_issuer", "users", ["issuer", "subject"], unique=True)
    # Until now only the activity knew, by name. Rows from before a token was made are another's.
    on_sqlite, on_postgres = (
        "datetime(max(last_at), 'unixepoch')",
        "timezone('UTC', to_timestamp(max(last_at)))",
    )
    latest = on_sqlite if is_sqlite else on_postgres
    op.execute(f"UPDATE tokens SET last_seen_at = (SELECT {latest} FROM activity_totals WHERE caller = name)")
    op.execute("UPDATE tokens SET last_seen_at = NULL WHERE last_seen_at < created_at")
    if not is_sqlite:
        grant_to_gateways()


def grant_to_gateways() -> None:
    """A role that could check tokens can check members' too. It notes their use only if it could record."""
    for role in holders("SELECT", "tokens"):
        op.execute(f"GRANT SELECT (name, groups) ON users TO {role}")
        if role in holders("INSERT", "activity"):
            op.execute(f"GRANT UPDATE (last_seen_at) ON tokens TO {role}")


def holders(privilege: str, table: str) -> list[str]:
    roles = op.get_bind().exec_driver_sql(
        "SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
        " FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))"
        f" WHERE pg_class.oid = '{table}'::regclass AND privilege_type = '{privilege}'"
    )
    return list(roles.scalars())


def allow_roles(*roles: str) -> None:
    """SQLite copies the table for this, and leaves out an index on an expression."""
    op.drop_index("uq_users_lower_name", "users")
    with op.batch_alter_table("users") as users:
        users.drop_constraint(op.f("ck_users_role"), type_="check")
        users.create_check_constraint(op.f("ck_users_role"), f"role IN {roles}")
    op.create_index("uq_users_lower_name", "users", [sa.text("lower(name)")], unique=True)


def downgrade() -> None:
    """An earlier schema could not hold these users, or keep these tokens to their terms."""
    gone = "SELECT name FROM users WHERE role = 'member' OR issuer IS NOT NULL"
    op.execute(f"DELETE FROM tokens WHERE audited OR needs_membership OR owner IN ({gone})")
    op.execute(f"DELETE FROM sign_ins WHERE username IN ({gone})")
    op.execute(f"DELETE FROM users WHERE name IN ({gone})")
    op.drop_index("uq_users_issuer", "users")
    for table, columns in COLUMNS.items():
        for name in columns:
            op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")
    allow_roles(*ROLES)
