"""Deciding one call, and passing it on."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from ..answers.admission import DECLINED, NOBODY_TO_ASK, RUN_STOPPED, WITHHELD, is_pending, messages_of
from ..answers.values import Check, ToolSet
from ..base.errors import (
    AccessDeniedError,
    DatabaseUnavailableError,
    InvalidInputError,
    UnknownRecordError,
)
from ..base.words import quoted
from ..client.waiting import wait_while_async, where_to_answer
from ..policy.decide.counting import LIMIT_REACHED
from ..policy.model.records import Origin
from .elicitation import Elicitations, ElicitedCall, about_the_call
from .offering import objection, origin_of
from .runs import Run
from .tool_list import ToolList, is_permitted
from .transport import RateLimitedError, ServerError, SessionLostError

POLICY_AWAY = "The tool policy cannot be read at the moment, so no tool can be used."

Params = types.CallToolRequestParams


class _RefusedError(Exception):
    """With a `code` the client gets a protocol error; without, a failed result that the model can read."""

    def __init__(self, for_log: str, for_client: str, code: int | None = None) -> None:
        super().__init__(for_log)
        self.for_client = for_client
        self.code = code


def _not_run(name: str, cause: str, check: Check | None = None) -> _RefusedError:
    why = messages_of(about_the_call(check)) if check is not None else []
    return _RefusedError(cause, " ".join([f"{name} was not run: {cause}.", *why]))


def _changed(name: str) -> _RefusedError:
    return _not_run(name, "its definition changed while it waited")


def _forbidden(check: Check, tools: ToolSet) -> _RefusedError:
    """The model is told what to change in its arguments. The log gets only codes, which quote no value."""
    for_log = f"{', '.join(reason.code for reason in check.reasons)} (revision {check.revision})"
    is_listed = check.tool in tools and tools[check.tool].action != "forbidden"
    if not is_listed and RUN_STOPPED not in check.reasons:
        return _unknown(check.tool, for_log)
    if DECLINED in check.reasons:
        return _not_run(check.tool, "the call was not approved")
    if NOBODY_TO_ASK in check.reasons:
        cause = "it needs a person's approval, and this client cannot ask for it (no elicitation)"
        return _not_run(check.tool, cause, check)
    why = messages_of(check.reasons)
    if any(reason.code == "run_required" for reason in check.reasons):
        why.append("The client must name its conversation in the header Toolpolicy-Run.")
    return _RefusedError(for_log, " ".join([f"{check.tool} was not run.", *why]))


def _still_waiting(check: Check) -> str:
    assert check.approval
    why = messages_of(check.reasons)
    return " ".join(
        [f"{check.tool} was not run.", *why, where_to_answer(check.approval.id, check.approval.url)]
    )


def _unknown(name: str, for_log: str) -> _RefusedError:
    """One answer for hidden and unknown tools, so that an agent cannot tell what exists."""
    return _RefusedError(for_log, f"Unknown tool: {name}", types.INVALID_PARAMS)


def _origin_in(tools: ToolSet, check: Check) -> Origin | None:
    return origin_of(tools[check.tool]) if is_permitted(check) and check.tool in tools else None


def _failed(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


class _Progress:
    """One call's progress, if its client asked. It must only grow, so the server's adds to that of a wait."""

    def __init__(self, context: ServerRequestContext[Any]) -> None:
        self.is_wanted = (context.meta or {}).get("progress_token") is not None
        self.in_order = anyio.Lock()
        self._session = context.session
        self._waits = 0

    async def of_waiting(self, message: str) -> None:
        if self.is_wanted:
            await self._session.report_progress(self._waits, None, message)
            self._waits += 1

    async def of_server(self, progress: float, total: float | None, message: str | None) -> None:
        async with self.in_order:
            await self._session.report_progress(
                progress + self._waits, total and total + self._waits, message
            )


class Calls:
    """The calls of one gateway: each is admitted, perhaps after a question or a wait, and then forwarded."""

    def __init__(self, tool_list: ToolList, log: Callable[[str], None], wait: float) -> None:
        self._wait = wait
        self._tool_list = tool_list
        self._log = log
        self._elicitations = Elicitations()

    async def handle(
        self, context: ServerRequestContext[Any], params: Params, run: Run
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            origin = await self._origin(params, run)
            call = ElicitedCall(params.name, origin, params.arguments)
            progress = _Progress(context)
            admit = partial(self._admit_and_wait, params, run, origin, progress)
            outcome = await self._elicitations.admit(call, params, context, admit)
            if isinstance(outcome, types.InputRequiredResult):
                return outcome
            if not outcome:
                return _failed(_still_waiting(outcome))
            assert origin
            try:
                return await self._forward(origin, params, context, progress)
            except SessionLostError:  # the call never ran, so it is sent once more if nothing has changed
                await self._require_unchanged(params, run, origin, outcome)
                return await self._forward(origin, params, context, progress)
        except SessionLostError as error:
            return _failed(f"{params.name} was not run: {error}.")
        except _RefusedError as refusal:
            self._log(f"refused {quoted(params.name)}: {refusal}")
            if refusal.code is None:
                return _failed(refusal.for_client)
            raise MCPError(refusal.code, refusal.for_client) from None

    async def _require_unchanged(self, params: Params, run: Run, origin: Origin, admitted: Check) -> None:
        """For a call that is to be sent again. It has been counted, so no limit is held against it."""
        obstacle = await self._obstacle(params, run, origin, has_waited=True)
        again, tools = await self._ask(params, run, dry_run=True)
        if RUN_STOPPED in again.reasons:
            raise _forbidden(again, tools)
        if obstacle:
            raise obstacle
        if again.revision != admitted.revision and any(one.code != LIMIT_REACHED for one in again.reasons):
            if again.action == "forbidden":
                raise _forbidden(again, tools)
            raise _not_run(params.name, "it now needs a person's approval")

    async def _admit_and_wait(
        self,
        params: Params,
        run: Run,
        origin: Origin | None,
        progress: _Progress,
        *,
        approval: str | None,
        can_ask: bool,
    ) -> Check:
        admit = partial(self._admit, params, run, origin, approval=approval, can_ask=can_ask)

        async def ask_again() -> Check:
            # It only looks at first, so that no approval is spent until the server is seen to be ready.
            now, _ = await self._ask(params, run, dry_run=True)
            if not (now.approval and is_pending(now)):
                return await admit(has_waited=True)
            where = where_to_answer(now.approval.id, now.approval.url)
            await progress.of_waiting(f"Waiting for an approver. {where}")
            return now

        check = await admit(has_waited=approval is not None)
        return await wait_while_async(is_pending, check, ask_again, self._wait)

    async def _admit(
        self,
        params: Params,
        run: Run,
        origin: Origin | None,
        *,
        approval: str | None,
        can_ask: bool,
        has_waited: bool,
    ) -> Check:
        """Raises unless the call may go to `origin` now, or a person is to be asked.

        The gateway's own objections come first, so that a call which it withholds is recorded as refused.
        """
        obstacle = await self._obstacle(params, run, origin, has_waited=has_waited)
        said = {"approval": approval, "can_ask": can_ask, "withheld": obstacle is not None}
        check, tools = await self._ask(params, run, **said)
        if check.action == "forbidden":
            raise obstacle if obstacle and WITHHELD in check.reasons else _forbidden(check, tools)
        if origin is None or _origin_in(tools, check) != origin:
            raise _changed(params.name)
        request = f"request {check.approval.id}, " if check.approval else ""
        if check:
            how = f"approved, {request}" if approval or request else ""
            self._log(
                f"allowed {quoted(params.name)} ({how}server {origin.source}, revision {check.revision})"
            )
        else:
            self._log(f"asked about {quoted(params.name)} ({request}revision {check.revision})")
        return check

    async def _origin(self, params: Params, run: Run) -> Origin | None:
        """Where the call would go. None if the policy forbids it, so that no server is troubled for it.

        The server must be seen to be ready before the call is counted, so this is a dry run. It is marked
        as withheld to get the policy's own answer, whatever an approver has said.
        """
        check, tools = await self._ask(params, run, dry_run=True, withheld=True)
        return _origin_in(tools, check)

    async def _obstacle(
        self, params: Params, run: Run, origin: Origin | None, *, has_waited: bool
    ) -> _RefusedError | None:
        """Why the call cannot go to `origin`, whatever the policy says. Asking its server can take long."""
        pool = self._tool_list.pool
        if origin and (upstream := pool.upstreams.get(origin.source)):
            try:
                has_waited |= await upstream.freshen()
            except ServerError as error:
                return _not_run(params.name, f"the server {upstream.source} is unavailable: {error}")
        if has_waited and await self._origin(params, run) != origin:
            return _changed(params.name)
        if reason := objection(origin, pool.upstreams):
            for_client = f"{params.name} is withheld: {reason.cause}."
            return _RefusedError(pool.explain(reason), for_client, types.INVALID_PARAMS)
        return None

    async def _ask(self, params: Params, run: Run, **more: Any) -> tuple[Check, ToolSet]:
        try:
            return await self._tool_list.admit(
                tool=params.name, arguments=params.arguments or {}, run=run.id, facts=run.facts, **more
            )
        except (DatabaseUnavailableError, AccessDeniedError) as error:
            raise _RefusedError(str(error), POLICY_AWAY, types.INTERNAL_ERROR) from None
        except UnknownRecordError as error:  # the profile has gone
            raise _unknown(params.name, str(error)) from None
        except InvalidInputError as error:  # no tool could have this name, or the call is too large to check
            refusal = _unknown if error.problems[0].place == "tool" else _not_run
            raise refusal(params.name, str(error)) from None

    async def _forward(
        self, origin: Origin, params: Params, context: ServerRequestContext[Any], progress: _Progress
    ) -> types.CallToolResult:
        """Cancelling this cancels the server's call too."""
        source, pass_progress = origin.source, progress.of_server if progress.is_wanted else None
        try:
            upstream = self._tool_list.pool.upstreams[source]
            result = await upstream.call(origin.name, params.arguments, pass_progress)
        except SessionLostError:
            raise
        except RateLimitedError as error:
            raise _not_run(params.name, f"the server {source} turned it away: {error}") from None
        except ServerError as error:
            self._log(f"no result for {quoted(params.name)} from the server {source}")
            return _failed(f"The server {source} gave no result: {error}. The call may have taken effect.")
        async with progress.in_order:  # progress that is sent after the result would be dropped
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
