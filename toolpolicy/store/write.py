"""The one write path. Forms, `apply`, `import` and `revert` all hand it an edit."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from sqlalchemy import Connection

from ..base.errors import ConflictError, invalid
from ..base.fields import Model, Name, RevisionNumber, Text
from ..policy.edit.change import BrokenContractError, Change, Plan
from ..policy.edit.diff import RecordChange
from ..policy.edit.draft import Draft, Edit
from ..policy.edit.revert import undo
from . import rows
from .accounts import bindings
from .accounts.member_cautions import of_members
from .events import announce
from .reader import Reader
from .revisions import changelog, history
from .revisions.past import StoredPast
from .runs import memory, voiding
from .snapshot import Snapshot
from .sql.tables import stamp


class WriteOptions(Model):
    """Who writes, why, and on what conditions."""

    author: Name = "unknown"
    by_token: bool = False
    message: Text = ""
    force: bool = False
    if_revision: RevisionNumber | None = None


@dataclass(frozen=True)
class Revert:
    """The edit that undoes a revision. The history notes that it is one, whatever its message."""

    number: int
    changes: Sequence[RecordChange]

    def __call__(self, draft: Draft) -> None:
        undo(draft, self.number, self.changes)


def reverting(reader: Reader, number: int) -> Revert:
    with reader.database.reading() as connection:
        return Revert(number, history.get(connection, number).changes)


def plan_of(reader: Reader, edit: Edit, options: WriteOptions) -> tuple[Plan, int]:
    """What a write would do, and the revision that it would follow. Nothing is stored."""
    snapshot = reader.current()
    if conflict := _moved_on(snapshot, options):
        raise conflict
    plan = _plan(reader, snapshot, edit, StoredPast(reader.database.reading, snapshot.revision))
    with reader.database.reading() as connection:
        rows.require_room(connection, (after for _, after in plan.pairs))
        plan.cautions += _about_accounts(reader, connection, plan)
    return plan, snapshot.revision


def write(
    reader: Reader, edit: Edit, options: WriteOptions, approve: Callable[[Plan], None] | None = None
) -> Change:
    """Validate, work out the impact, check the contracts, and store the rows with their revision.

    All in one transaction, under one lock. `approve` sees the plan first, and may raise to stop it.
    The edit runs a second time if another change is stored while this one is being worked out.
    """
    planned_at = reader.current()
    conflict = _moved_on(planned_at, options)
    past = StoredPast(reader.database.reading, planned_at.revision)
    # Planning is the slow part, so it is done before the lock. Revoking a token needs that lock too.
    ahead = None if conflict or planned_at.unrecorded else _plan(reader, planned_at, edit, past)
    with reader.database.writing() as connection:
        snapshot = reader.load(connection, lock=True)
        if snapshot.unrecorded:
            snapshot = _record_hand_edits(reader, connection, snapshot)
        # Raised after the commit, so that a hand edit has the revision that the message names.
        if not (conflict := _moved_on(snapshot, options)):
            past = StoredPast(lambda: nullcontext(connection), snapshot.revision)
            plan = (
                ahead if ahead and snapshot.stamp == planned_at.stamp else _plan(reader, snapshot, edit, past)
            )
            if plan.changes:
                plan.cautions += _about_accounts(reader, connection, plan)
                if approve:
                    approve(plan)
                check_contracts(plan.result(snapshot.revision), options)
                rows.save(connection, plan.pairs)
                reverts = edit.number if isinstance(edit, Revert) else None
                snapshot = _record(reader, connection, snapshot, plan, options, reverts)
    reader.snapshot = snapshot
    if conflict:
        raise conflict
    return plan.result(snapshot.revision)


def _plan(reader: Reader, snapshot: Snapshot, edit: Edit, past: StoredPast) -> Plan:
    # The snapshot may be old, and the edit may bring an exception that has ended since.
    return Plan(snapshot.policy.at(reader.database.now()), edit, past)


def _about_accounts(reader: Reader, connection: Connection, plan: Plan) -> tuple[str, ...]:
    return bindings.cautions(connection, plan.pairs) + of_members(
        connection, plan.pairs, reader.database.now()
    )


def _moved_on(snapshot: Snapshot, options: WriteOptions) -> ConflictError | None:
    if options.if_revision is None or (options.if_revision == snapshot.revision and not snapshot.unrecorded):
        return None
    now = "has been changed by hand" if snapshot.unrecorded else f"is at revision {snapshot.revision}"
    return ConflictError(f"The change was meant for revision {options.if_revision}, but the store {now}.")


def check_contracts(change: Change, options: WriteOptions) -> None:
    if change.broken_contracts and not options.force:
        raise BrokenContractError(change)
    if change.broken_contracts and not options.message.strip():
        raise invalid("message", "forcing a change past a contract needs a reason, for the history")


def _record(
    reader: Reader,
    connection: Connection,
    snapshot: Snapshot,
    plan: Plan,
    options: WriteOptions,
    reverts: int | None,
) -> Snapshot:
    revision, value = snapshot.revision + bool(plan.changes), secrets.token_hex(16)
    if plan.changes:
        at, message = reader.database.now(), options.message.strip()
        changelog.record(connection, revision, plan, at, options.author, options.by_token, message, reverts)
        bindings.follow_renames(connection, plan.pairs)
        memory.follow_change(connection, plan)
        voiding.cancel_voided(connection, plan, at)
        announce.policy_changed(connection, revision, plan, at, options.author)
    connection.execute(stamp.update().values(value=value, recorded=value, revision=revision))
    return Snapshot(plan.after, revision, reader.database.stamp_in(connection), stopped=snapshot.stopped)


def _record_hand_edits(reader: Reader, connection: Connection, snapshot: Snapshot) -> Snapshot:
    def catch_up(draft: Draft) -> None:
        draft.by_kind = {kind: dict(records) for kind, records in snapshot.policy.by_kind.items()}

    plan = Plan(changelog.policy_at(connection, snapshot.revision).at(reader.database.now()), catch_up)
    # Any row may have been typed in a spelling of its own, which would later pass for a change.
    rows.save(connection, [(r, r) for records in plan.after.by_kind.values() for r in records.values()])
    options = WriteOptions(author="(direct SQL)", message="Changed directly in the database.")
    return _record(reader, connection, snapshot, plan, options, None)
