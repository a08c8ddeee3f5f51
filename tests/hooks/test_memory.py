"""The hook, with limits, marks and facts."""

import json
import subprocess

import pytest

from ..api.client import new_token
from ..cases import with_quick
from ..server import Server
from .test_hook import READ, decision, hook

FETCH = READ | {"tool_name": "WebFetch", "tool_input": {"url": "https://example.com"}}
ONLY_ITS_FILE = {"tools": ["Read"], "arguments": ["file_path"], "only_facts": ["file"]}


@pytest.fixture
def claude_code(start_from):
    start_from(("init", "claude-code"))


@pytest.fixture
def guard(claude_code, store):
    return lambda **fields: store.apply({"guardrails": [{"name": "memory", "always": True, **fields}]})


@pytest.mark.full
def test_a_call_that_is_left_to_the_client_marks_its_session_and_is_recorded_once(guard, url, cli):
    guard(after=["WebFetch"], deny=["Read"])
    token = new_token(url, "a")

    with Server(url) as server:
        words = ("claude-code", "claude-code", "--db", server.address, "--preview", "client")
        events = (FETCH, READ, READ | {"session_id": "s2"})
        done = [hook(*words, input=event, TOOLPOLICY_TOKEN=token) for event in events]

    assert [(one.returncode, decision(one.stdout)) for one in done] == [(0, None), (0, "deny"), (0, None)]
    rows = json.loads(cli("activity", "--json").stdout)
    assert [(row["action"], row["count"]) for row in rows if row["tool"] == "WebFetch"] == [("preview", 1)]


def test_an_event_with_no_session_is_refused_where_the_past_matters(guard, url):
    guard(after=["WebFetch"], deny=["Read"])

    done = hook("claude-code", "claude-code", "--db", url, input=READ | {"session_id": None})

    assert decision(done.stdout) == "deny" and "names no run" in done.stdout


@pytest.mark.parametrize(
    ("given", "file"),
    with_quick([('["x", "a.py"]', "a.py"), ("a b=c.py", "a b=c.py"), ('"true"', "true"), ("1.10", "1.10")]),
)
def test_the_printed_settings_pass_a_fact_on_as_it_was_given(guard, cli, given, file):
    guard(rules=[ONLY_ITS_FILE])
    printed = cli("hook", "claude-code", "claude-code", "--print-settings", "--fact", f"file={given}").stdout
    command = json.loads(printed)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]

    event = json.dumps(READ | {"tool_input": {"file_path": file}})
    assert subprocess.check_output(command, shell=True, input=event, text=True) == ""


@pytest.mark.full
def test_against_a_server_a_fact_costs_no_slow_imports(guard, url):
    guard(rules=[ONLY_ITS_FILE])
    options = {"program": ("-X", "importtime", "-m", "toolpolicy"), "TOOLPOLICY_TOKEN": new_token(url, "a")}

    with Server(url) as server:
        words = ("claude-code", "claude-code", "--db", server.address, "--fact", "ticket=7", "--fact")
        own, other = (hook(*words, fact, **options) for fact in ("file=a.py", "file=b.py"))

    assert (own.returncode, own.stdout, decision(other.stdout)) == (0, "", "deny")
    assert "pydantic" not in own.stderr


@pytest.mark.parametrize(
    "facts", with_quick([["a=[{}]"], ["file"], ["=a"], ["a=b", "a=c"], ["a=[b"]]), ids=str
)
def test_a_bad_fact_refuses_the_call_and_prints_no_settings(guard, url, cli, facts):
    words = [
        "claude-code",
        "claude-code",
        "--db",
        url,
        *(word for fact in facts for word in ("--fact", fact)),
    ]

    done, printing = hook(*words), cli("hook", *words, "--print-settings")

    assert done.returncode == 2 and "fact" in done.stderr
    assert printing.exit_code != 0 and not printing.stdout
