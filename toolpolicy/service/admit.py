"""Letting a call run. Every enforcer asks this once, as its last step before the tool."""

from typing import NamedTuple

from sqlalchemy import Connection

from ..answers.admission import ALREADY_ADMITTED, refused, settled
from ..answers.values import Check
from ..policy.decide.decision import Decision
from ..policy.decide.request import AdmitRequest
from ..store import used_approvals
from ..store.snapshot import Snapshot
from . import scope
from .asking import decide, judged, snapshot_for
from .caller import Caller
from .service import Service


class _Admission(NamedTuple):
    decision: Decision
    answer: Check
    visible: bool
    is_resent: bool = False  # the same request was admitted before, and its reply was lost


def admit(
    service: Service, caller: Caller, request: AdmitRequest, idempotency_key: str | None = None
) -> Check:
    """Whether to run a call now. A request that is sent again with its `idempotency_key` spends once."""
    admission = _judge(snapshot_for(service, caller, request), request)
    if admission.answer and request.uses_approval:
        database = service.database
        begin = database.reading() if request.dry_run else database.writing(since=used_approvals.SINCE)
        with begin as connection:
            admission = _use_approval(service, connection, caller, request, idempotency_key)
    if not request.dry_run and not admission.is_resent:
        service.recorder.record(caller, request, admission.decision, admission.answer)
    if caller.is_bound and not admission.visible:
        return scope.no_such_tool(admission.answer.revision, request.tool)
    return admission.answer


def _judge(snapshot: Snapshot, request: AdmitRequest) -> _Admission:
    decision = decide(snapshot, request)
    check, visible = judged(snapshot, decision, request)
    return _Admission(decision, settled(check, request), visible)


def _use_approval(
    service: Service,
    connection: Connection,
    caller: Caller,
    request: AdmitRequest,
    idempotency_key: str | None,
) -> _Admission:
    # The policy may have changed during the wait for the lock, so the call is judged again under it.
    admission = _judge(service.reader.load(connection), request)
    if not admission.answer:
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
        return admission._replace(is_resent=True)
    return admission._replace(answer=refused(admission.answer, ALREADY_ADMITTED))
