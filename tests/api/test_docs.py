"""The examples in the docs, taken from their pages and run."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from toolpolicy import Store
from toolpolicy.base.targets import FORMATS
from toolpolicy.web.api.openapi import document

from ..data import DEMO, ROOT
from ..server import Server
from .client import examples, new_token

# In the profile "admin chat": direct, approved, declined, hidden and unknown.
CALLS = ["workspace_read", "publish_post", "github_merge_pull_request", "workspace_delete", 'no "such" tool']
RESULTS = [
    "ran workspace_read",
    "ran publish_post",
    "github_merge_pull_request was refused. A person declined this call, so it did not run.",
    "workspace_delete was refused. ",
    'no "such" tool was refused. ',
]
needs_curl = pytest.mark.skipif(
    not all(map(shutil.which, ("bash", "curl", "jq"))), reason="bash, curl or jq is not installed"
)


def assert_results(results):
    """The last two go on with a reason, which differs for a bound token."""
    assert [result[: len(start)] for result, start in zip(results, RESULTS, strict=True)] == RESULTS


@pytest.fixture
def page(tmp_path, monkeypatch):
    """What the Python examples define, once they have all run on the demo."""
    monkeypatch.chdir(tmp_path)
    with Store("toolpolicy.db") as store:
        store.apply(DEMO)
        names = {"store": store}
        exec(
            "\n".join(
                [*examples("reference/api.md", "python"), examples("guides/own-agent.md", "python")[-1]]
            ),
            names,
        )
        with names["resolver"]:
            yield names


def test_the_python_loop_runs_only_what_is_allowed_or_approved(page):
    def ask_model(tools, results):
        assert {tool["name"] for tool in tools} & set(CALLS) == set(CALLS[:3])
        return [(name, {}) for name in CALLS[len(results) :][:1]]

    def approves(name, arguments):
        return name != "github_merge_pull_request"

    assert_results(page["run_agent"]("admin chat", ask_model, lambda name, _: f"ran {name}", approves))


def test_the_python_loop_refuses_a_tool_that_is_withdrawn_during_the_run(page):
    def ask_model(tools, results):
        return [("web_search", {})] if len(results) < 2 else []

    def run_and_withdraw(name, arguments):
        page["store"].apply({"profiles": [{"name": "admin chat", "context": {"deny": [name]}}]})
        return "ran"

    assert page["run_agent"]("admin chat", ask_model, run_and_withdraw, None) == [
        "ran",
        "web_search was refused. The deny list has 'web_search'.",
    ]


def shell(script, folder, **settings):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "no_proxy": "127.0.0.1", **settings}
    return subprocess.run(["bash", "-c", script], cwd=folder, env=environment, capture_output=True, text=True)


def curl_loop(names):
    calls = "".join(json.dumps({"name": name, "arguments": {}}) + "\n" for name in names)
    return f"""
        printf %s {shlex.quote(calls)} >calls
        exec 3<calls
        ask_model() {{ echo "$1" >tools; read -r line <&3 && echo "$line"; }}
        person_approves() {{ [[ $1 != *merge* ]]; }}
        run_tool() {{ echo "ran $(jq -r .name <<<"$1")"; }}
        {examples("guides/own-agent.md", "bash")[0]}
    """


@pytest.mark.full
@needs_curl
def test_the_curl_loop_leaves_a_call_with_approvers_to_them(tmp_path):
    context = {
        "modes": ["chat"],
        "access_level": "admin",
        "allow_only": ["publish_post"],
        "approvers": ["admin"],
    }
    url = f"sqlite:///{tmp_path}/policy.db"
    with Store(url) as store:
        store.apply(DEMO)
        store.apply({"profiles": [{"name": "supervised", "context": context}]})
    script = curl_loop(["publish_post"]).replace("person_approves() {", "person_approves() { echo asked;")
    with Server(url) as server:
        result = shell(
            script, tmp_path, URL=server.address, PROFILE="supervised", TOKEN=new_token(url, "curl")
        )

    [told] = result.stdout.splitlines()
    assert told.startswith("publish_post was refused.") and "Try it again unchanged" in told
    assert result.stderr == ""


@needs_curl
def test_the_curl_loop_does_the_same_and_stops_on_an_error(live, tmp_path):
    script = curl_loop(CALLS)
    settings = {"URL": live.server.address, "PROFILE": "admin chat"}
    result = shell(script, tmp_path, TOKEN=new_token(live.server.url, "curl", "admin chat"), **settings)
    refused = shell(script, tmp_path, TOKEN="wrong", **settings)

    assert (result.returncode, result.stderr) == (0, "")
    assert_results(result.stdout.splitlines())
    assert (
        json.loads((tmp_path / "tools").read_text())
        == live.tools("admin chat", "?format=anthropic").json["tools"]
    )
    assert refused.returncode != 0 and refused.stdout == ""


@pytest.mark.full
@needs_curl
def test_the_api_page_s_commands_work(live, tmp_path):
    script = "\n".join(examples("reference/api.md", "bash")).replace(
        "http://127.0.0.1:8000", live.server.address
    )
    result = shell(f"set -e\n{script}", tmp_path, TOOLPOLICY_DB=live.server.url)

    assert result.returncode == 0 and '"workspace_write"' in result.stdout


def test_the_api_page_s_error_is_a_real_one(live):
    assert live.tools("admin caht").json == json.loads(examples("reference/api.md", "json")[0])


def test_the_data_machine_page_s_context_resolves(live):
    context = json.loads(examples("reference/importing.md", "json")[0])

    assert live.post("check", context=context, tool="workspace_write").json["allowed"]


def test_the_api_page_lists_every_format_and_route():
    api = (ROOT / "docs/reference/api.md").read_text()

    assert [format for format in FORMATS if f"| `{format}` |" not in api] == []
    assert [path for path in document()["paths"] if path.replace("{name}", "NAME") not in api] == []
