"""Undoing one revision on top of whatever came after it."""

from collections.abc import Iterable

from ...base.errors import ConflictError, InvalidInputError
from ...base.fields import key_of
from ...base.words import some
from ..model.policy import Policy
from ..model.records import KINDS, Record
from .diff import RecordChange, differences
from .draft import Draft
from .merge import Merger, conflict
from .renames import Renamer

MOST_CONFLICTS_SHOWN = 20


def undo(draft: Draft, number: int, changes: Iterable[RecordChange]) -> None:
    """Take back the entries and values that the revision changed. What was changed later stays."""
    pairs = [(_record(c.kind, c.before), _record(c.kind, c.after)) for c in changes]
    own: dict[str, dict[str, str]] = {}
    for before, after in pairs:
        if before and after and before.name != after.name:
            own.setdefault(before.kind, {})[key_of(before.name)] = after.name
    # Both sides speak of renamed records by their new names, until those are renamed back at the end.
    follow = Renamer(own, Policy.from_records(after for _, after in pairs if after) if own else draft.base)
    reverting = _Reverting(draft, number)
    for before, after in pairs:
        if before and after:
            reverting.update(follow(before), after)
        elif after:
            reverting.creation(after)
    reverting.finish([follow(before) for before, after in pairs if before and not after])
    if reverting.conflicts:
        heading = f"Revision {number} cannot be reverted, because a later change conflicts with it."
        raise ConflictError("\n".join([heading, *reverting.conflicts[:MOST_CONFLICTS_SHOWN]]))


def _record(kind: str, document: object) -> Record | None:
    return None if document is None else KINDS[kind].parse(document)


class _Reverting(Merger):
    def __init__(self, draft: Draft, number: int) -> None:
        super().__init__(draft, number)
        self.conflicts: list[str] = []
        self.renames: dict[type[Record], dict[str, str]] = {}

    def update(self, before: Record, after: Record) -> None:
        if before == after:  # it only followed a rename
            return
        record, now, conflicts = self.merge(after, before)
        self.conflicts += conflicts
        if now and not conflicts:
            self.draft.put(record.but(name=now.name))
            if record.name != now.name:
                self.renames.setdefault(type(record), {})[now.name] = record.name

    def creation(self, created: Record) -> None:
        now, steps = self.today(created)
        if now is None:
            return
        if edited := differences(self.follow(created).to_document(), now.to_document()):
            fields = some(change.field for change in edited)
            self.conflicts.append(conflict(now, f"has since been changed in {fields}", steps))
        else:
            self.draft.delete(type(now), now.name)

    def deletion(self, deleted: Record) -> None:
        now = self.draft.get(type(deleted), deleted.name)
        if now is None:
            self.draft.put(self.follow(deleted))
        elif now != self.follow(deleted):
            steps = [
                s for s in self.trail.steps if (s.change.kind, s.after_key) == (now.kind, key_of(now.name))
            ]
            self.conflicts.append(conflict(now, "has been created again", steps[:1]))

    def finish(self, deleted: list[Record]) -> None:
        for record in deleted:
            self.deletion(record)
        if self.conflicts:
            return
        try:
            # Undoing a rename is a rename: it rewrites later references, and the name becomes a former one.
            for model, names in self.renames.items():
                self.draft.rename(model, names)
            self.draft.finish()
        except (InvalidInputError, ConflictError) as error:
            for line in str(error).splitlines()[:MOST_CONFLICTS_SHOWN]:
                steps = [step for step in self.trail.steps if repr(step.change.name) in line]
                self.conflicts.append(f"{line.removesuffix('.')} ({steps[-1]})." if steps else line)
