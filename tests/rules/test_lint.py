"""Lint finds the rules that look safe and are not."""

import pytest

from toolpolicy.policy.decide.lint import lint

from ..policy.policies import policy_of, tools

TEXT = {"type": "string"}
CATALOG = tools("move", "shell", locked={"action_policy": "forbidden"})
CATALOG["abilities"][0]["input_schema"] = {"properties": {"source": TEXT, "destination": TEXT, "note": TEXT}}
MOVE = {"tools": ["move"], "arguments": ["source", "destination"], "kind": "path", "only": ["/repo"]}
SHELL = {"tools": ["shell"], "arguments": ["command"], "kind": "command"}


def guarded(rule=MOVE, **fields):
    return {"guardrails": [{"name": "g", "always": True, "rules": [rule], **fields}]}


def found(document):
    return {finding.code: finding.message for finding in lint(policy_of(CATALOG | document))}


@pytest.mark.parametrize(
    ("document", "code", "message"),
    [
        (
            guarded(MOVE | {"arguments": [*MOVE["arguments"], "noet"]}),
            "unknown_argument",
            "did you mean 'note'",
        ),
        (guarded(MOVE | {"tools": ["mv"]}), "rule_without_tools", "guards nothing"),
        (guarded(MOVE | {"arguments": ["source"]}), "unguarded_path", "'move' also takes destination"),
        (guarded(always=False), "unused_guardrail", "No agent or profile has"),
        (
            guarded() | {"projections": [*CATALOG["projections"], {"name": "mv", "ability": "x/move"}]},
            "guarded_under_one_name",
            "guarded as move, but open as mv",
        ),
        (
            {"agents": [{"name": "bot", "action_policy": {"categories": {"general": "preview"}}}]},
            "forbidden_loosened",
            "'locked' is forbidden, and the agent makes it preview",
        ),
        *(
            (guarded(SHELL | {"only": [pattern]}), "admits_any_program", pattern)
            for pattern in (
                "sh *",
                "python3 *",
                "xargs *",
                "git -C /repo *",
                "npm --prefix web *",
                "find . *",
                "bash -c *",
                "/usr/bin/env *",
                "uv run *",
                "*",
            )
        ),
    ],
)
def test_it_is_found(document, code, message):
    assert message in found(document)[code]


def test_sound_rules_earn_no_finding():
    safe = ["python -m pytest *", "git status *", "npm run lint", "ls *", "sh build.sh"]

    assert found(guarded()) == found(guarded(SHELL | {"only": safe})) == {}
