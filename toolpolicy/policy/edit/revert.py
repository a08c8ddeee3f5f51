"""Undoing one revision on top of whatever came after it."""

from collections.abc import Iterable
from typing import Any

from ...base.errors import ConflictError, InvalidInputError
from ...base.words import some
from ..model.records import KINDS, Record
from .diff import RecordChange, differences, patched
from .draft import Draft


def undo(draft: Draft, number: int, changes: Iterable[RecordChange]) -> None:
    """Put back the fields that the revision changed. Later changes to other fields stay."""
    conflicts: list[str] = []
    renames: dict[type[Record], dict[str, str]] = {}
    for change in changes:
        model, before, after = KINDS[change.kind], change.before, change.after
        stored = draft.get(model, change.name)
        now = stored.to_document() if stored else None
        if conflict := _conflict(before, after, now):
            conflicts.append(f"The {change.kind} {change.name!r} {conflict}.")
        elif before is None and stored:
            draft.delete(model, change.name)
        elif before and after and now:
            restored = {field: value for field, value, _ in differences(before, after)}
            if "name" in restored:
                renames.setdefault(model, {})[change.name] = restored.pop("name")
            draft.put(model.parse(patched(now, restored.items())))
        elif before:
            draft.put(model.parse(before))
    try:
        if not conflicts:
            # Undoing a rename is a rename: it rewrites later references too, and keeps the name it drops.
            for model, names in renames.items():
                draft.rename(model, names)
            draft.finish()
    except (InvalidInputError, ConflictError) as error:
        conflicts.append(str(error))
    if conflicts:
        heading = f"Revision {number} cannot be reverted, because a later change conflicts with it."
        raise ConflictError("\n".join([heading, *conflicts[:20]]))


def _conflict(
    before: dict[str, Any] | None, after: dict[str, Any] | None, now: dict[str, Any] | None
) -> str | None:
    if after is None:
        return "has been created again" if now and now != before else None
    if now is None:
        return "has since been renamed or deleted"
    since = {field for field, _, _ in differences(after, now)}
    if before:
        undone = {field for field, _, _ in differences(before, after)}
        since &= undone & {field for field, _, _ in differences(before, now)}
    return f"has since been changed in {some(sorted(since))}" if since else None
