"""Admitting a call that has approvers: opening its request, finding it again, and using its approval."""

import json
import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from ..activity.masking.shown import without_credentials
from ..answers.admission import NEEDS_APPROVER, declined_by_approver, refused
from ..answers.values import Approval, Check
from ..base.fields import key_of, plain
from ..base.shapes import Json
from ..base.times import iso
from ..policy.decide.calls import tools_meant
from ..policy.decide.counting import LIMIT_REACHED
from ..policy.decide.decision import Decision
from ..policy.decide.reasons import Reason
from ..policy.decide.request import AdmitRequest
from ..store.accounts.tables import tokens
from ..store.events import announce
from ..store.revisions.tables import revision_impacts
from ..store.runs import approval_requests as requests
from ..store.runs.approval_requests import ApprovalRequest
from .caller import Caller
from .resending import RESENT_WITHIN, digest
from .service import Service

MOST_PENDING = 50  # for one caller
LARGEST_CALL = 256 * 1024  # characters of JSON

_SHOWN = ("source", "arguments", "base", "cwd", "home", "real_paths", "facts")
_ABOUT_THE_RUN = ("context", "only", "without", "access_level", "runtime_tools", "required_tools")
_CANNOT_BE_SHOWN = Reason(
    "too_large_to_approve",
    f"An approver must see the whole call, and this one is over {LARGEST_CALL:,} characters or is not JSON.",
    "Make several smaller calls.",
)
_TOO_MANY = Reason(
    "too_many_pending",
    f"This caller has {MOST_PENDING} calls waiting for an approver. Try again when some are answered.",
    "Answer the caller's requests.",
)


class Outcome(NamedTuple):
    answer: Check
    is_news: bool = True  # false if the activity has it already: it is still waiting, or was sent again


def url_of(service: Service, id: str) -> str:
    """Only a path, if the server's public address is not set."""
    return f"{service.settings.public_url}/admin/approvals/{id}"


class Requesting:
    """One call whose `check` is a preview with approvers."""

    def __init__(
        self,
        service: Service,
        caller: Caller,
        request: AdmitRequest,
        decision: Decision,
        check: Check,
        idempotency_key: str | None,
    ) -> None:
        self._service, self._caller, self._request, self._check = service, caller, request, check
        self._profile, self._now = decision.profile, service.now()
        self._call = _as_json(request)
        run = {name: plain(getattr(request, name)) for name in _ABOUT_THE_RUN}
        who = (caller.name, caller.is_token, request.run, decision.profile, run)
        self._key = digest(*who, check.tool, json.dumps(self._call, sort_keys=True))
        definitions = [verdict.tool.definition for verdict in tools_meant(decision, request.tool_call)]
        self._terms = digest(plain(tuple(definitions)), check.approvers)
        self._attempt = digest(idempotency_key, self._key) if idempotency_key else None

    def as_it_stands(self, connection: Connection) -> Outcome | None:
        """The answer, if giving it changes nothing. Agents that wait ask often, and take no lock for it."""
        if self._call is None:
            return Outcome(refused(self._check, _CANNOT_BE_SHOWN))
        known = self._known(connection)
        if used := next(filter(self._is_resent, known), None):
            return Outcome(self._admitted(used), is_news=False)
        if declined := next((one for one in known if one.state == "declined"), None):
            answer = refused(self._check, declined_by_approver(declined.note))
            return Outcome(replace(answer, approval=self._approval(declined)))
        current = next((one for one in known if self._holds(connection, one)), None)
        if current and current.state == "pending":
            return Outcome(self._waiting(current), is_news=False)
        if self._request.dry_run:
            return Outcome(self._admitted(current) if current else self._waiting(None))
        return None

    def settle(self, connection: Connection) -> Outcome:
        """Under the write lock: use the approval, or else ask."""
        if outcome := self.as_it_stands(connection):
            return outcome
        for one in self._known(connection):
            if self._holds(connection, one):
                requests.update(connection, one.id, state="used", closed_at=self._now, attempt=self._attempt)
                return Outcome(self._admitted(replace(one, state="used")))
            if one.state in ("pending", "approved"):
                requests.update(connection, one.id, state="cancelled", closed_at=self._now)
        if requests.count_pending(connection, self._now, self._caller.name) >= MOST_PENDING:
            return Outcome(refused(self._check, _TOO_MANY))
        requests.add(connection, opened := self._new(connection))
        announce.approval_requested(connection, opened)
        return Outcome(self._waiting(opened))

    def _known(self, connection: Connection) -> list[ApprovalRequest]:
        conditions = requests.c.key == self._key, requests.c.expires_at > self._now
        return requests.newest(connection, self._now, *conditions)

    def _is_resent(self, one: ApprovalRequest) -> bool:
        """Whether this very request used it a moment ago, so that its reply must have been lost."""
        is_recent = one.closed_at is not None and self._now - one.closed_at < RESENT_WITHIN
        return self._attempt is not None and one.attempt == self._attempt and is_recent

    def _holds(self, connection: Connection, one: ApprovalRequest) -> bool:
        """Whether it is still open, and about the tool as it is now."""
        if one.state not in ("pending", "approved") or one.terms != self._terms:
            return False
        # Its approver was not asked about a limit that has filled up since.
        reached = (_why(reason) for reason in self._check.reasons if reason.code == LIMIT_REACHED)
        if _limits_reached(reached) - _limits_reached(one.reasons):
            return False
        if one.profile is None or one.revision == self._check.revision:
            return True
        # A tool that was withdrawn or changed in between voids it, even if that was undone.
        c = revision_impacts.c
        since = select(c.lost, c.redefined).where(
            c.profile_key == key_of(one.profile), c.revision > one.revision
        )
        return not any(one.tool in json.loads(names) for row in connection.execute(since) for names in row)

    def _new(self, connection: Connection) -> ApprovalRequest:
        caller, check, call = self._caller, self._check, self._call or {}
        owner = select(tokens.c.owner).where(tokens.c.name == caller.name)
        return ApprovalRequest(
            id=secrets.token_hex(6),
            key=self._key,
            terms=self._terms,
            state="pending",
            caller=caller.name,
            owner=connection.scalar(owner) if caller.is_token else None,
            run=self._request.run,
            profile=self._profile,
            tool=check.tool,
            call=call
            | {name: without_credentials(call[name]) for name in ("arguments", "facts") if name in call},
            reasons=list(map(_why, check.reasons)),
            approvers=check.approvers,
            revision=check.revision,
            created_at=self._now,
            expires_at=self._now + timedelta(hours=self._service.settings.approval_hours),
        )

    def _approval(self, one: ApprovalRequest) -> Approval:
        return Approval(one.id, one.state, url_of(self._service, one.id), iso(one.expires_at.timestamp()))

    def _waiting(self, one: ApprovalRequest | None) -> Check:
        reasons = (*self._check.reasons, NEEDS_APPROVER)
        return replace(self._check, reasons=reasons, approval=self._approval(one) if one else None)

    def _admitted(self, one: ApprovalRequest) -> Check:
        return replace(self._check, action="direct", reasons=(), approval=self._approval(one))


def _as_json(request: AdmitRequest) -> Json | None:
    """What an approver is to see of the call, or None if that could not be all of it."""
    given = {name: value for name in _SHOWN if (value := getattr(request, name)) or name == "arguments"}
    try:
        text = json.dumps(
            given | {"arguments": request.arguments and dict(request.arguments)}, allow_nan=False
        )
    except (TypeError, ValueError, RecursionError):
        return None
    if len(text) > LARGEST_CALL:
        return None
    return dict(json.loads(text))


def _limits_reached(reasons: Iterable[Json]) -> Counter[str]:
    return Counter(why["guardrail"] for why in reasons if why["code"] == LIMIT_REACHED)


def _why(reason: Reason) -> Json:
    """A reason quotes the call, and so may quote a credential."""
    why = {"code": reason.code, "message": without_credentials(reason.message)}
    return why | (
        {"guardrail": reason.place.name} if reason.place and reason.place.kind == "guardrail" else {}
    )
