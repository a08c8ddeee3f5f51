"""Revisions: recording them, finding them, and the policy as of each."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from sqlalchemy import Column, ColumnElement, Connection, Row, Table, func, or_, select, true

from ..base.errors import DatabaseUnavailableError, InvalidInputError, Problem, UnknownRecordError
from ..base.fields import Model, Name, RevisionNumber, key_of, one_of
from ..base.jsondata import JsonText
from ..policy.edit.change import Plan
from ..policy.edit.diff import RecordChange
from ..policy.edit.impact import ActionChange, Impact
from ..policy.model.policy import Policy
from ..policy.model.records import KINDS, Record
from .rows import KEPT_AS_TEXT
from .sql.tables import revision_changes as changes
from .sql.tables import revision_impacts as impacts
from .sql.tables import revisions
from .sql.versions import columns_of

_LARGEST = 2**31 - 1  # that Postgres takes as an integer


@dataclass(frozen=True)
class Revision:
    number: int
    created_at: datetime
    author: str
    message: str
    change_count: int
    impact_count: int
    broken_contracts: list[dict[str, Any]]  # those that it was forced past
    changes: list[RecordChange]  # those that the search asked about
    impact: list[Impact]

    def to_dict(self) -> dict[str, Any]:
        return {
            "revision": self.number,
            "created_at": self.created_at.isoformat(timespec="seconds"),
            "author": self.author,
            "message": self.message,
            "changes": [c.to_dict() | {"fields": [f.field for f in c.fields]} for c in self.changes],
            "impact": [effect.to_dict() for effect in self.impact],
            "broken_contracts": self.broken_contracts,
        }


def _text(value: object) -> str:
    return str(JsonText.of(value))


def record(connection: Connection, number: int, plan: Plan, author: str, message: str) -> None:
    connection.execute(
        revisions.insert().values(
            number=number,
            created_at=datetime.now(UTC),
            author=author,
            message=message,
            change_count=len(plan.changes),
            impact_count=len(plan.impact),
            broken_contracts=_text([found.to_dict() for found in plan.breaches]),
        )
    )
    change_rows: list[dict[str, Any]] = [
        {
            "kind": change.kind,
            "name": change.name,
            "before_key": before and key_of(before.name),
            "after_key": after and key_of(after.name),
            "before": change.before_json and str(change.before_json),
            "after": change.after_json and str(change.after_json),
        }
        for change, (before, after) in zip(plan.changes, plan.pairs, strict=True)
    ]
    impact_rows: list[dict[str, Any]] = [
        {
            "profile": effect.profile,
            "profile_key": key_of(effect.profile),
            "gained": _text(effect.gained),
            "lost": _text(effect.lost),
            "redefined": _text(effect.redefined),
            "actions": _text({name: sides for name, *sides in effect.actions}),
            "rules": "{}",
        }
        for effect in plan.impact
    ]
    for table, rows in ((changes, change_rows), (impacts, impact_rows)):
        if rows:
            numbered = [{**row, "revision": number, "position": i} for i, row in enumerate(rows)]
            connection.execute(table.insert(), numbered)


def no_such_revision(number: int, latest: int, place: str = "") -> UnknownRecordError:
    return UnknownRecordError(Problem(place, f"there is no revision {number}; the latest is {latest}"))


def policy_at(connection: Connection, number: int) -> Policy:
    """Replay the history. Revision 0 is the empty policy."""
    query = select(
        changes.c.revision, changes.c.kind, changes.c.before_key, changes.c.after_key, changes.c.after
    )
    latest: dict[tuple[str, str], tuple[int, str]] = {}
    rows = connection.execute(query.where(changes.c.revision <= number).order_by(changes.c.revision))
    for revision, kind, before_key, after_key, after in rows:
        # Within one revision, another record may already have taken over the old name.
        if before_key and latest.get((kind, before_key), (revision,))[0] != revision:
            del latest[kind, before_key]
        if after_key:
            latest[kind, after_key] = (revision, after)
    return Policy.from_records(_recorded(kind, *entry) for (kind, _), entry in latest.items())


def _recorded(kind: str, revision: int, text: str) -> Record:
    try:
        data = json.loads(text)
        # Schemas were checked when they were stored.
        return KINDS[kind].parse(data | {key: JsonText.of(data[key]) for key in KEPT_AS_TEXT if key in data})
    except (InvalidInputError, KeyError, TypeError, ValueError):
        raise DatabaseUnavailableError(f"Revision {revision} is damaged. Restore a backup.") from None


class Search(Model):
    """Which revisions to list. A profile's include those that only changed its answer."""

    kind: Annotated[str, one_of(*KINDS)] | None = None
    name: Name | None = None
    tool: Name | None = None
    number: RevisionNumber | None = None


def find(
    connection: Connection,
    search: Search,
    *,
    skip: int = 0,
    limit: int | None = None,
    rows: range | None = None,
) -> list[Revision]:
    """Newest first. `rows` picks, of each revision, which of its changes and of its impacts to load."""
    if search.name and not search.kind:
        as_profile = select(impacts.c.revision).where(impacts.c.profile_key == key_of(search.name)).limit(1)
        search = search.but(kind="profile") if connection.scalar(as_profile) else search
    about_change: ColumnElement[bool] = true()
    about_impact: ColumnElement[bool] = true()
    query = select(revisions).order_by(revisions.c.number.desc())
    query = query.offset(min(skip, _LARGEST)).limit(limit and min(limit, _LARGEST))
    if search.number is not None:
        query = query.where(revisions.c.number == search.number)
    if search.tool:
        about_change, tool_names = _about(connection, "projection", search.tool)
        about_impact = or_(*(_mentions(n) & (impacts.c.revision <= last) for n, last in tool_names.items()))
        if search.kind != "profile" or not search.name:
            query = query.where(_has(changes, about_change) | _has(impacts, about_impact))
    if search.name:
        about_change, names = _about(connection, search.kind, search.name)
        if search.kind == "profile":
            about_impact &= _among(impacts.c.profile_key, names)
            touched = _has(impacts, about_impact)
            query = query.where(touched if search.tool else touched | _has(changes, about_change))
        else:
            query = query.where(_has(changes, about_change))
    elif search.kind:
        about_change = changes.c.kind == search.kind
        query = query.where(_has(changes, about_change))
    if search.tool:
        about_change = true()  # any of them may be what moved the tool

    heads = connection.execute(query).all()
    numbers = select(query.subquery().c.number)
    changed = _rows(connection, changes, changes.c.revision.in_(numbers) & about_change, rows)
    affected = _rows(connection, impacts, impacts.c.revision.in_(numbers) & about_impact, rows)
    return [
        Revision(
            **head._asdict() | {"broken_contracts": json.loads(head.broken_contracts)},
            changes=[_change(row) for row in changed[head.number]],
            impact=[
                _impact(row).about(tool_names) if search.tool else _impact(row)
                for row in affected[head.number]
            ],
        )
        for head in heads
    ]


def _has(table: Table, condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return revisions.c.number.in_(select(table.c.revision).where(condition).correlate(None))


def _mentions(tool: str) -> ColumnElement[bool]:
    name = json.dumps(tool)
    lists = func.lower(impacts.c.gained + impacts.c.lost + impacts.c.redefined)
    return lists.contains(name, autoescape=True) | func.lower(impacts.c.actions).contains(
        f"{name}:", autoescape=True
    )


def _about(connection: Connection, kind: str | None, name: str) -> tuple[ColumnElement[bool], dict[str, int]]:
    """The changes to a record under this name or an earlier one, and the last revision of each name."""
    of_kind = changes.c.kind == kind if kind else true()
    renames = select(changes.c.revision, changes.c.before_key, changes.c.after_key).where(
        of_kind, changes.c.before_key != changes.c.after_key
    )
    names = {key_of(name): _LARGEST}
    for revision, old, new in connection.execute(renames.order_by(changes.c.revision.desc())):
        if new in names:
            names.setdefault(old, revision)  # after that, another record may have it
    return of_kind & (_among(changes.c.before_key, names) | _among(changes.c.after_key, names)), names


def _among(column: Column[str], names: dict[str, int]) -> ColumnElement[bool]:
    return or_(*((column == key) & (column.table.c.revision <= last) for key, last in names.items()))


def _rows(
    connection: Connection, table: Table, condition: ColumnElement[bool], rows: range | None
) -> dict[int, list[Row[Any]]]:
    query = select(*columns_of(connection, table)).order_by(table.c.position)
    if rows is None:
        query = query.where(condition)
    else:
        rank = func.row_number().over(partition_by=table.c.revision, order_by=table.c.position).label("rank")
        ranked = select(table.c.revision, table.c.position, rank).where(condition).subquery()
        same = (ranked.c.revision == table.c.revision) & (ranked.c.position == table.c.position)
        first, last = min(rows.start + 1, _LARGEST), min(rows.stop, _LARGEST)
        query = query.join(ranked, same).where(ranked.c.rank.between(first, last))
    grouped = defaultdict(list)
    for row in connection.execute(query):
        grouped[row.revision].append(row)
    return grouped


def _change(row: Row[Any]) -> RecordChange:
    return RecordChange(row.kind, row.name, *(side and JsonText(side) for side in (row.before, row.after)))


def _impact(row: Row[Any]) -> Impact:
    gained, lost, redefined = (tuple(json.loads(names)) for names in (row.gained, row.lost, row.redefined))
    actions = tuple(ActionChange(name, *sides) for name, sides in json.loads(row.actions).items())
    return Impact(row.profile, gained, lost, redefined, actions)


def get(connection: Connection, number: int, rows: range | None = None) -> Revision:
    found = find(connection, Search(number=number), rows=rows) if 0 < number <= _LARGEST else []
    if not found:
        raise no_such_revision(number, connection.scalar(select(func.max(revisions.c.number))) or 0)
    return found[0]
