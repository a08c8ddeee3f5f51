"""Lint finds what is legal, and probably not what was meant."""

import pytest

from toolpolicy.policy.decide.lint import lint

from ..data import DEMO
from .policies import policy_of, profile, tools

READ = tools("read")
TWO_NAMES = tools("read", "push")
TWO_NAMES["projections"].append({"name": "send", "ability": "x/push", "modes": ["pipeline"]})
DENY_PUSH = {"mode": "deny", "tools": ["push"]}


def agent(**fields):
    return {"agents": [{"name": "bot", **fields}]}


def guardrail(**fields):
    return {"guardrails": [{"name": "care", "always": True, **fields}]}


def limit(*tools, **more):
    return {"tools": list(tools), "max": 5, "per": "1h", **more}


def taking(**types):
    properties = {name: {"type": kind} for name, kind in types.items()}
    return {"input_schema": {"type": "object", "properties": properties}}


SHOP = tools("any", refund=taking(amount="number", note="string"), lookup=taking(id="string"))
FINDINGS = [
    (
        "counted_under_one_name",
        TWO_NAMES | guardrail(limits=[limit("push")]),
        "limits[0].tools",
        "'x/push' is counted as push, but not as send",
    ),
    (
        "counted_under_one_name",
        TWO_NAMES | guardrail(limits=[limit("push"), limit("*")]),
        "limits[0].tools",
        "'x/push' is counted as push, but not as send",
    ),
    (
        "after_under_one_name",
        TWO_NAMES | guardrail(after=["push"], deny=["read"]),
        "after of guardrail",
        "as push, but not as send",
    ),
    ("after_without_effect", READ | guardrail(after=["read"]), "after of guardrail", "restricts no tool"),
    (
        "unknown_sum",
        SHOP | guardrail(limits=[limit("refund", sum="Amount")]),
        "limits[0].sum",
        "did you mean 'amount'?",
    ),
    (
        "unknown_sum",
        SHOP | guardrail(limits=[limit("*", sum="amount")]),
        "limits[0].sum",
        "refuses each call of lookup, which",
    ),
    (
        "sum_of_no_number",
        SHOP | guardrail(limits=[limit("refund", sum="note")]),
        "limits[0].sum",
        "in refund",
    ),
    ("broken_contract", READ | profile(hidden=["read"]), "expect of profile", "must never see read"),
    (
        "missing_required",
        tools("read", "push") | profile({"deny": ["push"], "required_tools": ["push"]}),
        "context.required_tools",
        "The deny list has 'push'",
    ),
    (
        "required_needs_approval",
        tools(push={"action_policy": "preview"}) | profile({"required_tools": ["push"]}),
        "context.required_tools",
        "nobody can approve its required tool 'push'",
    ),
    (
        "not_delivered",
        tools("read", push={"action_policy": "preview"})
        | {"profiles": [{"name": "run", "format": "codebox"}]},
        "format of profile",
        "cannot ask for an approval",
    ),
    ("no_tools", READ | profile({"modes": ["system"]}), "context of profile", "no tool"),
    ("no_tools", tools(read={"action_policy": "forbidden"}) | profile(), "context of profile", "no tool"),
    ("unmatched_entry", READ | profile({"deny": ["raed"]}), "context.deny", "did you mean 'read'"),
    ("unmatched_entry", READ | profile(hidden=["raed"]), "expect.hidden", "did you mean 'read'"),
    ("unmatched_entry", READ | profile(actions={"raed": "forbidden"}), "expect.actions", "'read'"),
    ("unmatched_entry", READ | agent(tool_policy=DENY_PUSH), "tool_policy of agent", "'push'"),
    (
        "unknown_category",
        READ | agent(action_policy={"categories": {"genral": "preview"}}),
        "agent",
        "'general'",
    ),
    ("empty_allow_only", READ | profile({"allow_only": []}), "context.allow_only", "no allow list"),
    ("blank_mode", READ | profile({"modes": ["pipeline", "chat", " "]}), "context.modes", "blank"),
    ("access_level_ignored", READ | profile({"access_level": "admin"}), "context.access_level", "'admin'"),
    (
        "runtime_tool_dropped",
        READ | profile({"runtime_tools": [{"name": "read"}]}),
        "runtime_tools",
        "'read'",
    ),
    (
        "cancelled_opt_in",
        tools("read", push={"requires_opt_in": True, "modes": ["chat"]})
        | profile({"allow_only": ["*", "push"]}),
        "context of profile",
        "It is offered in chat",
    ),
    ("unrestricted_agent", READ | agent(), "agent 'bot'", "restricts nothing"),
    ("unrestricted_agent", READ | agent(tool_policy={"mode": "deny"}), "agent 'bot'", "restricts nothing"),
    ("unrestricted_agent", READ | agent(tool_policy={"mode": "allow", "tools": ["*"]}), "'bot'", "nothing"),
    (
        "write_without_opt_in",
        READ | {"abilities": [{"name": "x/read", "writes": True}]},
        "requires_opt_in of projection 'read'",
        "writes",
    ),
    ("denied_under_one_name", TWO_NAMES | profile({"deny": ["push"]}), "profile", "as push, but not as send"),
    ("denied_under_one_name", TWO_NAMES | profile({"tool_policy": DENY_PUSH}), "profile", "not as send"),
    ("denied_under_one_name", TWO_NAMES | agent(tool_policy=DENY_PUSH), "agent", "not as send"),
    ("unprojected_ability", {"abilities": [{"name": "x/read"}]}, "ability 'x/read'", "no projection"),
    ("mode_typo", tools(read={"modes": ["caht"]}), "modes of projection", "'chat'"),
    ("mode_typo", tools(read={"action_policy_by_mode": {"pipline": "preview"}}), "by_mode", "'pipeline'"),
    (
        "mode_typo",
        tools(read={"modes": ["review"]}) | profile({"modes": ["review", "reveiw"]}),
        "run",
        "'review'",
    ),
]


@pytest.mark.parametrize(("code", "document", "place", "words"), FINDINGS, ids=[row[0] for row in FINDINGS])
def test_a_finding_has_a_code_a_place_and_a_remedy(code, document, place, words):
    (finding,) = (found.to_dict() for found in lint(policy_of(document)))

    assert finding["code"] == code
    assert place in finding["place"]
    assert words in finding["message"]
    assert finding["remedy"].endswith(".")


def test_naming_an_ability_without_a_projection_is_told_apart_from_a_typo():
    document = READ | profile({"deny": ["push"]}) | {"abilities": [{"name": "x/read"}, {"name": "x/push"}]}

    assert [finding.code for finding in lint(policy_of(document))] == ["not_projected", "unprojected_ability"]


@pytest.mark.parametrize(
    "document",
    [
        {},
        DEMO,
        READ | profile({"modes": ["sandbox", "chat"]}),
        READ | agent(tool_policy={"mode": "allow"}),
        READ | agent(action_policy={"tools": {"read": "preview"}}),
        TWO_NAMES | profile({"deny": ["x/push"]}),
        READ | profile({"runtime_tools": [{"name": "push"}]}) | agent(tool_policy=DENY_PUSH),
    ],
    ids=["empty", "demo", "inert mode", "allows none", "only actions", "denied by ability", "runtime tool"],
)
def test_a_sound_policy_has_no_finding(document):
    assert lint(policy_of(document)) == []


@pytest.mark.parametrize(
    ("document", "codes"),
    [
        (guardrail(limits=[limit("raed")]), ["unmatched_entry", "limit_without_tools"]),
        (guardrail(after=["raed"], deny=["read"]), ["unmatched_entry", "after_without_tools"]),
        (profile(calls=[{"tool": "read", "after": ["raed"], "action": "direct"}]), ["unmatched_entry"]),
    ],
)
def test_a_misspelt_tool_is_named_and_so_is_what_it_voids(document, codes):
    assert [finding.code for finding in lint(policy_of(READ | document))] == codes


SPARED = [{"tools": ["read"], "reason": "Trusted."}]


@pytest.mark.parametrize(
    "document",
    [
        TWO_NAMES | guardrail(limits=[limit("x/push")]),
        TWO_NAMES | guardrail(limits=[limit("push"), limit("send", max=50)]),
        TWO_NAMES | guardrail(limits=[limit("push")], deny=["send"]),
        TWO_NAMES | guardrail(after=["x/push"], limits=[limit("read")]),
        TWO_NAMES | guardrail(limits=[limit("*")], exceptions=SPARED),
        TWO_NAMES | guardrail(after=["*"], deny=["x/push"], exceptions=SPARED),
        SHOP | guardrail(limits=[limit("refund", "any", sum="amount")]),
        READ | guardrail(rules=[{"tools": ["read"], "arguments": ["email"], "only_facts": ["email"]}]),
    ],
)
def test_sound_limits_facts_and_after_have_no_finding(document):
    assert lint(policy_of(document)) == []


def test_errors_come_first():
    findings = lint(policy_of(READ | profile({"allow_only": ["raed"]}, visible=["read"]) | agent()))

    assert [finding.severity for finding in findings] == ["error", "error", "warning", "warning"]
