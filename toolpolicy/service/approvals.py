"""Reading and answering the requests for approval."""

from dataclasses import replace
from functools import cache
from typing import Literal

from sqlalchemy import ColumnElement, Connection

from ..base.errors import AccessDeniedError, ConflictError, UnknownRecordError, invalid
from ..base.fields import Model, Name, Text
from ..base.words import quoted
from ..policy.decide.approvers import may_answer
from ..store.accounts.users import groups_of
from ..store.events import audit
from ..store.runs import approval_requests as requests
from ..store.runs.approval_requests import ApprovalRequest
from .caller import Caller
from .service import Service

LONGEST_NOTE = 1_000


class Answer(Model):
    id: Name
    state: Literal["approved", "declined"]
    note: Text = ""  # for the model
    author: Name | None = None  # whoever holds the database may give any name


def listed(
    service: Service, *conditions: ColumnElement[bool], most: int | None = None
) -> list[ApprovalRequest]:
    """Newest first, whoever may answer them."""
    with service.database.reading() as connection:
        return requests.newest(connection, service.now(), *conditions, most=most)


def listed_for(
    service: Service, user: Caller, *conditions: ColumnElement[bool], most: int
) -> list[ApprovalRequest]:
    """Oldest first, those of which a signed-in user is an approver."""
    with service.database.reading() as connection:
        ids = _ids_for(connection, user, *conditions)[:most]
        return requests.newest(connection, service.now(), requests.c.id.in_(ids))[::-1]


def listed_own(
    service: Service, user: Caller, *conditions: ColumnElement[bool], most: int
) -> list[ApprovalRequest]:
    """Newest first, those that a signed-in user may answer or has answered."""
    with service.database.reading() as connection:
        ids = _ids_for(connection, user, *conditions)[-most:]
        own = requests.c.id.in_(ids) | (requests.c.answered_by == user.name)
        return requests.newest(connection, service.now(), own, *conditions, most=most)


def count_for(service: Service, user: Caller) -> int:
    """How many requests wait for a signed-in user's answer."""
    with service.database.reading() as connection:
        return len(_ids_for(connection, user, requests.is_pending(service.now())))


def _ids_for(connection: Connection, user: Caller, *conditions: ColumnElement[bool]) -> list[str]:
    found = requests.who_is_asked(connection, *conditions)
    groups = groups_of(connection, user.name) if found else []
    may = cache(lambda lists, owner: may_answer(lists, user.name, groups, owner))
    return [id for id, lists, owner in found if may(lists, owner)]


def is_approver(connection: Connection, caller: Caller, request: ApprovalRequest) -> bool:
    """No token is, since an agent may hold it. Whoever holds the database is, as they can do anything."""
    if caller.is_token or caller.can("owner"):
        return not caller.is_token
    return may_answer(request.approvers, caller.name, groups_of(connection, caller.name), request.owner)


def answer(service: Service, caller: Caller, given: Answer) -> ApprovalRequest:
    """The first answer stands. Raises ConflictError for a request that is no longer pending."""
    if len(given.note) > LONGEST_NOTE:
        raise invalid("note", f"is longer than the limit of {LONGEST_NOTE:,} characters")
    with service.database.writing(since=requests.SINCE) as connection:
        now = service.now()
        found = requests.newest(connection, now, requests.c.id == given.id)
        if not found:
            raise UnknownRecordError(f"There is no request {quoted(given.id)}.")
        if not is_approver(connection, caller, request := found[0]):
            raise AccessDeniedError("You are not among those who may answer this request.")
        if request.state != "pending":
            raise ConflictError(f"The request {request.id} {fate_of(request)}.")
        by = given.author if given.author and caller.can("owner") else caller.name
        note = given.note.strip() or None
        requests.update(connection, request.id, state=given.state, answered_by=by, answered_at=now, note=note)
        about = {"tool": request.tool, "state": given.state, "caller": request.caller}
        audit.note(connection, now, by, "approval.answered", request.id, **about)
    return replace(request, state=given.state, answered_by=by, answered_at=now, note=note)


def fate_of(request: ApprovalRequest) -> str:
    """It continues a sentence that begins with the request."""
    answered = f"was {'declined' if request.state == 'declined' else 'approved'} by {request.answered_by}"
    if request.state in ("approved", "declined"):
        return answered
    later = {
        "pending": "is waiting for an answer",
        "used": "has been used",
        "expired": "has expired",
        "cancelled": "was cancelled",
    }[request.state]
    return f"{answered}, and {later}" if request.answered_by else later
