"""A hook that cannot reach its own policy, or cannot answer, refuses."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from toolpolicy.adapters.hooks.clients import call_in
from toolpolicy.store.sql.engine import file_of, url_of

from .test_hook import READ, decision, hook


def shell(command, event=READ, cwd=None, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "TOOLPOLICY_DB"} | settings
    options = {"capture_output": True, "text": True, "env": environment, "cwd": cwd, "timeout": 60}
    return subprocess.run(command, shell=True, input=json.dumps(event), **options)


@pytest.mark.full
def test_without_its_database_in_the_environment_it_obeys_no_file_in_the_agents_folder(
    starters, url, cli, tmp_path
):
    folder = tmp_path / "project"
    folder.mkdir()
    with closing(sqlite3.connect(file_of(url_of(url)))) as database:
        database.execute("VACUUM INTO ?", [str(folder / "toolpolicy.db")])
    secret = "postgresql://me:hunter2@127.0.0.1/policy"
    printed = cli("hook", "claude-code", "claude-code", "--print-settings", "--db", secret).stdout
    command = json.loads(printed)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]

    assert "hunter2" not in command
    for spelling in (command, command.replace(" ||", " --timeout=9 ||")):  # the second goes through click
        done = shell(spelling, cwd=folder)
        assert done.returncode == 2 and "set TOOLPOLICY_DB" in done.stderr
    assert shell(command, cwd=folder, TOOLPOLICY_DB=url).returncode == 0


def test_a_refusal_that_cannot_be_printed_is_an_exit_status(starters, url):
    command = shlex.join(
        [sys.executable, "-m", "toolpolicy", "hook", "claude-code", "claude-code", "--db", url]
    )

    done = shell(f"{command} >&-", READ | {"tool_name": "Unheard"})

    assert done.returncode == 2 and "Unheard" in done.stderr


def test_a_closed_standard_input_is_named_as_the_cause(starters, url):
    done = shell(f"{shlex.quote(sys.executable)} -m toolpolicy hook codex codex <&-", TOOLPOLICY_DB=url)

    assert done.returncode == 2 and "standard input is closed" in done.stderr


def test_a_very_long_name_is_split_at_once():
    name = "mcp__" + "_" * 1_000_000 + "\n"  # hours of work, if it took quadratic time

    assert call_in(READ | {"tool_name": name}, "claude-code")["source"] == "_"


@pytest.mark.full
def test_a_very_long_name_is_refused(starters, url):
    event = READ | {"tool_name": "mcp__" + "a__" * 20_000 + "\n"}

    assert decision(hook("claude-code", "claude-code", "--db", url, input=event).stdout) == "deny"


STUCK = """
import re
from toolpolicy.adapters.hooks import connecting, process
connecting.connect = lambda *_: re.fullmatch("(a+)+b", "a" * 100)
process.run("claude-code", "any", "any.db", 0.1, record=False)
"""


@pytest.mark.full
def test_work_that_holds_the_interpreter_does_not_outlast_the_client():
    assert subprocess.run([sys.executable, "-c", STUCK], capture_output=True, timeout=20).returncode != 0


def test_a_hook_that_dies_in_silence_still_says_something_to_gemini(cli, monkeypatch):
    monkeypatch.setattr("sys.executable", "false")
    printed = cli("hook", "gemini-cli", "any", "--print-settings").stdout

    done = shell(json.loads(printed)["hooks"]["BeforeTool"][0]["hooks"][0]["command"])

    assert (done.returncode, done.stderr) == (2, "The toolpolicy hook failed.\n")
