"""Two real servers on one Postgres, which is this file's own because it is restarted."""

from types import SimpleNamespace

import pytest

from toolpolicy import Store

from ..postgres import Postgres, find_bindir
from ..server import Server
from ..web.pages import Visitor
from .client import SANDBOX, Balancer, Remote, new_token, problem


@pytest.fixture(scope="module")
def site():
    if not find_bindir():
        pytest.skip("the Postgres server is not installed")
    with Postgres() as postgres:
        url = postgres.new_database().replace("@", ":hunter2@")
        with Server(url, "--demo") as one, Server(url, "--demo") as two:
            token = new_token(url, "runtime")
            yield SimpleNamespace(postgres=postgres, url=url, one=Remote(one, token), two=Remote(two, token))


def test_a_sign_in_or_out_on_one_holds_on_the_other(site):
    balancer = Balancer(site.one)
    admin = Visitor(balancer, "admin")
    cookie = {"Cookie": f"toolpolicy={admin.client.get_cookie('toolpolicy').value}"}
    assert Remote(site.two.server).send("GET", "/admin/", headers=cookie).status_code == 200

    home = admin.get("/admin/")
    balancer.turn = site.two
    home.press("Sign out")

    assert Remote(site.one.server).send("GET", "/admin/", headers=cookie).location.startswith("/login")


def test_a_token_revoked_on_one_fails_its_next_request_to_the_other(site):
    doomed = Remote(site.two.server, new_token(site.url, "doomed"))
    assert doomed.tools(SANDBOX).status_code == 200

    Visitor(Balancer(site.one), "admin").post("/admin/tokens/revoke", {"name": "doomed"}).press("Revoke")

    problem(doomed.tools(SANDBOX), 401)


def test_an_edit_on_one_is_in_the_next_answer_of_the_other(site):
    asked = {"profile": SANDBOX, "tool": "workspace_grep"}
    assert site.two.post("check", **asked).json["allowed"]

    admin = Visitor(Balancer(site.one), "admin")
    admin.edit("projection", "workspace_grep").press("Save", {"enabled": None}).confirm()

    assert [reason["code"] for reason in site.two.post("check", **asked).json["reasons"]] == ["disabled"]


def test_an_edit_by_the_library_is_in_the_very_next_answer_of_both(site):
    with Store(site.url) as store:
        for tool in ("workspace_read", "workspace_list"):
            store.apply({"profiles": [{"name": "moving", "context": {"allow_only": [tool]}}]})

            for server in (site.one, site.two):
                assert server.tools("moving", "?format=names").json["tools"] == ["report_progress", tool]
    assert site.one.tools("moving").headers["ETag"] == site.two.tools("moving").headers["ETag"]


def test_postgres_going_away_is_a_503_until_it_is_back(site):
    admin = Visitor(Balancer(site.two), "admin")

    def ask():
        return [
            response
            for server in (site.one, site.two)
            for response in (
                server.post("resolve", profile=SANDBOX),
                server.post("check", profile=SANDBOX, tool="workspace_write"),
                server.post("explain", profile=SANDBOX),
                server.tools(SANDBOX),
                server.send("GET", "/readyz"),
            )
        ]

    before = [(200, response.data) for response in ask()]
    site.postgres.stop()
    try:
        for response in ask():
            assert str(site.postgres.port) not in problem(response, 503)["detail"]
        assert admin.get("/admin/").status == 503
        assert site.one.send("GET", "/healthz").status_code == 200
    finally:
        site.postgres.start()
    assert [(response.status_code, response.data) for response in ask()] == before

    site.postgres.stop()
    site.postgres.start()  # a restart that no request saw costs no request
    assert [(response.status_code, response.data) for response in ask()] == before
    assert admin.resolve(SANDBOX).visible
    for log in (site.one.server.log, site.two.server.log):
        assert "cannot be used" in log and "hunter2" not in log and "Traceback" not in log
