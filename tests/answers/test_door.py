import pytest

from toolpolicy import AccessDeniedError
from toolpolicy.policy.decide.request import CheckRequest, Request
from toolpolicy.service import door as module
from toolpolicy.service.door import Door
from toolpolicy.store.snapshot import Snapshot

from ..data import DEMO
from ..policy.policies import door_onto, policy_of

SANDBOX = {"profile": "codebox sandbox"}


@pytest.fixture
def snapshot():
    return Snapshot(policy_of(DEMO), 1)


def test_a_stored_profiles_answers_are_reused_by_every_caller(snapshot):
    call = CheckRequest.parse(SANDBOX | {"tool": "web_search"})

    assert door_onto(snapshot).resolve(Request(**SANDBOX)) is door_onto(snapshot).resolve(Request(**SANDBOX))
    assert door_onto(snapshot).check(call) is door_onto(snapshot).check(call)


def test_nothing_is_kept_for_contexts_arguments_or_unknown_names(snapshot):
    door = door_onto(snapshot)

    door.resolve(Request.parse({"context": {}}))
    door.resolve(Request.parse(SANDBOX | {"without": ["a"]}))
    door.check(CheckRequest.parse(SANDBOX | {"tool": "workspace_read", "arguments": {"path": "a"}}))
    door.check(CheckRequest.parse(SANDBOX | {"tool": "nothing"}))

    assert snapshot.answers == {}


def test_the_kept_answers_are_bounded(snapshot, monkeypatch):
    monkeypatch.setattr(module, "MOST_ANSWERS_KEPT", 5)

    for name in snapshot.policy.catalog.names:
        door_onto(snapshot).check(CheckRequest.parse(SANDBOX | {"tool": name}))

    assert 0 < len(snapshot.answers) <= 5


def test_a_bound_caller_is_told_less_than_is_recorded(snapshot):
    noted = []
    door = Door(lambda _: snapshot, "box", ["codebox sandbox"], noted.append)

    told = door.check(CheckRequest.parse(SANDBOX | {"tool": "workspace_git_push"}))

    assert [reason.code for reason in told.reasons] == ["unknown_tool"]
    assert (noted[0].caller, noted[0].check.reasons[0].code) == ("box", "not_opted_in")
    with pytest.raises(AccessDeniedError):
        door.resolve(Request(profile="admin chat"))


def test_a_reused_answer_is_recorded_but_explaining_and_looking_back_are_not(snapshot):
    noted = []
    door = Door(lambda _: snapshot, record=noted.append)

    door.explain(Request(**SANDBOX))
    for more in ({}, {}, {"at": 1}, {"record": False}):
        door.resolve(Request.parse(SANDBOX | more))

    assert len(noted) == 2
