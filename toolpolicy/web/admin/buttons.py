"""The resolve view's buttons. Each works out an edit to a profile and takes it to the review."""

from collections.abc import Callable
from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...policy.decide.contracts import locked
from ...policy.decide.decision import Decision
from ...policy.edit import grants
from ...policy.edit.draft import Draft
from ...policy.model.policy import Policy
from ...policy.model.records import Profile
from ..access import needs
from . import what_if
from .review import confirm
from .search import FILTERS
from .view import View

Revise = Callable[[Policy, Profile], Profile]


def _revise(revise: Revise, title: str, **extras: object) -> ResponseReturnValue:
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
        return _revise(revise, title, can_amend="amend" not in request.form)

    @expose("/lock", methods=("POST",))
    @needs("editor")
    def lock(self) -> ResponseReturnValue:
        def revise(policy: Policy, stored: Profile) -> Profile:
            return stored.but(expect=locked(stored.expect, Decision.of_profile(policy, stored)))

        return _revise(revise, f"Lock the answer of {request.form.get('profile', '')}")

    @expose("/keep", methods=("POST",))
    @needs("editor")
    def keep(self) -> ResponseReturnValue:
        """Save a what-if to its profile, or as a new one."""
        profile, changed = request.form.get("profile", ""), request.form.get("what_if", "")
        back = url_for("resolve.index", profile=profile, what_if=changed)
        if "new_name" not in request.form:
            return _revise(
                lambda _, stored: what_if.applied(stored, changed),
                f"Save the what-if to {profile}",
                back=back,
            )
        new = Profile.parse({"name": request.form["new_name"]})

        def edit(draft: Draft) -> None:
            draft.add(new.but(context=what_if.applied(draft.find(Profile, profile), changed).context))

        return confirm(
            edit, f"Save the what-if as {new.name}", url_for("resolve.index", profile=new.name), back=back
        )
