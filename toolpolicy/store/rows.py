"""Records to rows, and back."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Connection, Table, select

from ..policy.errors import DatabaseUnavailableError, InvalidInputError
from ..policy.fields import plain
from ..policy.jsondata import JsonText
from ..policy.policy import Policy
from ..policy.records import KINDS, Ability, Agent, Profile, Projection, Record
from .tables import metadata

_KEPT_AS_TEXT = ("input_schema", "output_schema", "annotations")
_NAMES_IN_ONE_STATEMENT = 500


def _json_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.info.get("json")]


def _damaged(kind: str, name: str, cause: object) -> DatabaseUnavailableError:
    advice = "Correct the row with SQL, or restore a backup."
    return DatabaseUnavailableError(f"The {kind} {name!r} in the database is not valid ({cause}). {advice}")


def load_policy(connection: Connection) -> Policy:
    """Rows are checked as input is, since anyone with SQL may have changed them."""
    policy = Policy.from_records(record for model in KINDS.values() for record in _load(connection, model))
    abilities = policy.of(Ability)
    for projection in policy.of(Projection).values():
        if projection.ability.lower() not in abilities:
            raise _damaged("projection", projection.name, f"there is no ability {projection.ability!r}")
    for profile in policy.of(Profile).values():
        if profile.context.agent and not policy.get(Agent, profile.context.agent):
            raise _damaged("profile", profile.name, f"there is no agent {profile.context.agent!r}")
    return policy


def _load(connection: Connection, model: type[Record]) -> Iterator[Record]:
    table = metadata.tables[model.section]
    columns, json_columns = table.columns.keys(), _json_columns(table)
    for row in connection.execute(select(table)).all():
        data = dict(zip(columns, row, strict=True))
        try:
            for column in json_columns:
                if (text := data[column]) is not None:
                    value = from_json(text, allow_inf_nan=False)
                    as_text = column in _KEPT_AS_TEXT and isinstance(value, dict)
                    data[column] = JsonText(text) if as_text else value
        except (TypeError, ValueError):
            raise _damaged(model.kind, data["name"], f"{column}: is not JSON") from None
        if (agent := data.pop("agent", None)) and isinstance(data["context"], dict):
            data["context"]["agent"] = agent
        try:
            yield model.parse(data)
        except InvalidInputError as error:
            raise _damaged(model.kind, data["name"], error) from None


def _row(record: Record, json_columns: list[str]) -> dict[str, Any]:
    row = dict(record)
    if isinstance(record, Profile):
        row |= {"agent": record.context.agent, "context": record.context.but(agent=None)}
    for column in json_columns:
        if (value := row[column]) is not None:
            row[column] = str(value if isinstance(value, JsonText) else JsonText.of(plain(value)))
    return row


def save(connection: Connection, pairs: Sequence[tuple[Record | None, Record | None]]) -> None:
    """Replace each record's old row with its new one."""
    for model in KINDS.values():
        table = metadata.tables[model.section]
        old = [before.name for before, _ in pairs if isinstance(before, model)]
        for start in range(0, len(old), _NAMES_IN_ONE_STATEMENT):
            connection.execute(table.delete().where(table.c.name.in_(old[start:][:_NAMES_IN_ONE_STATEMENT])))
        json_columns = _json_columns(table)
        if new := [_row(after, json_columns) for _, after in pairs if isinstance(after, model)]:
            connection.execute(table.insert(), new)
