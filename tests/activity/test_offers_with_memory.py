"""Suggestions, offers and lasting exceptions neither drop a limit nor promise what the past would stop."""

from contextlib import closing

import pytest

from toolpolicy.activity.suggesting.lasting import lasting
from toolpolicy.policy.rules.call import Call
from toolpolicy.service import asked, suggest

from ..policy.policies import policy_of
from ..service.remembering import OWNER, Desk
from .test_replay_in_order import TWO, make, policy

LISTED = {"tools": "read", "arguments": "command", "kind": "command", "only": "ls *", "action": "preview"}
OWN = {"tools": "send_email", "arguments": "to", "kind": "email", "only_facts": "customer"}
DBT = {"command": "dbt run"}


@pytest.fixture
def desk(sqlite_url, store):
    with closing(Desk(sqlite_url, record=True)) as desk:
        yield desk


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def fewer(desk):
    desk.service.recorder.close()
    return asked.asked(desk.service, OWNER, asked.AskedRequest())


def test_an_offer_counts_no_question_that_a_limit_asked_too_and_keeps_the_limit(store, desk):
    store.apply(policy({"rules": [LISTED], "limits": [TWO | {"tools": "read", "action": "preview"}]}))
    for _ in range(5):
        desk.admit("read", DBT), desk.admit("read", DBT, approval="approved")
    desk.check("read", arguments=DBT), desk.check("read", arguments={"command": "ls"})
    found = fewer(desk)
    assert (found.questions, [offer.saved for offer in found.offers]) == (6, [2])
    store.apply(found.offers[0].document)
    assert [reason.code for reason in desk.admit("read", DBT).reasons] == ["limit_reached"]


def test_an_offer_counts_no_question_of_a_marked_run(store, desk):
    store.apply(policy({"rules": [LISTED]}, {"after": "web_fetch", "preview": "read"}))
    make(desk, 3, "read", DBT)
    make(desk, 1, "web_fetch")
    make(desk, 4, "read", DBT)
    assert [offer.saved for offer in fewer(desk).offers] == [3]


def test_no_list_is_suggested_for_what_follows_the_runs_facts(store, desk):
    store.apply(policy({"rules": [OWN]}))
    for number in range(12):
        address = f"customer{number}@example.com"
        make(desk, 1, "send_email", {"to": address}, facts={"customer": address})
    desk.service.recorder.close()
    found = suggest.suggest(desk.service, OWNER, suggest.SuggestRequest(profile="support"))
    assert "guardrails" not in found.document and "each run's facts" in found.evidence[-1]


def test_a_lasting_exception_lifts_no_limit():
    found = lasting(policy_of(policy({"preview": "refund", "limits": [TWO]})), "support", Call("refund", {}))
    assert not found.exceptions and "lift a limit" in found.obstacle


def test_a_lasting_exception_adds_only_what_is_no_fact_and_says_that_it_holds_in_every_run():
    call = Call("send_email", {"to": "a@example.com, b@example.com"}, facts={"customer": "a@example.com"})
    found = lasting(policy_of(policy({"rules": [OWN | {"action": "preview"}]})), "support", call)
    assert [exception.also for _, exception in found.exceptions] == [("b@example.com",)]
    assert "and the facts of the run are" in found.sentences[0]
