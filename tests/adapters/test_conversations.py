"""Each framework's habits, against what a run has done."""

import asyncio
from functools import partial

import pytest

from toolpolicy import ToolPolicyResolver
from toolpolicy.adapters.enforcer import Enforcer

from ..policy.policies import tools
from .frameworks import USER_SPEAKS, Script, langchain, openai_agents

FETCH, SEND, NOTE = ("fetch", {}), ("send", {}), ("note", {})
CAREFUL = {"name": "careful", "always": True, "after": ["fetch"], "deny": ["send"]}
TWICE = {"name": "twice", "always": True, "limits": [{"tools": ["note"], "max": 2, "per": "1h"}]}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def resolver(store, url):
    store.apply(tools(fetch={}, send={}, note={}) | {"profiles": [{"name": "run"}], "guardrails": [CAREFUL]})
    with ToolPolicyResolver(url) as resolver:
        yield resolver


def fetch() -> str:
    """Read a page."""
    return "fetched"


def send() -> str:
    """Send a mail."""
    return "sent"


def note() -> str:
    """Take a note."""
    return "noted"


def results(driver, resolver, *calls, functions=(fetch, send, note), options=(), person=None):
    driver(
        resolver, {"profile": "run", **dict(options)}, list(functions), script := Script(list(calls), person)
    )
    return script.results


def test_langchain_without_a_thread_knows_a_conversation_by_its_first_message(resolver):
    driver = partial(langchain, has_thread=False)

    assert "Since this run" in results(driver, resolver, FETCH, USER_SPEAKS, SEND)[1]
    assert results(driver, resolver, SEND) == ["sent"]


def test_langchain_without_a_thread_keeps_its_run_when_the_first_message_is_trimmed(resolver):
    from langchain.agents.middleware import before_model
    from langchain_core.messages import RemoveMessage

    @before_model
    def trim(state, runtime):
        first, *rest = state["messages"]
        return {"messages": [RemoveMessage(first.id)]} if rest and first.type == "human" else None

    driver = partial(langchain, has_thread=False, others=[trim])

    assert "Since this run" in results(driver, resolver, FETCH, SEND)[1]


@pytest.mark.parametrize("has_session", [False, True])
@pytest.mark.parametrize("settings", [{"group_id": None}, {"tracing_disabled": True}], ids=str)
def test_a_later_openai_turn_with_no_id_is_refused_what_depends_on_its_past(
    resolver, caplog, settings, has_session
):
    from agents import SQLiteSession

    def driver(*given):
        session = SQLiteSession("one") if has_session else None
        openai_agents(*given, session=session, **settings)
        if session:
            session.close()

    fetched, same_turn, later, unrelated = results(driver, resolver, FETCH, SEND, USER_SPEAKS, SEND, NOTE)
    named = results(driver, resolver, SEND, USER_SPEAKS, FETCH, USER_SPEAKS, SEND, options={"run": "one"})

    assert (fetched, unrelated) == ("fetched", "noted") and "Since this run" in same_turn
    assert "names no run" in later and "Give ToolPolicyAgent `run`" in caplog.text
    assert named[:2] == ["sent", "fetched"] and "Since this run" in named[2]


@pytest.mark.parametrize("asker", ["tool", "policy"])
def test_openai_guardrails_that_also_run_before_an_approval_count_a_call_once(resolver, store, asker):
    from agents import function_tool

    store.apply({"guardrails": [TWICE | {"preview": ["note"] * (asker == "policy")}]})
    driver = partial(openai_agents, tool_execution={"pre_approval_tool_input_guardrails": True})
    tool = function_tool(note, needs_approval=asker == "tool")

    *ran, refused = results(driver, resolver, NOTE, NOTE, NOTE, functions=[tool], person=lambda: True)

    assert ran == ["noted", "noted"] and "would make it 3" in refused


@pytest.mark.parametrize("kind", ["external", "requires_approval"])
def test_a_deferred_pydantic_ai_call_is_counted_once(resolver, store, kind):
    from pydantic_ai import Agent, DeferredToolRequests, ExternalToolset, Tool, ToolDefinition
    from pydantic_ai.models.test import TestModel

    from toolpolicy.adapters.pydantic_ai import ToolPolicyCapability

    store.apply({"guardrails": [TWICE]})
    given = {"tools": [Tool(note, requires_approval=True)]}
    if kind == "external":
        given = {"toolsets": [ExternalToolset([ToolDefinition(name="note")])]}
    policy = ToolPolicyCapability(resolver, profile="run")
    agent = Agent(TestModel(), capabilities=[policy], output_type=[str, DeferredToolRequests], **given)

    asked = agent.run_sync("go")
    calls = {call.tool_call_id: "noted" for call in asked.output.calls}
    answers = asked.output.build_results(approve_all=True, calls=calls)
    done = agent.run_sync(message_history=asked.all_messages(), deferred_tool_results=answers)

    assert "noted" in done.output
    assert [bool(resolver.admit("note", profile="run")) for _ in range(2)] == [True, False]


def test_of_calls_in_one_reply_the_one_past_a_limit_is_told_to_try_again_and_is_then_asked_about(
    resolver, store
):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver

    from toolpolicy.adapters.langchain import ToolPolicyMiddleware

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **settings):
            return self

    store.apply({"guardrails": [TWICE | {"limits": [TWICE["limits"][0] | {"action": "preview"}]}]})
    replies = [
        AIMessage("", tool_calls=[{"name": "note", "args": {}, "id": id} for id in ids])
        for ids in ("abc", "d")
    ]
    middleware = [ToolPolicyMiddleware(resolver, profile="run")]
    agent = create_agent(
        Model(messages=iter(replies)), [note], middleware=middleware, checkpointer=InMemorySaver()
    )

    state = asyncio.run(agent.ainvoke({"messages": ["go"]}, {"configurable": {"thread_id": "t1"}}))

    refused, *ran = sorted(message.content for message in state["messages"] if message.type == "tool")
    assert ran == ["noted", "noted"] and "Try it once more by itself" in refused
    assert "__interrupt__" in state


def test_a_tool_that_the_provider_runs_is_not_offered_if_its_calls_must_be_remembered(resolver):
    offered = Enforcer(resolver, profile="run").offered((), "one", unchecked=["fetch", "send", "note"])

    assert offered == {"note"}
