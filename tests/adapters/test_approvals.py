"""An approval is good once, and no framework's habits make it good for less."""

import pytest

from toolpolicy import ToolPolicyResolver

from ..policy.policies import tools


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def resolver(store, url):
    store.apply(tools(send={"action_policy": "preview"}) | {"profiles": [{"name": "run"}]})
    with ToolPolicyResolver(url) as resolver:
        yield resolver


def pydantic_ai_agent(resolver, sent, **options):
    """Its model gives every call the same id."""
    from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from toolpolicy.adapters.pydantic_ai import ToolPolicyCapability

    def model(messages, info):
        is_answer = messages[-1].parts[-1].part_kind == "tool-return"
        return ModelResponse(parts=[TextPart("done") if is_answer else ToolCallPart("send", {}, "call_0")])

    def send() -> None:
        sent.append(True)

    policy = ToolPolicyCapability(resolver, profile="run", **options)
    output = [str, DeferredToolRequests]
    return Agent(FunctionModel(model), tools=[send], capabilities=[policy], output_type=output)


def approve(agent, asked, **more):
    results = asked.output.build_results(approve_all=True)
    return agent.run_sync(message_history=asked.all_messages(), deferred_tool_results=results, **more)


@pytest.mark.parametrize("keeps_history", [True, False])
@pytest.mark.parametrize("conversation", ["c1", "c" * 201, "c\n1"])
def test_a_model_that_reuses_an_id_has_each_turn_approved_anew(resolver, keeps_history, conversation):
    agent, history = pydantic_ai_agent(resolver, sent := []), None

    for _ in range(2):
        done = approve(agent, agent.run_sync("go", message_history=history, conversation_id=conversation))
        history = done.all_messages() if keeps_history else None

    assert len(sent) == 2


def test_with_the_option_run_an_approval_is_good_once_whatever_the_conversation(resolver):
    agent = pydantic_ai_agent(resolver, sent := [], run="ticket-42")
    asked = agent.run_sync("go")

    for _ in range(2):
        approve(agent, asked, conversation_id="new")

    assert len(sent) == 1


def langchain_agent(resolver, send):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver

    from toolpolicy.adapters.langchain import ToolPolicyMiddleware

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **settings):
            return self

    replies = [AIMessage("", tool_calls=[{"name": "send", "args": {}, "id": "call_0"}]), "done", "done"]
    middleware = [ToolPolicyMiddleware(resolver, profile="run")]
    agent = create_agent(
        Model(messages=iter(replies)), [send], middleware=middleware, checkpointer=InMemorySaver()
    )
    agent.invoke({"messages": ["go"]}, THREAD)
    return agent


THREAD = {"configurable": {"thread_id": "t1"}}
YES = {"decisions": [{"type": "approve"}]}


@pytest.mark.full
def test_an_approved_langchain_tool_may_ask_a_question_of_its_own(resolver):
    from langgraph.types import Command, interrupt

    def send() -> str:
        """Send it."""
        return f"sent to {interrupt('To whom?')}"

    agent = langchain_agent(resolver, send)
    agent.invoke(Command(resume=YES), THREAD)

    assert agent.invoke(Command(resume="ana"), THREAD)["messages"][2].content == "sent to ana"


def test_replaying_a_langchain_checkpoint_does_not_use_its_approval_again(resolver):
    from langgraph.types import Command

    def send() -> str:
        """Send it."""
        sent.append(True)
        return "sent"

    sent, agent = [], langchain_agent(resolver, send)
    asked = agent.get_state(THREAD).config

    agent.invoke(Command(resume=YES), asked)
    agent.invoke(None, asked)
    agent.invoke(Command(resume=YES), THREAD)

    assert len(sent) == 1
