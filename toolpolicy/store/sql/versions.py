"""The schema's versions, and what a database at an earlier one holds.

Runtimes are upgraded before their database, so everything that only reads works at every version. A table or
column that a later migration added says so with `since(VERSION, ...)`.
"""

from typing import Any

from sqlalchemy import Column, Connection, Table, func, select

from ...resources import folder

VERSIONS = sorted(file.name[:4] for file in folder("migrations").glob("versions/[0-9][0-9][0-9][0-9]_*.py"))
FIRST_VERSION, SCHEMA_VERSION = VERSIONS[0], VERSIONS[-1]
POLICY_VERSION = "0002"  # the oldest in which the policy can be changed; later columns are all nullable


def is_older(version: str) -> bool:
    return version.isdigit() and len(version) == len(SCHEMA_VERSION) and version < SCHEMA_VERSION


def version_of(connection: Connection) -> str:
    """The version of the schema that a transaction from `Database` found when it began."""
    return str(connection.get_execution_options()["schema_version"])


def exists(connection: Connection, item: Table | Column[Any]) -> bool:
    return bool(item.info.get("since", FIRST_VERSION) <= version_of(connection))


def may(connection: Connection, privilege: str, table: Table) -> bool:
    """False if the schema has no such table yet, or if a Postgres role was not granted that on it."""
    if not exists(connection, table):
        return False
    granted = select(func.has_table_privilege(table.name, privilege))
    return connection.dialect.name == "sqlite" or bool(connection.scalar(granted))


def may_read(connection: Connection, table: Table) -> bool:
    return may(connection, "SELECT", table)


def columns_of(connection: Connection, table: Table) -> list[Column[Any]]:
    return [column for column in table.columns if exists(connection, column)]


def storable(connection: Connection, table: Table, row: dict[str, Any]) -> dict[str, Any]:
    """The row without the columns that this schema lacks."""
    return {name: value for name, value in row.items() if exists(connection, table.c[name])}
