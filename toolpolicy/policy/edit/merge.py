"""Making an edit to a record on top of the revisions that came after it was read."""

from typing import NamedTuple, TypeVar

from ...base.errors import ConflictError, InvalidInputError
from ...base.fields import key_of
from ...base.words import some
from ..model.records import Record
from .draft import Draft
from .past import Step, Trail
from .renames import Renamer
from .threeway import three_way

R = TypeVar("R", bound=Record)


class Merged(NamedTuple):
    """`record` holds both edits, and the one being made wherever they clash.

    `now` is the record as it is stored today, or None if it has been deleted.
    """

    record: Record
    now: Record | None
    conflicts: tuple[str, ...]


class MergeConflictError(ConflictError):
    """Two edits to one record cannot both stand."""

    def __init__(self, merged: Merged) -> None:
        super().__init__("\n".join(merged.conflicts))
        self.merged, self.now, self.conflicts = merged


class Merger:
    """Merges edits that were made as of one revision into a draft of today's policy."""

    def __init__(self, draft: Draft, since: int) -> None:
        self.draft = draft
        self.trail = Trail(draft.past.since(since))
        self.follow = Renamer(self.trail.renames(), draft.base)

    def today(self, record: Record) -> tuple[Record | None, list[Step]]:
        """What has become of a record, and the steps by which it did."""
        steps = list(self.trail.of(record.kind, record.name))
        key = steps[-1].after_key if steps else key_of(record.name)
        return self.draft.base.of(type(record)).get(key or ""), steps

    def merge(self, base: Record, mine: Record) -> Merged:
        now, steps = self.today(base)
        if now is None:
            return Merged(self.follow(mine), None, (conflict(base, "has since been deleted", steps),))
        record, clashes = three_way(self.follow(base), self.follow(mine), now)
        if not clashes:
            return Merged(record, now, ())
        # Later steps that left the clash as it was are not to blame for it.
        while len(steps) > 1 and self._clash_count(base, mine, steps[-2]) >= len(clashes):
            steps.pop()
        return Merged(record, now, (conflict(now, f"has since been changed in {some(clashes)}", steps),))

    def _clash_count(self, base: Record, mine: Record, step: Step) -> int:
        follow = Renamer(self.trail.renames(until=step.revision), self.draft.base)
        try:
            return len(three_way(follow(base), follow(mine), base.parse(step.change.after))[1])
        except InvalidInputError:  # it was deleted at that time
            return 0


def conflict(record: Record, what: str, steps: list[Step]) -> str:
    return f"The {record.kind} {record.name!r} {what}{f' ({steps[-1]})' if steps else ''}."


def merge_into(draft: Draft, opened: R, edited: R, since: int) -> R:
    """Make the edit from `opened`, which is a record as of the revision `since`, to `edited`."""
    merged = Merger(draft, since).merge(opened, edited)
    if merged.conflicts or merged.now is None:
        raise MergeConflictError(merged)
    draft.replace(merged.now.name, merged.record)
    return draft.find(type(edited), merged.record.name)
