"""The hook, while a call waits for an approver."""

import json
import shlex
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..api.client import new_token
from ..approver import PATIENCE, Approver
from ..server import Server
from .test_hook import decision, hook

PATIENT = ("--wait", str(PATIENCE))


@pytest.fixture
def approver(start_from, url):
    start_from(("init", "codex", "--approvers", "ana"))
    return Approver(url)


def event(command="git commit -m x", cwd="/project"):
    return {"cwd": str(cwd), "session_id": "s1", "tool_name": "Bash", "tool_input": {"command": command}}


def test_it_is_never_left_to_the_client(approver, url):
    done = hook("codex", "codex", "--db", url, "--preview", "client", input=event())

    assert decision(done.stdout) == "deny" and approver.pending().id in done.stdout


@pytest.mark.full
def test_against_a_server_it_waits_past_its_timeout_and_imports_little(approver, url):
    options = {"program": ("-X", "importtime", "-m", "toolpolicy"), "TOOLPOLICY_TOKEN": new_token(url, "a")}
    with Server(url) as server:
        words = ("codex", "codex", "--db", server.address)
        unanswered = hook(*words, "--timeout", "3", "--wait", "7", input=event(), **options)
        approver.answer()
        approved = hook(*words, *PATIENT, input=event(), **options)

    assert decision(unanswered.stdout) == "deny" and "Try it again unchanged" in unanswered.stdout
    assert (approved.returncode, approved.stdout, approver.states()) == (0, "", ["used"])
    assert not [name for name in ("pydantic", "click", "sqlalchemy", "urllib3") if name in approved.stderr]


@pytest.mark.full
def test_it_waits_through_a_restart_of_its_server(approver, url):
    server, token = Server(url), new_token(url, "a")
    words = ("codex", "codex", "--db", server.address, *PATIENT)
    with ThreadPoolExecutor(1) as thread:
        with server:
            waiting = thread.submit(hook, *words, input=event(), TOOLPOLICY_TOKEN=token)
            approver.pending()
        approver.answer()
        with server:
            done = waiting.result()

    assert (done.returncode, done.stdout, approver.states()) == (0, "", ["used"])


def test_a_link_that_is_moved_during_the_wait_is_judged_anew(approver, url, tmp_path):
    (link := tmp_path / "notes").symlink_to("a.txt")
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(
            hook, "codex", "codex", "--db", url, *PATIENT, input=event("cat notes; git commit", tmp_path)
        )
        approver.pending()
        link.unlink()
        link.symlink_to(".env")
        approver.answer()

    assert decision(waiting.result().stdout) == "deny" and approver.states() == ["approved"]


def test_it_ends_when_the_client_stops_listening(approver, url):
    command = [sys.executable, "-m", "toolpolicy", "hook", "codex", "codex", "--db", url, *PATIENT]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        process.stdin.write(json.dumps(event()))
        process.stdin.close()
        approver.pending()
        process.stdout.close()
        approver.answer()

        assert "stopped waiting" in process.stderr.read()
    assert (process.returncode, approver.states()) == (2, ["approved"])


def test_the_printed_settings_allow_for_the_wait(cli):
    printed = cli("hook", "gemini-cli", "dev", "--print-settings", "--wait", "90").stdout

    [found] = json.loads(printed)["hooks"]["BeforeTool"][0]["hooks"]
    assert "--wait 90 " in found["command"] and found["timeout"] == 120_000


def test_init_adds_approvers_to_a_client_that_is_set_up_and_keeps_them(cli):
    cli("init", "codex")

    first, again = cli("init", "codex", "--approvers", "ana", "--approvers", "leads"), cli("init", "codex")

    [profile] = json.loads(cli("export", "--json").stdout)["profiles"]
    assert profile["context"]["approvers"] == ["ana", "leads"]
    [found] = tomllib.loads(first.stdout)["hooks"]["PreToolUse"][0]["hooks"]
    assert "--wait 300 " in found["command"] and found["timeout"] == 330 and again.stdout == first.stdout
    advice = next(line for line in first.stderr.splitlines() if "approvals list" in line)
    assert "No request is pending." in cli(*shlex.split(advice)[1:]).stderr


@pytest.mark.parametrize("name", ["", "a\nb", "a" * 201])
def test_init_refuses_what_is_no_name(cli, name):
    done = cli("init", "codex", "--approvers", name)

    assert done.exit_code != 0 and "approvers[0]" in done.stderr and not done.stdout
    assert cli("init", "codex").exit_code == 0


@pytest.mark.parametrize(("names", "in_browser"), [(["Owner"], False), (["owner", "ana"], True)])
def test_init_warns_that_a_hook_on_a_database_has_no_owner(cli, names, in_browser):
    done = cli("init", "codex", *(f"--approvers={name}" for name in names))

    assert done.exit_code == 0 and "'owner' names nobody here" in done.stderr
    assert "approvals approve" in done.stderr and ("in the browser" in done.stderr) == in_browser
