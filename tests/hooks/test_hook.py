"""The hook as a process: each client's events and answers, and that every failure refuses."""

import io
import json
import os
import socket
import subprocess
import sys
import tomllib

import pytest

from toolpolicy import ToolPolicyResolver
from toolpolicy.adapters.hooks import deciding
from toolpolicy.adapters.hooks.clients import EVENTS

from ..api.client import new_token
from ..cases import with_quick
from ..data import ROOT
from ..postgres import free_port
from ..server import Server

PATCH = "*** Begin Patch\n*** Update File: src/a.py\n{}@@\n-a\n+b\n*** End Patch"
READ = {"cwd": "/project", "session_id": "s1", "tool_name": "Read", "tool_input": {"file_path": "a.py"}}


def hook(*words, input=READ, program=("-m", "toolpolicy"), **settings):
    text = input if isinstance(input, str) else json.dumps(input)
    options = {"input": text, "capture_output": True, "text": True, "env": os.environ | settings, "cwd": ROOT}
    return subprocess.run([sys.executable, *program, "hook", *words], **options)


def decision(printed):
    said = json.loads(printed or "{}")
    return said.get("decision") or said.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.fixture
def decide(url, starters, monkeypatch):
    """In this process, which is quicker."""

    def decide(client, tool, arguments, **more):
        event = {"cwd": "/project", "tool_name": tool, "tool_input": arguments, **more}
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        return decision(deciding.decide(client, client, lambda call: resolver.admit(**call).to_dict()))

    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    with ToolPolicyResolver(url) as resolver:
        yield decide


CALLS = {
    "claude-code": [
        ("Write", {"file_path": "/project/src/a.py"}, None),
        ("Grep", {"pattern": "def "}, None),
        ("Bash", {"command": "python -m pytest -q && git status"}, None),
        ("Bash", {"command": "rm -rf build"}, "ask"),
        ("Bash", {"command": "git diff --no-index .env x"}, "deny"),
        ("Glob", {"pattern": "/etc/**"}, "ask"),
        ("WebFetch", {"url": "https://example.com"}, "ask"),
        ("Read", {"file_path": "/project/.env.local"}, "deny"),
        ("Write", {"file_path": "/project/.claude/settings.local.json"}, "deny"),
        ("Grep", {"pattern": "a", "path": "/etc"}, "ask"),
        ("Unheard", {}, "deny"),
        ("Write", {"file_path": "/project/.claude/worktrees/w/a.py"}, None),
        ("Write", {"file_path": "/project/.claude/worktrees/w/.claude/settings.json"}, "deny"),
        ("Bash", {"command": "git diff main..topic 2>/dev/null"}, None),
    ],
    "codex": [
        ("Bash", {"command": "go test ./..."}, None),
        ("apply_patch", {"command": PATCH.format("")}, None),
        ("Bash", {"command": "git push"}, "deny"),
        ("Bash", {"command": "git grep -n -e word -- src"}, None),
        ("Bash", {"command": "git grep -nO'touch a' word"}, "deny"),
        ("apply_patch", {"command": PATCH.format("*** Move to: ../b.py\n")}, "deny"),
        ("apply_patch", {"command": PATCH.format("  *** Add File: .env\r\n"), "paths": ["a.py"]}, "deny"),
        ("apply_patch", {"command": "not a patch"}, "deny"),
    ],
    "gemini-cli": [
        ("replace", {"file_path": "src/a.py"}, None),
        ("run_shell_command", {"command": "npm test"}, None),
        ("run_shell_command", {"command": "npm test", "dir_path": "/"}, "deny"),
        ("run_shell_command", {"command": "git push"}, "deny"),
        ("read_file", {"file_path": "@types/a%20b.ts"}, None),
        ("grep_search", {"pattern": "a", "include_pattern": ".env"}, "deny"),
        *(
            ("write_file", {"file_path": f"{start}gemini/settings.json"}, "deny")
            for start in (".", "@.", "@/.", "%2e", "@%2E")
        ),
    ],
}


@pytest.mark.parametrize("client", EVENTS)
def test_the_starter_policy_does_what_it_says(decide, client):
    assert [(tool, given, decide(client, tool, given)) for tool, given, _ in CALLS[client]] == CALLS[client]


def test_a_relative_path_starts_at_the_events_folder_and_is_judged_against_the_projects(decide, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "/project")
    tried = [("/project/src", "../a.py"), ("/srv", "a.py"), ("/srv", "/project/a.py")]

    assert [decide("claude-code", "Read", {"file_path": path}, cwd=cwd) for cwd, path in tried] == [
        None,
        "ask",
        None,
    ]


def test_a_search_with_no_path_is_judged_by_the_folder_that_it_starts_in(decide, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "/project")

    assert decide("claude-code", "Grep", {"pattern": "a"}, cwd="/home") == "ask"


def test_an_mcp_tool_is_asked_for_by_its_source(decide, cli, store):
    for source in ("other", "my-k8s"):
        cli("import", "-", "--source", source, input='[{"name": "pods_list"}]')
    profiles = [{"name": client, "context": {"allow_only": ["my-k8s_pods_list"]}} for client in EVENTS]
    store.apply({"profiles": profiles})

    for source, expected in (("my-k8s", None), ("other", "deny")):
        context = {"mcp_context": {"server_name": source, "tool_name": "pods_list"}}
        assert decide("claude-code", f"mcp__{source}__pods_list", {}) == expected
        assert decide("codex", f"mcp__{source.replace('-', '_')}__pods_list", {}) == expected
        assert decide("gemini-cli", f"mcp_{source}_pods_list", {}, **context) == expected


def test_on_a_database_it_is_silent_and_records_and_imports_nothing_needless(starters, url, cli):
    done = hook("claude-code", "claude-code", "--db", url, program=("-X", "importtime", "-m", "toolpolicy"))

    assert (done.returncode, done.stdout) == (0, "")
    assert all(line.startswith("import time:") for line in done.stderr.splitlines())
    needless = (
        "alembic",
        "http.client",
        "click",
        "flask",
        "yaml",
        "rapidfuzz",
        "dialects.postgresql",
        "policy.edit.change",
    )
    assert not [name for name in needless if name in done.stderr]
    [row] = json.loads(cli("activity", "--json").stdout)
    assert (row["caller"], row["run"], row["tool"]) == ("hook", "s1", "Read")


@pytest.mark.full
def test_against_a_server_it_imports_little_and_outlives_a_restart(starters, url, cli):
    server, token = Server(url), new_token(url, "laptop")
    words = ("claude-code", "claude-code", "--db", server.address)
    with server:
        done = hook(
            *words, "--no-record", program=("-X", "importtime", "-m", "toolpolicy"), TOOLPOLICY_TOKEN=token
        )
    assert (done.returncode, done.stdout) == (0, "")
    assert not [
        name for name in ("pydantic", "click", "sqlalchemy", "urllib3", "yaml") if name in done.stderr
    ]

    assert hook(*words, TOOLPOLICY_TOKEN=token).returncode == 2
    cli(
        "apply",
        "-",
        "--force",
        "-m",
        "Stop",
        input="projections: [{name: Read, ability: claude-code/Read, enabled: false}]",
    )
    with server:
        assert decision(hook(*words, TOOLPOLICY_TOKEN=token).stdout) == "deny"
    assert [row["action"] for row in json.loads(cli("activity", "--json").stdout)] == ["forbidden"]


@pytest.mark.parametrize(
    "given",
    ["", "[]", "[" * 100_000, READ | {"tool_input": "a"}, READ | {"hook_event_name": "Stop"}],
    ids=range(5),
)
def test_bad_input_refuses(given):
    done = hook(
        "claude-code", "any", "--db", f"http://127.0.0.1:{free_port()}", input=given, TOOLPOLICY_TOKEN="t"
    )

    assert (done.returncode, done.stdout) == (2, "") and "so it is refused" in done.stderr
    assert "cannot be used" not in done.stderr


@pytest.mark.full
def test_a_wrong_setting_or_a_server_that_never_answers_refuses(starters, url):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        slow = (
            "claude-code",
            "claude-code",
            "--timeout",
            "1",
            "--db",
            f"http://127.0.0.1:{mute.getsockname()[1]}",
        )
        mistakes = [
            slow,
            ("claude-code", "absent", "--db", url),
            ("cursor", "any"),
            ("codex", "any", "--typo"),
        ]

        assert [hook(*words, TOOLPOLICY_TOKEN="t").returncode for words in mistakes] == [2] * 4


@pytest.mark.parametrize("client", with_quick(EVENTS))
def test_the_printed_settings_hold_a_command_that_works_from_any_folder(starters, cli, client, tmp_path):
    printed = cli("hook", client, client, "--print-settings").stdout
    [found] = (tomllib.loads if client == "codex" else json.loads)(printed)["hooks"][EVENTS[client]][0][
        "hooks"
    ]
    (tmp_path / "json.py").write_text("raise SystemExit(0)")  # as an agent might leave in its project

    done = subprocess.run(
        found["command"],
        shell=True,
        input=json.dumps(READ | {"tool_name": "Unheard"}),
        capture_output=True,
        text=True,
    )
    assert decision(done.stdout) == "deny" and found["timeout"] in (30, 30_000)


def test_no_settings_are_printed_for_a_server_url_that_holds_a_secret(cli):
    url = "http://me:hunter2@127.0.0.1:1"

    result = cli("hook", "codex", "codex", "--print-settings", "--db", url)

    assert result.exit_code == 2 and "no user, password" in result.stderr and "hunter2" not in result.output
