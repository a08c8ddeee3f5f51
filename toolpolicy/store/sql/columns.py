"""What every table is made of.

Only the migrations create tables. JSON is kept as text, because JSONB reorders keys.
"""

from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Dialect,
    Index,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    func,
)

LARGEST_INTEGER = 2**31 - 1  # that Postgres takes

Item = TypeVar("Item", Table, Column[Any])

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# Postgres then compares and lower-cases names as SQLite does, whatever its locale.
NAME = Text().with_variant(Text(collation="C"), "postgresql")


class Instant(TypeDecorator[datetime]):
    """A moment in UTC. SQLite would drop an offset."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def text_column(name: str, *, nullable: bool = False) -> Column[str]:
    return Column(name, Text, nullable=nullable)


def json_column(name: str, *, nullable: bool = False) -> Column[str]:
    return Column(name, Text, nullable=nullable, info={"json": True})


def json_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.info.get("json")]


def flag_column(name: str) -> Column[bool]:
    return Column(name, Boolean(create_constraint=True, name=name), nullable=False)


def since(version: str, item: Item) -> Item:
    """Mark a table or column as added by a later migration, so that readers do without it before that."""
    item.info["since"] = version
    return item


def among(column: str, values: tuple[str, ...]) -> CheckConstraint:
    return CheckConstraint(f"{column} IN {values}", name=column)


def named_table(name: str, *items: Column[str] | Column[bool] | Column[datetime] | CheckConstraint) -> Table:
    """A table whose key is a name, which is unique in any letter case."""
    table = Table(name, metadata, Column("name", NAME, primary_key=True), *items)
    Index(f"uq_{name}_lower_name", func.lower(table.c.name), unique=True)
    return table
