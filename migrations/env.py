"""Alembic's entry point. `toolpolicy db upgrade` passes a connection that holds the lock and the transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
