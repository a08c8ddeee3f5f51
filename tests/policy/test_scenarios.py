"""Mistakes that other tool-policy systems have shipped."""

import json

import pytest

from .policies import profile, tools

ALLOW_PUSH = {"mode": "allow", "tools": ["push"]}


@pytest.mark.parametrize("route", [{"allow_only": ["push"]}, {"tool_policy": ALLOW_PUSH}, {"agent": "bot"}])
def test_each_grant_route_alone_shows_an_opt_in_tool(store, resolver, route):
    store.apply(
        tools(push={"requires_opt_in": True}) | {"agents": [{"name": "bot", "tool_policy": ALLOW_PUSH}]}
    )

    assert (resolver.resolve({}).names, resolver.resolve(route).names) == ((), ("push",))


def test_lint_says_that_a_bare_agent_restricts_nothing(store, cli):
    store.apply({"agents": [{"name": "bot"}]})

    assert "restricts nothing" in cli("lint").stdout


def test_four_ways_to_lose_a_required_tool_get_four_diagnoses(store, resolver):
    document = tools("by_policy", by_mode={"modes": ["chat"]}, by_switch={"enabled": False})
    document["abilities"].append({"name": "x/never-projected"})
    store.apply(document)
    required = ["by_mode", "by_policy", "by_switch", "never_projected"]
    answer = resolver.explain(
        {"tool_policy": {"mode": "deny", "tools": ["by_policy"]}, "required_tools": required}
    )

    assert list(answer.missing_required) == required
    diagnoses = [*(reason for tool in answer.hidden for reason in tool.reasons), *answer.warnings]
    assert [found.code for found in diagnoses] == ["mode_mismatch", "run_policy", "disabled", "not_projected"]
    assert not any("unknown" in found.message for found in diagnoses)


def test_every_profile_that_gains_a_tool_is_listed_before_the_save(store, resolver, cli):
    others = [
        {"name": "nightly"},
        {"name": "hourly"},
        {"name": "closed", "context": {"allow_only": ["read"]}},
    ]
    store.apply(tools("read", fetch={"modes": ["chat"]}) | {"profiles": others})
    result = cli("apply", "-", "--dry-run", input=json.dumps(tools("fetch")))

    gains = [line.strip() for line in result.stdout.splitlines() if "gains" in line]
    assert gains == ["hourly gains fetch", "nightly gains fetch"]
    assert "fetch" not in resolver.resolve(profile="nightly")


def test_requiring_a_denied_tool_fails_before_the_run(store, cli):
    store.apply(tools("push") | profile({"deny": ["push"], "required_tools": ["push"]}))
    result = cli("resolve", "run", "--json")

    assert (result.exit_code, json.loads(result.stdout)["missing_required"]) == (1, ["push"])


def test_a_dead_deny_suggests_the_live_name(demo, resolver):
    (warning,) = resolver.resolve({"deny": ["workspace_wirte"]}).warnings

    assert warning.message.endswith("matches no tool; did you mean 'workspace_write'?")


def test_a_renamed_tool_stays_denied_to_a_profile_an_agent_and_a_runtime(store, resolver):
    agents = {"agents": [{"name": "bot", "tool_policy": {"mode": "deny", "tools": ["push"]}}]}
    store.apply(tools("push") | profile({"deny": ["push"]}) | agents)
    store.apply(tools(send={"former_names": ["push"]}))

    assert resolver.resolve({}).names == ("send",)
    assert resolver.resolve(profile="run").names == ()
    assert resolver.resolve({"agent": "bot"}).names == resolver.resolve({"deny": ["push"]}).names == ()
