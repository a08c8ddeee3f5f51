"""`init`, and the same starters as files."""

import json

import pytest
import yaml

from toolpolicy.formats.clients import CLIENTS

from ..cases import with_quick
from ..data import ROOT
from .examples import text_of

DBT = {"profiles": ["codex"], "tools": ["codex/Bash"], "also": ["dbt *"], "reason": "Models"}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def exported(cli, section):
    return {record["name"]: record for record in json.loads(cli("export", "--json").stdout)[section]}


def store(cli, section, record):
    assert cli("apply", "-", input=json.dumps({section: [record]})).exit_code == 0


def action(cli, client, command):
    arguments = json.dumps({"command": command})
    done = cli("check", "Bash", client, "--source", client, "--arguments", arguments, "--json")
    return json.loads(done.stdout)["action"]


@pytest.mark.parametrize("client", with_quick(CLIENTS))
def test_it_prints_only_the_settings_and_leaves_no_lint(cli, client):
    done = cli("init", client)

    assert done.stdout == cli("hook", client, client, "--print-settings").stdout
    assert cli("lint", "--strict").exit_code == 0, cli("lint").stdout
    assert "up to date" in cli("init", client).stderr


def test_a_dry_run_stores_nothing_and_prints_no_settings(cli):
    assert "hooks" not in cli("init", "codex", "--dry-run").stdout
    assert cli("export").exit_code == 2


@pytest.mark.full
def test_the_clients_share_one_guardrail_and_no_tool(cli):
    for client in reversed(CLIENTS):
        assert "Stored" in cli("init", client).stderr
    tools = exported(cli, "projections")

    assert list(exported(cli, "guardrails")) == ["coding agent"]
    assert len(tools) == len(exported(cli, "abilities"))
    assert "Bash" not in tools
    for client in CLIENTS:
        seen = json.loads(cli("resolve", client, "--json").stdout)["tools"]
        own = [name for name, tool in tools.items() if tool["ability"].startswith(f"{client}/")]
        assert sorted(tool["name"] for tool in seen) == sorted(own)
    assert cli("lint", "--strict").exit_code == 0, cli("lint").stdout


def test_a_servers_tool_is_not_opted_in_for_having_a_clients_name(cli):
    cli("import", "-", "--source", "files", input='[{"name": "write_file"}]')
    cli("init", "gemini-cli")

    assert cli("check", "write_file", "gemini-cli", "--arguments", "{}").exit_code == 1
    assert cli("check", "gemini-cli_write_file", "gemini-cli", "--arguments", "{}").exit_code == 0


@pytest.mark.full
def test_a_newer_starter_is_shown_first_and_keeps_what_the_team_added(cli):
    cli("init", "codex")
    guardrail, profile = exported(cli, "guardrails")["coding agent"], exported(cli, "profiles")["codex"]
    next(rule for rule in guardrail["rules"] if "pytest *" in rule.get("only", ()))["only"].remove("pytest *")
    profile["context"]["allow_only"].remove("request_permissions")
    store(cli, "guardrails", guardrail | {"exceptions": [DBT]})
    store(cli, "profiles", profile)

    shown = cli("init", "codex")
    assert "pytest *" in shown.stdout
    assert "--update" in shown.stderr
    assert cli("init", "claude-code").exit_code == 2
    assert action(cli, "codex", "pytest") == "preview"

    assert cli("init", "codex", "--update").exit_code == 0
    assert action(cli, "codex", "pytest && dbt run") == "direct"
    assert exported(cli, "profiles")["codex"] == profile


@pytest.mark.full
def test_an_exception_does_not_hold_up_a_second_client_or_reach_it(cli):
    cli("init", "codex")
    store(cli, "guardrails", exported(cli, "guardrails")["coding agent"] | {"exceptions": [DBT]})
    cli("init", "claude-code")

    assert [action(cli, client, "dbt run") for client in ("codex", "claude-code")] == ["direct", "preview"]


def test_it_takes_over_from_a_file_only_when_told_to(cli):
    cli("import", "--client", "codex")
    earlier = yaml.safe_load(text_of("codex"))
    earlier["profiles"][0]["context"]["allow_only"].append("Bash")  # as a released file had it
    earlier["guardrails"][0]["exceptions"] = [DBT]
    cli("apply", "-", input=json.dumps(earlier))

    assert "--update" in cli("init", "codex").stderr
    assert "'codex basics'" in cli("init", "codex", "--update").stderr
    context = exported(cli, "profiles")["codex"]["context"]
    assert context["guardrails"] == ["coding agent"]
    assert "Bash" not in context["allow_only"]
    assert action(cli, "codex", "dbt run") == "direct"


def test_the_files_are_current_and_each_gives_its_client_one_shell(cli):
    for client in CLIENTS:
        file = ROOT / f"examples/{client}.yaml"
        assert file.read_text() == text_of(client), "run: python -m tests.starter.examples"
        cli("import", "--client", client)
        assert cli("apply", file).stderr.count("\n") == 1

    assert cli("lint", "--strict").exit_code == 0, cli("lint").stdout
    for client in ("claude-code", "codex"):
        seen = json.loads(cli("resolve", client, "--json").stdout)["tools"]
        assert [tool["name"] for tool in seen if tool["name"].endswith("Bash")] == [f"{client}_Bash"]


@pytest.mark.full
def test_an_update_keeps_the_teams_approvers_and_dropping_them_shows_as_a_widening(cli):
    cli("init", "codex")
    guardrail = exported(cli, "guardrails")["coding agent"]
    store(cli, "guardrails", guardrail | {"approvers": ["leads"]})

    assert cli("init", "claude-code").exit_code == 0
    assert cli("init", "codex", "--update").exit_code == 0
    guardrail = exported(cli, "guardrails")["coding agent"]
    assert guardrail["approvers"] == ["leads"]
    dropped = cli("apply", "-", input=json.dumps({"guardrails": [guardrail | {"approvers": []}]}))
    assert "codex lets MORE people approve" in dropped.stdout
    assert "codex lets MORE people approve" in cli("history").stdout
