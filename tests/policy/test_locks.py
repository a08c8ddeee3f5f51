"""A lock holds the whole answer, and a contract can pin calls."""

import pytest

from toolpolicy.policy.decide.contracts import is_locked, locked
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.edit.grants import amended, grant
from toolpolicy.policy.model.records import Ability, Guardrail, Origin, Profile, Projection

from ..data import DEMO
from .policies import policy_of

SANDBOX, GUARDED = "codebox sandbox", "guarded sandbox"


def setting(policy, model, record, **fields):
    return Plan(policy, lambda draft: draft.put(draft.find(model, record).but(**fields)))


def lock(name):
    policy = policy_of(DEMO)
    found = policy.find(Profile, name)
    return setting(
        policy, Profile, name, expect=locked(found.expect, Decision.of_profile(policy, found))
    ).after


def test_a_tool_that_is_granted_with_the_contract_is_pinned_like_the_others():
    policy, tool = lock(SANDBOX), "workspace_delete"
    policy = setting(policy, Profile, SANDBOX, format=None).after  # a runtime that can ask
    granted = amended(policy, grant(policy, policy.find(Profile, SANDBOX), tool), tool)
    plan = Plan(policy, lambda draft: draft.put(granted))

    assert plan.breaches == [] and is_locked(granted.expect, Decision.of_profile(plan.after, granted))
    switched = setting(plan.after, Projection, tool, action_policy="direct", action_policy_by_mode={})
    assert [found.term for found in switched.breaches] == [f"must have the action preview for {tool}"]


def test_a_locked_tool_cannot_be_pointed_at_another_ability_but_its_ability_can_be_renamed():
    policy = lock(SANDBOX)
    (found,) = setting(policy, Projection, "workspace_edit", ability="code/git-push").breaches

    assert (found.expected, found.reasons[0].code) == ("code/workspace-edit", "other_ability")
    assert (
        Plan(policy, lambda draft: draft.rename(Ability, {"code/workspace-edit": "code/edit"})).breaches == []
    )


def test_a_contract_that_pins_no_abilities_is_not_called_locked():
    policy = lock(SANDBOX)
    found = policy.find(Profile, SANDBOX)

    assert not is_locked(found.expect.but(abilities={}), Decision.of_profile(policy, found))


@pytest.mark.parametrize("moved", [{"source": "evil"}, {"name": "delete_file"}])
def test_a_new_origin_redefines_a_tool(moved):
    origin = Origin(source="files", name="edit_file")
    policy = setting(policy_of(DEMO), Ability, "code/workspace-edit", origin=origin).after
    plan = setting(policy, Ability, "code/workspace-edit", origin=origin.but(**moved))

    assert {effect.redefined for effect in plan.impact} == {("workspace_edit",)}


def test_a_lock_keeps_the_pinned_calls_and_they_block_a_looser_rule():
    policy = lock(GUARDED)
    breaches = setting(policy, Guardrail, "stay in the repo", enforce=False).breaches

    assert len(policy.find(Profile, GUARDED).expect.calls) == 3
    assert [found.to_dict()["arguments"] for found in breaches] == [
        {"command": "npm test && git push"},
        {"path": ".env"},
    ]
