"""Asking the person, through the client, to approve one call."""

import hashlib
import json
import secrets
from collections.abc import Awaitable
from time import monotonic
from typing import Any, NamedTuple, Protocol

from mcp import MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from ..answers.admission import is_for_user
from ..answers.values import Check
from ..base.visible import escaped
from ..policy.decide.counting import LIMIT_REACHED
from ..policy.decide.reasons import AFTER_A_CALL, Reason
from ..policy.model.records import Origin
from .runs import RequestContext

LIFETIME = 15 * 60  # seconds for which a question can be answered
MOST_OPEN_QUESTIONS = 1000
_KEY = "approval"
_NO_FIELDS = {"type": "object", "properties": {}}


class Admit(Protocol):
    """`admit` for one call."""

    def __call__(self, *, approval: str | None, can_ask: bool) -> Awaitable[Check]: ...


class ElicitedCall(NamedTuple):
    """All that an approval covers."""

    name: str
    origin: Origin | None  # None for a tool that does not come from another server
    arguments: dict[str, Any] | None

    @property
    def digest(self) -> str:
        facts = [self.name, self.origin and dict(self.origin), self.arguments]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    def question(self, check: Check) -> str:
        where = f", on the server {self.origin.source}" if self.origin else ""
        # A rule may have a message of its own, so it is the fix that is sure to name the rule.
        causes = [f"{reason.message} {reason.fix}" for reason in about_the_call(check)]
        lines = json.dumps(self.arguments or {}, indent=2, ensure_ascii=False).split("\n")
        parts = [f"Allow this call to {self.name}{where}?", *map(_visible, causes)]
        return "\n\n".join([*parts, "\n".join(map(_visible, lines))])


def about_the_call(check: Check) -> list[Reason]:
    """The reasons that come from its arguments or from its run's past, and do not hold for every call."""
    return [
        reason
        for reason in check.reasons
        if reason.code in ("rule_failed", LIMIT_REACHED) or reason.message.startswith(AFTER_A_CALL)
    ]


def _visible(line: str) -> str:
    """The person must see what will be sent, so nothing is cut, and nothing invisible stays so."""
    return escaped(line, lambda char: json.dumps(char)[1:-1])


def _can_ask(context: RequestContext) -> bool:
    form = types.ElicitationCapability(form=types.FormElicitationCapability())
    return context.session.check_client_capability(types.ClientCapabilities(elicitation=form))


class Elicitations:
    """Revision 2025-11-25 asks while the call waits. 2026-07-28 returns the question, and is called again.

    There, the state that the client hands back is a random ticket that is good once, for one call.
    """

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, float]] = {}

    async def admit(
        self,
        call: ElicitedCall,
        params: types.CallToolRequestParams,
        context: RequestContext | None,
        admit: Admit,
    ) -> Check | types.InputRequiredResult:
        """Admit a call, and ask the client's user if need be. A `preview` answer waits for an approver."""
        can_ask = context is not None and _can_ask(context)
        check = await admit(approval=self._answer_in(params, call), can_ask=can_ask)
        if not is_for_user(check) or context is None:
            return check
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return self._question_for_client(call, check)
        try:
            answer = await context.session.elicit_form(call.question(check), _NO_FIELDS, context.request_id)
        except (MCPError, ValidationError):  # the client failed to ask
            return await admit(approval="declined", can_ask=False)
        return await admit(approval=_approval(answer), can_ask=False)

    def _question_for_client(self, call: ElicitedCall, check: Check) -> types.InputRequiredResult:
        if len(self._open) >= MOST_OPEN_QUESTIONS:
            del self._open[next(iter(self._open))]
        ticket = secrets.token_urlsafe(32)
        self._open[ticket] = (call.digest, monotonic() + LIFETIME)
        form = types.ElicitRequestFormParams(message=call.question(check), requested_schema=_NO_FIELDS)
        return types.InputRequiredResult(
            input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=ticket
        )

    def _answer_in(self, params: types.CallToolRequestParams, call: ElicitedCall) -> str | None:
        """The answer that this request brings, if it is to an open question about this very call."""
        digest, expiry = self._open.pop(params.request_state or "", ("", 0))
        response = (params.input_responses or {}).get(_KEY)
        if not isinstance(response, types.ElicitResult) or digest != call.digest or monotonic() > expiry:
            return None
        return _approval(response)


def _approval(answer: types.ElicitResult) -> str:
    return "approved" if answer.action == "accept" else "declined"
