"""The resolve view's buttons. Each works out an edit to a profile and takes it to the review."""

from collections.abc import Callable
from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import ConflictError, InvalidInputError
from ...policy.decide.contracts import broken_terms, is_locked, locked
from ...policy.decide.decision import Decision
from ...policy.edit import grants
from ...policy.edit.draft import Draft
from ...policy.edit.merge import MergeConflictError, merge_into
from ...policy.model.policy import Policy
from ...policy.model.records import Profile
from ...store.rows import takes_delivery_fields
from ..access import needs
from ..state import service, snapshot
from .resolve_page import resolve_page
from .resolve_subject import Subject
from .review import confirm
from .search import FILTERS
from .suggesting import review_offer, review_suggestion
from .try_call import keeping, posted_call
from .view import View

Revise = Callable[[Policy, Profile], Profile]


def _revise(revise: Revise, title: str, **extras: Any) -> ResponseReturnValue:
    name = request.form.get("profile", "")

    def edit(draft: Draft) -> None:
        draft.put(revise(draft.base, draft.find(Profile, name)))

    filters: dict[str, Any] = {key: request.args.get(key) for key in FILTERS}
    return confirm(edit, title, url_for("resolve.index", profile=name, **filters), **extras)


class ButtonsView(View):
    in_menu_for = None

    @expose("/")
    @needs("viewer")
    def index(self) -> ResponseReturnValue:
        return redirect(url_for("resolve.index"))

    @expose("/tool", methods=("POST",))
    @needs("editor")
    def tool(self) -> ResponseReturnValue:
        granting, profile = "grant" in request.form, request.form.get("profile", "")
        tool = request.form.get("grant" if granting else "hide", "")

        def revise(policy: Policy, stored: Profile) -> Profile:
            edited = (grants.grant if granting else grants.hide)(policy, stored, tool)
            return grants.amended(policy, edited, tool) if "amend" in request.form else edited

        title = f"Grant {tool} to {profile}" if granting else f"Hide {tool} from {profile}"
        return _revise(revise, title, can_amend=True)

    @expose("/lock", methods=("POST",))
    @needs("editor")
    def lock(self) -> ResponseReturnValue:
        with service().database.reading() as connection:
            has_room = takes_delivery_fields(connection)

        def revise(policy: Policy, stored: Profile) -> Profile:
            decision = Decision.of_profile(policy, stored)
            return stored.but(expect=locked(stored.expect, decision, with_locations=has_room))

        return _revise(revise, f"Lock the answer of {request.form.get('profile', '')}")

    @expose("/suggest", methods=("POST",))
    @needs("editor")
    def suggest(self) -> ResponseReturnValue:
        return review_suggestion()

    @expose("/allow", methods=("POST",))
    @needs("editor")
    def allow(self) -> ResponseReturnValue:
        return review_offer()

    @expose("/keep", methods=("POST",))
    @needs("editor")
    def keep(self) -> ResponseReturnValue:
        """Save a what-if to its profile, or as a new one."""
        subject = Subject()
        context, format = subject.profile.context, subject.profile.format
        if "new_name" not in request.form:
            return _save_what_if(subject, f"Save the what-if to {subject.profile.name}")
        try:
            new = Profile.parse({"name": request.form["new_name"]}).but(context=context, format=format)
            title, then = f"Save the what-if as {new.name}", url_for("resolve.index", profile=new.name)
            return confirm(lambda draft: draft.add(new), title, then, **_way_back(subject))
        except InvalidInputError as error:
            return resolve_page(subject, status=422, name_problems=error.problems[:5])

    @expose("/call", methods=("POST",))
    @needs("editor")
    def call(self) -> ResponseReturnValue:
        """Keep a call that was tried as a contract term. A what-if is saved with it, since it needs that."""
        subject, call = Subject(), posted_call()
        title = f"Keep a call of {call.tool} in the contract of {subject.profile.name}"
        if subject.what_if:
            return _save_what_if(
                subject, f"{title}, and save the what-if", lambda saved: keeping(saved, call)
            )
        return _revise(lambda _, stored: keeping(stored, call), title, always_review=False)


def _save_what_if(
    subject: Subject, title: str, finish: Callable[[Profile], Profile] = lambda saved: saved
) -> ResponseReturnValue:
    """As with a form, only the what-if's own edits are stored, on top of what others have saved since."""
    name = request.form.get("profile", "")

    def edit(draft: Draft) -> None:
        stored, opened = draft.find(Profile, name), subject.opened
        if opened is None:
            raise ConflictError(
                f"The profile {name!r} is not the one that this what-if started from. Save it as a new one."
            )
        merged = merge_into(draft, opened, opened.but(context=subject.profile.context), subject.opened_at)
        if merged.name != stored.name:
            raise ConflictError(f"The profile that this what-if started from is now called {merged.name!r}.")
        saved = finish(merged)
        draft.put(_amended(draft.base, stored, saved) if "amend" in request.form else saved)

    try:
        then = url_for("resolve.index", profile=name)
        return confirm(edit, title, then, can_amend=True, **_way_back(subject))
    except MergeConflictError as clash:
        assert isinstance(clash.merged, Profile)
        both = Subject(clash.merged.context, snapshot().revision)
        return resolve_page(both, status=409, conflicts=clash.conflicts)


def _amended(policy: Policy, stored: Profile, edited: Profile) -> Profile:
    """The edited profile, with its contract brought into line wherever the edit breaks it."""
    was, now = Decision.of_profile(policy, stored), Decision.of_profile(policy, edited)
    if is_locked(stored.expect, was):
        edited = edited.but(expect=locked(edited.expect, now))
    broken_already = {term.key for term in broken_terms(stored.expect, was)}
    tools = {term.tool for term in broken_terms(edited.expect, now) if term.key not in broken_already}
    for tool in sorted(filter(now.verdict, tools)):
        edited = grants.amended(policy, edited, tool)
    return edited


def _way_back(subject: Subject) -> dict[str, Any]:
    """Where the review's Cancel goes."""
    return {"back": subject.url(), "back_posts": subject.what_if and not subject.what_if.fits_a_url}
