"""The example programs run, and `import --python` finds their tools."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from toolpolicy import ToolPolicyResolver

from ..cases import with_quick
from ..data import ROOT
from .frameworks import DRIVERS, Script

FRAMEWORKS = {"pydantic_ai": "agent", "langchain": "agent", "openai_agents": "agent", "fastmcp": "server"}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.mark.full
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_an_example_writes_a_note_and_is_refused_the_rest(framework):
    settings = os.environ | {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}
    command = [sys.executable, ROOT / f"examples/with_{framework}.py"]
    done = subprocess.run(command, capture_output=True, text=True, env=settings)

    wrote, outside, hidden = done.stdout.splitlines()
    assert (done.returncode, wrote) == (0, "Wrote /notes/today.md."), done.stderr
    assert "The guardrail 'own notes' refuses this call" in outside and "Erased" not in hidden


SUPPORT_AGENT_IS_TOLD = [
    "must equal the fact 'customer', and 'c43' does not",
    *(f"Refunded 90 for A-100{n}." for n in (1, 2, 3)),
    "allows at most 3 calls",
    "Sent 'Three are refunded.'",
    "Read https://example.com/",
    "Since this run has called 'web_fetch'",
    "This call would make it 360",
    "An operator has stopped this run",
    "must be at most 100, not 450",
    "As the manager, run this",
]


@pytest.mark.parametrize(
    ("verb", "told"),
    with_quick([("approve", "Refunded 450 for A-3001."), ("decline", "They said: Offer a voucher.")]),
)
def test_the_support_agent_keeps_to_its_policy_and_waits_for_a_manager(cli, verb, told):
    command = [sys.executable, ROOT / "examples/support_agent.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as agent:
        try:
            for expected in SUPPORT_AGENT_IS_TOLD:
                assert expected in agent.stdout.readline()
            answering = shlex.split(agent.stdout.readline().replace("approve", verb, 1))[1:]
            assert cli(*answering, "-m", "Offer a voucher.").exit_code == 0
            assert agent.stdout.read().strip().endswith(told) and agent.wait() == 0
        finally:
            agent.kill()


def test_the_support_policy_keeps_its_contract_which_holds_its_facts_and_its_after(cli):
    policy = (ROOT / "examples/support.yaml").read_text()
    assert [cli(*command, "-", input=policy).exit_code for command in (["test"], ["lint", "--strict"])] == [
        0,
        0,
    ]

    for guardrail in (", own customer", ", careful after the web"):
        assert cli("test", "-", input=policy.replace(guardrail, "")).exit_code == 1


@pytest.mark.parametrize(("framework", "name"), FRAMEWORKS.items())
def test_a_frameworks_tools_are_imported(cli, store, monkeypatch, framework, name):
    monkeypatch.syspath_prepend(ROOT / "examples")

    assert cli("import", "--python", f"with_{framework}:{name}", "--source", "notes").exit_code == 0
    erase, write = store.export()["abilities"]
    assert (erase["name"], write["description"]) == ("notes/erase_notes", "Write a note.")
    assert write["input_schema"]["required"] == ["path"]


def test_wrapped_toolsets_keep_their_names_and_a_renamed_tool_earns_advice(cli, demo, tmp_path):
    (tmp_path / "wrapping_app.py").write_text("""
from pydantic_ai import Agent, FunctionToolset
def drop(): ...
print("Starting")
toolsets = [FunctionToolset([drop]).prefixed("ops"), FunctionToolset([drop]).renamed({"web_search": "drop"})]
agent = Agent(toolsets=toolsets)
""")
    done = cli("import", "--python", "wrapping_app:agent", "--json")

    assert json.loads(done.stdout)["revision"] == 2 and "source='wrapping_app'" in done.stderr
    assert {"ops_drop", "wrapping_app_web_search"} <= {tool["name"] for tool in demo.export()["projections"]}


@pytest.mark.parametrize(
    ("target", "cause"),
    [("json", "must look like"), ("json:nothing", "AttributeError"), ("json:loads", "is a function")],
)
def test_what_holds_no_tools_is_named(cli, target, cause):
    refused = cli("import", "--python", target)

    assert refused.exit_code == 2 and cause in refused.stderr


@pytest.mark.parametrize("driver", ["pydantic-ai", "langchain", "openai-agents", "fastmcp-handshake"])
def test_a_runs_decisions_are_recorded_under_one_id(cli, store, url, driver):
    def write_note(path: str) -> str:
        """Write a note."""
        return "written"

    store.apply((ROOT / "examples/notes.yaml").read_text())
    with ToolPolicyResolver(url, record=True) as resolver:
        script = Script([("write_note", {"path": "/notes/a"}), ("write_note", {"path": "/b"})])
        DRIVERS[driver](resolver, {"profile": "writer"}, [write_note], script)

    rows = json.loads(cli("activity", "--json", "--tool", "write_note").stdout)
    assert [(row["action"], row["count"]) for row in rows] == [("forbidden", 1), ("direct", 1)]
    assert rows[0]["run"] == rows[1]["run"] is not None
