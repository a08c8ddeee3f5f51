"""Letting a call run. Every enforcer asks this once, as its last step before the tool.

A call is judged up to three times, and goes no further than it must: by the policy alone, then with what the
database remembers, and last under the write lock, so that judging and spending are one transaction.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from ..answers.admission import ALREADY_ADMITTED, RUN_STOPPED, is_presumed_to_run, refused, settled
from ..answers.from_decision import check_of
from ..answers.values import Check
from ..base.errors import DatabaseUnavailableError
from ..policy.decide.calls import CallVerdict, judge
from ..policy.decide.decision import Decision
from ..policy.decide.request import AdmitRequest
from ..store.runs import approval_requests, memory, used_approvals
from ..store.snapshot import Snapshot
from . import scope
from .asking import decide, judged, snapshot_for
from .caller import Caller
from .remembering import Remembering, keep_alive
from .requesting import Requesting
from .resending import digest
from .service import Service


class _Admission(NamedTuple):
    decision: Decision
    verdict: CallVerdict
    answer: Check
    is_news: bool = True  # false if the activity has it already: it is still waiting, or was sent again
    has_approvers: bool = False
    has_past: bool = False  # its answer depends on what was done before, or it must be remembered itself


def admit(
    service: Service, caller: Caller, request: AdmitRequest, idempotency_key: str | None = None
) -> Check:
    """Whether to run a call now. A request that is sent again with its `idempotency_key` spends once."""
    snapshot = snapshot_for(service, caller, request)
    admission = _by_policy(snapshot, request)
    if request.run and admission.decision.remembers_runs and not request.dry_run:
        keep_alive(service, snapshot, caller.name, request.run)
    if admission.has_past or admission.has_approvers or (admission.answer and request.uses_approval):
        admission = _Admitting(service, caller, request, idempotency_key).finish(snapshot, admission)
    if not request.dry_run and admission.is_news:
        # With approvers, the runtime's word for a yes counts for nothing, and is not recorded as if it did.
        said = request.but(approval=None) if admission.has_approvers else request
        service.recorder.record(caller, said, admission.decision, admission.answer)
    return scope.as_told(caller, request, admission.answer, admission.verdict.visible)


def _by_policy(snapshot: Snapshot, request: AdmitRequest) -> _Admission:
    decision = decide(snapshot, request)
    check, verdict = judged(snapshot, decision, request)
    if request.run in snapshot.stopped:
        return _Admission(decision, verdict, refused(check, RUN_STOPPED))
    admission = _with_runtimes_word(decision, verdict, check, request)
    may_run = check.action != "forbidden" and not request.is_refused_by_runtime
    return admission._replace(has_past=True) if verdict.remembered and may_run else admission


def _with_runtimes_word(
    decision: Decision, verdict: CallVerdict, check: Check, request: AdmitRequest
) -> _Admission:
    """A runtime may refuse a call that has approvers, but not approve it."""
    if check.approvers and not request.is_refused_by_runtime:
        return _Admission(decision, verdict, check, has_approvers=True)
    return _Admission(decision, verdict, settled(check, request))


class _Admitting:
    """One call that needs the database."""

    def __init__(
        self, service: Service, caller: Caller, request: AdmitRequest, idempotency_key: str | None
    ) -> None:
        self._service, self._caller, self._request = service, caller, request
        self._idempotency_key = idempotency_key
        # A key stands for one request, so it lets no other arguments through.
        self._attempt = idempotency_key and digest(caller.name, idempotency_key, request.to_document())

    def finish(self, snapshot: Snapshot, admission: _Admission) -> _Admission:
        if admission.has_past and not admission.verdict.needs_admit:
            # Only guardrails that watch would remember it, and those refuse nothing.
            with suppress(DatabaseUnavailableError):
                return self._read_and_write(snapshot, admission)
            admission = admission._replace(has_past=False)
        return self._read_and_write(snapshot, admission)

    def _read_and_write(self, snapshot: Snapshot, admission: _Admission) -> _Admission:
        database, since = self._service.database, _schema_needed(admission)
        if not self._is_likely_to_spend(admission):
            with database.reading() as connection:
                if known := self._settle(connection, snapshot, admission, is_locked=False):
                    return known
        with database.writing(since=since, often=True) as connection:
            # The policy may have changed during the wait for the lock, so the call is judged again under it.
            if (latest := self._service.reader.renewed(connection, snapshot)) is not snapshot:
                snapshot, admission = latest, _by_policy(latest, self._request)
            written = self._settle(connection, snapshot, admission, is_locked=True)
        assert written
        return written

    def _is_likely_to_spend(self, admission: _Admission) -> bool:
        """Such a call goes straight to the lock, since a first look without it would only be more work."""
        always_counted = any(one.limits and not one.after for one in admission.verdict.remembered)
        may_run = bool(admission.answer) or is_presumed_to_run(admission.answer)
        return always_counted and may_run and not self._request.dry_run

    def _settle(
        self, connection: Connection, snapshot: Snapshot, admission: _Admission, *, is_locked: bool
    ) -> _Admission | None:
        """The answer. None if giving it takes a write, and the lock is not held."""
        request, decision = self._request, admission.decision
        if not admission.has_past:
            return self._with_approval(connection, admission, is_locked=is_locked)
        run = Remembering(connection, self._service.now(), self._caller, request, decision, self._attempt)
        if action := run.earlier_action():
            reasons = admission.verdict.reasons if action == "preview" else ()
            answer = settled(replace(admission.answer, action=action, reasons=reasons), request)
            return admission._replace(answer=answer, is_news=False)
        verdict = judge(decision, request.tool_call, past=run.past)
        admission = _with_runtimes_word(decision, verdict, check_of(verdict, snapshot.revision), request)
        approved = self._with_approval(connection, admission, is_locked=is_locked)
        if approved is None or request.dry_run or not approved.is_news:
            return approved
        writes = run.writes(verdict, approved.answer)
        if writes and not is_locked:
            return None
        for write in writes:
            write()
        return approved

    def _with_approval(
        self, connection: Connection, admission: _Admission, *, is_locked: bool
    ) -> _Admission | None:
        """Ask approvers, or use an approval up. None if that takes a write, and the lock is not held."""
        service, caller, request = self._service, self._caller, self._request
        if admission.has_approvers:
            asking = Requesting(
                service, caller, request, admission.decision, admission.answer, self._idempotency_key
            )
            outcome = asking.settle(connection) if is_locked else asking.as_it_stands(connection)
            return outcome and admission._replace(**outcome._asdict())
        if not (admission.answer and request.uses_approval):
            return admission
        if not (is_locked or request.dry_run):
            return None
        key = digest(caller.name, request.run, request.call)
        earlier = used_approvals.find(connection, key)
        if earlier is None:
            if not request.dry_run:
                used_approvals.add(connection, key, self._attempt, service.now())
            return admission
        if self._attempt and earlier.attempt == self._attempt:
            return admission._replace(is_news=False)
        return admission._replace(answer=refused(admission.answer, ALREADY_ADMITTED))


def _schema_needed(admission: _Admission) -> str:
    if admission.has_past:
        return str(memory.SINCE)
    return str(approval_requests.SINCE if admission.has_approvers else used_approvals.SINCE)
