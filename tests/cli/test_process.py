"""The program as a process: which database it uses, what it leaves on disk, and its streams."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from toolpolicy.cli import main
from toolpolicy.store.sql.versions import SCHEMA_VERSION

from ..data import DEMO, ROOT

AGENT = "agents: [name: bot]"


def process(*arguments, env=None, stdout=subprocess.PIPE):
    command = [sys.executable, "-m", "toolpolicy", *arguments]
    return subprocess.run(
        command, env=os.environ | (env or {}), stdout=stdout, stderr=subprocess.PIPE, timeout=120
    )


@pytest.mark.parametrize(
    ("arguments", "setting", "made"),
    [
        (["apply", "-"], None, "toolpolicy.db"),
        (["apply", "-"], "", "toolpolicy.db"),
        (["apply", "-"], "set.db", "set.db"),
        (["--db", "before.db", "apply", "-"], "set.db", "before.db"),
        (["apply", "-", "--db", "sqlite:///after.db"], "set.db", "after.db"),
        (["db", "--db", "between #1.db", "upgrade"], None, "between #1.db"),
    ],
)
def test_the_database_is_the_flag_else_the_setting_else_the_default(
    tmp_path, monkeypatch, arguments, setting, made
):
    monkeypatch.chdir(tmp_path)

    assert CliRunner().invoke(main, arguments, AGENT, {"TOOLPOLICY_DB": setting}).exit_code == 0
    assert [path.name for path in tmp_path.iterdir()] == [made]


@pytest.mark.parametrize(
    "command",
    [
        *("resolve p", "explain p", "check t p", "export", "test", "lint", "history", "revert 1"),
        *("user list", "user remove u", "token list", "token revoke t", "db current"),
    ],
)
def test_a_missing_database_is_an_error_and_is_not_created(cli, tmp_path, command):
    result = cli(*command.split())

    assert (result.exit_code, result.stdout) == (2, "")
    assert "does not exist" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "text", "status"),
    [
        ("apply - --dry-run", AGENT, 0),
        ("import - --source s --dry-run", '[{"name": "t"}]', 0),
        ("apply -", "projections: [{name: t, ability: no/such}]", 2),
        ("apply - --if-revision 3", AGENT, 2),
        ("apply -", "profiles: [{name: p, expect: {visible: [t]}}]", 1),
        ("apply - --force", "profiles: [{name: p, expect: {visible: [t]}}]", 2),
    ],
)
def test_a_dry_run_or_a_refused_change_creates_no_database(cli, tmp_path, command, text, status):
    assert cli(*command.split(), input=text).exit_code == status
    assert list(tmp_path.iterdir()) == []


def test_db_upgrade_sets_up_the_schema_and_db_current_prints_its_version(cli):
    assert [cli("db", "upgrade").exit_code for _ in range(2)] == [0, 0]
    assert cli("db", "current").stdout == f"{SCHEMA_VERSION}\n"
    assert cli("export").stdout == "version: 1\n"


def test_postgres_gives_the_same_output_as_sqlite(cli, postgres):
    other = postgres.new_database()
    assert cli("apply", "-", "--dry-run", "--db", other, input=DEMO).exit_code == 0
    assert "has no toolpolicy tables" in cli("export", "--db", other).stderr

    for command in (["apply", "-"], ["export"], ["explain", "admin chat"], ["lint"], ["revert", 1, "--json"]):
        ours, theirs = cli(*command, input=DEMO), cli(*command, "--db", other, input=DEMO)
        assert (ours.exit_code, ours.output) == (0, theirs.output)


def test_output_is_utf_8_whatever_the_locale(store, url):
    store.apply({"agents": [{"name": "日本"}]})
    done = process("export", "--json", "--db", url, env={"PYTHONIOENCODING": "ascii"})

    assert "日本".encode() in done.stdout and json.loads(done.stdout) == store.export()


def test_a_closed_pipe_ends_quietly_and_is_not_taken_for_an_answer(demo, url):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        done = process("check", "workspace_write", "codebox sandbox", "--db", url, stdout=pipe)

    assert (done.returncode, done.stderr) == (2, b"")


def test_a_closed_standard_input_is_an_empty_file(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", None)

    assert main(["lint", "-"], standalone_mode=False) == 2
    assert capsys.readouterr().err == "Error: standard input: the file is empty\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_disk_is_a_fault(demo, url):
    with Path("/dev/full").open("wb") as full:
        done = process("export", "--db", url, stdout=full)

    assert done.returncode == 2
    assert re.fullmatch(rb"Error: .*No space left on device\n", done.stderr)


def test_neither_the_library_nor_the_command_line_imports_flask():
    heavy = {"flask", "mcp", "alembic", "prometheus_client"}
    code = f"import sys, toolpolicy, toolpolicy.cli; print({heavy} & sys.modules.keys())"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def commands(group, *path):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, *path, name)
        else:
            yield " ".join((*path, name)), command


def test_the_manual_has_every_command_and_flag():
    manual = (ROOT / "docs/reference/command-line.md").read_text(encoding="utf-8")

    for name, command in commands(main):
        assert f"`{name}" in manual
        for flag in (flag for option in command.params for flag in option.opts if flag.startswith("-")):
            assert re.search(rf"(?<![\w-]){flag}(?![\w-])", manual), f"{name} {flag}"
