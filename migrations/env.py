"""Alembic's entry point. `toolpolicy db upgrade` passes a connection that is in its locked transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
