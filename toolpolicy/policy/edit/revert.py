"""Undoing one revision on top of whatever came after it."""

from collections.abc import Iterable

from ...base.errors import ConflictError
from ...base.fields import key_of
from ...base.words import some
from ..model.policy import Policy
from ..model.records import KINDS, Record
from .diff import RecordChange, differences
from .draft import Draft
from .merge import Merger, conflict
from .renames import Renamer, renames_in

MOST_CONFLICTS_SHOWN = 20


def undo(draft: Draft, number: int, changes: Iterable[RecordChange]) -> None:
    """Take back the entries and values that the revision changed. What was changed later stays."""
    pairs = [(_record(c.kind, c.before), _record(c.kind, c.after)) for c in changes]
    # Both sides speak of renamed records by their new names, until those are renamed back at the end.
    follow = Renamer(renames_in(pairs), Policy.from_records(after for _, after in pairs if after))
    reverting = _Reverting(draft, number)
    for before, after in pairs:
        if before and after:
            reverting.undo_update(follow(before), after)
        elif after:
            reverting.undo_creation(after)
    for before, after in pairs:
        if before and not after:
            reverting.undo_deletion(follow(before))
    if not reverting.conflicts:
        reverting.undo_renames()
    if not reverting.conflicts:
        reverting.check_references()
    if reverting.conflicts:
        heading = f"Revision {number} cannot be reverted, because a later change conflicts with it."
        raise ConflictError("\n".join([heading, *reverting.conflicts[:MOST_CONFLICTS_SHOWN]]))


def _record(kind: str, document: object) -> Record | None:
    return None if document is None else KINDS[kind].parse(document)


class _Reverting(Merger):
    """Undoes a revision in a draft, record by record, and gathers the conflicts with later revisions."""

    def __init__(self, draft: Draft, number: int) -> None:
        super().__init__(draft, number)
        self.conflicts: list[str] = []
        self.renames: dict[type[Record], dict[str, str]] = {}

    def undo_update(self, before: Record, after: Record) -> None:
        if before == after:  # it only followed a rename
            return
        record, now, conflicts = self.merge(after, before)
        self.conflicts += conflicts
        if now and not conflicts:
            self.draft.put(record.but(name=now.name))
            if record.name != now.name:
                self.renames.setdefault(type(record), {})[now.name] = record.name

    def undo_creation(self, created: Record) -> None:
        now, steps = self.today(created)
        if now is None:
            return
        if edited := differences(self.follow(created).to_document(), now.to_document()):
            fields = some(change.field for change in edited)
            self.conflicts.append(conflict(now, f"has since been changed in {fields}", steps))
        else:
            self.draft.delete(type(now), now.name)

    def undo_deletion(self, deleted: Record) -> None:
        now = self.draft.get(type(deleted), deleted.name)
        if now is None:
            self.draft.put(self.follow(deleted))
        elif now != self.follow(deleted):
            steps = [
                s for s in self.trail.steps if (s.change.kind, s.after_key) == (now.kind, key_of(now.name))
            ]
            self.conflicts.append(conflict(now, "has been created again", steps[:1]))

    def undo_renames(self) -> None:
        """This is a rename too: it rewrites later references, and the dropped name becomes a former name."""
        for model, names in self.renames.items():
            for now, old in names.items():
                if (taken := self.draft.get(model, old)) and taken.name != now:
                    message = f"The {model.kind} {taken.name!r} already has this name."
                    self._blame(message, {(model.kind, key_of(old))})
            if not self.conflicts:
                self.draft.rename(model, names)

    def check_references(self) -> None:
        for broken in self.draft.resolve_references()[:MOST_CONFLICTS_SHOWN]:
            self._blame(str(broken.problem), broken.records)

    def _blame(self, message: str, records: set[tuple[str, str]]) -> None:
        step = self.trail.last_about(records)
        self.conflicts.append(f"{message.removesuffix('.')} ({step})." if step else message)
