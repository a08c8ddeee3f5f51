"""Recording a revision, and rebuilding the policy as of one."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, select

from ...base.errors import DatabaseUnavailableError, InvalidInputError, Problem, UnknownRecordError
from ...base.fields import key_of
from ...base.jsondata import JsonText
from ...policy.model.policy import Policy
from ...policy.model.records import KINDS, Record
from ..rows import KEPT_AS_TEXT
from ..sql.versions import storable
from .tables import revision_changes as changes
from .tables import revision_impacts as impacts
from .tables import revisions

if TYPE_CHECKING:  # a hook imports this module on every call, and edits nothing
    from ...policy.edit.change import Plan


def _text(value: object) -> str:
    return str(JsonText.of(value))


def record(
    connection: Connection,
    number: int,
    plan: "Plan",
    at: datetime,
    author: str,
    by_token: bool,
    message: str,
    reverts: int | None,
) -> None:
    head = {
        "number": number,
        "created_at": at,
        "author": author,
        "by_token": by_token,
        "message": message,
        "reverts": reverts,
        "change_count": len(plan.changes),
        "impact_count": len(plan.impact),
        "broken_contracts": _text([found.to_dict() for found in plan.breaches]),
    }
    connection.execute(revisions.insert().values(storable(connection, revisions, head)))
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
            "locations": _text({name: sides for name, *sides in effect.locations}),
            **{field: _text(dict(changes)) for field, changes in effect.directions.items()},
        }
        for effect in plan.impact
    ]
    for table, rows in ((changes, change_rows), (impacts, impact_rows)):
        if rows:
            numbered = ({**row, "revision": number, "position": i} for i, row in enumerate(rows))
            connection.execute(table.insert(), [storable(connection, table, row) for row in numbered])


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
