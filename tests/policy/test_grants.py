"""Grant and Hide change one tool of one profile, and no other."""

import pytest
from hypothesis import given, settings

from toolpolicy import ConflictError, UnknownRecordError
from toolpolicy.policy.decide.contracts import breaches, locked
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.edit.grants import amended, can_grant, grant, hide
from toolpolicy.policy.model.records import Profile

from ..properties import scaled
from .policies import policy_of, profile, tools
from .strategies import documents

TOOLS = tools("fs_read", "fs_list", push={"requires_opt_in": True}, off={"enabled": False})


def run_of(document):
    policy = policy_of(document)
    return policy, policy.find(Profile, "run")


def edits(policy, run):
    """Each tool that the profile can flip, with the edited profile."""
    for verdict in Decision.of_profile(policy, run).verdicts():
        if verdict.visible or can_grant(verdict):
            yield verdict.tool.name, (hide if verdict.visible else grant)(policy, run, verdict.tool.name)


def separable(document):
    """Only a deny hides a mandatory tool, and no deny tells it from a tool that has or had its name."""
    if any(record.get("former_names", ["old"])[0][:3] != "old" for record in document["projections"]):
        for projection in document["projections"]:
            projection.pop("mandatory", None)
    return document


@settings(max_examples=scaled(300))
@given(documents(["run"]).map(separable))
def test_an_edit_is_found_and_changes_exactly_that_tool(document):
    policy, run = run_of(document)
    before = Decision.of_profile(policy, run).actions

    for name, edited in edits(policy, run):
        after = Decision.of_profile(policy, edited).actions
        assert {tool for tool, _ in before.items() ^ after.items()} == {name}
        assert edited.but(context=run.context) == run


@pytest.mark.parametrize(
    ("edit", "name", "before", "after"),
    [
        # The first entry of an allow list must not hide everything else.
        (grant, "push", {}, {"allow_only": ["*", "push"]}),
        (grant, "push", {"allow_only": []}, {"allow_only": ["*", "push"]}),
        (grant, "push", {"allow_only_explicit": True}, {"allow_only": ["push"], "allow_only_explicit": True}),
        # Taking out the last one must not open everything up.
        (hide, "push", {"allow_only": ["push"]}, {"allow_only": [], "allow_only_explicit": True}),
        (hide, "push", {"allow_only": ["*", "push"]}, {}),
        (
            hide,
            "PUSH",
            {"tool_policy": {"mode": "allow", "tools": ["push"]}},
            {"tool_policy": {"mode": "allow"}},
        ),
        (hide, "fs_read", {}, {"deny": ["fs_read"]}),
        (hide, "fs_read", {"allow_only": ["fs_*"]}, {"allow_only": ["fs_*"], "deny": ["fs_read"]}),
        (grant, "push", {"allow_only": ["fs_read"]}, {"allow_only": ["fs_read", "push"]}),
        (grant, "fs_read", {"deny": ["fs_*", "off"]}, {"deny": ["off", "fs_list"]}),
        (
            grant,
            "fs_read",
            {"tool_policy": {"mode": "deny", "categories": ["general"]}},
            {"tool_policy": {"mode": "deny", "tools": ["fs_list", "off", "push"]}},
        ),
        (
            grant,
            "fs_read",
            {"categories": ["web"]},
            {
                "categories": ["web", "general"],
                "tool_policy": {"mode": "allow", "tools": ["fs_read"], "categories": ["web"]},
            },
        ),
        (grant, "fs_read", {}, {}),
        (hide, "push", {}, {}),
    ],
)
def test_the_edit_is_the_small_one(edit, name, before, after):
    assert edit(*run_of(TOOLS | profile(before)), name).context.to_document() == after


def test_a_tool_whose_name_another_once_had_is_hidden_by_its_ability():
    policy, run = run_of(tools("push", push_v1={"former_names": ["push"]}) | profile())

    assert hide(policy, run, "push").context.deny == ("x/push",)


def test_when_no_edit_can_tell_two_tools_apart_none_is_made():
    old = {"ability": "x/push", "former_names": ["push"]}
    policy, run = run_of(tools(push={"mandatory": True}, push_v1=old) | profile())

    with pytest.raises(ConflictError, match="No edit to the profile changes 'push' alone"):
        hide(policy, run, "push")


def test_a_block_that_is_not_the_profiles_names_the_record_to_change():
    policy, run = run_of(TOOLS | profile())

    assert not can_grant(Decision.of_profile(policy, run).verdict("off"))
    with pytest.raises(ConflictError, match="Turn on enabled of projection 'off'"):
        grant(policy, run, "off")
    with pytest.raises(UnknownRecordError, match="did you mean 'push'"):
        grant(policy, run, "psuh")


@given(documents(["run"]).map(separable))
def test_an_amended_contract_holds_after_the_edit(document):
    policy, run = run_of(document)
    decision = Decision.of_profile(policy, run)
    run = run.but(expect=locked(run.expect.but(hidden=("fs_*", "git/push", "search")), decision))

    for name, edited in edits(policy, run):
        assert breaches(amended(policy, edited, name), Decision.of_profile(policy, edited)) == []


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("fs_read", {"hidden": ["fs_*"]}, {"visible": ["fs_read"], "hidden": ["fs_list"]}),
        ("push", {"visible": ["push", "off"], "actions": {"push": "direct"}}, {"visible": ["off"]}),
        (
            "fs_read",
            {"exact": True},
            {
                "visible": ["fs_read"],
                "actions": {"fs_read": "direct"},
                "abilities": {"fs_read": "x/fs_read"},
                "exact": True,
            },
        ),
        ("fs_read", {"actions": {"fs_read": "forbidden"}}, {"actions": {"fs_read": "direct"}}),
        ("push", {"actions": {"push": "forbidden"}}, {"actions": {"push": "forbidden"}}),
        ("fs_read", {"visible": ["fs_read", "off"]}, {"visible": ["fs_read", "off"]}),
        ("fs_read", {}, {}),
    ],
)
def test_amending_touches_only_the_terms_that_the_tool_breaks(name, before, after):
    assert amended(*run_of(TOOLS | profile(**before)), name).expect.to_document() == after
