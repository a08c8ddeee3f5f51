"""A profile's `expect` stands in the way of the changes that would break it."""

import json

import pytest
from hypothesis import given

from toolpolicy import BrokenContractError, InvalidInputError
from toolpolicy.policy.decide.contracts import all_breaches, breaches, locked
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.model.records import Profile

from ..data import DEMO
from .policies import applied, policy_of, profile, tools
from .strategies import documents, entries

TOOLS = tools("read", push={"requires_opt_in": True}, ask={"action_policy": "preview"})
READ_OFF = tools(read={"enabled": False})


@pytest.mark.parametrize(
    ("expect", "change", "broken"),
    [
        ({"visible": ["READ"]}, READ_OFF, [("read", "visible", ["disabled"])]),
        (
            {"visible": ["read"]},
            tools(read={"action_policy": "forbidden"}),
            [("read", "visible", ["action_forbidden"])],
        ),
        ({"visible": ["read"]}, tools(read={"action_policy": "preview"}), []),
        ({"hidden": ["push"]}, tools("push"), [("push", "hidden", ["visible"])]),
        ({"hidden": ["git_*"]}, tools("git_gc"), [("git_gc", "hidden", ["visible"])]),
        ({"hidden": ["x/push"]}, tools(alias={"ability": "x/push"}), [("alias", "hidden", ["visible"])]),
        ({"actions": {"ask": "preview"}}, tools("ask"), [("ask", "preview", ["action_direct"])]),
        ({"actions": {"read": "direct"}}, READ_OFF, [("read", "direct", ["disabled"])]),
        ({"actions": {"push": "forbidden"}}, tools("push"), [("push", "forbidden", ["action_direct"])]),
        ({"visible": ["read", "ask"]}, tools("new"), []),
        ({"visible": ["read", "ask"], "exact": True}, tools("new"), [("new", "hidden", ["visible"])]),
        ({"visible": ["read", "ask"], "exact": True}, tools(new={"action_policy": "forbidden"}), []),
    ],
)
def test_a_breach_names_the_tool_the_term_and_the_gate(expect, change, broken):
    policy = policy_of(TOOLS | profile(**expect))
    found = applied(policy, change).breaches

    assert all_breaches(policy) == []
    assert [(b.tool, b.expected, [reason.code for reason in b.reasons]) for b in found] == broken


@pytest.fixture
def bound(store):
    store.apply(TOOLS | profile(visible=["read"], hidden=["push"]))
    return store


def test_a_change_that_breaks_a_contract_is_refused_and_stores_nothing(bound):
    before = bound.export()
    with pytest.raises(BrokenContractError, match=r"'run' must see read\. \[disabled\]") as caught:
        bound.apply(READ_OFF)

    assert bound.export() == before
    assert caught.value.change == bound.apply(READ_OFF, dry_run=True)


def test_deleting_a_tool_that_a_contract_needs_is_refused(bound):
    with pytest.raises(BrokenContractError, match="unknown_tool"):
        bound.apply(tools("ask") | profile(visible=["read"]), prune=True)


def test_a_new_contract_must_hold(bound):
    with pytest.raises(BrokenContractError, match="must see push"):
        bound.apply({"profiles": [{"name": "other", "expect": {"visible": ["push"]}}]})


def test_the_same_change_may_update_the_contract(bound):
    change = bound.apply(READ_OFF | profile(hidden=["read", "push"]))

    assert (change.revision, change.broken_contracts) == (2, ())


def test_force_needs_a_reason_which_the_revision_records(bound, cli):
    with pytest.raises(InvalidInputError, match="needs a reason"):
        bound.apply(READ_OFF, force=True, message=" ")
    assert bound.apply(READ_OFF, force=True, message="It leaks.").revision == 2

    latest = json.loads(cli("history", "--json").stdout)[0]
    assert (latest["message"], [b["tool"] for b in latest["broken_contracts"]]) == ("It leaks.", ["read"])


def test_a_broken_term_blocks_no_other_change_but_stays_in_view(bound, cli):
    bound.apply(READ_OFF, force=True, message="It leaks.")

    assert bound.apply(tools("new")).broken_contracts == ()
    with pytest.raises(BrokenContractError, match="must never see push"):
        bound.apply(tools("push"))
    assert (cli("test").exit_code, cli("lint").exit_code) == (1, 1)
    bound.apply(tools("read"))
    assert (cli("test").exit_code, cli("lint").exit_code) == (0, 0)


def test_a_broken_term_does_not_block_renaming_its_tool():
    policy = policy_of(READ_OFF | profile(visible=["read"]))
    plan = applied(policy, tools(view={"enabled": False, "former_names": ["read"]}))

    assert plan.breaches == []
    assert [found.tool for found in all_breaches(plan.after)] == ["view"]


def test_taking_chat_from_workspace_write_breaks_the_demo_sandbox():
    projection = {"name": "workspace_write", "ability": "code/workspace-write", "modes": ["pipeline"]}
    found = applied(policy_of(DEMO), {"projections": [projection]}).breaches[0]

    assert str(found).startswith("The profile 'codebox sandbox' must see workspace_write. [mode_mismatch]")


def lock(policy):
    run = policy.find(Profile, "run")
    decision = Decision.of_profile(policy, run)
    return run.but(expect=locked(run.expect, decision)), decision


@given(documents(["run"]), entries)
def test_a_locked_answer_keeps_its_own_contract(document, hidden):
    document["profiles"][0]["expect"] = {"hidden": hidden}

    assert breaches(*lock(policy_of(document))) == []


@pytest.mark.parametrize(
    "change", [READ_OFF, tools("new"), tools("ask"), tools(read={"action_policy": "preview"})]
)
def test_a_locked_answer_allows_no_change_of_tools_or_actions(change):
    run, _ = lock(policy_of(TOOLS | profile(hidden=["push", "read"])))

    assert run.expect.hidden == ("push",)
    assert applied(policy_of(TOOLS | {"profiles": [run.to_document()]}), change).breaches
