"""The adapter for LangChain."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, Any, NotRequired, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command, interrupt

from ..answers.values import Check
from .enforcer import Enforcer, Options, Resolver, Said, refusal

__all__ = ["ToolPolicyMiddleware"]

Result = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    # Why a person is asked, for each call that needs it. A resumed call starts again from the top, and
    # without this a tool that had become `direct` in the meantime would run though they had said no.
    toolpolicy_asking: NotRequired[Annotated[dict[str, str], PrivateStateAttr]]
    # The run's id where there is no thread, kept in case the first message is trimmed away.
    toolpolicy_run: NotRequired[Annotated[str | None, PrivateStateAttr]]


class ToolPolicyMiddleware(AgentMiddleware[_State, Any]):
    """Put it last in `create_agent(middleware=[...])`. Approvals need a checkpointer."""

    state_schema = _State

    def __init__(self, resolver: Resolver, **options: Unpack[Options]) -> None:
        self._enforcer = Enforcer(resolver, **options)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._narrowed(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await to_thread(self._narrowed, request))

    def after_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        reply, run = _latest_reply(state), self._run(state)
        questions = {
            call["id"]: self._enforcer.question(call["name"], call["args"], run, runtime)
            for call in (reply.tool_calls if reply else ())
        }
        asking = {id: why for id, why in questions.items() if why is not None}
        return {"toolpolicy_asking": asking, "toolpolicy_run": _first_id(state)}

    async def aafter_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await to_thread(self.after_model, state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        call, run = request.tool_call, self._run(request.state)
        check = self._enforcer.admit(call["name"], call["args"], run, get_runtime(), **_said(request))
        return handler(request) if check else _refusal(request, check)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        call, run = request.tool_call, self._run(request.state)
        check = await self._enforcer.admit_async(
            call["name"], call["args"], run, get_runtime(), **_said(request)
        )
        return await handler(request) if check else _refusal(request, check)

    def _narrowed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        own = [tool.name for tool in request.tools if isinstance(tool, BaseTool)]
        providers = [_name(tool) for tool in request.tools if not isinstance(tool, BaseTool)]
        offered = self._enforcer.offered(own, self._run(request.state), providers)
        return request.override(tools=[tool for tool in request.tools if _name(tool) in offered])

    def _run(self, state: Any) -> str | None:
        """The thread, which lasts through approvals. Without one, the id of the first message."""
        runtime = get_runtime()
        info = runtime.execution_info
        own = (info and info.thread_id) or _first_id(state) or (info and info.run_id)
        return self._enforcer.run_of(runtime, str(own) if own else None)


def _first_id(state: Any) -> str | None:
    return state.get("toolpolicy_run") or next((it.id for it in state["messages"]), None)


def _said(request: ToolCallRequest) -> Said:
    approval = _approval(request)
    return {"approval": approval, "call": _id_of(request) if approval else None}


def _refusal(request: ToolCallRequest, check: Check) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(
        refusal(check, asks_first=True), tool_call_id=call["id"], name=call["name"], status="error"
    )


def _latest_reply(state: Any) -> AIMessage | None:
    return next((it for it in reversed(state["messages"]) if isinstance(it, AIMessage)), None)


def _id_of(request: ToolCallRequest) -> str:
    """Some models reuse their ids, so the message and the arguments are part of it.

    A tool that interrupts the run by itself, or is retried, starts again with each further answer of the
    person. So the number of answers is part of it too, which only LangGraph's scratchpad tells.
    """
    reply, scratchpad = _latest_reply(request.state), get_config()["configurable"]["__pregel_scratchpad"]
    latest = scratchpad.get_null_resume(False)  # the answer that this resume brought, if it names no question
    answers = len(scratchpad.resume) + (latest is not None and latest is not scratchpad.resume[-1])
    return f"{reply and reply.id} {request.tool_call['id']} {answers} {request.tool_call['args']!r}"


def _approval(request: ToolCallRequest) -> str | None:
    """Asks as `HumanInTheLoopMiddleware` does, so that a front end for that one works here too."""
    call = request.tool_call
    why = request.state.get("toolpolicy_asking", {}).get(call["id"])
    if why is None:
        return None
    question = {
        "action_requests": [{"name": call["name"], "args": call["args"], "description": why}],
        "review_configs": [{"action_name": call["name"], "allowed_decisions": ["approve", "reject"]}],
    }
    match interrupt(question):
        case {"decisions": [{"type": "approve"}]}:
            return "approved"
    return "declined"


def _name(tool: BaseTool | dict[str, Any]) -> str:
    if isinstance(tool, BaseTool):
        return tool.name
    return str(tool.get("function", tool).get("name") or tool.get("type") or next(iter(tool), ""))


def definitions(holder: object) -> Iterator[dict[str, Any]]:
    """The tools of an agent, a tool node or a tool, as MCP would list them."""
    if isinstance(holder, BaseTool):
        tool = convert_to_openai_tool(holder)["function"]
        yield {"name": holder.name, "description": holder.description, "inputSchema": tool["parameters"]}
    elif isinstance(holder, ToolNode):
        for each in holder.tools_by_name.values():
            yield from definitions(each)
    elif isinstance(holder, Pregel):
        for node in holder.nodes.values():
            yield from definitions(node.bound)
