"""Letting a call run. Every enforcer asks this once, as its last step before the tool."""

from typing import NamedTuple

from sqlalchemy import Connection

from ..answers.admission import ALREADY_ADMITTED, refused, settled
from ..answers.values import Check
from ..policy.decide.decision import Decision
from ..policy.decide.request import AdmitRequest
from ..store import approval_requests, used_approvals
from ..store.snapshot import Snapshot
from . import scope
from .asking import decide, judged, snapshot_for
from .caller import Caller
from .requesting import Requesting
from .service import Service


class _Admission(NamedTuple):
    decision: Decision
    answer: Check
    visible: bool
    is_news: bool = True  # false for a call that waits on, or that was admitted and whose reply was lost
    has_approvers: bool = False


def admit(
    service: Service, caller: Caller, request: AdmitRequest, idempotency_key: str | None = None
) -> Check:
    """Whether to run a call now. A request that is sent again with its `idempotency_key` spends once."""
    database = service.database
    admission = _judge(snapshot_for(service, caller, request), request)
    must_write = bool(admission.answer) and request.uses_approval
    if admission.has_approvers:
        requesting = Requesting(
            service, caller, request, admission.decision, admission.answer, idempotency_key
        )
        with database.reading(since=approval_requests.SINCE) as connection:
            outcome = requesting.as_it_stands(connection)
        must_write = outcome is None
        admission = admission._replace(**outcome._asdict()) if outcome else admission
    if must_write:
        since = approval_requests.SINCE if admission.has_approvers else used_approvals.SINCE
        with database.reading() if request.dry_run else database.writing(since=since) as connection:
            admission = _spend(service, connection, caller, request, idempotency_key)
    if not request.dry_run and admission.is_news:
        # With approvers, the runtime's word for a yes counts for nothing, and is not recorded as if it did.
        said = request.but(approval=None) if admission.has_approvers else request
        service.recorder.record(caller, said, admission.decision, admission.answer)
    if caller.is_bound and not admission.visible:
        return scope.no_such_tool(admission.answer.revision, request.tool)
    return admission.answer


def _judge(snapshot: Snapshot, request: AdmitRequest) -> _Admission:
    decision = decide(snapshot, request)
    check, visible = judged(snapshot, decision, request)
    # A runtime may refuse a call that has approvers, but not approve it.
    if check.approvers and request.approval != "declined" and not request.withheld:
        return _Admission(decision, check, visible, has_approvers=True)
    return _Admission(decision, settled(check, request), visible)


def _spend(
    service: Service,
    connection: Connection,
    caller: Caller,
    request: AdmitRequest,
    idempotency_key: str | None,
) -> _Admission:
    # The policy may have changed during the wait for the lock, so the call is judged again under it.
    admission = _judge(service.reader.load(connection), request)
    if admission.has_approvers:
        requesting = Requesting(
            service, caller, request, admission.decision, admission.answer, idempotency_key
        )
        return admission._replace(**requesting.settle(connection)._asdict())
    if not admission.answer or not request.uses_approval:
        return admission
    key = used_approvals.digest(caller.name, request.run, request.call)
    # A key stands for one request, so it lets no other arguments through.
    attempt = used_approvals.digest(idempotency_key, request.to_document()) if idempotency_key else None
    earlier = used_approvals.find(connection, key)
    if earlier is None:
        if not request.dry_run:
            used_approvals.add(connection, key, attempt, service.now())
        return admission
    if attempt and earlier.attempt == attempt:
        return admission._replace(is_news=False)
    return admission._replace(answer=refused(admission.answer, ALREADY_ADMITTED))
