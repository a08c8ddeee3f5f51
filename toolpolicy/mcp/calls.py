"""Deciding one call, and passing it on."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from ..answers.values import Check, ToolSet
from ..base.errors import (
    AccessDeniedError,
    DatabaseUnavailableError,
    InvalidInputError,
    UnknownRecordError,
)
from ..base.words import quoted
from ..policy.model.records import Origin
from .elicitation import Call, Elicitations, can_ask
from .offering import objection, origin_of
from .tool_list import ToolList
from .transport import RateLimitedError, ServerError, SessionLostError

POLICY_AWAY = "The tool policy cannot be read at the moment, so no tool can be used."

Params = types.CallToolRequestParams


class _Grant(NamedTuple):
    origin: Origin
    check: Check


class _RefusedError(Exception):
    """With a `code` the client gets a protocol error; without, a failed result that the model can read."""

    def __init__(self, for_log: str, for_client: str, code: int | None = None) -> None:
        super().__init__(for_log)
        self.for_client = for_client
        self.code = code


def _not_run(name: str, cause: str, check: Check | None = None) -> _RefusedError:
    rules = [reason.message for reason in check.reasons if reason.code == "rule_failed"] if check else []
    return _RefusedError(cause, " ".join([f"{name} was not run: {cause}.", *rules]))


def _forbidden(check: Check, tools: ToolSet) -> _RefusedError:
    """The model is told what to change in its arguments. The log gets only codes, which quote no value."""
    for_log = f"{', '.join(reason.code for reason in check.reasons)} (revision {check.revision})"
    if check.tool not in tools or tools[check.tool].action == "forbidden":
        return _unknown(check.tool, for_log)
    why = [reason.message for reason in check.reasons if reason.code != "needs_approval"]
    return _RefusedError(for_log, " ".join([f"{check.tool} was not run.", *why]))


def _unknown(name: str, for_log: str) -> _RefusedError:
    """One answer for hidden and unknown tools, so that an agent cannot tell what exists."""
    return _RefusedError(for_log, f"Unknown tool: {name}", types.INVALID_PARAMS)


def _failed(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


class Calls:
    def __init__(self, tool_list: ToolList, log: Callable[[str], None]) -> None:
        self._tool_list = tool_list
        self._log = log
        self._approvals = Elicitations()

    async def handle(
        self, context: ServerRequestContext[Any], params: Params, run: str
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            decided = await self._decide(context, params, run)
            if isinstance(decided, types.InputRequiredResult):
                return decided
            try:
                return await self._forward(decided.origin, params, context)
            except SessionLostError:  # the call never ran, so it is judged and sent once more
                self._unchanged(decided, again := await self._admit(params, record=False))
                if again.check.action != "direct" and decided.check.action == "direct":
                    raise _not_run(params.name, "it now needs a person's approval") from None
                return await self._forward(again.origin, params, context)
        except SessionLostError as error:
            return _failed(f"{params.name} was not run: {error}.")
        except _RefusedError as refusal:
            self._log(f"refused {quoted(params.name)}: {refusal}")
            if refusal.code is None:
                return _failed(refusal.for_client)
            raise MCPError(refusal.code, refusal.for_client) from None

    async def _decide(
        self, context: ServerRequestContext[Any], params: Params, run: str
    ) -> _Grant | types.InputRequiredResult:
        name, brings_answer = params.name, params.request_state is not None
        try:
            grant = await self._admit(params, run=run, record=not brings_answer)
        except _RefusedError:
            if brings_answer:  # it was not recorded, in the belief that the answer would be
                await self._check(params, run=run)
            raise
        call = Call(name, grant.origin, params.arguments, grant.check.reasons)
        approved = self._approvals.answer(call, params)
        if approved is None and brings_answer:  # but not to an open question, so it is a call of its own
            grant = await self._admit(params, run=run)
        if approved is None and grant.check.action == "preview":
            if not can_ask(context):
                cause = "it needs a person's approval, and this client cannot ask for it (no elicitation)"
                raise _not_run(name, cause, grant.check)
            self._log(f"asked about {quoted(name)} (revision {grant.check.revision})")
            outcome = await self._approvals.ask(call, context)
            if isinstance(outcome, types.InputRequiredResult):
                return outcome
            approved = outcome
        if approved is not None:  # the person may have taken a long time
            asked, grant = (
                grant,
                await self._admit(params, run=run, approval="approved" if approved else "declined"),
            )
            if not approved:
                raise _not_run(name, "the call was not approved")
            self._unchanged(asked, grant)
        how = "approved, " if approved else ""
        self._log(
            f"allowed {quoted(name)} ({how}server {grant.origin.source}, revision {grant.check.revision})"
        )
        return grant

    def _unchanged(self, before: _Grant, after: _Grant) -> None:
        if before.origin != after.origin:
            raise _not_run(after.check.tool, "its definition changed while it waited")

    async def _admit(self, params: Params, **noted: Any) -> _Grant:
        """A server is asked for its definitions only once the policy allows the call.

        That can take long. The policy is then read again, and has the last word.
        """
        upstreams = self._tool_list.pool.upstreams
        check, origin = await self._check(params, **noted)
        while origin and (upstream := upstreams.get(origin.source)):
            try:
                if await upstream.freshen():
                    check, origin = await self._check(params, record=False)
            except ServerError as error:
                raise _not_run(params.name, f"the server {upstream.source} is unavailable: {error}") from None
            if origin and origin.source == upstream.source:
                break
        if reason := objection(origin, upstreams):
            for_client = f"{params.name} is withheld: {reason.cause}."
            raise _RefusedError(self._tool_list.pool.explain(reason), for_client, types.INVALID_PARAMS)
        assert origin
        return _Grant(origin, check)

    async def _check(self, params: Params, **noted: Any) -> tuple[Check, Origin | None]:
        try:
            check, tools = await self._tool_list.check(
                tool=params.name, arguments=params.arguments or {}, **noted
            )
        except (DatabaseUnavailableError, AccessDeniedError) as error:
            raise _RefusedError(str(error), POLICY_AWAY, types.INTERNAL_ERROR) from None
        except UnknownRecordError as error:  # the profile has gone
            raise _unknown(params.name, str(error)) from None
        except InvalidInputError as error:  # no tool could have this name, or the call is too large to check
            refusal = _unknown if error.problems[0].place == "tool" else _not_run
            raise refusal(params.name, str(error)) from None
        if check.action == "forbidden" or params.name not in tools:
            raise _forbidden(check, tools)
        return check, origin_of(tools[params.name])

    async def _forward(
        self, origin: Origin, params: Params, context: ServerRequestContext[Any]
    ) -> types.CallToolResult:
        """Cancelling this cancels the server's call too."""
        source, in_order = origin.source, anyio.Lock()

        async def pass_progress(progress: float, total: float | None, message: str | None) -> None:
            async with in_order:
                await context.session.report_progress(progress, total, message)

        wanted = (context.meta or {}).get("progress_token") is not None
        try:
            upstream = self._tool_list.pool.upstreams[source]
            result = await upstream.call(origin.name, params.arguments, pass_progress if wanted else None)
        except SessionLostError:
            raise
        except RateLimitedError as error:
            raise _not_run(params.name, f"the server {source} turned it away: {error}") from None
        except ServerError as error:
            self._log(f"no result for {quoted(params.name)} from the server {source}")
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
