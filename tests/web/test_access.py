"""Sweeps over the URL map, so that a new route is covered without anyone remembering it."""

import pytest

from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader

from .pages import Visitor

OPEN = {
    "/login",
    "/login/sso",
    "/login/sso/callback",
    "/healthz",
    "/readyz",
    "/api/v1/openapi.json",
    "/static/<path:filename>",
}
MEMBERS_MAY_USE = {
    *("/", "/logout", "/admin/", "/admin/password/", "/admin/my-tokens/", "/admin/my-tokens/revoke"),
    *(f"/admin/approvals/{page}" for page in ("", "1", "1/state", "1/answer")),
}
# What else a viewer may post to: none of it changes the policy.
VIEWERS_MAY_POST = {
    "/admin/suggest/rule",
    *("/admin/resolve/", "/admin/resolve/payload", "/admin/matrix/", "/admin/matrix/export.csv"),
}


def routes(app):
    """Each route and method, with the lowest role that may use it, worked out from its path alone."""
    for rule in app.url_map.iter_rules():
        path = rule.build(dict.fromkeys(rule.arguments, 1), append_unknown=False)[1]
        for method in sorted(rule.methods - {"HEAD"}):
            if rule.rule in OPEN:
                role = "anyone"
            elif path.startswith(("/api/", "/metrics")):
                role = "token"
            elif path in MEMBERS_MAY_USE:
                role = "member"
            elif path.startswith(("/admin/users", "/admin/tokens", "/admin/audit")):
                role = "admin"
            elif path.endswith(("/new/", "/edit/", "/import/", "/import/permissions")):
                role = "editor"
            else:
                role = "editor" if method == "POST" and path not in VIEWERS_MAY_POST else "viewer"
            yield method, path, role


def send(visitor, method, path, **options):
    token = visitor.get("/login").soup.select_one("[name=csrf_token]")["value"]
    return visitor.client.open(path, method=method, data={"csrf_token": token}, **options)


def asks_to_sign_in(response):
    if response.status_code == 302:
        return response.location.startswith("/login")
    return response.status_code == 403 and "Your sign-in has ended" in response.text


def test_the_open_routes_all_exist(app):
    assert {rule.rule for rule in app.url_map.iter_rules()} > OPEN


def test_every_other_route_refuses_an_anonymous_caller(app):
    stranger = Visitor(app)
    for method, path, role in routes(app):
        response = send(stranger, method, path)
        if role == "token":
            assert response.status_code == 401, path
        elif role != "anyone":
            assert asks_to_sign_in(response), path


@pytest.mark.parametrize(
    ("name", "above"),
    [
        ("member", {"viewer", "editor", "admin"}),
        ("viewer", {"editor", "admin"}),
        ("editor", {"admin"}),
        ("admin", set()),
    ],
)
def test_each_role_is_refused_exactly_what_is_above_it(app, name, above):
    visitor = Visitor(app, name)
    for method, path, role in routes(app):
        if path != "/logout":
            status = send(visitor, method, path).status_code
            assert (status == 403) == (role in above), (method, path, status)
            assert (status == 401) == (role == "token"), (method, path, status)
            assert status < 500, (method, path)


def test_a_token_opens_no_page(app, database):
    headers = {"Authorization": f"Bearer {tokens.create(Reader(database), 'runtime')}"}
    for method, path, role in routes(app):
        if role not in ("anyone", "token"):
            assert asks_to_sign_in(send(Visitor(app), method, path, headers=headers)), path


def test_every_post_needs_a_csrf_token(app, admin):
    posts = [path for method, path, role in routes(app) if method == "POST" and role != "token"]
    assert len(posts) > 20
    for path in posts:
        response = admin.client.post(path, data={"csrf_token": "forged"})
        assert response.status_code == 400 and "The form has expired" in response.text, path


def test_pages_have_a_strict_policy_and_are_not_cached(viewer):
    for path in ("/login", "/admin/", "/admin/nowhere"):
        headers = viewer.get(path).response.headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["Cache-Control"] == "no-store"
