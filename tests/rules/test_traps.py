"""A rule that looks safe and is not is named by lint, and by the review of the change that brings it."""

import json

import pytest

from toolpolicy.policy.decide.lint import lint

from ..policy.policies import applied, policy_of, tools

NAMES = ("path", "command", "url", "to", "branch", "profile", "target", "a.b")
CATALOG = tools("t")
CATALOG["abilities"][0]["input_schema"] = {"properties": {name: {"type": "string"} for name in NAMES}}


def rule(name, kind="text", **fields):
    return {"tools": ["t"], "arguments": [name], "kind": kind, **fields}


def guarded(*rules, **fields):
    return {"guardrails": [{"name": "g", "always": True, "rules": list(rules), **fields}]}


def findings(policy):
    return [finding for finding in lint(policy) if finding.code != "unguarded_path"]


FILES = {"only": ["."]}
LIST = rule("path", "path", never=[".env, .git"])
TRAPS = {
    "wrong_kind": [
        rule("path", only=["/repo/*"]),
        rule("path", never=[".env"]),
        rule("target", only=["/repo/*"]),
        rule("profile", only=["/repo/*"]),
        rule("profile", only=["https://example.com*"]),
        rule("command", only=["git *"]),
        rule("url", only=["https://example.com*"]),
        rule("to", only=["*@example.com"]),
        rule("command", "command", never=["cat .env", "* *.pem"]),
    ],
    "list_in_pattern": [
        LIST,
        *(
            rule("command", "command", files={name: [".env, .git"]})
            for name in ("only", "never", "read_only")
        ),
        rule("path", "path", never=[".env*"], unless=[".env.a, .env.b"]),
        *(rule("path", "path", never=[text]) for text in (".env,.git", ".env .git", ".env,", "*.{pem,key}")),
        *(rule("path", "path", never=[text]) for text in ("node_modules .git", ".git node_modules")),
        *(rule("branch", never=[text]) for text in ("main, master", "main|master", "main; master", "a\nb\n")),
        *(rule("command", "command", never=[text]) for text in ("rm,curl", "git push, rm")),
        rule("url", "url", never=["a.test/admin,b.test"]),
    ],
    "literal_pattern": [
        *(
            rule("path", "path", only=[f"/srv/{text}"])
            for text in ("${customer}", "$USER", "{{ id }}", "{id}")
        ),
        rule("path", "path", only=["."], base="/srv/${customer}"),
        rule("url", "url", never=["a.test/${customer}"]),
        *(rule("branch", never=[text]) for text in ("${customer}", "${customer}-*", "^main$", "v[0-9]*")),
        *(rule("branch", never=[text]) for text in ("release-.*", "'main'", "- main", "main  # live")),
        *(rule("path", "path", never=[text]) for text in (r".*\.env", "/home/$(whoami)", "- .env")),
        *(rule("command", "command", never=[text]) for text in ("rm:*", "git push:*")),
    ],
    "stray_space": [
        rule("path", "path", never=["/repo/a"], base="/repo "),
        rule("path", "path", never=["/repo/ a"]),
        rule("branch", only=["main "]),
    ],
    "unknown_argument": [rule("Branch", only=["a"]), rule("a.b", only=["a"]), rule("brnch", only=["a"])],
    "admits_any_program": [
        rule("command", "command", only=["sh *"]),
        *(
            rule("command", "command", only=[text], files=FILES)
            for text in ("sh *", "python *", "git *", "*")
        ),
    ],
}


@pytest.mark.parametrize(
    ("code", "trap"), [(code, trap) for code, listed in TRAPS.items() for trap in listed]
)
def test_lint_and_the_review_say_the_same_of_a_trap(code, trap):
    plan = applied(policy_of(CATALOG), guarded(trap))

    [finding] = findings(plan.after)
    assert finding.code == code
    assert plan.cautions == (f"In the guardrail 'g': {finding.message} {finding.remedy}",)


@pytest.mark.parametrize(
    "rules",
    [
        [rule("path", only=["README.md"])],
        [rule("profile", only=["dev-*"]), rule("target", never=["main"]), rule("to", only=["fr-*"])],
        [rule("path", "path", only=["/repo/my notes", "app/[id]"], never=[".env.*"], base="/my repo")],
        [rule("command", "command", only=["gh pr list --json a,b", "git log @{u}", "git commit -m 'a, b'"])],
        [rule("command", "command", only=["ls *"]), rule("command", never=["*$HOME*", "*{*,*"])],
        [rule("Branch", only=["a"], optional=True)],
        [rule("profile", only=["/review*"]), rule("command", "command", never=["npm run deploy:*"])],
    ],
)
def test_sound_rules_earn_no_word(rules):
    plan = applied(policy_of(CATALOG), guarded(*rules))

    assert (plan.cautions, findings(plan.after)) == ((), [])


def test_only_the_change_that_brings_a_trap_is_cautioned():
    policy = policy_of(CATALOG | guarded(LIST))

    assert applied(policy, guarded(rule("branch", only=["a"]), LIST, description="New.")).cautions == ()
    assert len(applied(policy, guarded(LIST, LIST | {"action": "preview"})).cautions) == 1


def test_the_command_line_prints_the_caution(cli, store):
    said = cli("apply", "-", "--dry-run", input=json.dumps(CATALOG | guarded(LIST)))

    assert "'.env, .git' in never is one pattern and not a list" in said.stderr


@pytest.mark.parametrize(
    "text", ["find *", "sed *", "awk *", "bash -c *", "timeout *", "xargs *", "uv run *"]
)
def test_files_are_the_cure_for_a_program_whose_commands_they_judge(text):
    def found(excepted, **fields):
        exceptions = [{"tools": ["t"], "also": [text], "reason": "Why"}] * excepted
        only = ["ls"] if excepted else [text]
        return findings(
            policy_of(
                CATALOG | guarded(rule("command", "command", only=only, **fields), exceptions=exceptions)
            )
        )

    for excepted in (False, True):
        assert ["Give the rule files" in finding.remedy for finding in found(excepted)] == [True]
        assert found(excepted, files=FILES) == []


def test_an_exceptions_files_are_checked_as_paths():
    exception = {"tools": ["t"], "also_files": ["/srv/${team}"], "reason": "Why"}
    [finding] = findings(
        policy_of(CATALOG | guarded(rule("command", "command", files=FILES), exceptions=[exception]))
    )

    assert "in also_files is taken literally" in finding.message
