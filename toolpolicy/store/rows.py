"""Records to rows, and back."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Connection, select

from ..base.errors import DatabaseUnavailableError, InvalidInputError, UpgradeNeededError
from ..base.fields import key_of, plain
from ..base.jsondata import JsonText
from ..base.read_json import load_json
from ..policy.model.policy import Policy, needs
from ..policy.model.records import KINDS, Guardrail, Profile, Record
from .sql.columns import json_columns, metadata
from .sql.tables import profiles
from .sql.versions import columns_of, exists, storable, version_of

KEPT_AS_TEXT = ("input_schema", "output_schema", "annotations")
_NAMES_IN_ONE_STATEMENT = 500


def _damaged(kind: str, name: str, cause: object) -> DatabaseUnavailableError:
    advice = "Correct the row with SQL, or restore a backup."
    return DatabaseUnavailableError(f"The {kind} {name!r} in the database is not valid ({cause}). {advice}")


def load_policy(connection: Connection, *, by_hand: bool) -> Policy:
    """Rows are checked as input is. Schemas, which are slow to check, only after a change `by_hand`."""
    policy = Policy()
    for kind, model in KINDS.items():
        for record in _load(connection, model, by_hand):
            if (first := policy.by_kind[kind].setdefault(key_of(record.name), record)) is not record:
                raise _damaged(kind, record.name, f"{first.name!r} is the same name")
    for record in (record for records in policy.by_kind.values() for record in records.values()):
        for _, model, name in needs(record):
            if not policy.get(model, name):
                raise _damaged(record.kind, record.name, f"there is no {model.kind} {name!r}")
    return policy


def _load(connection: Connection, model: type[Record], by_hand: bool) -> Iterator[Record]:
    table = metadata.tables[model.section]
    if not exists(connection, table):
        return
    # Rows are taken one at a time. Holding them all would cost a large policy a full garbage collection.
    with connection.execute(select(*columns_of(connection, table))) as result:
        columns = list(result.keys())
        in_json = [column for column in json_columns(table) if column in columns]
        for row in result:
            yield _record(model, dict(zip(columns, row, strict=True)), in_json, by_hand)


def _record(model: type[Record], data: dict[str, Any], in_json: list[str], by_hand: bool) -> Record:
    try:
        for column in in_json:
            if (text := data[column]) is not None:
                value = from_json(text, allow_inf_nan=False)
                if by_hand:
                    load_json(text)  # which refuses a key that is given twice, as in a file
                as_text = column in KEPT_AS_TEXT and not by_hand and isinstance(value, dict)
                data[column] = JsonText(text) if as_text else value
    except InvalidInputError as error:
        raise _damaged(model.kind, data["name"], f"{column}: {error}") from None
    except (TypeError, ValueError):
        raise _damaged(model.kind, data["name"], f"{column}: is not JSON") from None
    if (agent := data.pop("agent", None)) is not None:
        if not isinstance(data["context"], dict):
            raise _damaged(model.kind, data["name"], "context: must be a mapping")
        data["context"]["agent"] = agent
    try:
        record = model.parse(data)
    except InvalidInputError as error:
        raise _damaged(model.kind, data["name"], error) from None
    if record.name != data["name"]:  # a later change would not find its row
        raise _damaged(model.kind, data["name"], "name: has spaces around it")
    return record


def _row(record: Record, in_json: list[str]) -> dict[str, Any]:
    row = dict(record)
    if isinstance(record, Profile):
        row |= {"agent": record.context.agent, "context": record.context.but(agent=None)}
    for column in in_json:
        if (value := row[column]) is not None:
            row[column] = str(value if isinstance(value, JsonText) else JsonText.of(plain(value)))
    return row


def takes_delivery_fields(connection: Connection) -> bool:
    """Whether a profile may have a `format` and pinned `locations`.

    Before the upgrade, runtimes of an earlier release may be reading. They would refuse either field.
    """
    return exists(connection, profiles.c.format)


def require_room(connection: Connection, records: Iterable[Record | None]) -> None:
    """Refuse a record that a release which can still read this database would not understand."""
    version = version_of(connection)
    for record in filter(None, records):
        for since, what in _later_fields(record):
            if version < since:
                raise UpgradeNeededError(
                    f"The {record.kind} {record.name!r} has {what}, which the database's schema is too old"
                    " for. Run `toolpolicy db upgrade`."
                )


def _later_fields(record: Record) -> Iterator[tuple[str, str]]:
    """What the record uses that the first schemas lack: the version that brought it, and what it is."""
    if isinstance(record, Profile):
        if record.format:
            yield "0005", "a format"
        if record.expect.locations:
            yield "0005", "pinned locations"
        if any(call.home or call.real_paths for call in record.expect.calls):
            yield "0006", "a call with home or real_paths in its contract"
        if any(call.facts or call.after for call in record.expect.calls):
            yield "0009", "a call with facts or after in its contract"
        if record.members:
            yield "0010", "members"
        if record.context.approvers:
            yield "0007", "approvers"
    if isinstance(record, Guardrail):
        if record.limits or record.after or any(rule.only_facts for rule in record.rules):
            yield "0009", "limits, after or only_facts"
        if record.approvers:
            yield "0007", "approvers"
        if record.exceptions:
            yield "0006", "exceptions"
        if any(rule.uses_later_fields for rule in record.rules):
            yield "0006", "a rule with files, unless, if_unsure or a path that starts with ~"


def save(connection: Connection, pairs: Sequence[tuple[Record | None, Record | None]]) -> None:
    """Replace each record's old row with its new one."""
    require_room(connection, (after for _, after in pairs))
    for model in KINDS.values():
        table = metadata.tables[model.section]
        old = [before.name for before, _ in pairs if isinstance(before, model)]
        for start in range(0, len(old), _NAMES_IN_ONE_STATEMENT):
            names = old[start : start + _NAMES_IN_ONE_STATEMENT]
            connection.execute(table.delete().where(table.c.name.in_(names)))
        in_json = json_columns(table)
        if new := [
            storable(connection, table, _row(after, in_json))
            for _, after in pairs
            if isinstance(after, model)
        ]:
            connection.execute(table.insert(), new)
