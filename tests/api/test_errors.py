import json

import pytest

from toolpolicy.web.api.routes import MAX_BODY

from .client import SANDBOX, problem, sqlite_only


def with_schema(schema):
    return b'{"context": {"runtime_tools": [{"name": "a", "input_schema": {"default": %s}}]}}' % schema


NOT_A_JSON_OBJECT = [
    (b"", "line 1, column 1"),
    (b'{"profile": ', "line 1, column 13"),
    (b"profile: admin chat", "not valid JSON"),
    (b'{"profile": "a\0"}', "not valid JSON"),
    (b'{"profile": "\xff"}', "not UTF-8"),
    (b'{"profile": "\xed\xa0\x80"}', "not UTF-8"),
    (b'{"context": {"deny": ["a"], "deny": []}}', "context.deny: this key is given twice"),
    (b'{"\\ud800": 1, "\\ud800": 2}', "given twice"),
    (b"null", "must be a JSON object, not null"),
    (b"[]", "must be a JSON object, not a list"),
    (b"[" * 200_000, "64"),
    (with_schema(b"[" * 100 + b"]" * 100), "64"),
    (b'{"at": %s}' % (b"9" * 5000), "too many digits"),
]
SCHEMA = "context.runtime_tools[0].input_schema"
NOT_VALID = [
    ({}, "profile", "give a profile or a context"),
    ({"profile": SANDBOX, "context": {}}, "profile", "not both"),
    ({"profil": SANDBOX}, "profil", "did you mean 'profile'?"),
    ({"profile": 7}, "profile", "must be text"),
    ({"profile": "a\0"}, "profile", "NUL"),
    ({"profile": "\ud800"}, "profile", "lone surrogate"),
    ({"context": {"\ud800": 1}}, "context", "lone surrogate"),
    ({"context": {"modes": ["\0"]}}, "context.modes[0]", "NUL"),
    ({"context": {"denny": ["a"]}}, "context.denny", "did you mean 'deny'?"),
    ({"context": {"deny": ["a, b"]}}, "context.deny[0]", "could never match"),
    ({"context": {"deny": ["a"] * 10_001}}, "context.deny", "10,000"),
    ({"context": {"tool_policy": {"mode": "alow"}}}, "context.tool_policy.mode", "did you mean 'allow'?"),
    ({"context": {}, "access_level": "admin"}, "access_level", "beside a profile"),
    ({"context": {}, "at": float("nan")}, "at", "whole number"),
    (json.loads(with_schema(b"NaN")), SCHEMA, ""),
    (json.loads(with_schema(b"1e999")), SCHEMA, ""),
    (json.loads(with_schema(b'"\\udfff"')), SCHEMA, "lone surrogate"),
]
ROUTES = {"resolve": {}, "explain": {}, "check": {"tool": "workspace_read"}}


@pytest.mark.parametrize(("body", "cause"), NOT_A_JSON_OBJECT, ids=lambda value: ascii(value)[:30])
def test_a_body_that_is_not_a_json_object_is_a_400(live, body, cause):
    for route in ROUTES:
        detail = problem(live.send("POST", f"/api/v1/{route}", body), 400)["detail"]

        assert detail.startswith("body: ") and cause in detail


@pytest.mark.parametrize(("body", "field", "cause"), NOT_VALID)
def test_a_bad_value_is_a_422_that_names_its_field(live, body, field, cause):
    for route, more in ROUTES.items():
        found = problem(live.post(route, **body, **more), 422)

        assert [error["field"] for error in found["errors"]] == [field]
        assert found["detail"] == f"{field}: {found['errors'][0]['message']}"
        assert cause in found["detail"]


def test_every_bad_field_is_named_up_to_a_hundred(live):
    two = problem(live.post("resolve", context={"deny": 1}, format="antropic"), 422)
    many = problem(live.post("resolve", context={"deny": [1] * 5000}), 422)

    assert [error["field"] for error in two["errors"]] == ["context.deny", "format"]
    assert "did you mean 'anthropic'?" in two["detail"]
    assert len(many["errors"]) == 100


@pytest.mark.parametrize("tool", [None, 7, "a\0", "\ud800"], ids=ascii)
def test_check_needs_a_tool_in_text(live, tool):
    assert problem(live.post("check", profile=SANDBOX, tool=tool), 422)["errors"][0]["field"] == "tool"


def test_a_codebox_snapshot_that_would_restrict_nothing_is_a_422(live):
    found = problem(live.post("resolve", profile=SANDBOX, only=[], format="codebox"), 422)

    assert found["errors"][0]["field"] == "format"


def test_a_byte_order_mark_is_ignored(live):
    assert live.send("POST", "/api/v1/resolve", b'\xef\xbb\xbf{"context": {}}').status_code == 200


def test_an_unknown_record_is_a_404_with_the_nearest_name(live):
    for route, more in ROUTES.items():
        for body, field, cause in [
            ({"profile": "admin caht"}, "profile", "did you mean 'admin chat'?"),
            ({"context": {"agent": "codr"}}, "context.agent", "did you mean 'coder'?"),
            ({"context": {}, "at": 999}, "at", "there is no revision 999"),
        ]:
            (error,) = problem(live.post(route, **body, **more), 404)["errors"]
            assert error["field"] == field and cause in error["message"]
    assert "did you mean 'admin chat'?" in problem(live.tools("admin caht"), 404)["detail"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("admin%20chat/tools?only=a", 400, "'only'"),
        ("admin%20chat/tools?profile=other", 400, "'profile'"),
        ("admin%20chat/tools?format=mcp&format=names", 400, "format: is given twice"),
        ("admin%20chat/tools?format=opnai", 422, "did you mean 'openai'?"),
        ("a%00/tools", 422, "profile: contains a NUL"),
        ("a%0Ab/tools", 422, "profile: "),
        ("%ff%ed%a0%80/tools", 404, "no profile"),
        ("a" * 201 + "/tools", 422, "200 characters"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_path_or_query_is_named(live, path, status, cause):
    assert cause in problem(live.send("GET", f"/api/v1/profiles/{path}"), status)["detail"]


def test_an_unknown_route_or_method_points_to_the_document(live):
    for path in ("/api/v1/resolv", "/api/v1/resolve/", "/api/v2/resolve", "/api/v1/profiles//tools"):
        assert "openapi.json" in problem(live.send("POST", path, "{}"), 404)["detail"]
    for method, path, allowed in [
        ("GET", "/api/v1/resolve", {"POST"}),
        ("OPTIONS", "/api/v1/check", {"POST"}),
        ("DELETE", "/api/v1/profiles/a/tools", {"GET", "HEAD"}),
    ]:
        response = live.send(method, path)
        assert f"no route {method}" in problem(response, 405)["detail"]
        assert set(response.allow) == allowed


@pytest.mark.parametrize("chunked", [False, True])
def test_the_body_limit_is_exactly_one_mebibyte(live, chunked):
    def send(size):
        body = b'{"context": {}}'.ljust(size)  # what is left after a cut would still be valid
        return live.send("POST", "/api/v1/resolve", iter([body[:999], body[999:]]) if chunked else body)

    assert send(MAX_BODY).status_code == 200
    assert "1 MiB" in problem(send(MAX_BODY + 1), 413)["detail"]
    assert "1 MiB" in problem(send(MAX_BODY + 1000), 413)["detail"]


def test_a_large_body_is_refused_before_it_is_sent(live):
    problem(live.send("POST", "/api/v1/resolve", headers={"Content-Length": str(2**40)}), 413)


def test_another_release_s_schema_is_a_503_that_names_no_database(api, database, caplog):
    etag = api.tools(SANDBOX).headers["ETag"]
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")

    responses = [api.post(route, profile=SANDBOX, **more) for route, more in ROUTES.items()]
    for response in (
        *responses,
        api.tools(SANDBOX, headers={"If-None-Match": etag}),
        api.send("GET", "/readyz"),
        api.send("GET", "/metrics"),
    ):
        assert database.name not in problem(response, 503)["detail"]
        assert response.headers["Retry-After"] == "5"
    assert api.send("GET", "/healthz").status_code == 200
    assert "9999" in caplog.text


@sqlite_only
def test_a_bug_is_a_500_in_problem_details_that_tell_nothing_of_it(app, api, monkeypatch):
    app.testing = False
    monkeypatch.setattr("toolpolicy.web.api.questions.load_json", lambda text: {}["internal"])

    assert "internal'" not in problem(api.post("resolve", context={}), 500)["detail"]
