"""Revert undoes one revision as a new one, and keeps what came after."""

from functools import partial

import pytest
from hypothesis import given, settings

from toolpolicy import ConflictError
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.edit.revert import undo
from toolpolicy.policy.model.records import Ability, Profile, Projection

from ..properties import scaled
from .policies import applied, policy_of, profile, tools, visible
from .strategies import documents

START = policy_of(tools("read", "push") | profile({"allow_only": ["push"]}))
RENAME = {
    "projections": [{"name": "send", "ability": "x/push", "modes": ["pipeline"], "former_names": ["push"]}]
}


def reverted(plan, policy):
    return Plan(policy, partial(undo, number=2, changes=plan.changes)).after


def deleting(policy, model, name):
    return Plan(policy, lambda draft: draft.delete(model, name))


@settings(max_examples=scaled(50))
@given(documents(["first", "second"]), documents(["second", "third"]))
def test_reverting_the_latest_change_restores_the_policy(before, after):
    for projection in after["projections"]:
        projection.setdefault("former_names", [])
    plan = applied(policy_of(before), after, prune=True)

    assert reverted(plan, plan.after).to_document() == plan.before.to_document()


def test_a_later_change_to_another_field_stays():
    plan = applied(START, profile({"allow_only": ["read"]}))
    later = applied(plan.after, profile({"allow_only": ["read"], "deny": ["read"]})).after
    context = reverted(plan, later).find(Profile, "run").context

    assert context.to_document() == {"allow_only": ["push"], "deny": ["read"]}


def test_reverting_a_rename_is_a_rename():
    plan = applied(START, RENAME)
    later = applied(plan.after, {"profiles": [{"name": "later", "context": {"allow_only": ["send"]}}]}).after
    policy = reverted(plan, later)

    assert visible(policy, profile="run") == visible(policy, profile="later") == {"push": "direct"}
    assert "push" not in visible(policy, {"deny": ["send"]})


@pytest.mark.parametrize(
    ("change", "later", "conflict"),
    [
        (
            tools(read={"action_policy": "preview"}),
            tools(read={"action_policy": "forbidden"}),
            "'read' has since been changed in action_policy",
        ),
        (tools("new"), tools(new={"mandatory": True}), "'new' has since been changed in mandatory"),
        ({"agents": [{"name": "bot"}]}, profile({"agent": "bot"}), "used by profile 'run'"),
        (RENAME, tools("push"), "'push' already has this name"),
    ],
)
def test_a_later_change_that_conflicts_is_named(change, later, conflict):
    plan = applied(START, change)

    with pytest.raises(ConflictError, match=f"(?s)Revision 2 cannot be reverted.*{conflict}"):
        reverted(plan, applied(plan.after, later).after)


def test_a_deleted_record_comes_back_unless_its_name_is_taken_or_its_ability_is_gone():
    plan = deleting(START, Projection, "read")

    assert reverted(plan, plan.after).to_document() == START.to_document()
    with pytest.raises(ConflictError, match="has been created again"):
        reverted(plan, applied(plan.after, tools(read={"mandatory": True})).after)
    with pytest.raises(ConflictError, match="no ability named 'x/read'"):
        reverted(plan, deleting(plan.after, Ability, "x/read").after)


def test_the_command_makes_a_new_revision_and_a_second_revert_makes_none(store, resolver, cli):
    store.apply(tools("read"))
    store.apply(tools(read={"enabled": False}))

    assert [cli("revert", 2).exit_code, cli("revert", 2).exit_code] == [0, 0]
    assert (resolver.resolve({}).revision, resolver.resolve({}).names) == (3, ("read",))
    assert resolver.resolve({}, at=2).names == ()


def test_a_revert_is_held_to_the_contracts(store, resolver, cli):
    store.apply(tools("read"))
    store.apply(tools(read={"enabled": False}))
    store.apply(profile(hidden=["read"]))

    refused = cli("revert", 2)
    assert (refused.exit_code, "must never see read" in refused.stderr) == (1, True)
    assert cli("revert", 2, "--force").exit_code == 2
    assert resolver.resolve({}).revision == 3
    assert cli("revert", 2, "--force", "-m", "Needed now").exit_code == 0


def test_a_conflict_blames_no_later_change_to_another_kind_of_record_with_the_same_name(store, cli):
    store.apply({"agents": [{"name": "bot"}]})
    store.apply(profile({"agent": "bot"}), author="ana")
    store.apply({"guardrails": [{"name": "bot"}]}, author="bo")

    assert "it is used by profile 'run' (revision 2, by ana)." in cli("revert", 1).stderr
