"""`check` with arguments: guardrails, a projection's own schema, and asking by a source's name."""

from pathlib import PurePosixPath

import pytest

from toolpolicy import InvalidInputError, UnknownRecordError
from toolpolicy.policy.decide.request import CheckRequest, Request

from ..policy.policies import InMemory, policy_of, tools

RUN = {"profile": "run"}
IN_REPO = {"tools": ["write"], "arguments": ["path"], "kind": "path", "only": ["/repo"]}
NOT_MAIN = {"tools": ["write"], "arguments": ["branch"], "never": ["main"], "action": "preview"}


def answerer(*guardrails, document=None):
    named = [{"name": f"g{n}", "always": True, **fields} for n, fields in enumerate(guardrails)]
    document = document or tools("read", "write", plumbing={"mandatory": True})
    return InMemory(policy_of({"profiles": [{"name": "run"}], "guardrails": named} | document))


def check(answerer, tool="write", **more):
    return answerer.check(CheckRequest.parse({"tool": tool} | (more if "context" in more else RUN | more)))


def told(check):
    return check.action, [reason.code for reason in check.reasons]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"path": "/repo/a", "branch": "fix"}, ("direct", [])),
        ({"path": "/repo/a", "branch": "main"}, ("preview", ["rule_failed"])),
        ({"path": "/etc/a", "branch": "fix"}, ("forbidden", ["rule_failed"])),
        ({"path": "/etc/a", "branch": "main"}, ("forbidden", ["rule_failed", "rule_failed"])),
        ({}, ("forbidden", ["rule_failed", "rule_failed"])),
        (None, ("forbidden", ["arguments_required"])),
    ],
)
def test_a_calls_action_is_the_strictest_of_the_rules_that_it_fails(arguments, expected):
    assert told(check(answerer({"rules": [IN_REPO, NOT_MAIN]}), arguments=arguments)) == expected


def test_passing_a_rule_never_lifts_the_tools_own_action():
    asking = answerer({"rules": [IN_REPO]}, document=tools(write={"action_policy": "preview"}))

    assert told(check(asking, arguments={"path": "/repo/a"})) == ("preview", ["needs_approval"])


def test_a_refusal_names_the_guardrail_the_argument_and_the_pattern():
    (reason,) = check(answerer({"rules": [IN_REPO]}), arguments={"path": "/etc/a"}).reasons

    assert all(part in reason.message for part in ("'g0'", "'path'", "/repo"))
    assert reason.fix.endswith("rules[0].only of guardrail 'g0'.")


def test_a_rules_own_message_replaces_the_generated_one():
    answer = check(answerer({"rules": [IN_REPO | {"message": "Stay home."}]}), arguments={"path": "/"})

    assert answer.reasons[0].message == "Stay home."


def test_base_and_cwd_say_where_relative_patterns_and_values_start():
    asked, call = answerer({"rules": [IN_REPO | {"only": ["src"]}]}), {"arguments": {"path": "a.py"}}

    assert not check(asked, base="/repo", **call)
    assert check(asked, base=PurePosixPath("/repo"), cwd="/repo/src", **call)


def test_only_a_tool_with_an_enforced_rule_is_guarded_and_rules_hide_nothing():
    watching = {"enforce": False, "rules": [IN_REPO | {"tools": ["read"]}]}
    answer = answerer({"rules": [IN_REPO]}, watching).resolve(Request(**RUN))

    marks = {tool["name"]: tool.get("guarded", "absent") for tool in answer.to_dict()["tools"]}
    assert marks == {"plumbing": "absent", "read": "absent", "write": True}
    codebox = answer.to_dict("codebox")
    assert [tool["id"] for tool in codebox["tools"]["tools"] if not tool["allowed"]] == ["write"]
    assert [warning["code"] for warning in codebox["warnings"]] == ["rules_unsupported"]


def test_deny_spares_no_tool_and_preview_only_tightens():
    document = tools("read", plumbing={"mandatory": True}, write={"action_policy": "forbidden"})
    asked = answerer({"deny": ["plumb*"], "preview": ["x/*"]}, document=document)

    assert told(check(asked, "plumbing")) == ("forbidden", ["guardrail"])
    assert told(check(asked, "write")) == ("forbidden", ["action_forbidden"])
    assert told(check(asked, "read")) == ("preview", ["needs_approval"])
    assert "'g0'" in check(asked, "read").reasons[0].message


def test_a_watching_guardrail_says_what_it_would_have_done():
    asked = answerer({"enforce": False, "deny": ["write"], "preview": ["write"], "rules": [IN_REPO]})

    answer = check(asked, arguments={"path": "/etc/a"})

    assert told(answer) == ("direct", [])
    assert [r["code"] for r in answer.to_dict()["watched"]] == ["guardrail", "needs_approval", "rule_failed"]
    assert "watched" not in check(asked, "read").to_dict()


def test_a_run_has_the_guardrails_of_its_context_and_of_its_agent():
    document = tools("read", "write") | {"agents": [{"name": "coder", "guardrails": ["G1"]}]}
    asked = answerer(
        {"always": False, "deny": ["read"]}, {"always": False, "deny": ["write"]}, document=document
    )

    def names(**context):
        return asked.resolve(Request.parse({"context": context})).names

    assert (names(), names(guardrails="g0"), names(agent="coder")) == (
        ("read", "write"),
        ("write",),
        ("read",),
    )
    with pytest.raises(UnknownRecordError, match=r"context\.guardrails: there is no guardrail named 'g9'"):
        names(guardrails=["g9"])


def test_rules_hold_for_a_runtime_tool_and_for_a_former_name():
    asked = answerer({"rules": [IN_REPO]}, document=tools(save={"former_names": ["write"]}))
    own = {"runtime_tools": [{"name": "write"}], "allow_only": ["write"]}

    assert told(check(asked, "save", arguments={"path": "/"})) == ("forbidden", ["rule_failed"])
    assert told(check(asked, context=own, arguments={"path": "/"})) == ("forbidden", ["rule_failed"])


@pytest.mark.parametrize("arguments", ['{"path": "a"}', ["a"], 7])
def test_arguments_that_are_no_mapping_are_an_error(arguments):
    with pytest.raises(InvalidInputError, match="arguments: must be a mapping"):
        check(answerer(), arguments=arguments)


SMALL = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 5}}, "required": ["n"]}


@pytest.mark.parametrize(
    ("schema", "arguments", "fits"),
    [
        (SMALL, {"n": 5}, True),
        (SMALL, None, True),
        (SMALL, {"n": 6}, False),
        (SMALL, {}, False),
        (SMALL, {"n": object()}, False),
        ({"properties": {"n": {"maximum": 5, "exclusiveMaximum": True}}}, {"n": 4}, True),
        ({"properties": {"n": {"maximum": 5, "exclusiveMaximum": True}}}, {"n": 5}, False),
        ({"properties": {"n": {"$ref": "#/nowhere"}}}, {"n": 1}, False),
        ({"properties": {"n": {"$ref": "urn:example:other"}}}, {"n": 1}, False),
    ],
)
def test_arguments_must_fit_a_projections_own_schema(schema, arguments, fits):
    answer = check(answerer(document=tools(write={"input_schema": schema})), arguments=arguments)

    assert told(answer) == (("direct", []) if fits else ("forbidden", ["schema_mismatch"]))


def test_an_abilitys_schema_is_left_to_its_tool():
    document = tools("write")
    document["abilities"][0]["input_schema"] = SMALL

    assert check(answerer(document=document), arguments={"n": 6})


@pytest.fixture
def two_servers():
    document = tools("projects_list", kubernetes_projects_list={"action_policy": "preview"})
    for ability, source in zip(document["abilities"], ("github", "kubernetes"), strict=True):
        ability["origin"] = {"source": source, "name": "projects_list"}
    return document


def test_a_tool_is_found_by_its_name_at_its_source(two_servers):
    asked = answerer(document=two_servers)

    answer = check(asked, "projects_list", source="Kubernetes")

    assert (answer.tool, answer.action) == ("kubernetes_projects_list", "preview")
    assert check(asked, "projects_list", source="github")
    for tool, source in (("projects_list", "git"), ("kubernetes_projects_list", "kubernetes")):
        assert told(check(asked, tool, source=source)) == ("forbidden", ["unknown_tool"])


def test_of_several_projections_the_strictest_that_the_run_sees_holds(two_servers):
    second = {"ability": "x/projects_list", "modes": ["pipeline"], "action_policy": "preview"}
    two_servers["projections"] += [second | {"name": "a"}, second | {"name": "b", "enabled": False}]

    assert check(answerer(document=two_servers), "projects_list", source="github").action == "preview"


def test_a_request_is_sent_without_empty_facts_and_real_paths():
    request = {"profile": "run", "tool": "read", "arguments": {}}

    assert CheckRequest.parse(request).to_document() == request
    assert CheckRequest.parse(request | {"facts": {"a": 1}}).to_document()["facts"] == {"a": 1}
