"""`toolpolicy import FILE --profile NAME`."""

import json
from pathlib import Path

import pytest

from toolpolicy.formats.servers import read_servers

INPUTS = Path(__file__).parent.parent / "files" / "inputs"
SAMPLES = {
    "claude-code": "claude-permissions.json",
    "codex": "codex.rules",
    "gemini-cli": "gemini-policy.toml",
}


@pytest.fixture
def settings(agents, cli, tmp_path):
    def bring(*flags, **lists):
        (tmp_path / "settings.json").write_text(json.dumps({"permissions": lists}))
        return cli("import", "settings.json", "--profile", "claude-code", *flags)

    return bring


def test_importing_twice_changes_nothing_and_a_revert_undoes_it(agents, cli):
    for client, name in SAMPLES.items():
        command = ("import", INPUTS / name, "--profile", client, "--skip-unsupported")
        before = agents.store.export()
        assert "Dry run" in cli(*command, "--dry-run").stderr and agents.store.export() == before
        revision = json.loads(cli(*command, "--json").stdout)["revision"]
        assert agents.store.export() != before and "Nothing to change" in cli(*command).stderr
        assert cli("revert", revision).exit_code == 0 and agents.store.export() == before


def test_a_deny_that_no_rule_can_say_stops_the_import_or_is_listed(agents, cli):
    command = ("import", INPUTS / "gemini-policy.toml", "--profile", "gemini-cli")
    stopped = cli(*command)
    assert stopped.exit_code == 2 and "terraform (apply|destroy)': cannot be carried over" in stopped.stderr
    assert agents.run("just lint", "gemini-cli") == "preview"

    assert "terraform (apply|destroy)': skipped" in cli(*command, "--skip-unsupported").stderr
    assert agents.run("just lint", "gemini-cli") == "direct"


@pytest.mark.parametrize("entry", ["Bash(make:*)", "Read(keys)", "WebSearch"])
def test_another_file_of_the_same_name_does_not_drop_a_deny(agents, settings, entry):
    settings(deny=[entry])
    before = agents.store.export()
    assert "To keep both" in settings(deny=["Bash(rake:*)"]).stderr and agents.store.export() == before
    assert settings(deny=[entry, "Bash(rake:*)"]).exit_code == 0

    assert settings("--source", "settings.json").exit_code == 0
    assert [one["name"] for one in agents.store.export()["guardrails"]] == ["team"]


def test_permissions_beside_servers_are_named_by_both_imports(agents):
    lists = {"deny": ["Bash(make:*)"], "ask": ["Edit"], "allow": ["Bash(rake:*)"]}
    both = {"permissions": lists, "mcpServers": {"time": {"command": "mcp-server-time"}}}

    assert "MCP servers are not imported" in agents.bring(json.dumps(both))
    assert agents.run("make") == "forbidden"
    notes = [note for note in read_servers(both, {}).notes if "--profile" in note]
    assert all(any(f"`permissions.{key}`" in note for note in notes) for key in lists)


def test_a_slip_is_told_what_to_do(agents, cli, settings):
    rules = INPUTS / "codex.rules"
    slips = {
        "has no tool of codex": cli("import", rules, "--profile", "claude-code"),
        "did you mean 'codex'": cli("import", rules, "--profile", "codx"),
        "only a permission file": cli("import", INPUTS / "gemini-catalog.json", "--profile", "codex"),
        "--prefix is for importing tools": settings("--prefix"),
        "--client is for importing tools": cli("import", "--client", "codex", "--profile", "codex"),
        "needs --profile": cli("import", "--client", "codex", "--skip-unsupported"),
    }
    unnamed = [("with --profile", cli("import", INPUTS / name)) for name in SAMPLES.values()]
    for words, result in (*slips.items(), *unnamed):
        assert result.exit_code == 2 and words in result.stderr, words
