"""What one slow client, or a busy page, does to the other requests of a real server."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from threading import Barrier, Event

import pytest
from werkzeug import Client, Request, Response

from toolpolicy.store.accounts import tokens
from toolpolicy.store.sql.database import Database
from toolpolicy.web.turns import AT_ONCE, TakingTurns

from ..web.pages import Visitor
from .client import SANDBOX, Balancer, Remote, new_token


@contextmanager
def headers_sent(api, path, length, **headers):
    """A connection on which the server has begun to read a body that has not been sent."""
    with api.connect() as connection:
        headers |= {"Content-Length": str(length), "Expect": "100-continue"}
        connection.request("POST", path, headers=api.headers(headers))
        assert b"100 Continue" in connection.sock.recv(100)
        yield connection


@pytest.mark.parametrize("padding", [0, 100_000], ids=["short", "long"])
def test_a_request_is_judged_as_of_when_its_body_arrived(live, padding):
    api = Remote(live.server, new_token(live.server.url, "patient"))
    body = json.dumps({"profile": "moving", "tool": "web_search"}).encode() + b" " * padding
    live.server.store.apply({"profiles": [{"name": "moving", "context": {"modes": ["chat"]}}]})
    assert api.send("POST", "/api/v1/check", body).json["allowed"]

    with headers_sent(api, "/api/v1/check", len(body)) as connection:
        live.server.store.apply({"profiles": [{"name": "moving", "context": {"deny": ["web_search"]}}]})
        connection.send(body)
        assert json.load(connection.getresponse())["allowed"] is False

    with headers_sent(api, "/api/v1/check", len(body)) as connection:
        with closing(Database(live.server.url)) as database:
            tokens.revoke(database, "patient")
        connection.send(body)
        assert connection.getresponse().status == 401


def test_stalled_uploads_hold_up_neither_runtimes_nor_pages(live):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    with ExitStack() as stalled:
        for path in ["/login", "/api/v1/check"] * 3 * AT_ONCE:
            stalled.enter_context(headers_sent(live, path, 100, **form))

        assert live.post("check", profile=SANDBOX, tool="workspace_write").json["allowed"]
        assert live.send("GET", "/healthz").status_code == 200
        assert live.send("GET", "/login").status_code == 200


def test_runtimes_are_answered_while_sign_ins_wait_for_a_writer(live):
    forms = [Visitor(Balancer(live)).get("/login") for _ in range(2 * AT_ONCE)]
    with closing(Database(live.server.url)) as database, ExitStack() as sent, database.writing():
        for form in forms:
            body = f"csrf_token={form.fields('Sign in')['csrf_token']}&username=nobody&password=wrong"
            headers = {
                "Cookie": form.response.headers["Set-Cookie"].partition(";")[0],
                "Content-Type": "application/x-www-form-urlencoded",
            }
            connection = sent.enter_context(live.connect())
            connection.request("POST", "/login", body, headers)
            sent.callback(connection.getresponse)
        start = len(live.server.log)

        for _ in range(20):
            assert live.post("check", profile=SANDBOX, tool="workspace_write").json["allowed"]
        assert live.send("GET", "/readyz").status_code == 200
        assert "/login 503" not in live.server.log[start:]  # no sign-in had to give up first


def test_only_a_few_pages_run_at_once():
    inside, full, go_on = [], Barrier(AT_ONCE + 1), Event()

    @Request.application
    def app(request):
        if request.path == "/admin/" and not go_on.is_set():
            inside.append(request)
            full.wait(30)
            go_on.wait(30)
        return Response()

    limited = TakingTurns(app)
    with ThreadPoolExecutor(3 * AT_ONCE) as pool:
        pages = [pool.submit(Client(limited).get, "/admin/") for _ in range(3 * AT_ONCE)]
        full.wait(30)
        assert Client(limited).post("/api/v1/check").status_code == 200
        go_on.set()

    assert len(inside) == AT_ONCE and {page.result().status_code for page in pages} == {200}
