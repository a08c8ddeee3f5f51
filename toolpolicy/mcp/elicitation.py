"""Asking the person, through the client, to approve one call."""

import hashlib
import json
import secrets
from time import monotonic
from typing import Any, NamedTuple

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from ..policy.decide.reasons import Reason
from ..policy.model.records import Origin

LIFETIME = 15 * 60  # seconds for which a question can be answered
MOST_OPEN_QUESTIONS = 1000
_KEY = "approval"
_NO_FIELDS = {"type": "object", "properties": {}}


class Call(NamedTuple):
    """All that an approval covers, and the `reasons` of the check that asks for it."""

    name: str
    origin: Origin | None  # None for a tool that does not come from another server
    arguments: dict[str, Any] | None
    reasons: tuple[Reason, ...] = ()

    @property
    def digest(self) -> str:
        facts = [self.name, self.origin and dict(self.origin), self.arguments]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    @property
    def question(self) -> str:
        where = f", on the server {self.origin.source}" if self.origin else ""
        # A rule may have a message of its own, so it is the fix that is sure to name the rule.
        rules = [f"{reason.message} {reason.fix}" for reason in self.reasons if reason.code == "rule_failed"]
        lines = json.dumps(self.arguments or {}, indent=2, ensure_ascii=False).split("\n")
        parts = [f"Allow this call to {self.name}{where}?", *map(_visible, rules)]
        return "\n\n".join([*parts, "\n".join(map(_visible, lines))])


def _visible(line: str) -> str:
    """The person must see what will be sent, so nothing is cut, and nothing invisible stays so."""
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line)


def can_ask(context: ServerRequestContext[Any]) -> bool:
    form = types.ElicitationCapability(form=types.FormElicitationCapability())
    return context.session.check_client_capability(types.ClientCapabilities(elicitation=form))


class Elicitations:
    """Revision 2025-11-25 asks while the call waits. 2026-07-28 returns the question, and is called again.

    There, the state that the client hands back is a random ticket that is good once, for one call.
    """

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, float]] = {}

    def answer(self, call: Call, params: types.CallToolRequestParams) -> bool | None:
        """The answer that this request brings, if it is to an open question about this very call."""
        digest, expiry = self._open.pop(params.request_state or "", ("", 0))
        response = (params.input_responses or {}).get(_KEY)
        if digest != call.digest or monotonic() > expiry or not isinstance(response, types.ElicitResult):
            return None
        return response.action == "accept"

    async def ask(self, call: Call, context: ServerRequestContext[Any]) -> bool | types.InputRequiredResult:
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            try:
                result = await context.session.elicit_form(call.question, _NO_FIELDS, context.request_id)
            except (MCPError, ValidationError):
                return False
            return result.action == "accept"
        if len(self._open) >= MOST_OPEN_QUESTIONS:
            del self._open[next(iter(self._open))]
        ticket = secrets.token_urlsafe(32)
        self._open[ticket] = (call.digest, monotonic() + LIFETIME)
        form = types.ElicitRequestFormParams(message=call.question, requested_schema=_NO_FIELDS)
        return types.InputRequiredResult(
            input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=ticket
        )
