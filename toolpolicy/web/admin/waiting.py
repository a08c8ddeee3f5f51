"""Accepting or rejecting, one by one, the definitions that have changed at their source."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import ConflictError
from ...service.changes import ChangeRequest
from ...store import waiting
from ..access import needs
from ..state import service, snapshot, user, waiting_definitions
from .links import Page
from .review import confirm
from .view import View


class WaitingView(View):
    @expose("/")
    @needs("viewer")
    def index(self) -> str:
        found = sorted(waiting_definitions(), key=lambda one: one.rejected)
        return self.render("waiting.html", waiting=Page(found, 25))

    @expose("/decide", methods=("POST",))
    @needs("editor")
    def decide(self) -> ResponseReturnValue:
        [one] = picked = waiting.chosen(service().database, snapshot().policy, [request.form.get("name", "")])
        if one.drift.offer.fingerprint != request.form.get("fingerprint"):
            raise ConflictError(f"The source has changed {one.name} again. Look at the new difference first.")
        if one.rejected and "was_rejected" not in request.form:
            who, why = one.rejected_by or "Someone", one.rejected_because
            raise ConflictError(
                f"{who} has rejected this definition of {one.name} since your page was opened"
                + (f": {why}" if why else ".")
            )
        if "reject" not in request.form:
            return confirm(
                waiting.accepting(picked), f"Accept the new definition of {one.name}", url_for(".index")
            )
        because = ChangeRequest.parse({"message": request.form.get("reason", "")}).message
        is_kept = waiting.reject(service().database, picked, user().name, because)
        flash(f"Rejected. {one.name} keeps its approved definition.")
        if not is_kept:
            flash("Who, when and why were not kept, because the database has not been upgraded.", "warn")
        return redirect(url_for(".index"))
