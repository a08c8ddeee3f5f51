"""Slips that a change's impact does not show are named before it is stored."""

import pytest

from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.edit.grants import grant
from toolpolicy.policy.model.records import Profile

from .policies import applied, policy_of, profile, tools


def takes(*names):
    return {"abilities": [{"name": "x/fs_read", "input_schema": {"properties": dict.fromkeys(names, True)}}]}


def guardrail(**fields):
    rule = {"tools": ["fs_read"], "arguments": ["path"], "only": ["a"]}
    return {"guardrails": [{"name": "g", "rules": [rule], "always": True, **fields}]}


CONTEXT = {"guardrails": ["g"], "required_tools": ["fs_read"], "deny": ["git_*"]}
CATALOG = tools("fs_read", "git_log", "git_push", fs_write={"requires_opt_in": True})
START = applied(policy_of(CATALOG | guardrail() | profile(CONTEXT)), takes("path")).after


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        (profile(CONTEXT | {"deny": ["git_*", "fs_wirte"]}), "matches no tool; did you mean 'fs_write'?"),
        (guardrail(deny=["fs_raed"]), "'fs_raed' in deny of guardrail 'g' matches no tool"),
        (tools(fs_read={"enabled": False}) | takes("path"), "'run' requires fs_read, which it will not be"),
        (tools("fs_write"), "leaves out requires_opt_in of the projection 'fs_write'"),
        (profile(CONTEXT | {"guardrails": []}), "The profile 'run' will no longer have the guardrail 'g'"),
        (guardrail(enforce=False), "The guardrail 'g' will only watch"),
        (guardrail(always=False), "will no longer apply to every run"),
        (takes("file"), "'fs_read' has rules on its arguments, and it gains file and loses path"),
        (profile(CONTEXT | {"deny": ["git_push"]}), "added later to the pattern 'git_*'"),
    ],
)
def test_a_slip_is_named_and_stops_for_review(change, caution):
    plan = applied(START, change)

    assert len(plan.cautions) == 1 and caution in plan.cautions[0]
    assert plan.needs_review


@pytest.mark.parametrize(
    "change",
    [tools(fs_write={"requires_opt_in": False}), guardrail(description="New."), tools("more"), takes("path")],
)
def test_a_deliberate_or_harmless_change_earns_no_caution(change):
    assert applied(START, change).cautions == ()


def test_a_guard_that_is_left_out_of_a_context_is_named():
    cautions = applied(START, profile({"guardrails": ["g"]})).cautions

    assert "leaves out context.deny of the profile 'run'" in cautions[0]


@pytest.mark.parametrize(
    ("context", "opens"),
    [
        ({"categories": ["web"], "autonomous": False}, False),
        ({"tool_policy": {"mode": "deny", "categories": ["general"]}}, True),
    ],
)
def test_a_grant_keeps_a_category_closed_to_future_tools_or_says_that_it_does_not(context, opens):
    policy = policy_of(CATALOG | profile(context))
    plan = Plan(policy, lambda draft: draft.put(grant(policy, draft.find(Profile, "run"), "fs_read")))

    assert plan.impact[0].gained == ("fs_read",)
    assert bool(applied(plan.after, tools("later")).impact) == opens
    assert any("added later to the category 'general'" in caution for caution in plan.cautions) == opens
