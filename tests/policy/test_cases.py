"""The behaviour cases in `cases.yaml`, and the answers that carry them."""

from pathlib import Path

import pytest
import yaml

from toolpolicy import Store, ToolPolicyError, ToolPolicyResolver

from .policies import outcome

DATA = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text())


@pytest.fixture(scope="module")
def resolver(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('cases')}/policy.db"
    with Store(url) as store, ToolPolicyResolver(url) as resolver:
        store.apply(DATA["policy"])
        yield resolver


@pytest.mark.parametrize("name", DATA["cases"])
def test_case(resolver, name):
    case = DATA["cases"][name]
    assert case.keys() <= {"ask", "tools", "shows", "hides", "missing", "warns", "check", "error"}
    if "error" in case:
        with pytest.raises(ToolPolicyError) as caught:
            resolver.resolve(**case["ask"])
        assert case["error"] in str(caught.value)
        return

    tools, (shown, hidden) = resolver.resolve(**case["ask"]), outcome(resolver.explain(**case["ask"]))
    assert list(tools.names) == case.get("tools", list(shown))
    assert {name: shown.get(name) for name in case.get("shows", {})} == case.get("shows", {})
    assert {name: hidden.get(name) for name in case.get("hides", {})} == case.get("hides", {})
    assert list(tools.missing_required) == case.get("missing", [])
    assert [warning.code for warning in tools.warnings] == list(case.get("warns", {}))
    for warning in tools.warnings:
        assert case["warns"][warning.code] in warning.message
    if "check" in case:
        check = resolver.check(case["check"][0], **case["ask"])
        assert [check.tool, check.action, [reason.code for reason in check.reasons]] == case["check"]
        assert bool(check) is check.allowed is (check.action == "direct")


@pytest.mark.parametrize(
    ("asked", "ending"),
    [
        ("READ", "; did you mean 'read'?"),
        ("open_file", ": it was renamed to 'read'."),
        ("files/read", ": that is the ability behind read, read_raw."),
        ("send_mail", ": the ability 'mail/send-mail' has no projection."),
        ("", "."),
    ],
)
def test_checking_an_unknown_name_says_what_it_may_stand_for(resolver, asked, ending):
    (reason,) = resolver.check(asked, {}).reasons

    assert reason.message == f"There is no tool named {asked!r}{ending}"


def test_a_reason_quotes_the_entry_and_names_the_field_to_change(resolver):
    assert resolver.check("read", {"deny": ["logs", "RE*"]}).to_dict()["reasons"] == [
        {
            "code": "denied",
            "message": "The deny list has 'RE*'.",
            "fix": "Remove 'RE*' from context.deny of the request.",
        }
    ]
    (reason,) = resolver.check("fetch", profile="browser").reasons
    assert reason.fix == "Add 'fetch' to context.allow_only of profile 'browser'."


def test_a_visible_tool_says_why_it_is_there(resolver):
    context = {"modes": ["chat"], "allow_only": ["*", "push"], "agent": "pusher"}

    assert resolver.explain(context).visible[-1].because == (
        "It is offered in the chat mode.",
        "The allow list names it.",
        "The agent names it.",
        "Its projection sets the action 'preview': a person approves each call.",
    )


def test_answers_have_the_documented_keys(resolver):
    resolved, explained = resolver.resolve({}).to_dict(), resolver.explain({}).to_dict()

    assert list(resolved) == ["revision", "tools", "missing_required", "warnings"]
    assert resolved["tools"][0] == {
        "name": "done",
        "description": "",
        "input_schema": {"type": "object"},
        "ability": "core/done",
        "category": "core",
        "action": "direct",
        "execution_location": "runner",
    }
    assert list(explained) == ["revision", "modes", "visible", "hidden", "missing_required", "warnings"]
    assert explained["modes"] == [{"name": "pipeline", "tool_count": 6}]
    assert list(resolver.check("done", {}).to_dict()) == ["revision", "tool", "allowed", "action", "reasons"]


def empty_out(value):
    if isinstance(value, dict | list):
        for item in list(value.values() if isinstance(value, dict) else value):
            empty_out(item)
        value.clear()


def test_one_caller_cannot_change_what_the_next_receives(resolver):
    def read():
        tools, check = resolver.resolve(profile="browser"), resolver.check("push", profile="browser")
        return [tools.to_dict(), tools.to("mcp"), tools["read"].input_schema, check.to_dict()]

    before = repr(read())
    empty_out(read())

    assert repr(read()) == before


def test_an_answer_cannot_be_assigned_to(resolver):
    tools, check = resolver.resolve(profile="browser"), resolver.check("push", profile="browser")
    fields = [(tools, "names"), (tools, "warnings"), (tools["read"], "action"), (check, "action")]

    for answer, field in [*fields, (check.reasons[0], "code"), (tools.warnings[0], "code")]:
        with pytest.raises(AttributeError):
            setattr(answer, field, ())
    assert {type(tools.names), type(tools.warnings), type(tools.missing_required), type(check.reasons)} == {
        tuple
    }


def test_changing_a_context_after_the_call_does_not_change_the_answer(resolver):
    context = {"deny": ["read"]}
    explanation = resolver.explain(context)
    context["deny"].clear()

    assert outcome(explanation)[1]["read"] == ["denied"]
