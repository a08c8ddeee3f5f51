"""Contracts, impact and lint go by what a profile's runtime really gets."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy import BrokenContractError, InvalidInputError
from toolpolicy.base.errors import UpgradeNeededError
from toolpolicy.base.targets import FORMATS
from toolpolicy.policy.decide.contracts import is_locked, locked
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.decide.lint import lint
from toolpolicy.policy.decide.request import Request
from toolpolicy.policy.edit import grants
from toolpolicy.policy.model.records import Profile
from toolpolicy.store.sql import schema

from ..properties import scaled
from . import strategies
from .policies import InMemory, applied, policy_of, profile, tools

EDITING = ["workspace_edit", "workspace_read", "workspace_write"]
RULE = {"tools": EDITING, "arguments": ["path"], "kind": "path", "only": ["/repo"]}
EVERYWHERE = {"guardrails": [{"name": "everywhere", "always": True, "rules": [RULE]}]}
AT_CONTROL_PLANE = {"default_location": "runner", "tools": {"push": {"execution_location": "control_plane"}}}


def test_a_guardrail_that_leaves_the_sandbox_unable_to_edit_is_refused(demo):
    with pytest.raises(BrokenContractError, match="cannot enforce a rule") as refusal:
        demo.apply(EVERYWHERE)

    change = refusal.value.change
    [effect] = (effect for effect in change.impact if effect.profile == "codebox sandbox")
    assert effect.actions == tuple((name, "direct", "forbidden") for name in EDITING)
    assert [one.tool for one in change.broken_contracts if one.profile == "codebox sandbox"] == EDITING
    assert any("will not be able to use workspace_edit" in caution for caution in change.cautions)


def test_forced_through_it_fails_test_and_lint_and_changes_no_runtimes_answer(demo, cli, resolver):
    demo.apply(EVERYWHERE, force=True, message="An emergency")

    assert (cli("test").exit_code, cli("lint").exit_code) == (1, 1)
    assert "not_delivered" in cli("lint").stdout
    snapshot = resolver.resolve(profile="codebox sandbox").to("codebox")
    assert [tool["id"] for tool in snapshot["tools"] if not tool["allowed"]] == EDITING
    assert resolver.check("workspace_write", profile="codebox sandbox", arguments={"path": "/repo/a"})


@pytest.mark.parametrize("command", ["resolve", "explain"])
def test_an_answer_warns_of_the_tools_that_its_runtime_cannot_use(demo, cli, resolver, command):
    assert "not_delivered" not in cli(command, "codebox sandbox").stderr
    demo.apply(EVERYWHERE, force=True, message="An emergency")

    assert f"cannot use {', '.join(EDITING)}." in cli(command, "codebox sandbox").stderr
    narrowed = getattr(resolver, command)(profile="codebox sandbox", without=["workspace_edit"])
    assert narrowed.warnings[-1].message.endswith("cannot use workspace_read, workspace_write.")


def test_a_watching_guardrail_takes_nothing_from_the_sandbox(demo):
    change = demo.apply({"guardrails": [EVERYWHERE["guardrails"][0] | {"enforce": False}]})

    assert (change.impact, change.broken_contracts) == ((), ())


def delivered(document, format="codebox", **context):
    return policy_of(document | {"profiles": [{"name": "run", "format": format, "context": context}]})


@pytest.mark.parametrize(("format", "errors"), [("codebox", ["missing_required"]), ("mcp", [])])
def test_a_required_tool_that_the_format_does_not_allow_is_missing(format, errors):
    document = tools("read", push={"action_policy": "preview"})

    findings = lint(delivered(document, format, required_tools=["push"], autonomous=False))

    assert [finding.code for finding in findings if finding.severity == "error"] == errors


def test_a_fixed_list_needs_a_tool_at_the_runner():
    policy = delivered(tools("push"), allow_only=["push"], host_tool_policy=AT_CONTROL_PLANE)

    assert [finding.code for finding in lint(policy)] == ["no_tools"]
    with pytest.raises(InvalidInputError):
        InMemory(policy).resolve(Request(profile="run")).to("codebox")


def test_a_change_that_makes_a_required_tool_wait_for_nobody_is_cautioned():
    policy = policy_of(tools("push") | profile({"required_tools": ["push"]}))

    assert "nobody can approve" in applied(policy, tools(push={"action_policy": "preview"})).cautions[-1]


def with_a_lock(policy):
    run = policy.find(Profile, "run")
    run = run.but(expect=locked(run.expect, Decision.of_profile(policy, run)))
    return applied(policy, {"profiles": [run.to_document()]}).after, run


def test_a_lock_holds_what_is_delivered():
    policy, run = with_a_lock(delivered(tools("read", push={"action_policy": "preview"})))

    assert (run.expect.visible, run.expect.actions["push"]) == (("read",), "forbidden")
    assert is_locked(run.expect, Decision.of_profile(policy, run))
    assert [breach.tool for breach in applied(policy, tools("push")).breaches] == ["push"]


def test_moving_a_locked_tool_is_an_impact_and_breaks_the_lock():
    policy, run = with_a_lock(delivered(tools("read", "push"), None, allow_only=["read", "push"]))
    moved = run.to_document()
    moved["context"]["host_tool_policy"] = AT_CONTROL_PLANE

    plan = applied(policy, {"profiles": [moved]})

    assert plan.impact[0].to_dict()["locations"] == [
        {"name": "push", "before": "runner", "after": "control_plane"}
    ]
    assert [(breach.term, breach.reasons[0].code) for breach in plan.breaches] == [
        ("must run push at runner", "other_location")
    ]
    amended = grants.amended(plan.after, plan.after.find(Profile, "run"), "push")
    assert applied(policy, {"profiles": [amended.to_document()]}).breaches == []


@pytest.mark.parametrize(
    "change",
    [{"input_schema": {"type": "object", "required": ["a"]}}, {"name": "shove", "former_names": ["push"]}],
)
def test_a_lock_says_what_it_does_not_pin(change):
    policy, _ = with_a_lock(delivered(tools("push"), None))

    plan = applied(policy, {"projections": [tools("push")["projections"][0] | change]})

    assert plan.breaches == [] and "does not pin a tool's name, schema" in plan.cautions[-1]


def test_a_lock_that_stops_a_change_does_not_say_that_it_lets_it_through():
    policy, _ = with_a_lock(delivered(tools("push"), None))
    other = tools("other")["abilities"]

    plan = applied(
        policy,
        {
            "abilities": other,
            "projections": [tools("push")["projections"][0] | {"ability": other[0]["name"]}],
        },
    )

    assert plan.breaches and not any("does not stop" in caution for caution in plan.cautions)


def test_a_lock_without_locations_says_that_it_does_not_stop_a_move():
    policy, run = with_a_lock(delivered(tools("read", "push"), None, allow_only=["read", "push"]))
    older = run.but(expect=run.expect.but(locations={})).to_document()
    policy = applied(policy, {"profiles": [older]}).after
    older["context"]["host_tool_policy"] = AT_CONTROL_PLANE

    plan = applied(policy, {"profiles": [older]})

    assert plan.breaches == [] and "pins no location for push" in plan.cautions[-1]


def test_a_move_is_printed_and_kept_in_the_history(store, cli):
    named = {"allow_only": ["read", "push"]}
    store.apply(tools("read", "push") | profile(named))

    printed = cli("apply", "-", input=json.dumps(profile(named | {"host_tool_policy": AT_CONTROL_PLANE})))

    for text in (printed.stdout, cli("history", "--profile", "run", "--tool", "push", "--limit", 1).stdout):
        assert "run: push moves from runner to control_plane" in text
    assert "direct at control_plane" in cli("resolve", "run").stdout


@pytest.mark.parametrize("newer", [{"format": "codebox"}, {"expect": {"locations": {"read": "runner"}}}])
def test_a_database_that_older_runtimes_may_read_takes_no_newer_field(store, database, newer):
    with database.writing(since=None) as connection:
        schema.migrate(connection, "0003", down=True)
    store.apply(tools("read") | profile())

    for dry_run in (True, False):
        with pytest.raises(UpgradeNeededError, match="db upgrade"):
            store.apply({"profiles": [{"name": "run", **newer}]}, dry_run=dry_run)


def in_every_format(policy):
    answer, said = InMemory(policy).resolve(Request(profile="run")), {}
    for format in (None, *FORMATS):
        try:
            said[format] = answer.to_dict(format)["tools"]
        except InvalidInputError:
            said[format] = "refused"
    return said


SCHEMA = {"type": "object", "required": ["other"]}
ABILITY_EDITS = {
    "description": "Other words.",
    "input_schema": SCHEMA,
    "label": "A label",
    "writes": True,
    "category": "other",
    "annotations": {"idempotentHint": True},
    "output_schema": SCHEMA,
    "former_names": ["older/name"],
    "access_level": "admin",
}
PROJECTION_EDITS = {
    "ability": "fs/twin",
    "former_names": ["older_name"],
    "input_schema": SCHEMA,
    "action_policy": "forbidden",
}


def small_edits(document, projection, other_context):
    """Each changes one thing, since after a large edit the impact is never empty."""
    name, [run] = projection["name"], document["profiles"]
    [ability] = (one for one in document["abilities"] if one["name"] == projection["ability"])
    for field, value in ABILITY_EDITS.items():
        yield {"abilities": [ability | {field: value}]}
    twin = ability | {"name": "fs/twin", "former_names": []}
    for field, value in PROJECTION_EDITS.items():
        yield {"abilities": [twin], "projections": [projection | {field: value}]}
    for limit in ({"rules": [RULE | {"tools": [name]}]}, {"preview": [name]}):
        for enforce in (True, False):
            yield {"guardrails": [{"name": "all", "always": True, "enforce": enforce, **limit}]}
    host = AT_CONTROL_PLANE | {"tools": {name: {"execution_location": "control_plane"}}}
    own = [tool | {"description": "Other words."} for tool in run["context"].get("runtime_tools", ())]
    for fields in ({"host_tool_policy": host}, {"runtime_tools": own}, other_context):
        yield {"profiles": [run | {"context": run["context"] | fields}]}


@pytest.mark.parametrize("action", ["direct", "preview"])
@pytest.mark.parametrize("format", [None, "codebox"])
def test_impact_is_empty_only_when_every_formats_answer_is_the_same(format, action):
    seen = set()

    @settings(max_examples=scaled(50))
    @given(strategies.documents(["run"]), strategies.contexts, st.data())
    def holds(document, other_context, data):
        [run] = document["profiles"]
        run["format"] = format
        run["context"].setdefault("allow_only", ["*", *strategies.TOOLS, "client_ask"])
        run["context"].setdefault("runtime_tools", [{"name": "client_ask"}])
        projection = data.draw(st.sampled_from(document["projections"]))
        projection["action_policy"] = action
        before = policy_of(document)
        answers = in_every_format(before)

        for edit in small_edits(document, projection, other_context):
            plan = applied(before, edit)
            is_same = answers == in_every_format(plan.after)
            assert is_same or plan.impact, edit
            seen.add((is_same, bool(plan.impact)))

    holds()
    assert seen >= {(True, False), (False, True)}
