"""The inbox: the calls that wait for an approver."""

from contextlib import suppress
from datetime import UTC, datetime

from flask import abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose
from sqlalchemy import ColumnElement, Connection, func

from ...activity.suggesting.lasting import Lasting, lasting
from ...base.errors import AccessDeniedError, ConflictError, DatabaseUnavailableError
from ...base.words import quoted
from ...policy.decide.counting import LIMIT_REACHED
from ...policy.model.records import Guardrail
from ...policy.rules.call import Call
from ...service import approvals
from ...store.activity import reading
from ...store.runs import approval_requests as requests
from ...store.runs.approval_requests import ApprovalRequest
from ..access import needs
from ..state import can, recorded, service, snapshot, user
from .review import confirm
from .view import View

MOST_LISTED = 200
STEPS_SHOWN = 10


def _listed(*conditions: ColumnElement[bool], most: int) -> list[ApprovalRequest]:
    """Newest first, those that this user may see."""
    if can("viewer"):
        return approvals.listed(service(), *conditions, most=most)
    return approvals.listed_own(service(), user(), *conditions, most=most)


def _find(id: str) -> ApprovalRequest:
    """To a member, another's request is as unknown as one that does not exist."""
    found = _listed(requests.c.id == id, most=1) if id.isalnum() else []
    whose = "" if can("viewer") else " that you may answer"
    return found[0] if found else abort(404, f"There is no request {quoted(id)}{whose}.")


def _steps_before(one: ApprovalRequest) -> list[reading.Row] | None:
    """Oldest first, and one more than are shown. Another caller may use the same id for a run of its own."""
    if not one.run:
        return None
    run = reading.Selection(None, None, one.caller, one.run, None, 0, one.created_at.timestamp())

    def read(connection: Connection) -> list[reading.Row]:
        rows = reading.find(connection, run.conditions(connection), STEPS_SHOWN + 1)
        return reading.with_requests(connection, rows[::-1], service().now())

    return recorded(read)


def _lasting(one: ApprovalRequest) -> Lasting:
    policy = snapshot().policy
    for reason in one.reasons:
        guardrail = policy.get(Guardrail, reason.get("guardrail") or "")
        if reason["code"] == LIMIT_REACHED or (guardrail and guardrail.after):
            return Lasting(
                obstacle="It was asked because of earlier calls. To change that, edit the guardrail."
            )
    rest = {key: one.call.get(key) for key in ("base", "cwd", "home", "real_paths", "facts")}
    return lasting(policy, one.profile, Call(one.tool, one.call["arguments"], **rest))


def count_to_answer() -> int:
    """The number in the menu. If it cannot be read, the page is still shown."""
    with suppress(DatabaseUnavailableError):
        return approvals.count_for(service(), user())
    return 0


class ApprovalsView(View):
    in_menu_for = "member"

    @expose("/")
    @needs("member")
    def index(self) -> str:
        """With `opened`, it still lists what was waiting at that time, so that an open page loses no row."""
        now, c = service().now(), requests.c
        opened = datetime.fromtimestamp(
            min(max(request.args.get("opened", now.timestamp(), type=int), 0), now.timestamp()), UTC
        )
        if "all" in request.args:
            found = _listed(most=MOST_LISTED + 1)
        else:
            ended = func.coalesce(c.answered_at, c.closed_at, c.expires_at)
            found = approvals.listed_for(
                service(), user(), c.expires_at > opened, ended > opened, most=MOST_LISTED + 1
            )
        return self.render(
            "approvals/index.html",
            requests=found[:MOST_LISTED],
            has_more=len(found) > MOST_LISTED,
            opened=int(opened.timestamp()),
        )

    @expose("/<id>")
    @needs("member")
    def one(self, id: str) -> str:
        one = _find(id)
        with service().database.reading() as connection:
            is_approver = approvals.is_approver(connection, user(), one)
        return self.render(
            "approvals/one.html",
            one=one,
            is_approver=is_approver,
            sees_call=is_approver or user().sees_values,
            steps=_steps_before(one) if can("viewer") else None,
            most_steps=STEPS_SHOWN,
            longest_note=approvals.LONGEST_NOTE,
            lasting=_lasting(one) if can("editor") and one.state != "declined" else None,
        )

    @expose("/<id>/state")
    @needs("member")
    def state(self, id: str) -> str:
        """The parts of a request's page that can change while it is open."""
        return self.render("approvals/state.html", one=_find(id))

    @expose("/<id>/answer", methods=("POST",))
    @needs("member")
    def answer(self, id: str) -> ResponseReturnValue:
        note = request.form.get("note", "").replace("\r\n", "\n")
        given = approvals.Answer.parse({"id": _find(id).id, "state": request.form.get("state"), "note": note})
        try:
            approvals.answer(service(), user(), given)
        except AccessDeniedError as error:
            abort(403, str(error))
        except ConflictError:
            one = _find(id)
            is_repeat = (one.answered_by, one.state == "declined") == (user().name, given.state == "declined")
            if not is_repeat:
                flash("Your answer was not taken, because the request was no longer waiting.", "bad")
        return redirect(url_for(".one", id=id))

    @expose("/<id>/allow", methods=("POST",))
    @needs("editor")
    def allow(self, id: str) -> ResponseReturnValue:
        found = _lasting(one := _find(id))
        if not found.exceptions:
            flash(found.obstacle, "warn")
            return redirect(url_for(".one", id=id))
        title = f"Add an exception for {one.tool} in {one.profile}"
        return confirm(found.edit, title, url_for(".one", id=id), warnings=found.sentences)
