"""What the hook makes of each client's ways, and of the disk."""

import io
import json
import os
import tomllib

import pytest

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.adapters.hooks import deciding
from toolpolicy.adapters.hooks.clients import ASKING_MODES, EVENTS, SKILL_EVENT

from ..api.client import new_token
from ..cases import with_quick
from ..server import Server
from .test_hook import decision, hook

FILES = {"only": ["."], "never": [".env", ".gemini", "~/.ssh"]}
COMMAND = {"tools": ["Bash", "codex_Bash", "run_shell_command"], "arguments": ["command"], "kind": "command"}
RULES = [
    {"tools": ["replace"], "arguments": ["file_path"], "kind": "path", **FILES},
    {"tools": ["apply_patch"], "arguments": ["paths"], "kind": "path", **FILES},
    COMMAND | {"files": FILES},
    COMMAND | {"only": ["cat *"], "action": "preview"},
]
SHELLS = {"claude-code": "Bash", "codex": "Bash", "gemini-cli": "run_shell_command"}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, inside a home. `opened` beside it is a link to it."""
    project = tmp_path.resolve() / "home/project"
    for name in ("src/a.py", ".env", ".gemini/settings.json", "../.ssh/id", "../notes"):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    (project / "innocent").symlink_to(".env")
    (project.parent / "opened").symlink_to(project)
    monkeypatch.setenv("HOME", str(project.parent))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.chdir(project)
    return project


@pytest.fixture
def policy(start_from, url):
    start_from(*(("import", "--client", client) for client in EVENTS))
    tools = ["Bash", "codex_Bash", "apply_patch", "replace", "run_shell_command"]
    profile = {"name": "dev", "context": {"allow_only": tools}}
    guardrail = {"name": "files", "always": True, "rules": RULES}
    with Store(url) as store:
        store.apply({"profiles": [profile], "guardrails": [guardrail]})


@pytest.fixture
def said(url, policy, project, monkeypatch):
    def said(client, tool, arguments, *, preview="ask", **more):
        event = {"cwd": project, "tool_name": tool, "tool_input": arguments, **more}
        text = json.dumps(event, default=str)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return deciding.decide(client, "dev", lambda call: resolver.admit(**call).to_dict(), preview)

    with ToolPolicyResolver(url) as resolver:
        yield said


@pytest.fixture
def shell(said):
    return lambda client, command, **more: decision(
        said(client, SHELLS[client], {"command": command}, **more)
    )


def recorded(cli):
    return [(row["action"], row["reasons"]) for row in json.loads(cli("activity", "--json").stdout)[::-1]]


@pytest.mark.parametrize("client", EVENTS)
def test_both_ends_of_a_link_must_pass(shell, project, client):
    assert [shell(client, f"cat {name}") for name in ("src/*", "innocent", "inn*")] == [None, "deny", "deny"]
    assert shell(client, f"cat {project}/src/a.py", cwd=project.parent / "opened") is None


def test_a_tilde_is_the_home_of_the_hooks_user(shell):
    assert [shell("codex", f"cat ~/{name}") for name in ("project/src/a.py", ".ssh/id")] == [None, "deny"]


def test_a_file_with_an_odd_name_does_not_fail_a_glob(shell, project):
    for name in (b"\xff.py", b"line\nbreak.py", b"space.py "):
        (project / "src" / os.fsdecode(name)).touch()

    assert shell("codex", "cat src/*") is None


def test_the_disk_is_not_asked_about_a_patch_for_another_machine(said):
    patch = {"command": "*** Update File: innocent"}

    answers = [said("codex", "apply_patch", patch, tool_target_is_remote=flag) for flag in (False, True)]

    assert list(map(decision, answers)) == ["deny", None]


@pytest.mark.parametrize("client", ["codex", "gemini-cli"])
def test_a_client_that_claude_code_started_keeps_its_own_project(shell, project, monkeypatch, client):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.parent))

    assert (shell(client, "cat ../notes"), shell("claude-code", "cat ../notes")) == ("deny", None)


def test_the_folder_that_codex_picks_for_a_command_is_not_the_project(shell, project):
    tried = [(".", "src/a.py"), ("src", "../src/a.py"), ("../opened/src", "../src/a.py"), ("..", "notes")]

    answers = [
        shell("codex", f"cat {name}", cwd=os.path.normpath(project / folder), turn_id="t")
        for folder, name in tried
    ]

    assert answers == [None, None, None, "deny"]


def test_a_patch_from_a_command_is_judged_against_the_workspace(said, project):
    tried = [(project / "src", "../b.py"), (project.parent, "b.py")]

    answers = [
        said("codex", "apply_patch", {"command": f"*** Add File: {name}"}, cwd=cwd, workspace_cwd=project)
        for cwd, name in tried
    ]

    assert list(map(decision, answers)) == [None, "deny"]


def test_a_gemini_command_is_judged_in_the_folder_that_it_runs_in(said):
    tried = [("src", "cat ../src/a.py"), (".gemini", "cat settings.json"), ("..", "cat notes")]

    answers = [
        said("gemini-cli", "run_shell_command", {"command": command, "dir_path": folder})
        for folder, command in tried
    ]

    assert list(map(decision, answers)) == [None, "deny", "deny"]


def test_gemini_may_not_guess_which_file_to_edit(said):
    def edit(path, old="a"):
        return said("gemini-cli", "replace", {"file_path": path, "old_string": old, "new_string": "b"})

    assert decision(edit("settings.json")) == "deny" and "absolute path" in edit("a.py")
    assert edit("src/a.py") == edit("new.py", old="") == ""


def test_a_skills_command_is_judged_as_any_other_but_cannot_be_asked_about(said, shell):
    answers = [shell("claude-code", command, hook_event_name=SKILL_EVENT) for command in ("cat a", "make")]

    assert answers == [None, "deny"]
    assert SKILL_EVENT in said("claude-code", "Bash", {"command": "make"}, hook_event_name=SKILL_EVENT)


def test_it_asks_only_in_a_mode_that_is_known_to_ask(shell):
    assert {shell("claude-code", "make", permission_mode=mode) for mode in ASKING_MODES} == {"ask"}
    assert shell("claude-code", "make", permission_mode="a later one") == "deny"


@pytest.mark.full
@pytest.mark.parametrize("client", with_quick(EVENTS))
def test_preview_client_leaves_only_questions_to_the_client_and_records_that(
    policy, url, project, cli, client
):
    printed = cli("hook", client, "dev", "--preview", "client", "--print-settings").stdout
    event = {"cwd": str(project), "tool_name": SHELLS[client]}

    done = [
        hook(client, "dev", "--db", url, *option, input=event | {"tool_input": {"command": command}})
        for command, option in (("make", ["--preview", "client"]), ("cat .env", ["--preview=client"]))
    ]

    assert "--preview client" in printed
    assert [(one.returncode, decision(one.stdout)) for one in done] == [(0, None), (0, "deny")]
    assert recorded(cli) == [("preview", ["rule_failed", "left_to_client"]), ("forbidden", ["rule_failed"])]


@pytest.mark.full
def test_a_server_is_told_where_links_lead_and_little_is_imported(policy, url, project):
    event = {"cwd": str(project), "tool_name": "Bash", "tool_input": {"command": "cat a | cat innocent"}}
    options = {"program": ("-X", "importtime", "-m", "toolpolicy"), "TOOLPOLICY_TOKEN": new_token(url, "a")}

    with Server(url) as server:
        done = hook("codex", "dev", "--db", server.address, "--preview", "client", input=event, **options)

    assert decision(done.stdout) == "deny" and ".env" in done.stdout
    assert not [name for name in ("pydantic", "click", "sqlalchemy", "urllib3") if name in done.stderr]


def test_the_settings_cover_what_each_client_would_let_slip(cli):
    claude, codex, gemini = (cli("hook", client, "dev", "--print-settings").stdout for client in EVENTS)

    assert json.loads(claude)["hooks"][SKILL_EVENT] == json.loads(claude)["hooks"]["PreToolUse"]
    assert tomllib.loads(codex)["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"] == "block"
    [found] = json.loads(gemini)["hooks"]["BeforeTool"][0]["hooks"]
    assert found["env"]["TOOLPOLICY_TOKEN"] == "${TOOLPOLICY_TOKEN:-}"
