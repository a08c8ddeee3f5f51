"""A sweep of every route with every kind of token, so that a new route is covered by itself."""

import json

import pytest

from toolpolicy.store.accounts import tokens
from toolpolicy.store.accounts.tables import TOKEN_ROLES

from .client import SANDBOX, Client, problem, sqlite_only

ASKING = ("/api/v1/resolve", "/api/v1/explain", "/api/v1/check", "/api/v1/admit", "/api/v1/profiles/")
AGENT = {"agents": [{"name": "new"}]}
BODIES = {"/api/v1/apply": {"document": AGENT}, "/api/v1/revert": {"revision": 1}}
BODIES |= {"/api/v1/runs/stop": {"run": "r"}, "/api/v1/runs/resume": {"run": "r"}}


def routes(app):
    for rule in app.url_map.iter_rules():
        path = rule.build(dict.fromkeys(rule.arguments, 1), append_unknown=False)[1]
        yield from ((method, path) for method in sorted(rule.methods - {"HEAD"}))


def holder(app, reader, role):
    profiles = [SANDBOX] if role == "bound" else []
    return Client(app, tokens.create(reader, role, profiles, role="runtime" if profiles else role))


@sqlite_only
@pytest.mark.parametrize("role", [*TOKEN_ROLES, "bound"])
def test_each_role_reaches_exactly_its_routes(app, reader, role):
    api, swept = holder(app, reader, role), set()
    assert api.post("check", profile=SANDBOX, tool="workspace_write").json["allowed"]
    for method, path in routes(app):
        if path.startswith(("/api/", "/metrics")) and not path.startswith((*ASKING, "/api/v1/openapi.json")):
            response = api.send(method, path, json.dumps(BODIES[path]) if method == "POST" else None)
            may = role == "editor" or (role == "viewer" and method == "GET" and path != "/api/v1/asked")
            assert (response.status_code == 403) != may and response.status_code < 500, (method, path)
            swept.add(path)
        elif path.startswith("/admin"):
            assert api.send(method, path).status_code in (302, 403), (method, path)

    assert swept >= {"/api/v1/policy", "/api/v1/history", "/metrics", *BODIES}
    assert (reader.current().revision > 1) == (role == "editor")


def test_a_policy_is_read_changed_and_read_again(app, reader, demo):
    api = holder(app, reader, "editor")
    before = api.send("GET", "/api/v1/policy").json
    expected = demo.apply(AGENT, dry_run=True).to_dict()

    assert before == demo.export()
    assert api.post("apply", document=before).json["changes"] == []
    assert api.post("apply", document="agents: [name: new]", if_revision=1).json == expected | {"revision": 2}
    assert "is at revision 2" in problem(api.post("apply", document=before, if_revision=1), 409)["detail"]
    assert api.send("GET", "/api/v1/policy?at=1").json == before != demo.export()


@sqlite_only
def test_a_request_that_is_not_clear_changes_nothing(app, reader):
    api = holder(app, reader, "editor")
    for body in [
        {},
        {"document": AGENT, "files": {"a": "{}"}},
        {"document": []},
        *({"document": AGENT, "prune": prune} for prune in ("false", 1, {"agents": False}, [None])),
        {"document": AGENT, "dry_run": "perhaps"},
        {"document": AGENT, "dryrun": True},
    ]:
        problem(api.post("apply", **body), 422)
    problem(api.send("POST", "/api/v1/apply?dry_run=true", json.dumps({"document": AGENT})), 400)
    for query, status in {"at=x": 422, "at=-1": 422, "as=1": 422, "at=1&at=1": 400, "at=9": 404}.items():
        problem(api.send("GET", f"/api/v1/policy?{query}"), status)

    assert reader.current().revision == 1


@sqlite_only
def test_a_broken_contract_is_a_409_that_shows_the_change(app, reader):
    api = holder(app, reader, "editor")
    asked = {"document": {"profiles": [{"name": "p", "expect": {"visible": ["absent"]}}]}}

    assert problem(api.post("apply", **asked), 409)["change"]["broken_contracts"][0]["tool"] == "absent"
    problem(api.post("apply", **asked, force=True, message="Please"), 403)
    assert reader.current().revision == 1
