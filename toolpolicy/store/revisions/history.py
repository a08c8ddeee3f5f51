"""Finding revisions: by number, by record, and by what they did to a tool."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from pydantic import Field, PlainSerializer, computed_field
from sqlalchemy import Column, ColumnElement, Connection, Row, Table, case, false, func, or_, select, true

from ...base.fields import Model, Name, RevisionNumber, key_of, one_of
from ...base.jsondata import JsonText
from ...base.shapes import IfAny, Internal, Json, Shaped
from ...policy.edit.diff import RecordChange
from ...policy.edit.impact import DIRECTIONS, ActionChange, Impact, LocationChange, RuleChange
from ...policy.model.records import KINDS
from ..sql.columns import LARGEST_INTEGER
from ..sql.versions import columns_of
from . import past_names
from .changelog import no_such_revision
from .tables import revision_changes as changes
from .tables import revision_impacts as impacts
from .tables import revisions

Condition = ColumnElement[bool]


@dataclass(frozen=True, slots=True)
class StoredChange(RecordChange):
    """One record's change in a revision, with the names of the fields that differ."""

    @computed_field(alias="fields")  # type: ignore[prop-decorator]
    @property
    def field_names(self) -> list[str]:
        return [change.field for change in self.fields]


@dataclass(frozen=True, kw_only=True)
class Revision(Shaped):
    """One stored change, with the part of it that a search asked about."""

    number: Annotated[int, Field(alias="revision")]
    created_at: Annotated[datetime, PlainSerializer(lambda at: at.isoformat(timespec="seconds"), str)]
    author: str
    message: str
    by_token: Annotated[bool | None, IfAny] = None  # whether the author is a token
    reverts: Annotated[int | None, IfAny] = None  # the revision that it undid
    changes: list[StoredChange]  # those that match the search, or one page of them
    impact: list[Impact]
    broken_contracts: list[Json]  # those that it was forced past
    change_count: Annotated[int, Internal]  # in the whole revision
    impact_count: Annotated[int, Internal]
    matching_changes: Annotated[int, Internal]  # on all pages
    matching_impact: Annotated[int, Internal]


class Search(Model):
    """Which revisions to list. A profile's include those that only changed its answer."""

    kind: Annotated[str, one_of(*KINDS)] | None = None
    name: Name | None = None
    tool: Name | None = None
    number: RevisionNumber | None = None


class _Filter(NamedTuple):
    """A search, as a condition on each table."""

    revisions: Condition
    changes: Condition
    impacts: Condition
    tool_names: dict[str, int]


def find(
    connection: Connection,
    search: Search,
    *,
    skip: int = 0,
    limit: int | None = None,
    rows: range | None = None,
) -> list[Revision]:
    """Newest first. `rows` picks, of each revision, which of its changes and of its impacts to load."""
    wanted = _filter(connection, search)
    query = select(*columns_of(connection, revisions)).where(wanted.revisions)
    query = query.order_by(revisions.c.number.desc())
    query = query.offset(min(skip, LARGEST_INTEGER)).limit(limit and min(limit, LARGEST_INTEGER))
    heads = connection.execute(query).all()
    numbers = select(query.subquery().c.number)
    changed = _rows(connection, changes, changes.c.revision.in_(numbers) & wanted.changes, rows)
    affected = _rows(connection, impacts, impacts.c.revision.in_(numbers) & wanted.impacts, rows)
    return [
        Revision(
            **head._asdict() | {"broken_contracts": json.loads(head.broken_contracts)},
            changes=[change_of(row) for row in changed.rows[head.number]],
            impact=[
                _impact(row).about(wanted.tool_names) if search.tool else _impact(row)
                for row in affected.rows[head.number]
            ],
            matching_changes=changed.counts.get(head.number, 0),
            matching_impact=affected.counts.get(head.number, 0),
        )
        for head in heads
    ]


def get(connection: Connection, number: int, rows: range | None = None) -> Revision:
    found = find(connection, Search(number=number), rows=rows) if 0 < number <= LARGEST_INTEGER else []
    if not found:
        raise no_such_revision(number, connection.scalar(select(func.max(revisions.c.number))) or 0)
    return found[0]


def tally(connection: Connection, number: int) -> list[tuple[str, str, int]]:
    """How many records of each kind a whole revision creates, updates and deletes: verb, kind and count."""
    verb = case(
        (changes.c.before_key.is_(None), "create"), (changes.c.after_key.is_(None), "delete"), else_="update"
    )
    rows = select(verb.label("verb"), changes.c.kind).where(changes.c.revision == number).subquery()
    query = select(rows.c.verb, rows.c.kind, func.count()).group_by(rows.c.verb, rows.c.kind)
    return sorted((verb, kind, count) for verb, kind, count in connection.execute(query))


def suggestions(connection: Connection, search: Search) -> dict[str, list[str]]:
    """For the search's `name` and `tool`, where no record ever had that name, the ones that may be meant."""
    asked = {"name": (search.kind, search.name), "tool": ("projection", search.tool)}
    found = {key: past_names.similar(connection, kind, name) for key, (kind, name) in asked.items() if name}
    return {key: names for key, names in found.items() if names}


def _filter(connection: Connection, search: Search) -> _Filter:
    listed: Condition = true() if search.number is None else revisions.c.number == search.number
    changed: Condition = changes.c.kind == search.kind if search.kind else true()
    affected: Condition = true()
    profile_names = None
    if search.name:
        by_kind = past_names.all_names(connection, search.kind, search.name)
        changed = or_(false(), *((changes.c.kind == kind) & _named(keys) for kind, keys in by_kind.items()))
        if profile_names := by_kind.get("profile"):
            affected = _among(impacts.c.profile_key, profile_names)
    if not search.tool:
        if profile_names:
            listed &= _has(changes, changed) | _has(impacts, affected)
        elif search.kind or search.name:
            listed &= _has(changes, changed)
        return _Filter(listed, changed, affected, {})

    projection_names = past_names.all_names(connection, "projection", search.tool).get("projection")
    tool_names = projection_names or {key_of(search.tool): LARGEST_INTEGER}  # a runtime tool has no record
    affected &= or_(*(_mentions(connection, n) & (impacts.c.revision <= at) for n, at in tool_names.items()))
    if profile_names:
        listed &= _has(impacts, affected)
    else:
        listed &= _has(impacts, affected) | _has(
            changes, (changes.c.kind == "projection") & _named(tool_names)
        )
        if search.kind or search.name:
            listed &= _has(changes, changed)
    return _Filter(listed, true(), affected, tool_names)  # any of the changes may be what moved the tool


def _has(table: Table, condition: Condition) -> Condition:
    return revisions.c.number.in_(select(table.c.revision).where(condition).correlate(None))


def _named(names: dict[str, int]) -> Condition:
    return _among(changes.c.before_key, names) | _among(changes.c.after_key, names)


def _among(column: Column[str], names: dict[str, int]) -> Condition:
    return or_(*((column == key) & (column.table.c.revision <= last) for key, last in names.items()))


def _mentions(connection: Connection, tool: str) -> Condition:
    def holds(column: Column[str], text: str) -> Condition:
        # In a Turkish locale, Postgres would make an I a dotless i.
        plain = column.collate("C") if connection.dialect.name == "postgresql" else column
        return func.lower(plain).contains(text, autoescape=True)

    name, present = json.dumps(tool), {column.name for column in columns_of(connection, impacts)}
    return or_(
        *(holds(impacts.c[names], name) for names in ("gained", "lost", "redefined")),
        *(holds(impacts.c[by], f"{name}:") for by in ("actions", "locations", *DIRECTIONS) if by in present),
    )


class _Page(NamedTuple):
    """By revision: the rows that were asked for, and how many match."""

    rows: dict[int, list[Row[Any]]]
    counts: dict[int, int]


def _rows(connection: Connection, table: Table, condition: Condition, rows: range | None) -> _Page:
    query = select(*columns_of(connection, table)).order_by(table.c.position)
    if rows is None:
        query = query.where(condition)
    else:
        rank = func.row_number().over(partition_by=table.c.revision, order_by=table.c.position).label("rank")
        ranked = select(table.c.revision, table.c.position, rank).where(condition).subquery()
        same = (ranked.c.revision == table.c.revision) & (ranked.c.position == table.c.position)
        first, last = min(rows.start + 1, LARGEST_INTEGER), min(rows.stop, LARGEST_INTEGER)
        query = query.join(ranked, same).where(ranked.c.rank.between(first, last))
    grouped = defaultdict(list)
    for row in connection.execute(query):
        grouped[row.revision].append(row)
    counts = select(table.c.revision, func.count()).where(condition).group_by(table.c.revision)
    return _Page(grouped, {row[0]: row[1] for row in connection.execute(counts)})


def change_of(row: Row[Any]) -> StoredChange:
    return StoredChange(row.kind, row.name, *(side and JsonText(side) for side in (row.before, row.after)))


def _impact(row: Row[Any]) -> Impact:
    gained, lost, redefined = (tuple(json.loads(names)) for names in (row.gained, row.lost, row.redefined))
    actions = tuple(ActionChange(name, *sides) for name, sides in json.loads(row.actions).items())
    moved = json.loads(getattr(row, "locations", None) or "{}")
    locations = tuple(LocationChange(name, *sides) for name, sides in moved.items())
    directions = {
        field: tuple(RuleChange(*item) for item in json.loads(getattr(row, field, None) or "{}").items())
        for field in DIRECTIONS
    }
    return Impact(row.profile, gained, lost, redefined, actions, locations=locations, **directions)
