"""A call whose runtime will never say what its user answered."""

from contextlib import closing

import pytest

from ..activity import test_replay_in_order as replaying
from ..store.outside import sql
from .approving import codes
from .remembering import Desk

ASK = {"tools": ["refund", "web_fetch"], "arguments": ["n"], "kind": "number", "max": 0, "action": "preview"}
ASKING, ONE = {"rules": [ASK]}, {"n": 1}
WAYS = {"answer_unreported": {"reports_answer": False}, "left_to_client": {"left_to_client": True}}
each_way = pytest.mark.parametrize("way", WAYS)


def limit(most, **more):
    return {"limits": [{"tools": ["refund"], "max": most, "per": "1h"} | more]}


@pytest.fixture
def desk(url, store):
    with closing(Desk(url, record=True)) as desk:
        yield desk


@each_way
def test_it_is_asked_about_and_spends_and_marks_at_once(desk, store, way):
    store.apply(replaying.policy(ASKING, limit(1), replaying.WEB))
    desk.admit("refund", ONE, dry_run=True, **WAYS[way])

    assert codes(desk.admit("refund", ONE, **WAYS[way])) == ["rule_failed", way]
    assert desk.admit("refund", ONE, **WAYS[way]).action == "forbidden"
    assert desk.admit("web_fetch", ONE, **WAYS[way]).action == "preview"
    assert desk.admit("send_email").action == "forbidden"


@each_way
def test_sent_again_it_spends_once_and_is_still_asked_about(desk, store, url, way):
    store.apply(replaying.policy(limit(1, action="preview")))

    actions = [desk.admit("refund", key=key, **WAYS[way]).action for key in "aabb"]

    assert actions == ["direct", "direct", "preview", "preview"]
    desk.service.recorder.close()
    assert sql(url, "SELECT outcome FROM activity ORDER BY id") == [("allowed",), ("asked",)]


@pytest.mark.parametrize(("guardrail", "said"), [({"approvers": ["ana"]}, {}), ({}, {"can_ask": False})])
def test_one_that_waits_for_an_approver_or_has_nobody_to_ask_marks_nothing(desk, store, guardrail, said):
    store.apply(replaying.policy(ASKING | guardrail, replaying.WEB))

    assert not desk.admit("web_fetch", ONE, reports_answer=False, **said)
    assert desk.admit("send_email")


@each_way
@pytest.mark.parametrize("days", [0, 8])
def test_a_replay_takes_it_to_have_spent_and_marked(desk, store, way, days):
    store.apply(replaying.policy(ASKING))
    for tool in ("refund", "web_fetch"):
        replaying.make(desk, 1, tool, ONE, **WAYS[way])
    desk.wait(days=days)
    replaying.make(desk, 1, "refund", {"n": 0})
    replaying.make(desk, 1, "send_email")

    said = replaying.replay(desk, ASKING, limit(1, per="10d"), replaying.WEB)

    assert replaying.moves(said) == {"direct to forbidden": 2}
