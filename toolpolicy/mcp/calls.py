"""Deciding one call, and passing it on."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from ..answers.door import Door
from ..base.errors import DatabaseUnavailableError, ToolPolicyError
from ..base.words import quoted
from ..policy.decide.request import CheckRequest
from ..policy.model.records import Origin
from .approval import Approvals, Call, can_ask
from .offering import Live, objection, origin_of
from .transport import ServerError
from .view import View

DATABASE_AWAY = "The tool policy cannot be read at the moment, so no tool can be used."


class _Grant(NamedTuple):
    origin: Origin
    action: str
    revision: int


class _RefusedError(Exception):
    """With a `code` the client gets a protocol error; without, a failed result that the model can read."""

    def __init__(self, for_log: str, for_client: str, code: int | None = None) -> None:
        super().__init__(for_log)
        self.for_client = for_client
        self.code = code


def _not_run(name: str, cause: str) -> _RefusedError:
    return _RefusedError(cause, f"{name} was not run: {cause}.")


def _unknown(name: str, for_log: str) -> _RefusedError:
    """One answer for hidden and unknown tools, so that an agent cannot tell what exists."""
    return _RefusedError(for_log, f"Unknown tool: {name}", types.INVALID_PARAMS)


def _failed(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


class Calls:
    def __init__(self, view: View, log: Callable[[str], None]) -> None:
        self._view = view
        self._log = log
        self._approvals = Approvals()

    async def handle(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        name = params.name
        try:
            grant = await self._admit(name)
            call = Call(name, grant.origin, params.arguments)
            approved = self._approvals.answer(call, params)
            if approved is None and grant.action == "preview":
                if not can_ask(context):
                    cause = "it needs a person's approval, and this client cannot ask for it (no elicitation)"
                    raise _not_run(name, cause)
                self._log(f"asked about {quoted(name)} (revision {grant.revision})")
                outcome = await self._approvals.ask(call, context)
                if isinstance(outcome, types.InputRequiredResult):
                    return outcome
                if approved := outcome:
                    grant = await self._admit(name)  # the person may have taken a long time
                    if grant.origin != call.origin:
                        raise _not_run(name, "its definition changed while it waited for approval")
            if approved is False:
                raise _not_run(name, "the call was not approved")
        except _RefusedError as refusal:
            self._log(f"refused {quoted(name)}: {refusal}")
            if refusal.code is None:
                return _failed(refusal.for_client)
            raise MCPError(refusal.code, refusal.for_client) from None
        how = "approved, " if approved else ""
        self._log(f"allowed {quoted(name)} ({how}server {call.origin.source}, revision {grant.revision})")
        return await self._forward(call, context)

    async def _admit(self, name: str) -> _Grant:
        """A server is asked for its definition only of a tool that the policy allows.

        That can take long, so the policy is read again afterwards and has the last word.
        """
        source = (await self._grant(name, None)).origin.source
        try:
            fingerprints = await self._view.upstreams[source].refresh()
        except ServerError as error:
            raise _not_run(name, f"the server {source} is unavailable: {error}") from None
        return await self._grant(name, {**dict.fromkeys(self._view.upstreams), source: fingerprints})

    async def _grant(self, name: str, live: Live | None) -> _Grant:
        """What the policy says now. With `live`, the tool must also be as it was approved."""
        try:
            snapshot = await self._view.snapshot()
            check = Door.onto(snapshot).check(
                CheckRequest.parse({"tool": name, "profile": self._view.profile})
            )
        except DatabaseUnavailableError as error:
            raise _RefusedError(str(error), DATABASE_AWAY, types.INTERNAL_ERROR) from None
        except ToolPolicyError as error:  # the profile has gone, or no tool could have this name
            raise _unknown(name, str(error)) from None
        if check.action == "forbidden":
            codes = ", ".join(reason.code for reason in check.reasons)
            raise _unknown(name, f"{codes} (revision {check.revision})")
        origin = origin_of(snapshot, name)
        yet_to_ask = live is None and origin and origin.source in self._view.upstreams
        if not yet_to_ask and (reason := objection(origin, live or {})):
            for_client = f"{name} is withheld: {reason.cause}."
            raise _RefusedError(self._view.explain(reason), for_client, types.INVALID_PARAMS)
        assert origin
        return _Grant(origin, check.action, check.revision)

    async def _forward(self, call: Call, context: ServerRequestContext[Any]) -> types.CallToolResult:
        """Cancelling this cancels the server's call too."""
        source, in_order = call.origin.source, anyio.Lock()

        async def pass_progress(progress: float, total: float | None, message: str | None) -> None:
            async with in_order:
                await context.session.report_progress(progress, total, message)

        wanted = (context.meta or {}).get("progress_token") is not None
        try:
            upstream = self._view.upstreams[source]
            result = await upstream.call(call.origin.name, call.arguments, pass_progress if wanted else None)
        except ServerError as error:
            self._log(f"no result for {quoted(call.name)} from the server {source}")
            return _failed(f"The server {source} gave no result: {error}. The call may have taken effect.")
        async with in_order:  # progress that is sent after the result would be dropped
            return _for_revision(result, context.protocol_version)


def _for_revision(result: types.CallToolResult, revision: str) -> types.CallToolResult:
    # The client is talking to the gateway, which signs its own name.
    meta = {key: value for key, value in (result.meta or {}).items() if key != types.SERVER_INFO_META_KEY}
    result.meta = meta or None
    if revision not in MODERN_PROTOCOL_VERSIONS and not isinstance(result.structured_content, dict | None):
        # Before 2026-07-28, structured content can only be an object.
        result.content = result.content or [types.TextContent(text=json.dumps(result.structured_content))]
        result.structured_content = None
    return result
