"""One suite for every adapter, each in its real framework."""

from contextlib import suppress
from types import SimpleNamespace

import pytest

from toolpolicy import AsyncToolPolicyResolver, InvalidInputError, Store, ToolPolicyResolver
from toolpolicy.adapters.enforcer import Enforcer

from ..cases import with_quick
from ..postgres import free_port
from .frameworks import DRIVERS, Script, fastmcp, langchain, openai_agents

POLICY = """
abilities:
  - {name: notes/read, origin: {source: notes, name: read_note}}
  - {name: notes/write, origin: {source: notes, name: write_note}}
  - {name: notes/erase, origin: {source: notes, name: erase}}
  - {name: notes/send}
projections:
  - {name: read_note, ability: notes/read, modes: [chat]}
  - {name: write_note, ability: notes/write, modes: [chat]}
  - {name: send, ability: notes/send, modes: [chat], action_policy: preview}
  - {name: erase, ability: notes/erase, modes: [chat], requires_opt_in: true}
guardrails:
  - name: own notes
    rules: [{tools: [write_note], arguments: [path], kind: path, only: [/notes]}]
profiles:
  - {name: writer, context: {modes: [chat], guardrails: [own notes]}}
"""
SEND = ("send", {"to": "a@example.com"})


@pytest.fixture
def app(sqlite_url):
    ran = []

    def read_note(path: str, lines: int = 10) -> str:
        """Read a note."""
        ran.append("read_note")
        return "text"

    def write_note(path: str) -> str:
        """Write a note."""
        ran.append("write_note")
        return "written"

    def send(to: str) -> str:
        """Send the notes."""
        ran.append("send")
        return "sent"

    def erase() -> str:
        """Erase every note."""
        ran.append("erase")
        return "erased"

    with Store(sqlite_url) as store, ToolPolicyResolver(sqlite_url) as resolver:
        store.apply(POLICY, author="test")

        def change(name, **fields):
            ability = {"send": "notes/send", "read_note": "notes/read"}[name]
            tool = {"name": name, "ability": ability, "modes": ["chat"], **fields}
            store.apply({"projections": [tool]}, author="test")

        tools = [read_note, write_note, send, erase]
        yield SimpleNamespace(ran=ran, tools=tools, store=store, resolver=resolver, change=change)


@pytest.fixture(params=with_quick(DRIVERS, "pydantic-ai", "langchain", "openai-agents", "fastmcp"))
def run(request, app):
    def run(*calls, options=None, **script):
        script = Script(list(calls), **script)
        DRIVERS[request.param](app.resolver, {"profile": "writer", **(options or {})}, app.tools, script)
        return script

    return run


def test_a_hidden_tool_is_not_offered_and_an_allowed_one_runs_unasked(run, app):
    script = run(("read_note", {"path": "a"}))
    assert script.offered == [["read_note", "send", "write_note"]] * 2
    assert (app.ran, script.results, script.questions) == (["read_note"], ["text"], [])


def test_a_hidden_tool_that_is_called_anyway_never_runs_and_the_run_goes_on(run, app):
    script = run(*[("erase", {})] * 3, ("read_note", {"path": "a"}))
    assert app.ran == ["read_note"]
    assert len(script.results) == 4


def test_a_rule_refuses_in_words_that_let_the_model_correct_its_call(run, app):
    calls = ("write_note", {"path": "../etc/passwd"}), ("write_note", {"path": "a.md"})
    refused, written = run(*calls, options={"base": "/notes"}).results
    assert all(word in refused for word in ("own notes", "'path'", "/notes"))
    assert (written, app.ran) == ("written", ["write_note"])


def test_a_message_that_two_rules_share_is_told_once(run, app):
    rule = {
        "tools": ["read_note"],
        "arguments": ["path"],
        "kind": "text",
        "message": "Leave the diary alone.",
    }
    rules = [rule | {"never": ["diary*"]}, rule | {"never": ["*.md"]}]
    app.store.apply({"guardrails": [{"name": "diary", "always": True, "rules": rules}]}, author="test")

    [refused] = run(("read_note", {"path": "diary.md"})).results

    assert refused.count("Leave the diary alone.") == 1


def test_an_approved_call_runs_once(run, app):
    script = run(SEND, person=lambda: True)
    assert (app.ran, script.results, len(script.questions)) == (["send"], ["sent"], 1)


def test_an_approval_does_not_cover_the_next_call(run, app):
    run(SEND, SEND, person=iter([True, False]).__next__)
    assert app.ran == ["send"]


def test_a_declined_call_never_runs_even_if_the_tool_became_direct_meanwhile(run, app):
    script = run(SEND, person=lambda: app.change("send", action_policy="direct") or False)
    assert (app.ran, len(script.results), len(script.questions)) == ([], 1, 1)


def test_a_tool_revoked_in_mid_turn_does_not_run_and_is_not_offered_again(run, app):
    script = run(("read_note", {"path": "a"}), while_thinking=lambda: app.change("read_note", enabled=False))
    assert (app.ran, len(script.results)) == ([], 1)
    assert ["read_note" in names for names in script.offered] == [True, False]


def test_a_tool_revoked_while_a_person_decides_does_not_run(run, app):
    script = run(SEND, person=lambda: app.change("send", enabled=False) or True)
    assert (app.ran, len(script.results), len(script.questions)) == ([], 1, 1)


def test_a_forbidden_tool_is_not_offered(run, app):
    app.change("send", action_policy="forbidden")
    assert run(SEND).offered[0] == ["read_note", "write_note"]
    assert app.ran == []


def test_with_the_server_away_the_run_stops_with_the_cause(run, app):
    app.resolver = ToolPolicyResolver(f"http://127.0.0.1:{free_port()}", token="tp_none")
    with pytest.raises(Exception, match=r"127\.0\.0\.1|policy could not be checked"):
        run(("read_note", {"path": "a"}))
    assert app.ran == []


def test_a_call_does_not_run_when_the_server_goes_away_in_mid_turn(run, app, caplog):
    def go_away():
        app.resolver._backend = ToolPolicyResolver(
            f"http://127.0.0.1:{free_port()}", token="tp_none"
        )._backend

    with suppress(Exception):  # the next turn stops the run
        run(("read_note", {"path": "a"}), while_thinking=go_away)
    assert "A call to 'read_note' was refused" in caplog.text
    assert app.ran == []


def test_a_tool_that_the_store_does_not_know_is_hidden_with_one_warning(run, app, caplog):
    def brand_new() -> str:
        """Not imported yet."""

    app.tools.append(brand_new)
    assert "brand_new" not in run(("read_note", {"path": "a"})).offered[0]
    [warning] = [record.getMessage() for record in caplog.records if record.name == "toolpolicy"]
    assert "'brand_new'" in warning and "toolpolicy import --python" in warning


def test_with_a_source_tools_are_found_by_their_own_names(run, app):
    renamed = {
        "name": "notes_read",
        "ability": "notes/read",
        "modes": ["chat"],
        "former_names": ["read_note"],
    }
    app.store.apply({"projections": [renamed]}, author="test")
    script = run(("read_note", {"path": "a"}), SEND, options={"source": "notes"})
    assert (script.offered[0], app.ran) == (["read_note", "write_note"], ["read_note"])


def test_an_async_resolver_works_too(run, app, sqlite_url):
    app.resolver = AsyncToolPolicyResolver(sqlite_url)
    run(("read_note", {"path": "a"}), ("erase", {}))
    assert app.ran == ["read_note"]
    app.resolver._resolver.close()


def test_a_client_that_cannot_ask_a_person_is_refused(app):
    fastmcp(app.resolver, {"profile": "writer"}, app.tools, script := Script([SEND]))
    assert "Nobody has approved it" in script.results[0]
    assert app.ran == []


@pytest.mark.parametrize(("action", "offered"), [("direct", ["web_search"]), ("preview", [])])
def test_a_tool_that_the_provider_runs_is_offered_only_if_every_call_is_allowed(app, action, offered):
    from agents import WebSearchTool

    tool = {"name": "web_search", "ability": "notes/send", "modes": ["chat"], "action_policy": action}
    app.store.apply({"projections": [tool]}, author="test")
    for driver, hosted in (langchain, {"type": "web_search"}), (openai_agents, WebSearchTool()):
        driver(app.resolver, {"profile": "writer"}, [hosted], script := Script([]))
        assert script.offered == [offered]


def test_a_tools_own_approval_step_still_holds(app):
    from agents import function_tool

    tool = function_tool(app.tools[0], needs_approval=True)
    script = Script([("read_note", {"path": "a"})], person=lambda: False)
    openai_agents(app.resolver, {"profile": "writer"}, [tool], script)
    assert (app.ran, script.questions) == ([], ["read_note"])


def test_mistaken_options_are_refused_at_once(app):
    with pytest.raises(InvalidInputError, match="either a profile or a context"):
        Enforcer(app.resolver)
    with pytest.raises(InvalidInputError, match="must be a ToolPolicyResolver"):
        Enforcer("policy.db", profile="writer")
    with pytest.raises(TypeError, match="'sorce'"):
        Enforcer(app.resolver, profile="writer", sorce="notes")
    with pytest.raises(InvalidInputError, match=r"facts\.customer: must be text"):
        Enforcer(app.resolver, profile="writer", facts={"customer": {"id": 42}})
