import hashlib
import json
from urllib.parse import quote

import pytest

from toolpolicy.base.targets import FORMATS

from .client import SANDBOX, Client, problem, sqlite_only

CONTEXT = {"modes": ["sandbox", "chat"], "allow_only": ["workspace_write", "workspace_wirte"]}
GONE = {"name": "code/gone", "available": False}
QUESTIONS = [
    {"profile": SANDBOX},
    {"profile": " CODEBOX Sandbox", "context": None, "only": None},
    {"profile": SANDBOX, "only": []},
    {"profile": SANDBOX, "only": "workspace_*", "without": ["workspace_edit"], "at": 1},
    {"profile": "admin chat", "access_level": "public", "required_tools": ["read_server_logs"]},
    {"context": CONTEXT},
    {"context": {}, "at": 0},
    {"context": {"allow_only": ["ask"], "runtime_tools": [{"name": "ask", "description": "Frag nach ✓"}]}},
]


def test_every_route_answers_as_the_library_does(api, resolver):
    for asked in QUESTIONS:
        assert api.post("resolve", **asked).json == resolver.resolve(**asked).to_dict()
        assert api.post("explain", **asked).json == resolver.explain(**asked).to_dict()
        for tool in ("workspace_write", "publish_post", "nope"):
            assert api.post("check", tool=tool, **asked).json == resolver.check(tool, **asked).to_dict()
    assert api.tools(SANDBOX).json == resolver.resolve(profile=SANDBOX).to_dict()


@sqlite_only
@pytest.mark.parametrize("route", ["resolve", "explain", "check"])
def test_every_route_answers_as_the_command_line_does(api, cli, route):
    tool = {"tool": "workspace_git_push"} if route == "check" else {}
    by_profile = cli(route, *tool.values(), SANDBOX, "--json")
    by_context = cli(route, *tool.values(), "--context", "-", "--json", input=json.dumps(CONTEXT))

    assert api.post(route, profile=SANDBOX, **tool).json == json.loads(by_profile.stdout)
    assert api.post(route, context=CONTEXT, **tool).json == json.loads(by_context.stdout)


@sqlite_only
def test_every_format_is_the_same_by_every_way_of_asking(api, resolver, cli):
    for format in FORMATS:
        answer = resolver.resolve(profile="admin chat").to_dict(format)

        assert api.post("resolve", profile="admin chat", format=format).json == answer
        assert api.tools("admin chat", f"?format={format}").json == answer
        assert json.loads(cli("resolve", "admin chat", "--format", format).stdout) == answer["tools"]


def test_a_schema_keeps_its_key_order_and_its_numbers(api, demo):
    schema = {"type": "object", "properties": {"z": {"const": 2**70}, "a": {"enum": [1.0, True, "é"]}}}
    ability, projection = {"name": "a/b", "input_schema": schema}, {"name": "odd", "ability": "a/b"}
    demo.apply({"abilities": [ability], "projections": [projection]})

    response = api.post("resolve", context={"modes": "chat"}, only="odd", format="anthropic")

    assert json.dumps(response.json["tools"][0]["input_schema"]) == json.dumps(schema)


@sqlite_only
def test_a_denial_is_a_200(api):
    response = api.post("check", profile=SANDBOX, tool="workspace_git_push")

    assert (response.status_code, response.content_type) == (200, "application/json")
    assert (response.json["allowed"], response.json["action"]) == (False, "forbidden")


@sqlite_only
def test_narrowing_one_request_leaves_the_next_whole(api):
    whole = api.post("resolve", profile=SANDBOX).json

    assert api.post("resolve", profile=SANDBOX, only=[]).json["tools"] == []
    assert api.post("resolve", profile=SANDBOX).json == whole
    assert whole["tools"]


def test_the_etag_is_a_hash_of_the_body_and_holds_until_an_edit(api, demo):
    first = api.tools(SANDBOX)
    etag = first.headers["ETag"]
    assert etag == f'"{hashlib.sha256(first.data).hexdigest()}"'

    for sent in (etag, f"W/{etag}", f'"other", {etag}', "*"):
        again = api.tools(SANDBOX, headers={"If-None-Match": sent})
        assert (again.status_code, again.data, again.headers["ETag"]) == (304, b"", etag)
        assert again.headers["Cache-Control"] == first.headers["Cache-Control"] == "private, no-cache"
    assert api.tools(SANDBOX, "?format=names", {"If-None-Match": etag}).status_code == 200

    demo.apply({"projections": [{"name": "workspace_grep", "ability": "code/gone"}], "abilities": [GONE]})
    after = api.tools(SANDBOX, headers={"If-None-Match": etag})

    assert after.status_code == 200 and after.headers["ETag"] != etag
    assert "workspace_grep" not in [tool["name"] for tool in after.json["tools"]]


@sqlite_only
def test_an_etag_is_no_substitute_for_a_token(app, api):
    problem(
        Client(app, None).tools(SANDBOX, headers={"If-None-Match": api.tools(SANDBOX).headers["ETag"]}), 401
    )


def test_the_real_server_answers_304_and_head(live):
    etag = live.tools(SANDBOX).headers["ETag"]
    head = live.send("HEAD", "/api/v1/profiles/codebox%20sandbox/tools")

    assert live.tools(SANDBOX, headers={"If-None-Match": etag}).status_code == 304
    assert (head.status_code, head.data, head.headers["ETag"]) == (200, b"", etag)


NAMES = [
    *("two  spaces", "a+b", "a/b", "/a/b", "a/b/", "a//b", "/", "//", "a/tools", "tools", "../up", ".."),
    *(
        "100%",
        "a%2Fb",
        "%zz",
        '"it\'s"',
        "what?#&=;",
        "back\\slash",
        "<b>",
        "Привет",
        "日本語 🙂",
        "مرحبا",
        "é",
    ),
]


def test_any_profile_name_works_in_the_path(live):
    # Each profile misses a tool of its own, which tells its answer from the others'.
    profiles = [{"name": name, "context": {"required_tools": [f"t{n}"]}} for n, name in enumerate(NAMES)]
    live.server.store.apply({"profiles": profiles})

    for n, name in enumerate(NAMES):
        for path in (quote(name, safe=""), quote(name, safe="/+")):
            response = live.send("GET", f"/api/v1/profiles/{path}/tools")
            assert (path, response.status_code) == (path, 200)
            assert (path, response.json["missing_required"]) == (path, [f"t{n}"])


@sqlite_only
def test_the_probes_and_the_document_need_no_token(app):
    anyone = Client(app, None)

    assert anyone.send("GET", "/healthz").json == {"status": "ok"}
    assert anyone.send("GET", "/readyz").json == {"status": "ready"}
    assert anyone.send("GET", "/api/v1/openapi.json").json["openapi"] == "3.1.0"
