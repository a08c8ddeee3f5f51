"""Two real servers on one Postgres, which is this file's own because it is restarted."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event
from types import SimpleNamespace

import pytest

from toolpolicy import Store, ToolPolicyResolver

from ..postgres import Postgres, find_bindir
from ..server import Server
from ..store.outside import sql
from ..web.pages import Visitor
from .client import SANDBOX, Balancer, Remote, new_token, problem, wait_until

pytestmark = pytest.mark.full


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


def test_both_record_every_call_while_a_rule_is_edited_and_no_answer_is_stale(site):
    """Each revision allows one folder, so an answer's revision says what it must be."""
    folders, done, token = {}, Event(), new_token(site.url, "busy")

    def move_to(folder):
        rule = {"tools": ["*"], "arguments": ["path"], "kind": "path", "only": [f"/{folder}"]}
        context = {"allow_only": ["workspace_read"], "guardrails": ["moving"]}
        profile = {"name": "recorded", "context": context, "record_arguments": True}
        change = store.apply({"guardrails": [{"name": "moving", "rules": [rule]}], "profiles": [profile]})
        folders[change.revision] = folder

    def ask(server):
        answers = []
        with ToolPolicyResolver(server.server.address, token=token) as resolver:
            while not done.is_set() or len(answers) < 100:
                stored, folder = max(folders.copy()), len(answers) % 3
                check = resolver.check(
                    "workspace_read", profile="recorded", arguments={"path": f"/{folder}/a"}
                )
                assert check.revision >= stored
                answers.append((folder, check))
        return answers

    with Store(site.url) as store, ThreadPoolExecutor() as threads:
        move_to(0)
        asking = [threads.submit(ask, server) for server in (site.one, site.two) * 2]
        try:
            for number in range(1, 30):
                move_to(number % 3)
        finally:
            done.set()
        answers = [answer for thread in asking for answer in thread.result()]

    assert sorted(folders) == list(range(min(folders), min(folders) + 30))
    assert all(check.allowed == (folders[check.revision] == folder) for folder, check in answers)
    assert len({check.revision for _, check in answers}) > 5
    recorded = "SELECT sum(count) FROM activity WHERE profile = 'recorded'"
    wait_until(lambda: sql(site.url, recorded) == [(len(answers),)])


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
