"""The commands with a server's URL in place of a database."""

import json
from contextlib import closing
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from toolpolicy import Store
from toolpolicy.cli import main
from toolpolicy.store.accounts import tokens
from toolpolicy.store.accounts.tables import TOKEN_ROLES
from toolpolicy.store.reader import Reader
from toolpolicy.store.sql.database import Database

from ..data import DEMO
from ..postgres import free_port
from ..server import Server
from .test_changing import BREAKING, HARMLESS

SANDBOX = "codebox sandbox"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('site')}/policy.db"
    with Store(url) as store, closing(Database(url)) as database, Server(url) as server:
        store.apply(DEMO)
        store.apply({"agents": [{"name": "a & b / 日本"}]})
        secrets = {role: tokens.create(Reader(database), f"the {role}", role=role) for role in TOKEN_ROLES}

        def run(role, *arguments, input=None):
            """With no role, on the database itself."""
            env = {"TOOLPOLICY_DB": server.address if role else url, "TOOLPOLICY_TOKEN": secrets.get(role)}
            return CliRunner().invoke(main, list(map(str, arguments)), input, env, catch_exceptions=False)

        yield SimpleNamespace(run=run, store=store)


def printed(result):
    return result.exit_code, result.stdout, result.stderr


def latest(site):
    return json.loads(site.run(None, "history", "--limit", 1, "--json").stdout)[0]


@pytest.mark.parametrize(
    ("status", "arguments", "text"),
    [
        (0, ["resolve", SANDBOX], None),
        (0, ["resolve", SANDBOX, "--format", "codebox", "--at", 1], None),
        (0, ["resolve", "--context", "-", "--json"], "deny: [workspace_wirte]"),
        (2, ["resolve", "codebox sandbx"], None),
        (0, ["explain", SANDBOX], None),
        (0, ["check", "workspace_write", SANDBOX, "--arguments", '{"path": "a"}', "--base", "/a"], None),
        (1, ["check", "workspace_git_push", SANDBOX, "--at", 1], None),
    ],
)
def test_any_token_asks_and_gets_the_database_s_own_output(site, status, arguments, text):
    direct = printed(site.run(None, *arguments, input=text))

    assert direct[0] == status
    assert {printed(site.run(role, *arguments, input=text)) for role in TOKEN_ROLES} == {direct}


@pytest.mark.parametrize(
    ("status", "arguments", "text"),
    [
        (0, ["export"], None),
        (0, ["export", "--json", "--at", 1], None),
        (2, ["export", "--at", 99], None),
        (0, ["history"], None),
        (0, ["history", "--agent", "a & b / 日本", "--json"], None),
        (0, ["history", "--profile", SANDBOX, "--tool", "workspace_grep", "--limit", 1], None),
        (2, ["history", "--agent", "\udcff"], None),
        (0, ["test"], None),
        (1, ["lint", "--strict"], None),
        (0, ["lint", "--json"], None),
        (0, ["apply", "-", "--dry-run"], HARMLESS),
        (0, ["apply", "-", "--dry-run", "--prune=profiles", "--json"], "profiles: []"),
        (1, ["apply", "-", "--dry-run"], BREAKING),
        (2, ["apply", "-", "--dry-run"], "agents: [{nmae: a}]"),
        (2, ["apply", "-", "--dry-run", "--if-revision", 1], HARMLESS),
        (0, ["revert", 2, "--dry-run"], None),
        (2, ["revert", 99, "--dry-run"], None),
    ],
)
def test_a_viewer_reads_and_tries_changes_but_a_runtime_does_not(site, status, arguments, text):
    direct = printed(site.run(None, *arguments, input=text))
    refused = site.run("runtime", *arguments, input=text)

    assert direct[0] == status
    assert printed(site.run("viewer", *arguments, input=text)) == direct
    assert (refused.exit_code, refused.stdout) == (2, "")


def test_only_an_editor_writes_and_under_the_token_s_name(site):
    before = site.store.export()
    refused = site.run("viewer", "apply", "-", input=HARMLESS)
    assert refused.exit_code == 2 and "only make dry runs" in refused.stderr
    assert site.store.export() == before

    assert (
        site.run("editor", "apply", "-", "-m", "Too slow", "--author", "ops", input=HARMLESS).exit_code == 0
    )
    applied = latest(site)
    assert (applied["author"], applied["message"]) == ("the editor", "Too slow (on behalf of ops)")

    assert site.run("viewer", "revert", applied["revision"]).exit_code == 2
    assert site.run("editor", "revert", applied["revision"]).exit_code == 0
    assert site.store.export() == before


def test_only_an_editor_stops_a_run_and_resumes_it(site):
    def is_allowed():
        return site.run("runtime", "check", "workspace_read", SANDBOX, "--run", "a/b").exit_code == 0

    for verb, allowed in (("stop", False), ("resume", True)):
        assert [site.run(role, "run", verb, "a/b").exit_code for role in ("runtime", "viewer")] == [2, 2]
        assert is_allowed() != allowed
        assert json.loads(site.run("editor", "run", verb, "a/b", "--author", "ops", "--json").stdout)[
            "changed"
        ]
        assert is_allowed() == allowed
        assert printed(site.run("editor", "run", verb, "a/b")) == printed(site.run(None, "run", verb, "a/b"))


def test_no_token_gets_past_a_contract(site):
    before = latest(site)
    broken = site.run("editor", "apply", "-", "--json", input=BREAKING)
    forced = site.run("editor", "apply", "-", "--force", "-m", "Please", input=BREAKING)

    assert printed(broken) == printed(site.run(None, "apply", "-", "--json", input=BREAKING))
    assert broken.exit_code == 1
    assert forced.exit_code == 2 and "No token can force" in forced.stderr
    assert latest(site) == before


@pytest.mark.parametrize(
    "command", ["user list", "token create more", "token revoke any", "db upgrade", "import - --source s"]
)
def test_a_command_that_needs_the_database_says_so(site, command):
    result = site.run("editor", *command.split(), input='[{"name": "t"}]')

    assert (result.exit_code, result.stdout) == (2, "")
    assert f"`toolpolicy {command.split()[0]}" in result.stderr and "the database itself" in result.stderr


@pytest.mark.parametrize("command", ["export", "check t p", "revert 1"])
def test_a_missing_token_and_an_absent_server_are_faults(cli, monkeypatch, command):
    arguments = [*command.split(), "--db", f"http://127.0.0.1:{free_port()}"]
    assert "set TOOLPOLICY_TOKEN" in cli(*arguments).stderr

    monkeypatch.setenv("TOOLPOLICY_TOKEN", "tp_secret")
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.endswith("cannot be used: Connection refused.\n")
