import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.service import approvals
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service
from toolpolicy.web import server as web_server

from ..data import DEMO
from ..postgres import free_port
from ..server import PASSWORD, Server
from ..web.pages import Visitor
from .client import SANDBOX, Balancer, Remote, is_listening, new_token, sqlite_only, wait_until

LOG_LINE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ (\S+ \S+ \S+ \S+ \d{3}) \d+\.\dms")
KILL_TIMEOUT = 20  # a shutdown that is not clean ends only after this many seconds
needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="there is no /proc")


@pytest.fixture
def serve(cli, monkeypatch):
    """Runs `serve` up to the point where it would listen."""
    monkeypatch.setattr(web_server, "run", lambda *arguments: None)
    return lambda *arguments: cli("serve", "--port", free_port(), *arguments)


def test_a_generated_password_is_printed_once_and_the_way_to_reset_it_always(serve, url):
    first, second = serve(), serve()
    password = re.search(r"shown only now: (\S+)", first.stderr)[1]
    app = web_server.create_app(url)
    page = Visitor(app).get("/login").press("Sign in", {"username": "admin", "password": password})
    app.extensions["toolpolicy"].database.close()

    assert page.path == "/admin/"
    assert first.stderr.count(password) == 1 and "Sign in as" not in second.stderr
    for result in (first, second):
        assert (result.exit_code, result.stdout) == (0, "")
        assert "is at http://127.0.0.1:" in result.stderr
        assert "toolpolicy user passwd admin\n" in result.stderr


@sqlite_only
def test_a_given_password_is_never_printed(serve, monkeypatch):
    monkeypatch.setenv("TOOLPOLICY_ADMIN_PASSWORD", PASSWORD)
    banner = serve().stderr

    assert "TOOLPOLICY_ADMIN_PASSWORD" in banner and PASSWORD not in banner


@sqlite_only
def test_the_banner_names_an_admin_who_exists_or_says_how_to_add_one(serve, cli):
    cli("user", "add", "ana", input=f"{PASSWORD}\n")
    without = serve().stderr
    cli("user", "add", "boss", "--role", "admin", input=f"{PASSWORD}\n")

    assert "user add NAME --role admin" in without and "user passwd" not in without
    assert "toolpolicy user passwd boss\n" in serve().stderr


@sqlite_only
def test_the_reset_line_can_be_pasted(serve, cli):
    command = re.search(r"To reset a password: toolpolicy (.*)", serve("--db", "my policy.db").stderr)[1]

    assert "my policy.db" in command
    assert cli(*shlex.split(command), input="another password\n").exit_code == 0


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_the_banner_has_no_database_password(serve, url):
    for target in (url.replace("@", ":hunter2@"), f"{url}?password=hunter2"):
        result = serve("--db", target)

        assert result.exit_code == 0
        assert url.rpartition("@")[2] in result.stderr and "hunter2" not in result.stderr


def test_the_demo_is_loaded_once_and_only_when_asked_for(serve, resolver):
    serve()
    assert resolver.resolve({}).revision == 0

    assert "Loaded the demo" in serve("--demo").stderr
    assert "not loaded" in serve("--demo").stderr
    assert resolver.check("workspace_write", profile=SANDBOX).revision == 1


def test_the_demo_has_a_request_that_its_admin_can_answer(serve, url):
    serve("--demo")

    with closing(Service(url)) as service:
        [waiting] = approvals.listed(service)
        given = approvals.Answer(id=waiting.id, state="approved")
        assert approvals.answer(service, Caller("admin", "admin"), given).answered_by == "admin"


def test_the_demo_has_a_partly_used_budget_a_marked_run_and_a_stopped_one(serve, url, cli):
    serve("--demo")

    with ToolPolicyResolver(url, caller="demo") as resolver:
        admit = partial(resolver.admit, profile="blog writer", arguments={})
        assert [admit("save_draft", run=run).action for run in ("new", "demo-write-post")] == [
            "direct",
            "preview",
        ]
        assert admit("web_search", run="demo-search-loop").reasons[0].code == "run_stopped"
        assert sum(bool(admit("web_search", run=f"run {n}")) for n in range(30)) == 30 - 11
    assert [cli(command).exit_code for command in ("test", "lint")] == [0, 0]


@sqlite_only
def test_the_demo_s_memory_leaves_the_sandbox_as_it_is(serve, resolver, tmp_path):
    serve("--demo")

    with Store(tmp_path / "plain.db") as store, ToolPolicyResolver(tmp_path / "plain.db") as plain:
        store.apply(DEMO)
        assert resolver.explain(profile=SANDBOX) == plain.explain(profile=SANDBOX)


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_demo_never_joins_another_policy(serve, store, database, by_hand):
    store.apply({"agents": [{"name": "mine"}]})
    if by_hand:
        with database.writing() as connection:
            connection.exec_driver_sql("UPDATE agents SET description = 'edited'")
    before = store.export()

    assert "not loaded" in serve("--demo").stderr
    assert store.export() == before


@sqlite_only
def test_a_port_in_use_is_refused_before_anything_is_made(serve, live, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for port in (listener.getsockname()[1], live.server.port):  # granian alone would share the second
            result = serve("--port", port)

            assert result.exit_code == 2 and f"cannot listen on 127.0.0.1, port {port}" in result.stderr
    assert not (tmp_path / "policy.db").exists()


@sqlite_only
@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("TOOLPOLICY_TRUSTED_PROXIES", "yes", "must be a number from 0 to 9"),
        ("TOOLPOLICY_TRUSTED_PROXIES", "-1", "must be a number from 0 to 9"),
        ("TOOLPOLICY_ADMIN_PASSWORD", "short", "must have 8"),
    ],
)
def test_a_bad_setting_is_named(serve, monkeypatch, setting, value, cause):
    monkeypatch.setenv(setting, value)
    result = serve()

    assert result.exit_code == 2 and f"{setting}: {cause}" in result.stderr


@sqlite_only
def test_a_database_in_memory_is_refused(serve):
    result = serve("--db", ":memory:")

    assert result.exit_code == 2 and "in memory" in result.stderr


def test_the_log_has_one_line_for_each_request_and_no_secret(live):
    start, anyone = len(live.server.log), Remote(live.server, "tp_wrong-secret")
    live.post("resolve", context={"deny": ["body_secret"]})
    live.tools(SANDBOX, "?key=query-secret", {"Cookie": "toolpolicy=cookie-secret"})
    anyone.post("check")
    anyone.send("GET", "/api/v1/openapi.json", headers={"X-Forwarded-For": "192.0.2.1"})
    anyone.send("POST", "/login", f"username=admin&password={PASSWORD}")
    anyone.send("GET", "/x%0Aforged%20200")

    assert [LOG_LINE.sub(r"\1", line) for line in live.server.log[start:].splitlines()] == [
        "127.0.0.1 token:runtime POST /api/v1/resolve 200",
        "127.0.0.1 token:runtime GET /api/v1/profiles/codebox%20sandbox/tools 400",
        "127.0.0.1 - POST /api/v1/check 401",
        "127.0.0.1 - GET /api/v1/openapi.json 200",
        "127.0.0.1 - POST /login 400",
        "127.0.0.1 - GET /x%0Aforged%20200 404",
    ]
    assert live.token not in live.server.log and PASSWORD not in live.server.log


@pytest.mark.full
def test_only_trusted_proxies_are_believed(live):
    headers = {
        "X-Forwarded-For": "192.0.2.1, 192.0.2.2",
        "X-Forwarded-Proto": "https",
        "X-Forwarded-Host": "policy.example",
    }
    with Server(live.server.url, TOOLPOLICY_TRUSTED_PROXIES="1") as server:
        behind = Remote(server).send("GET", "/login", headers=headers)
        assert (
            Remote(server).send("GET", "/admin", headers=headers).location == "https://policy.example/admin/"
        )
        assert " 192.0.2.2 - GET /login 200 " in server.log
    direct = live.send("GET", "/login", headers=headers)

    assert "Secure" in behind.headers["Set-Cookie"] and "Strict-Transport-Security" in behind.headers
    assert "Secure" not in direct.headers["Set-Cookie"] and "Strict-Transport-Security" not in direct.headers
    assert live.send("GET", "/admin", headers=headers).location == f"{live.server.address}/admin/"
    assert "192.0.2." not in live.server.log


def workers_of(process):
    pids = map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    return [pid for pid in pids if "resource_tracker" not in Path(f"/proc/{pid}/cmdline").read_text()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.full
@needs_proc
@pytest.mark.parametrize(
    "stop", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.full)], ids=["SIGTERM", "Ctrl-C"]
)
def test_a_shutdown_finishes_the_request_in_flight_and_waits_for_nothing_else(sqlite_url, stop):
    with Server(sqlite_url, "--demo", "--workers", "2") as server:
        api, workers = Remote(server, new_token(sqlite_url, "runtime")), workers_of(server.process)
        body = b'{"profile": "codebox sandbox", "format": "names"}'
        with api.connect() as idle, api.connect() as busy:
            idle.request("GET", "/healthz")
            idle.getresponse().read()
            headers = {"Content-Length": str(len(body)), "Expect": "100-continue"}
            busy.request("POST", "/api/v1/resolve", headers=api.headers(headers))
            assert b"100 Continue" in busy.sock.recv(100)  # the app has begun to read the body

            # A terminal sends Ctrl-C to the workers too.
            for pid in (server.process.pid, *(workers if stop == signal.SIGINT else ())):
                os.kill(pid, stop)
            assert idle.sock.recv(1) == b""
            wait_until(lambda: not all(map(is_running, workers)))  # the idle one has gone
            busy.send(body)

            assert b"workspace_write" in busy.getresponse().read()
            assert server.process.wait(KILL_TIMEOUT - 5) == 0
        assert len(workers) == 2 and not any(map(is_running, workers))
        assert [
            line for line in server.log.splitlines()[1:] if line[0] != " " and not LOG_LINE.match(line)
        ] == []


@pytest.mark.full
@needs_proc
def test_a_shutdown_does_not_wait_for_a_worker_that_is_still_starting(sqlite_url):
    slow_start = (
        "import sys, time; from toolpolicy.cli import main; from toolpolicy.web import server;"
        "import multiprocessing; multiprocessing.set_start_method('fork');"
        "server.create_app = lambda *_, **__: (print('starting', flush=True), time.sleep(60)); main()"
    )
    command = [sys.executable, "-c", slow_start, "serve", "--db", sqlite_url, "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        line = process.stdout.readline()
        process.terminate()

        assert (line, process.wait(KILL_TIMEOUT - 5)) == ("starting\n", 0)


@pytest.mark.full
@needs_proc
def test_a_worker_that_dies_is_replaced_and_none_outlives_a_killed_server(sqlite_url, tmp_path):
    with Server(sqlite_url, TMPDIR=str(tmp_path)) as server:
        (counts,) = tmp_path.glob("toolpolicy-metrics-*")
        (first,) = workers_of(server.process)
        os.kill(first, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{first}").exists() and is_listening(server.port))
        (second,) = workers_of(server.process)
        assert Remote(server).send("GET", "/readyz").status_code == 200

        server.process.kill()

        wait_until(lambda: not is_running(second))
        assert not is_listening(server.port) and not counts.exists()


@needs_proc
@pytest.mark.full
def test_a_worker_starts_while_the_database_is_away_and_answers_once_it_is_back(tmp_path):
    path = tmp_path / "policy.db"
    with Server(str(path), "--demo") as server:
        api, (first,) = Remote(server, new_token(path, "runtime")), workers_of(server.process)
        away = path.rename(tmp_path / "away.db")
        os.kill(first, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{first}").exists() and is_listening(server.port))

        assert api.send("GET", "/healthz").status_code == 200
        for route in ("/readyz", "/login", "/admin/", "/api/v1/profiles/admin%20chat/tools"):
            assert api.send("GET", route).status_code == 503, route

        away.rename(path)
        assert api.post("check", profile=SANDBOX, tool="workspace_write").json["allowed"]
        assert Visitor(Balancer(api), "admin").resolve(SANDBOX).visible
