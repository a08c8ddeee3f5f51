"""Each framework with its adapter, driven by a scripted model or client.

A driver takes the resolver, the adapter's options, plain functions as tools, and a `Script`.
"""

import asyncio
import json
import uuid
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial

USER_SPEAKS = (
    None  # among a script's calls: the model ends its turn, and the user goes on with the conversation
)


@dataclass
class Script:
    """The model makes one call in each reply, and then stops. `person` is asked for each approval."""

    calls: list
    person: object = None
    while_thinking: object = lambda: None  # runs after the tools are offered, before the call is made
    resumes: int = 1  # how often the application resumes the run from each question
    always: bool = False  # the person also says "do not ask again", where the framework offers that
    offered: list = field(default_factory=list)
    questions: list = field(default_factory=list)
    results: list = field(default_factory=list)

    @property
    def is_over(self):
        return len(self.offered) > len(self.calls)

    def each_call(self):
        """For a client that knows nothing of turns."""
        while not self.is_over:
            if call := self.turn(()):
                yield call[:2]

    def turn(self, names):
        self.offered.append(sorted(names))
        if self.is_over or self.calls[len(self.offered) - 1] is USER_SPEAKS:
            return None
        self.while_thinking()
        return *self.calls[len(self.offered) - 1], f"call_{len(self.offered)}"

    def approves(self, question):
        self.questions.append(question)
        return self.person()


def pydantic_ai(resolver, options, functions, script):
    from pydantic_ai import (
        Agent,
        DeferredToolRequests,
        DeferredToolResults,
        ModelResponse,
        TextPart,
        ToolCallPart,
    )
    from pydantic_ai.models.function import FunctionModel

    from toolpolicy.adapters.pydantic_ai import ToolPolicyCapability

    def model(messages, info):
        call = script.turn(tool.name for tool in info.function_tools)
        return ModelResponse(parts=[ToolCallPart(*call) if call else TextPart("done")])

    agent = Agent(
        FunctionModel(model),
        tools=functions,
        capabilities=[ToolPolicyCapability(resolver, **options)],
        output_type=[str, DeferredToolRequests] if script.person else str,
    )

    async def run():
        result = await agent.run("go")
        while not script.is_over:
            if not isinstance(result.output, DeferredToolRequests):
                result = await agent.run("go on", message_history=result.all_messages())
                continue
            answers = {id: script.approves(it["reason"]) for id, it in result.output.metadata.items()}
            history, results = result.all_messages(), DeferredToolResults(approvals=answers)
            for _ in range(script.resumes):
                result = await agent.run(message_history=history, deferred_tool_results=results)
        return [part for message in result.all_messages() for part in message.parts]

    script.results = [part.content for part in asyncio.run(run()) if part.part_kind == "tool-return"]


def langchain(resolver, options, functions, script, use_async=False, has_thread=True, others=()):
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    from toolpolicy.adapters.langchain import ToolPolicyMiddleware

    class Model(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **settings):
            return self.bind(names=[getattr(tool, "name", None) or tool["type"] for tool in tools])

        def _generate(self, messages, stop=None, run_manager=None, names=(), **settings):
            call = script.turn(names)
            calls = [dict(zip(("name", "args", "id"), call, strict=True))] if call else []
            return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])

    middleware = [*others, ToolPolicyMiddleware(resolver, **options)]
    agent = create_agent(
        Model(), functions, middleware=middleware, checkpointer=InMemorySaver() if has_thread else None
    )

    thread = {"configurable": {"thread_id": str(uuid.uuid4())}} if has_thread else {"run_id": uuid.uuid4()}

    def invoke(given):
        return asyncio.run(agent.ainvoke(given, thread)) if use_async else agent.invoke(given, thread)

    state = invoke({"messages": ["go"]})
    while not script.is_over:
        if "__interrupt__" not in state:
            state = invoke({"messages": ["go on"] if has_thread else [*state["messages"], "go on"]})
            continue
        asked = agent.checkpointer
        [request] = state["__interrupt__"][0].value["action_requests"]
        decision = {"type": "approve" if script.approves(request["description"]) else "reject"}
        for _ in range(script.resumes):
            agent.checkpointer = deepcopy(asked) if script.resumes > 1 else asked
            state = invoke(Command(resume={"decisions": [decision]}))
    script.results = [message.content for message in state["messages"] if message.type == "tool"]


def openai_agents(resolver, options, functions, script, session=None, **settings):
    from agents import (
        Model,
        ModelResponse,
        RunConfig,
        Runner,
        RunState,
        Usage,
        function_tool,
        set_trace_processors,
    )
    from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

    from toolpolicy.adapters.openai_agents import ToolPolicyAgent

    class Scripted(Model):
        stream_response = None

        async def get_response(self, *, input, tools, **settings):
            script.results = [item["output"] for item in input if item.get("type") == "function_call_output"]
            if call := script.turn(tool.name for tool in tools):
                name, arguments, id = call
                item = ResponseFunctionToolCall(
                    type="function_call", name=name, arguments=json.dumps(arguments), call_id=id
                )
            else:
                text = ResponseOutputText(type="output_text", text="done", annotations=[])
                item = ResponseOutputMessage(
                    type="message", id="m", role="assistant", status="completed", content=[text]
                )
            return ModelResponse([item], Usage(), None)

    tools = [function_tool(it) if callable(it) else it for it in functions]
    agent = ToolPolicyAgent(name="a", model=Scripted(), tools=tools, resolver=resolver, **options).clone()
    set_trace_processors([])  # so that no trace is sent anywhere
    settings = {"group_id": str(uuid.uuid4()), "tool_not_found_behavior": "return_error_to_model"} | settings
    config = RunConfig(**settings)

    async def run():
        result = await Runner.run(agent, "go", run_config=config, session=session)
        while not script.is_over:
            if not result.interruptions:
                said = [*([] if session else result.to_input_list()), {"role": "user", "content": "go on"}]
                result = await Runner.run(agent, said, run_config=config, session=session)
                continue
            saved = result.to_state().to_string()
            answers = [script.approves(item.name) for item in result.interruptions]
            for _ in range(script.resumes):
                state = await RunState.from_string(agent, saved)
                for item, approved in zip(state.get_interruptions(), answers, strict=True):
                    state.approve(item, script.always) if approved else state.reject(item)
                result = await Runner.run(agent, state, run_config=config)

    asyncio.run(run())


def fastmcp(resolver, options, functions, script, mode="auto"):
    from fastmcp import Client, FastMCP
    from fastmcp.client.elicitation import ElicitResult

    from toolpolicy.adapters.fastmcp import ToolPolicyMiddleware

    server = FastMCP("notes", tools=functions)
    server.add_middleware(ToolPolicyMiddleware(resolver, **options))

    async def person(message, *more):
        return (
            ElicitResult(action="accept", content={})
            if script.approves(message)
            else ElicitResult(action="decline")
        )

    async def run():
        async with Client(server, elicitation_handler=script.person and person, mode=mode) as client:
            while not script.is_over:
                if call := script.turn(tool.name for tool in await client.list_tools()):
                    result = await client.call_tool_mcp(*call[:2])
                    script.results.append(result.content[0].text)

    asyncio.run(run())


DRIVERS = {
    "pydantic-ai": pydantic_ai,
    "langchain": langchain,
    "langchain-async": partial(langchain, use_async=True),
    "openai-agents": openai_agents,
    "openai-agents-untraced": partial(openai_agents, tracing_disabled=True),
    "fastmcp": fastmcp,
    "fastmcp-handshake": partial(fastmcp, mode="legacy"),
}
