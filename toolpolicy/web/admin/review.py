"""The review step: a change that can alter a run's tools is shown before it is stored."""

import hashlib
from collections.abc import Callable, Sequence

from flask import flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from ...base.lazy import lazy
from ...policy.edit.change import Plan
from ...policy.edit.draft import Edit
from ...policy.edit.replayed import Replay
from ...service.changes import ChangeRequest, commit
from ...service.replay import replayed
from ..state import can, service, snapshot, user
from .effects import Effect, effects_of

_OWN_FIELDS = ("csrf_token", "reviewed", "shown_to", "reason", "force")
_MOVED_ON = "The form or the store has changed since the last review. This is what would happen now."


class Review(Exception):
    """Raised inside the write path, to stop a change that has not been confirmed as it now stands."""

    def __init__(self, plan: Plan, besides: Sequence[object] = ()) -> None:
        self.plan, self.besides = plan, besides
        self.note, self.lacks_override = "", False

    @lazy
    def digest(self) -> str:
        """Changes whenever what Confirm would do does."""
        if not self.besides:
            return self.plan.digest
        return hashlib.sha256(ascii((self.plan.digest, self.besides)).encode()).hexdigest()

    @lazy
    def effects(self) -> list[Effect]:
        return effects_of(self.plan)

    @lazy
    def replay(self) -> Replay | None:
        """It is first read once the write has let go of its lock."""
        return replayed(service(), user(), self.plan)

    @property
    def changes_answers(self) -> bool:
        """Whether anything that a runtime has asked may get another answer."""
        keys = ("changed", "contexts", "unknown", "unknown_contexts", "questions")
        return self.replay is not None and any(map(self.replay.get, keys))


def save(
    edit: Edit,
    *,
    always_review: bool = False,
    message: str = "",
    besides: Callable[[], Sequence[object]] = tuple,
) -> Review | None:
    """Store the edit and say so, or return the review that must be confirmed first.

    `besides` lists, once the edit has run, what the caller will store outside the policy. That is confirmed
    with the edit, even with one that changes no record.
    """
    reason, reviewed = request.form.get("reason", "").strip(), request.form.get("reviewed")
    force = can("admin") and "force" in request.form
    must_show = always_review or reviewed or "again" in request.form

    def approve(plan: Plan) -> None:
        # The digest is worked out again under the lock, so what is stored is what was shown.
        is_new = any(before is None for before, _ in plan.pairs)  # a recorded run may have asked for its name
        review = Review(plan, besides())
        if (must_show or plan.needs_review or is_new) and reviewed != review.digest:
            review.note = _MOVED_ON if "reviewed" in request.form else ""
            raise review
        if plan.breaches and not (force and reason):
            review.lacks_override = True
            raise review

    wanted = ChangeRequest.parse({"message": reason or message, "force": force})
    while True:
        try:
            change = commit(service(), user(), wanted, edit, approve)
            if not change.changes and besides():
                approve(Plan(snapshot().policy, lambda _: None))  # no record changes, so `commit` did not ask
            break
        except Review as review:
            if must_show or review.plan.needs_review or review.changes_answers:
                return review
            reviewed = review.digest  # it changes no answer, so go round again as if it were confirmed
    if change.changes or not besides():
        flash(f"Saved as revision {change.revision}." if change.changes else "Nothing changed.")
    return None


def confirm(
    edit: Edit, title: str, then: str, always_review: bool = True, **extras: object
) -> ResponseReturnValue:
    """For a button: show the review on a page of its own, which posts the same fields again."""
    review = save(edit, always_review=always_review, message=title)
    if review is None:
        return redirect(then)
    posted = [(key, value) for key, value in request.form.items(multi=True) if key not in _OWN_FIELDS]
    return render_template(
        "confirm.html", review=review, title=title, **{"posted": posted, "back": then} | extras
    )
