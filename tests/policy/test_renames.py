"""A rename keeps every grant, deny and contract. A delete edits no list."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolpolicy import ConflictError, InvalidInputError, UnknownRecordError
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.model.records import Ability, Agent, Profile, Projection

from .policies import applied, policy_of, profile, tools, visible
from .strategies import ABILITIES, TOOLS, documents


def renamed(policy, model, old, new):
    return Plan(policy, lambda draft: draft.rename(model, {old: new}))


def mentioning(name):
    """A policy with the name in every list and key that can hold a tool's name."""
    allow, deny = ({"mode": mode, "tools": [name]} for mode in ("allow", "deny"))
    granted = {
        "allow_only": ["*", name],
        "tool_policy": allow,
        "host_tool_policy": {
            "default_location": "disabled",
            "tools": {name: {"execution_location": "runner"}},
        },
        "required_tools": [name],
    }
    return {
        "agents": [
            {"name": "a", "tool_policy": allow, "action_policy": {"tools": {name: "preview"}}},
            {"name": "b", "tool_policy": deny},
        ],
        "profiles": [
            {"name": "a", "context": granted, "expect": {"visible": [name], "actions": {name: "direct"}}},
            {"name": "b", "context": {"tool_policy": deny, "deny": [name]}, "expect": {"hidden": [name]}},
        ],
    }


def test_a_rename_rewrites_every_reference():
    plan = renamed(policy_of(tools("push") | mentioning("PUSH")), Projection, "push", "send")
    after = plan.after.to_document()

    assert {section: after[section] for section in ("agents", "profiles")} == mentioning("send")
    assert after["projections"][0]["former_names"] == ["push"]
    assert ({change.verb for change in plan.changes}, plan.breaches) == ({"update"}, [])


def test_former_names_in_an_applied_file_rename_the_stored_record(store):
    store.apply(tools("push") | mentioning("push"))
    change = store.apply(
        {
            "projections": [
                {"name": "send", "ability": "x/push", "modes": ["pipeline"], "former_names": ["push"]}
            ]
        }
    )
    after = store.export()

    assert change.revision == 2
    assert [projection["name"] for projection in after["projections"]] == ["send"]
    assert {section: after[section] for section in ("agents", "profiles")} == mentioning("send")
    assert store.apply(after).changes == ()


def test_a_file_that_still_has_the_old_name_renames_nothing():
    plan = applied(policy_of(tools("push")), tools("push", send={"former_names": ["push"]}))

    assert plan.after.catalog.names == ["push", "send"]


def test_a_file_that_renames_an_ability_and_still_uses_the_old_name_is_told_so():
    document = tools("push") | {"abilities": [{"name": "git/push", "former_names": ["x/push"]}]}

    with pytest.raises(InvalidInputError, match="which this change renames; did you mean 'git/push'"):
        applied(policy_of(tools("push")), document)


def test_replacing_a_record_renames_and_edits_it_in_one_change():
    policy = policy_of(tools("push") | profile({"allow_only": ["push"]}))
    record = policy.find(Projection, "push").but(name="send", action_policy="preview")
    plan = Plan(policy, lambda draft: draft.replace("push", record))

    assert visible(plan.after, profile="run") == {"send": "preview"}
    assert [field.field for field in plan.changes[0].fields] == ["name", "action_policy", "former_names"]


def test_renaming_an_ability_rewrites_its_projections_and_entries():
    policy = policy_of(tools("push", "read") | profile({"allow_only": ["x/push"]}))
    after = renamed(policy, Ability, "x/push", "git/push").after

    assert after.find(Projection, "push").ability == "git/push"
    assert list(visible(after, profile="run")) == ["push"]
    assert list(visible(after, {"deny": ["x/push"]})) == ["read"]


def test_renaming_an_agent_or_a_profile_has_no_impact():
    policy = policy_of(tools("read") | profile({"agent": "bot"}) | {"agents": [{"name": "bot"}]})
    plan = renamed(policy, Agent, "bot", "robot")

    assert plan.after.find(Profile, "run").context.agent == "robot"
    assert plan.impact == renamed(policy, Profile, "run", "job").impact == []


def test_a_new_letter_case_is_no_former_name():
    after = renamed(policy_of(tools("push") | profile({"deny": ["push"]})), Projection, "push", "Push").after

    assert after.find(Projection, "push").former_names == ()
    assert after.find(Profile, "run").context.deny == ("Push",)


def test_two_renames_in_one_change_are_one_update():
    def twice(draft):
        draft.rename(Projection, {"a": "b"})
        draft.rename(Projection, {"b": "c"})

    (change,) = Plan(policy_of(tools("a")), twice).changes

    assert (change.before["name"], change.after["name"]) == ("a", "c")


def test_a_rename_needs_a_record_and_a_free_name():
    policy = policy_of(tools("push", "read"))

    with pytest.raises(InvalidInputError, match="'read' already has this name"):
        renamed(policy, Projection, "push", "READ")
    with pytest.raises(UnknownRecordError, match="did you mean 'push'"):
        renamed(policy, Projection, "psuh", "send")


def test_a_pattern_that_matches_only_one_of_the_names_shows_as_impact():
    contexts = {
        "new": {"allow_only": ["vcs_*"]},
        "old": {"allow_only": ["git_*"]},
        "deny": {"deny": ["git_*"]},
    }
    policy = policy_of(
        tools("git_push") | {"profiles": [{"name": n, "context": c} for n, c in contexts.items()]}
    )
    impact = renamed(policy, Projection, "git_push", "vcs_push").impact

    assert [(e.profile, e.gained, e.lost) for e in impact] == [
        ("new", ("vcs_push",), ()),
        ("old", (), ("git_push",)),
    ]


@pytest.mark.parametrize(
    "holder",
    [
        profile({"deny": ["push"]}),
        profile({"tool_policy": {"mode": "deny", "tools": ["push"]}}),
        profile({"agent": "bot"})
        | {"agents": [{"name": "bot", "tool_policy": {"mode": "deny", "tools": ["push"]}}]},
    ],
)
def test_a_rename_keeps_a_deny_that_reached_another_tool_through_its_former_name(holder):
    policy = policy_of(tools("push", push_v1={"former_names": ["push"]}) | holder)
    after = renamed(policy, Projection, "push", "push_v2").after

    assert visible(policy, profile="run") == visible(after, profile="run") == {}


def test_a_rename_keeps_a_hidden_term_that_reached_another_tool():
    old = {"former_names": ["push"]}
    policy = policy_of(tools(push={"enabled": False}, v1=old | {"enabled": False}) | profile(hidden=["push"]))
    after = renamed(policy, Projection, "push", "v2").after

    assert [found.tool for found in applied(after, tools(v1=old)).breaches] == ["v1"]


def test_taking_another_tools_former_name_does_not_deny_that_tool():
    policy = policy_of(tools("beta", v1={"former_names": ["push"]}) | profile({"deny": ["beta"]}))

    assert list(visible(renamed(policy, Projection, "beta", "push").after, profile="run")) == ["v1"]


@given(documents(["run"]), st.sampled_from(TOOLS), st.sampled_from(ABILITIES))
def test_a_rename_that_no_pattern_notices_changes_only_the_name(document, tool, ability):
    # The new names begin and end as the old ones do, so the same patterns match them.
    policy, new = policy_of(document), f"{tool}_{tool}"
    before = visible(policy, profile="run")
    after = renamed(policy, Projection, tool, new).after
    after = renamed(after, Ability, ability, f"{ability}-2").after

    assert visible(after, profile="run") == {new if name == tool else name: a for name, a in before.items()}


def test_deleting_a_projection_leaves_its_allow_list_closed(store, resolver):
    store.apply(tools("push", "read") | profile({"allow_only": ["push"]}))
    store.apply(tools("read") | profile({"allow_only": ["push"]}), prune=True)

    assert resolver.resolve(profile="run").names == ()
    assert [warning.code for warning in resolver.resolve(profile="run").warnings] == ["unmatched_entry"]


def test_deleting_a_projection_edits_no_other_record():
    plan = Plan(policy_of(tools("push") | mentioning("push")), lambda draft: draft.delete(Projection, "push"))

    assert [(change.verb, change.name) for change in plan.changes] == [("delete", "push")]


@pytest.mark.parametrize(
    ("model", "name", "user"), [(Ability, "x/push", "projection 'push'"), (Agent, "bot", "profile 'run'")]
)
def test_deleting_what_is_in_use_is_refused_with_its_users(model, name, user):
    policy = policy_of(tools("push") | profile({"agent": "bot"}) | {"agents": [{"name": "bot"}]})

    with pytest.raises(ConflictError, match=f"'{name}' cannot be deleted: it is used by {user}"):
        Plan(policy, lambda draft: draft.delete(model, name))


def test_the_history_of_a_record_reaches_back_past_its_rename(store, cli):
    for document in (tools("push"), tools("read"), tools(send={"former_names": ["push"]})):
        store.apply(document)

    assert [r["revision"] for r in json.loads(cli("history", "--projection", "send", "--json").stdout)] == [
        3,
        1,
    ]


def test_a_term_that_a_rename_leaves_under_its_old_name_earns_no_caution():
    policy = policy_of(tools(old={"requires_opt_in": True}, other={"former_names": ["new"]}))
    policy = applied(policy, profile(hidden=["old"])).after

    def edit(draft):
        draft.rename(Projection, {"old": "new"})
        draft.put(draft.find(Profile, "run").but(description="Edited too."))

    plan = Plan(policy, edit)
    assert (plan.after.find(Profile, "run").expect.hidden, plan.cautions) == (("old",), ())
