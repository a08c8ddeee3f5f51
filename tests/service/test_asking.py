"""What the service does around a decision: reusing answers, a bound caller's scope, and recording."""

import json

import pytest

from toolpolicy import ToolPolicyResolver

from ..api.client import new_token
from .serving import served

SANDBOX = {"profile": "codebox sandbox"}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def test_a_stored_profiles_answers_are_reused(demo, resolver):
    assert resolver.resolve(**SANDBOX) is resolver.resolve(**SANDBOX)
    assert resolver.check("web_search", **SANDBOX) is resolver.check("web_search", **SANDBOX)


def test_nothing_is_kept_for_contexts_arguments_or_unknown_names(demo, resolver):
    for ask in (
        lambda: resolver.resolve({}),
        lambda: resolver.resolve(**SANDBOX, without=["a"]),
        lambda: resolver.check("workspace_read", **SANDBOX, arguments={"path": "a"}),
        lambda: resolver.check("nothing", **SANDBOX),
    ):
        first = ask()

        assert ask() == first and ask() is not first


def test_the_kept_answers_are_bounded(demo, resolver, monkeypatch):
    monkeypatch.setattr("toolpolicy.store.snapshot.MOST_ANSWERS_KEPT", 5)
    first = resolver.check("web_search", **SANDBOX)

    for tool in demo.export()["projections"][:6]:
        resolver.check(tool["name"], **SANDBOX)

    assert resolver.check("web_search", **SANDBOX) is not first


def test_a_bound_caller_is_told_less_than_is_recorded(demo, url, cli):
    with served(url, new_token(url, "box", "codebox sandbox")) as post:
        told = post("check", SANDBOX | {"tool": "workspace_git_push"}).json
        assert post("resolve", {"profile": "admin chat"}).status_code == 403

    [row] = json.loads(cli("activity", "--json").stdout)
    assert [reason["code"] for reason in told["reasons"]] == ["unknown_tool"]
    assert (row["caller"], row["reasons"][0]) == ("box", "not_opted_in")


def test_a_bound_caller_is_told_which_rule_a_call_fails(demo, url, resolver):
    call = {"tool": "workspace_write", "profile": "guarded sandbox", "arguments": {"path": ".env"}}

    with served(url, new_token(url, "box", "guarded sandbox")) as post:
        told = post("check", call).json

    assert told == resolver.check(**call).to_dict() and told["reasons"][0]["code"] == "rule_failed"


def test_a_bound_caller_does_not_learn_a_hidden_tools_stored_name(store, url):
    ability = {"name": "kubernetes/list", "origin": {"source": "kubernetes", "name": "projects_list"}}
    tool = {"name": "kubernetes_projects_list", "ability": "kubernetes/list", "enabled": False}
    store.apply({"abilities": [ability], "projections": [tool], "profiles": [{"name": "run"}]})

    with served(url, new_token(url, "box", "run")) as post:
        hidden, unknown = (
            post("check", {"profile": "run", "tool": "projects_list", "source": source}).json
            for source in ("kubernetes", "none")
        )

    assert hidden == unknown and hidden["tool"] == "projects_list"


def test_a_reused_answer_is_recorded_but_explaining_and_looking_back_are_not(demo, url, cli):
    with ToolPolicyResolver(url, record=True) as resolver:
        resolver.explain(**SANDBOX)
        for more in ({}, {}, {"at": 1}, {"record": False}):
            resolver.resolve(**SANDBOX, **more)

    assert sum(row["count"] for row in json.loads(cli("activity", "--json").stdout)) == 2
