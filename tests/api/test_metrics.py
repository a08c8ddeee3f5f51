"""`/metrics`, in this process and on real servers."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from toolpolicy import create_app
from toolpolicy.service import posting, webhooks
from toolpolicy.settings import Settings
from toolpolicy.store.accounts import tokens
from toolpolicy.store.activity import buffer

from ..data import ROOT
from ..receiver import Receiver
from ..scraping import counted, samples
from ..server import Server
from ..web.pages import Visitor
from .client import SANDBOX, Balancer, Client, Remote, problem, sqlite_only, wait_until
from .test_memory import REFUND
from .test_serve import needs_proc, workers_of

LARGE = REFUND | {"arguments": {"customer": "c42", "amount": 150}}
WRITE = {"profile": SANDBOX, "tool": "workspace_write"}


@pytest.fixture
def demo(demo):
    demo.apply((ROOT / "examples/support.yaml").read_text())


@pytest.fixture
def service(app):
    yield app.extensions["toolpolicy"]
    app.extensions["toolpolicy"].close()


@pytest.fixture
def viewer(app, reader):
    return Client(app, tokens.create(reader, "prometheus", role="viewer"))


def scrape(viewer):
    response = viewer.send("GET", "/metrics")
    assert response.status_code == 200, response.data
    assert response.content_type.startswith("text/plain; version=0.0.4")
    return samples(response.data.decode())


@sqlite_only
def test_it_is_refused_as_the_api_is(app, api):
    for token in (None, "unknown"):
        response = Client(app, token).send("GET", "/metrics")
        problem(response, 401)
        assert response.headers["WWW-Authenticate"] == "Bearer" and "Set-Cookie" not in response.headers
    assert "--role viewer" in problem(api.send("GET", "/metrics"), 403)["detail"]


@sqlite_only
def test_every_series_starts_at_zero_is_in_the_docs_and_no_caller_adds_one(api, viewer, reader):
    before = scrape(viewer)
    assert {name: value for name, value in before.items() if value} == {"revision": reader.current().revision}
    assert len([name for name in before if name.startswith("decisions_total")]) == 7

    api.post("check", profile="support", tool="made_up")
    api.post("admit", profile="made up", tool="refund")
    api.post("made_up")
    api.tools("made up")

    assert scrape(viewer).keys() == before.keys()
    page = (ROOT / "docs/running/monitoring.md").read_text()
    for name in before:
        assert name.startswith("decision_duration_seconds") or f"`toolpolicy_{name.split()[0]}`" in page


@sqlite_only
@pytest.mark.parametrize("record", [True, False])
def test_decisions_count_whether_or_not_they_are_recorded(url, api, viewer, record):
    app = create_app(url, record=record)
    asking = Client(app, api.token)
    asking.post("resolve", profile="support", record=False)
    asking.tools("support")
    asking.post("check", **WRITE)
    asking.post("check", profile="support", tool="hidden")
    asking.send("POST", "/api/v1/admit", json.dumps(REFUND) + " " * 70_000)  # past the fast path
    found = scrape(Client(app, viewer.token))
    app.extensions["toolpolicy"].close()

    assert counted(found) == {
        "decisions_total resolve none": 2,
        "decisions_total check direct": 1,
        "decisions_total check forbidden": 1,
        "decisions_total admit direct": 1,
    }
    for kind, count in {"resolve": 2, "check": 2, "admit": 1}.items():
        assert found[f"decision_duration_seconds_count {kind}"] == count
        assert found[f"decision_duration_seconds_sum {kind}"] > 0
    assert counted(scrape(viewer)) == {}  # another app of this process


@sqlite_only
def test_dry_runs_the_past_errors_and_explanations_are_no_decisions(api, viewer, reader):
    assert api.post("admit", **REFUND, dry_run=True).json["allowed"]
    assert api.post("check", **WRITE, at=reader.current().revision).json["allowed"]
    assert api.post("explain", profile="support").status_code == 200
    problem(api.post("admit", profile="gone", tool="refund"), 404)

    found = scrape(viewer)
    assert counted(found) == {} and found["decision_duration_seconds_count admit"] == 2


@sqlite_only
def test_a_limit_counts_each_call_that_it_stops(api, viewer):
    for _ in range(5):
        api.post("admit", **REFUND)

    assert counted(scrape(viewer)) == {
        "decisions_total admit direct": 3,
        "decisions_total admit forbidden": 2,
        "limits_reached_total": 2,
    }


def test_a_waiting_call_counts_once_and_ages_until_it_expires(api, viewer, service):
    start = service.now().replace(microsecond=0)
    for seconds, run in ((0, "a"), (30, "a"), (60, "b"), (90, "a")):
        service.now = lambda seconds=seconds: start + timedelta(seconds=seconds)
        assert api.post("admit", **LARGE | {"run": run}).json["approval"]["state"] == "pending"

    found = scrape(viewer)
    assert counted(found) == {"decisions_total admit preview": 2}
    assert (found["approvals_pending"], found["approvals_oldest_age_seconds"]) == (2, 90)

    service.now = lambda: start + timedelta(days=30)
    found = scrape(viewer)
    assert (found["approvals_pending"], found["approvals_oldest_age_seconds"]) == (0, 0)


@sqlite_only
def test_what_does_not_fit_in_the_buffer_counts_as_dropped(url, api, viewer, monkeypatch):
    monkeypatch.setattr(buffer, "MOST_BYTES", 0)
    app = create_app(url)
    for record in (True, True, False):
        Client(app, api.token).post("check", **WRITE, record=record)

    assert scrape(Client(app, viewer.token))["activity_dropped_total"] == 2
    app.extensions["toolpolicy"].close()


@sqlite_only
def test_a_change_moves_the_revision_and_its_failed_webhook_counts(store, viewer, service, monkeypatch):
    before = scrape(viewer)["revision"]
    webhooks.turn_on(service)
    with Receiver() as receiver:
        for name, value in receiver.settings.items():
            monkeypatch.setenv(name, value)
        for receiver.answer in (204, 500):
            store.apply({"agents": [{"name": f"agent {receiver.answer}"}]})
            assert webhooks.send_next(service, posting.Receiver(Settings(), "http://127.0.0.1"))

    found = scrape(viewer)
    assert (found["revision"], found["webhook_failures_total"]) == (before + 2, 1)


@pytest.mark.full
@needs_proc
@sqlite_only
def test_three_workers_give_one_total_that_outlives_them_and_not_the_server(url, api, viewer, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    with Server(url, "--workers", "3", TMPDIR=str(temporary)) as server:
        asking, scraping = Remote(server, api.token), Remote(server, viewer.token)
        (folder,) = temporary.glob("toolpolicy-metrics-*")
        assert folder.stat().st_mode & 0o777 == 0o700
        wait_until(lambda: len(list(folder.glob("counter_*"))) == 3)
        with ThreadPoolExecutor(6) as pool:
            assert all(pool.map(lambda _: asking.post("check", **WRITE).json["allowed"], range(300)))
        assert Visitor(Balancer(asking), "admin").resolve("support").visible  # a preview is no decision

        for found in [scrape(scraping) for _ in range(10)]:
            assert counted(found) == {"decisions_total check direct": 300}
            assert found["decision_duration_seconds_count check"] == 300
            assert found.keys() == scrape(viewer).keys()

        os.kill(min(workers_of(server.process)), signal.SIGKILL)
        wait_until(lambda: len(list(folder.glob("counter_*"))) == 4)
        for _ in range(30):
            asking.post("check", **WRITE)
        assert counted(scrape(scraping)) == {"decisions_total check direct": 330}
    assert not folder.exists()


@sqlite_only
@pytest.mark.full
def test_a_server_whose_folder_is_deleted_says_so_and_serves_on(url, api, viewer, tmp_path):
    with Server(url, TMPDIR=str(tmp_path)) as server:
        shutil.rmtree(*tmp_path.glob("toolpolicy-metrics-*"))

        assert "TMPDIR" in problem(Remote(server, viewer.token).send("GET", "/metrics"), 503)["detail"]
        assert Remote(server, api.token).post("check", **WRITE).json["allowed"]


OWN_SERVER = """
import sys, toolpolicy
url, token = sys.argv[1:]
headers = {"Authorization": f"Bearer {token}"}
for client in [toolpolicy.create_app(url).test_client() for _ in range(2)]:
    assert client.post("/api/v1/resolve", json={"profile": "support"}, headers=headers).status_code == 200
print(client.get("/metrics", headers=headers).text)
"""


def own_server(url, viewer, folder, first=""):
    command = [sys.executable, "-c", first + OWN_SERVER, url, viewer.token]
    settings = os.environ | {"PROMETHEUS_MULTIPROC_DIR": str(folder)}
    return subprocess.run(command, env=settings, capture_output=True, text=True, check=True).stdout


@sqlite_only
@pytest.mark.full
def test_apps_under_another_server_add_up_in_its_folder_and_show_nothing_of_its_own(url, viewer, tmp_path):
    (folder := tmp_path / "counts").mkdir()
    theirs = "import prometheus_client; prometheus_client.Counter('theirs', 'Not ours.').inc()"
    for total in (2, 4):
        found = samples(own_server(url, viewer, folder, theirs))
        assert counted(found) == {"decisions_total resolve none": total}


@sqlite_only
@pytest.mark.full
def test_without_a_folder_to_write_in_only_the_scrape_fails(url, viewer, tmp_path):
    assert "PROMETHEUS_MULTIPROC_DIR" in json.loads(own_server(url, viewer, tmp_path / "none"))["detail"]
