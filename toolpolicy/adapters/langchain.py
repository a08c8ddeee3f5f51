"""The adapter for LangChain."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, Any, NotRequired, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command, interrupt

from .enforcer import DECLINED, Enforcer, Options, Resolver

__all__ = ["ToolPolicyMiddleware"]

Result = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    # Why a person is asked, for each call that needs it. A resumed call starts again from the top, and
    # without this a tool that had become `direct` in the meantime would run though they had said no.
    toolpolicy_asking: NotRequired[Annotated[dict[str, str], PrivateStateAttr]]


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
        reply = next((it for it in reversed(state["messages"]) if isinstance(it, AIMessage)), None)
        rulings = {
            call["id"]: self._enforcer.judge(call["name"], call["args"], None, record=False)
            for call in (reply.tool_calls if reply else ())
        }
        return {"toolpolicy_asking": {id: it.why for id, it in rulings.items() if it.action == "preview"}}

    async def aafter_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await to_thread(self.after_model, state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        return self._refusal(request, _approval(request)) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        return await to_thread(self._refusal, request, _approval(request)) or await handler(request)

    def _narrowed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        own = [tool.name for tool in request.tools if isinstance(tool, BaseTool)]
        providers = [_name(tool) for tool in request.tools if not isinstance(tool, BaseTool)]
        offered = self._enforcer.offered(own, _run(request.state), providers)
        return request.override(tools=[tool for tool in request.tools if _name(tool) in offered])

    def _refusal(self, request: ToolCallRequest, approval: str | None) -> ToolMessage | None:
        call = request.tool_call
        ruling = self._enforcer.judge(call["name"], call["args"], _run(request.state), approval)
        text = DECLINED if approval == "declined" else ruling.refusal(approval == "approved")
        if text is None:
            return None
        return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error")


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


def _run(state: Any) -> str | None:
    """The thread, which lasts through approvals. Without one, the run's own id or its first message's."""
    info = get_runtime().execution_info
    found = (info and (info.thread_id or info.run_id)) or next((it.id for it in state["messages"]), None)
    return str(found) if found else None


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
