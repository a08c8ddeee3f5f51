"""The one write path. Forms, `apply`, `import` and `revert` all hand it an edit."""

import secrets
from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection

from ..answers.snapshot import Snapshot
from ..base.errors import ConflictError, invalid
from ..base.fields import Model, Name, RevisionNumber, Text
from ..policy.edit.change import BrokenContractError, Change, Plan
from ..policy.edit.draft import Draft, Edit
from ..policy.edit.revert import undo
from ..policy.model.records import Profile
from . import history, rows
from .accounts import tokens
from .reader import Reader
from .sql.tables import stamp

BY_HAND = "(direct SQL)"


class Terms(Model):
    """Who writes, why, and on what conditions."""

    author: Name = "unknown"
    message: Text = ""
    dry_run: bool = False
    force: bool = False
    if_revision: RevisionNumber | None = None


def write(reader: Reader, edit: Edit, terms: Terms, approve: Callable[[Plan], None] | None = None) -> Change:
    """Validate, work out the impact, check the contracts, and store the rows with their revision.

    All under one lock, in one transaction. `approve` sees the plan first, and may raise to stop it.
    """
    if terms.dry_run:
        snapshot = reader.current()
        if conflict := _moved_on(snapshot, terms):
            raise conflict
        return Plan(snapshot.policy, edit).result(snapshot.revision)

    with reader.database.writing() as connection:
        snapshot = reader.load(connection, lock=True)
        if snapshot.unrecorded:
            snapshot = _record_hand_edits(reader, connection, snapshot)
        # Raised after the commit, so that a hand edit has the revision that the message names.
        if not (conflict := _moved_on(snapshot, terms)):
            plan = Plan(snapshot.policy, edit)
            if plan.changes:
                if approve:
                    approve(plan)
                check_contracts(plan.result(snapshot.revision), terms)
                rows.save(connection, plan.pairs)
                snapshot = _record(reader, connection, snapshot, plan, terms.author, terms.message.strip())
    reader.snapshot = snapshot
    if conflict:
        raise conflict
    return plan.result(snapshot.revision)


def reverting(reader: Reader, number: int) -> Edit:
    with reader.database.reading() as connection:
        return partial(undo, number=number, changes=history.get(connection, number).changes)


def _moved_on(snapshot: Snapshot, terms: Terms) -> ConflictError | None:
    if terms.if_revision is None or (terms.if_revision == snapshot.revision and not snapshot.unrecorded):
        return None
    now = "has been changed by hand" if snapshot.unrecorded else f"is at revision {snapshot.revision}"
    return ConflictError(f"The change was meant for revision {terms.if_revision}, but the store {now}.")


def check_contracts(change: Change, terms: Terms) -> None:
    if change.broken_contracts and not terms.force:
        raise BrokenContractError(change)
    if change.broken_contracts and not terms.message.strip():
        raise invalid("message", "forcing a change past a contract needs a reason, for the history")


def _record(
    reader: Reader, connection: Connection, snapshot: Snapshot, plan: Plan, author: str, message: str
) -> Snapshot:
    revision, value = snapshot.revision + bool(plan.changes), secrets.token_hex(16)
    if plan.changes:
        history.record(connection, revision, plan, author, message)
        profiles = ((old, new) for old, new in plan.pairs if isinstance(old, Profile) and new)
        tokens.follow_renames(
            connection, {old.name: new.name for old, new in profiles if old.name != new.name}
        )
    connection.execute(stamp.update().values(value=value, recorded=value, revision=revision))
    return Snapshot(plan.after, revision, reader.database.stamp_in(connection))


def _record_hand_edits(reader: Reader, connection: Connection, snapshot: Snapshot) -> Snapshot:
    def catch_up(draft: Draft) -> None:
        draft.by_kind = {kind: dict(records) for kind, records in snapshot.policy.by_kind.items()}

    plan = Plan(history.policy_at(connection, snapshot.revision), catch_up)
    # Any row may have been typed in a spelling of its own, which would later pass for a change.
    rows.save(connection, [(r, r) for records in plan.after.by_kind.values() for r in records.values()])
    return _record(reader, connection, snapshot, plan, BY_HAND, "Changed directly in the database.")
