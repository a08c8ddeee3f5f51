from datetime import UTC, datetime, timedelta

import pytest

from toolpolicy.base.targets import FORMATS
from toolpolicy.store.accounts import tokens, users

from ..server import PASSWORD
from ..web.pages import Visitor
from .client import SANDBOX, Client, problem, sqlite_only

# A profile whose every list has something to warn about, in words that would name a hidden tool.
LEAKY = {
    "name": "leaky",
    "context": {
        "modes": ["chat"],
        "access_level": "admin",
        "allow_only": ["workspace_read", "github_merge_pull_request", "web_search", "ask", "send_newsleter"],
        "deny": ["web_search", "workspace_git_psh"],
    },
}


def every_route(client, profile=SANDBOX):
    return [
        client.post("resolve", profile=profile),
        client.post("check", profile=profile, tool="workspace_read"),
        client.tools(profile),
        client.post("explain", profile=profile),
    ]


def statuses(responses):
    return [response.status_code for response in responses]


@pytest.fixture
def bound(app, reader, demo):
    demo.apply({"profiles": [LEAKY]})
    return Client(app, tokens.create(reader, "bound", ["LEAKY"]))


def test_a_missing_or_unknown_token_is_a_401(app, api):
    for token in (
        None,
        "tp_wrong",
        api.token[:-1],
        api.token.upper(),
        tokens.hash_of(api.token),
        "é' OR 1=1",
    ):
        for response in every_route(Client(app, token)):
            problem(response, 401)
            assert response.headers["WWW-Authenticate"] == "Bearer"


@sqlite_only
def test_a_token_counts_only_as_a_bearer_in_its_header(app, api):
    def status(query="", **headers):
        return Client(app, None).tools(SANDBOX, query, headers).status_code

    assert status(Authorization=f"bearer  {api.token}") == 200
    assert status(Authorization=f"Basic {api.token}") == status(Authorization=api.token) == 401
    assert status(f"?access_token={api.token}") == 401


def test_a_revoked_token_fails_its_next_request(app, cli):
    client = Client(app, cli("token", "create", "ci").stdout.strip())
    assert statuses(every_route(client)) == [200] * 4

    cli("token", "revoke", "ci")

    assert statuses(every_route(client)) == [401] * 4


def test_a_token_works_until_it_expires(app, reader):
    now, minute = datetime.now(UTC), timedelta(minutes=1)
    fresh = Client(app, tokens.create(reader, "fresh", expires_at=now + minute))
    stale = Client(app, tokens.create(reader, "stale", expires_at=now - minute))

    assert statuses(every_route(fresh)) == [200] * 4
    assert statuses(every_route(stale)) == [401] * 4


@sqlite_only
def test_a_token_opens_no_page(app, api):
    pages = [rule.rule for rule in app.url_map.iter_rules() if "GET" in rule.methods and not rule.arguments]
    pages = [page for page in pages if page.startswith("/admin/")]

    assert "/admin/resolve/" in pages
    for page in pages:
        response = api.send("GET", page)
        assert (response.status_code, response.location.partition("?")[0]) == (302, "/login")


@sqlite_only
def test_a_sign_in_opens_no_api_route(app, database):
    users.add(database, "admin", PASSWORD, "admin")
    admin, client = Visitor(app, "admin"), Client(app, None)
    client.client = admin.client

    assert admin.get("/admin/").path == "/admin/"
    for response in every_route(client):
        problem(response, 401)
        assert "Set-Cookie" not in response.headers


def test_a_bound_token_resolves_and_checks_its_profile_but_cannot_explain(bound, api):
    assert statuses(every_route(bound, " Leaky ")) == [200, 200, 200, 403]
    assert bound.tools("leaky").json["tools"] == api.tools("leaky").json["tools"]
    for tool in ("workspace_read", "github_merge_pull_request"):
        asked = {"profile": "leaky", "tool": tool}
        assert bound.post("check", **asked).json == api.post("check", **asked).json


@sqlite_only
def test_a_bound_token_cannot_tell_another_profile_from_none(bound):
    real, unknown = every_route(bound, SANDBOX), every_route(bound, "codebox sandbx")

    assert [problem(response, 403) for response in real] == [problem(response, 403) for response in unknown]


@sqlite_only
def test_a_bound_token_cannot_give_a_context_or_look_back(bound):
    for asked in (
        {"context": {}},
        {"context": {"agent": "codr"}},
        {"profile": "leaky", "context": {}},
        {"profile": "leaky", "at": 0},
        {"profile": "leaky", "at": 2},
    ):
        problem(bound.post("resolve", **asked), 403)
        problem(bound.post("check", tool="workspace_read", **asked), 403)


@sqlite_only
def test_a_bound_token_may_give_the_per_run_arguments(bound):
    answer = bound.post(
        "resolve",
        profile="leaky",
        format="names",
        access_level="public",
        runtime_tools=[{"name": "ask"}, {"name": "not_named"}],
        required_tools=["web_search"],
        without=["report_*"],
    ).json

    assert answer["tools"] == ["ask", "workspace_read"]
    assert answer["missing_required"] == ["web_search"]


@sqlite_only
def test_a_bound_token_gets_only_the_codes_of_warnings(bound, api, resolver):
    hidden = [tool.name for tool in resolver.explain(profile="leaky").hidden]
    assert "workspace_git_push" in hidden and "workspace_git_push" in api.tools("leaky").text

    for format in FORMATS:
        codes = [{"code": w["code"]} for w in api.tools("leaky", f"?format={format}").json["warnings"]]
        for response in (
            bound.tools("leaky", f"?format={format}"),
            bound.post("resolve", profile="leaky", format=format),
        ):
            assert response.json["warnings"] == codes
            assert [name for name in hidden if name in response.text] == []


@sqlite_only
@pytest.mark.parametrize(
    ("hidden", "unknown"),
    [("web_search", "web_sarch"), ("workspace_git_push", "zzz"), ("Publish_Post", "Publish_Pots")],
)
def test_a_bound_token_cannot_tell_a_hidden_tool_from_an_unknown_one(bound, hidden, unknown):
    def replies(name):
        asked = [
            {"only": [name]},
            {"only": [f"{name}*"]},
            {"without": [name]},
            {"runtime_tools": [{"name": name}]},
            {"required_tools": [name]},
            {"required_tools": [name.upper()]},
        ]
        responses = [bound.post("resolve", profile="leaky", **more) for more in asked]
        responses += [bound.post("check", profile="leaky", tool=name, **more) for more in ({}, *asked)]
        assert set(statuses(responses)) == {200}
        return [response.text.replace(name.upper(), "UPPER").replace(name, "NAME") for response in responses]

    assert replies(hidden) == replies(unknown)
    reasons = bound.post("check", profile="leaky", tool=hidden).json["reasons"]
    assert [reason["code"] for reason in reasons] == ["unknown_tool"]


@sqlite_only
def test_a_bound_token_learns_no_tool_from_its_ability_s_name(bound, api, resolver):
    ability = resolver.resolve(profile=SANDBOX)["workspace_write"].ability

    assert "workspace_write" in api.post("check", profile="leaky", tool=ability).text
    assert "workspace_write" not in bound.post("check", profile="leaky", tool=ability).text


def test_a_bound_token_s_errors_suggest_nothing(bound, api, demo):
    document = demo.export()
    document["profiles"] = [{"name": "leaky two"}]
    demo.apply(document, prune=True)

    assert "leaky two" in problem(api.tools("leaky"), 404)["detail"]
    for response in every_route(bound, "leaky")[:3]:
        problem(response, 404)
        assert "leaky two" not in response.text
    assert "did you mean" not in problem(bound.post("resolve", profil="leaky"), 422)["detail"]
    problem(bound.tools("leaky two"), 403)
