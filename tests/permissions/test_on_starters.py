"""The sample files on top of the starters."""

import pytest

from .conftest import Agents
from .test_command import INPUTS, SAMPLES


@pytest.fixture
def started(store, resolver, cli):
    for client in SAMPLES:
        assert cli("init", client).exit_code == 0
    return Agents(store, resolver)


def test_the_samples_do_what_they_say_and_outlast_init(started, cli):
    for client, name in SAMPLES.items():
        done = cli("import", INPUTS / name, "--profile", client, "--skip-unsupported")
        assert done.exit_code == 0 and "not in force" not in done.stderr
    stored = started.store.export()
    assert cli("init", "claude-code").exit_code == 0 and started.store.export() == stored
    assert "0 errors, 0 warnings" in cli("lint").output

    commands = ("just test -v", "git commit -m x", "git push", "terraform apply", "cat secrets/a", "cat .env")
    assert [started.run(one) for one in commands] == ["direct", "direct", "preview", *["forbidden"] * 3]
    for tool, path, action in (
        ("Read", "/home/kim/notes/a.md", "direct"),
        ("Write", "/home/kim/notes/a.md", "preview"),
        ("Write", "/work/design/a.md", "direct"),
        ("Read", "/work/design/.env", "forbidden"),
        ("Read", "secrets/a", "forbidden"),
        ("Edit", "/home/kim/.zshrc", "forbidden"),
    ):
        assert started.call(tool, file_path=path) == action, (tool, path)
    sites = ("https://docs.example.com/a", "https://example.com")
    assert [started.call("WebFetch", url=url) for url in sites] == ["direct", "preview"]

    commands = ("just lint -v", "git push", "git commit", "terraform apply")
    assert [started.run(one, "codex") for one in commands] == ["direct", "preview", "preview", "forbidden"]
    assert started.run("just lint -v", "gemini-cli") == "direct"


def test_allowing_everything_lifts_none_of_the_starters_refusals(started):
    started.claude(allow=["Bash", "Read", "Edit", "Write", "Monitor", "PowerShell"])

    assert started.run("terraform plan") == "direct"
    assert {started.run(one) for one in ("cat .env", "rm -rf ~", "git reset --hard")} == {"forbidden"}
    assert started.call("Edit", file_path=".claude/settings.json") == "forbidden"
    assert started.call("Monitor", command="cat .env") == "forbidden"
    assert started.call("Bash", command="ls", dangerouslyDisableSandbox=True) == "preview"


def test_an_import_keeps_the_approvers_of_what_it_replaces(started):
    def name_approvers(name):
        [guardrail] = (one for one in started.store.export()["guardrails"] if one["name"] == name)
        started.store.apply({"guardrails": [guardrail | {"approvers": ["leads"]}]})

    name_approvers("coding agent")
    started.claude(ask=["Bash(ls *)"])
    name_approvers("claude-code: file")
    started.claude(ask=["Bash(ls *)"], allow=["WebFetch(domain:docs.example.com)"])

    assert started.call("WebFetch", url="https://docs.example.com/a") == "direct"
    for asked in (
        started.check("WebFetch", url="https://example.org"),
        started.check("Bash", command="ls a"),
    ):
        assert asked.reasons[-1].code == "admit_required"
