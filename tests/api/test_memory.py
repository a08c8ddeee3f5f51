"""Facts, limits and stopped runs over HTTP, on the support agent's policy."""

import json

import pytest

from toolpolicy.store.accounts import tokens
from toolpolicy.store.events import audit

from ..data import ROOT
from .client import Client, problem

REFUND = {
    "profile": "support",
    "tool": "refund",
    "arguments": {"customer": "c42", "amount": 20},
    "facts": {"customer": "c42"},
    "run": "ticket-7",
}


@pytest.fixture
def demo(store):
    store.apply((ROOT / "examples/support.yaml").read_text())


@pytest.fixture
def bound(app, reader):
    return Client(app, tokens.create(reader, "agent", ["support"]))


def codes(response):
    return [reason["code"] for reason in response.json["reasons"]]


def test_a_bound_token_gives_facts(bound):
    assert bound.post("admit", **REFUND).json["allowed"]
    for route in ("check", "admit"):
        for facts in ({"customer": "c43"}, {}):
            assert codes(bound.post(route, **REFUND | {"facts": facts})) == ["rule_failed"]
        refused = problem(bound.post(route, **REFUND | {"facts": {"customer": {"id": "c42"}}}), 422)
        assert refused["errors"][0]["field"] == "facts.customer"


def test_a_call_spends_once_on_the_fast_path_and_off_it(bound):
    short, long = json.dumps(REFUND), json.dumps(REFUND) + " " * 70_000
    sent = [(short, "a"), (long, "a"), (long, "b"), (short, "b"), (short, "c"), (short, "d"), (long, "e")]
    answers = [bound.send("POST", "/api/v1/admit", body, {"Idempotency-Key": key}) for body, key in sent]

    assert list(map(codes, answers)) == [[]] * 5 + [["limit_reached"]] * 2
    assert answers[-1].json == answers[-2].json


def test_an_editor_stops_a_run_under_its_own_name_and_the_run_cannot_resume_itself(app, reader, bound):
    editor = Client(app, tokens.create(reader, "on call", role="editor"))
    assert editor.post("runs/stop", run="ticket-7", author="ops").json["changed"]

    problem(bound.post("runs/resume", run="ticket-7"), 403)
    for tool in ("refund", "no_such_tool"):
        assert codes(bound.post("admit", **REFUND | {"tool": tool})) == ["run_stopped"]
    with reader.database.reading() as connection:
        (event,) = audit.newest(connection, audit.c.kind.startswith("run."))
    assert (event.actor, event.by_token, event.details) == ("on call", True, {"on_behalf_of": "ops"})

    assert not editor.post("runs/resume", run="ticket-7").json["stopped"]
    assert bound.post("admit", **REFUND).json["allowed"]
