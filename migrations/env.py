"""Alembic's entry point. `toolpolicy db upgrade` passes a connection that is in its locked transaction."""

from alembic import context

if "connection" not in context.config.attributes:
    raise SystemExit(
        "Run `toolpolicy db upgrade` to migrate a database. `alembic revision` starts a migration."
    )
context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
