"""`db`."""

import click

from ..store.sql import schema
from ..store.sql.versions import SCHEMA_VERSION
from .options import database_option, open_database
from .output import say, show


@click.group()
@database_option
def db() -> None:
    """Manage the database's schema."""


@db.command()
@database_option
def upgrade() -> None:
    """Set up the schema, or migrate it to this release's. It also puts back missing triggers."""
    database = open_database()
    if mended := schema.upgrade(database):
        say(f"Put back the triggers on {', '.join(mended)}.")
    say(f"The schema of {database.name} is at {SCHEMA_VERSION}.")


@db.command()
@database_option
def current() -> None:
    """Print the schema's version. Exits with 2 unless it is this release's, with its triggers in place."""
    database = open_database()
    version = schema.current_version(database)
    if version:
        show(version)
    if version != SCHEMA_VERSION:
        raise database.wrong_schema(version)
    with database.reading() as connection:
        schema.require_triggers(database, connection)
