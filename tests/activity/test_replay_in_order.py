"""A replay of limits and `after` walks the recorded calls in their order."""

from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.activity.replay.words import sentences
from toolpolicy.policy.edit.document import Document
from toolpolicy.policy.model.records import Projection
from toolpolicy.service import approvals
from toolpolicy.service.changes import ChangeRequest, commit
from toolpolicy.settings import Settings
from toolpolicy.store.activity import steps

from ..properties import scaled
from ..service import remembering
from ..service.remembering import OWNER, Desk
from ..service.test_memory_model import calls, guardrails, start_again

TWO = {"tools": ["refund"], "max": 2, "per": "1h"}
TOTAL = {"tools": ["refund"], "sum": "amount", "max": 100, "per": "1d"}
WEB = {"after": ["web_fetch"], "deny": ["send_email"]}


def policy(*guardrails, keeps=True):
    profiles = [{"name": name, "record_arguments": keeps} for name in ("support", "sales")]
    return remembering.policy(*guardrails) | {"profiles": profiles}


def change(desk, document, dry_run=False):
    def edit(draft):
        Document(document).apply_to(draft)

    return commit(desk.service, OWNER, ChangeRequest(dry_run=dry_run), edit)


def replay(desk, *guardrails, keeps=True):
    desk.service.recorder.close()
    return change(desk, policy(*guardrails, keeps=keeps), dry_run=True).replay


def moves(said):
    """How many calls go from one action to another, and how many are unknown."""
    found = Counter(unknown=said["unknown"])
    for row in said["changed"]:
        found[f"{row['before']} to {row['after']}"] += row["count"]
    return dict(+found)


def make(desk, times, tool="refund", arguments=None, **more):
    for _ in range(times):
        desk.admit(tool, arguments, **more)
        desk.wait(seconds=1)


@pytest.fixture
def desk(url, store):
    """Its store was made years before the time on its clock."""
    store.apply(policy())
    with closing(Desk(url, record=True)) as desk:
        yield desk


@pytest.mark.full
@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_a_replay_agrees_with_really_asking_again(url, store):
    pauses = st.sampled_from([0, 0, 1, 1, 60, 1800, 3600, 86_400 // 4])
    traffic = st.lists(st.tuples(calls, pauses), min_size=8, max_size=24)
    rule = {"tools": "refund", "arguments": "amount", "kind": "number", "max": 1}
    rules = st.sampled_from([[], [], [rule], [rule | {"action": "preview"}]])
    seen = Counter()

    def live(document, traffic, *, then_replay=None):
        """Each call's first answer. A person who is asked says the same under any policy."""
        start_again(url, store, document)
        with closing(Desk(url, record=True)) as desk:
            actions = []
            for call, pause in traffic:
                asked = {
                    "arguments": {"amount": call["amount"]},
                    "profile": call["profile"],
                    "run": call["run"],
                }
                if call["how"] == "check":
                    actions.append((call, desk.check(call["tool"], **asked).action))
                    continue
                asked |= {"caller": call["caller"], "dry_run": call["how"] == "dry_run"}
                action = desk.admit(call["tool"], **asked).action
                if action == "preview" and call["answer"]:
                    desk.admit(call["tool"], approval=call["answer"], **asked)
                actions += [] if asked["dry_run"] else [(call, action)]
                desk.wait(seconds=pause)
            desk.service.recorder.close()
            return actions, then_replay and change(desk, then_replay, dry_run=True).replay

    @settings(max_examples=scaled(100))
    @given(guardrails, guardrails, guardrails, rules, traffic, st.sampled_from([True, True, False]))
    def check(old, new, both, rules, traffic, keeps):
        before, after = (policy(one, both, {"rules": rules}, keeps=keeps) for one in (old, new))
        was, said = live(before, traffic, then_replay=after)
        now, _ = live(after, traffic)
        really = Counter(
            (call["profile"], call["tool"], call["amount"] if keeps else None, old, new)
            for (call, old), (_, new) in zip(was, now, strict=True)
            if old != new
        )
        said, replayed = said or {"changed": [], "unknown": 0, "calls": len(was)}, Counter()
        for row in said["changed"]:
            amount = row["arguments"] and row["arguments"]["amount"]
            replayed[row["profile"], row["tool"], amount, row["before"], row["after"]] += row["count"]
        assert replayed <= really and (really - replayed).total() <= said["unknown"]
        seen.update(exact=bool(replayed) and not said["unknown"], unknown=bool(said["unknown"]))

    check()
    assert seen["exact"] > scaled(10) and seen["unknown"], seen


def test_it_says_which_limit_would_have_refused_how_many_calls_and_when(desk):
    make(desk, 2)
    desk.wait(days=1)
    make(desk, 16)
    make(desk, 3, "read")
    said = replay(desk, {"name": "refunds", "limits": [TWO]})
    assert [sentence for sentence, _ in sentences(said)] == [
        "In the last 7 days, 14 of 21 calls would now be refused.",
        "The guardrail 'refunds' would have refused 14 calls by its limit (at most 2 calls of refund in any"
        " hour, for all runs together), first on Wednesday 5 Mar at 12:00 UTC.",
        "Calls that were not recorded, or were erased, spend and mark nothing here.",
    ]
    [cause] = said["causes"]
    assert (cause["rule"], cause["first_at"]) == ("limits[0]", "2031-03-05T12:00:04.000Z")
    assert said["in_order"] == {"calls": 18, "unknown": 0}


def test_it_says_the_same_of_after_and_of_facts(desk):
    for run in ("r1", "r2"):
        make(desk, 1, "web_fetch" if run == "r1" else "read", run=run)
        make(desk, 2, "send_email", run=run)
    make(desk, 3, "lookup", {"customer": "c2"}, facts={"customer": "c1"})
    own = {
        "rules": [{"tools": "lookup", "arguments": "customer", "only_facts": "customer", "action": "preview"}]
    }
    assert [sentence for sentence, _ in sentences(replay(desk, WEB, own))][2:4] == [
        "The guardrail 'g1' would have asked about 3 calls that did not match the run's 'customer',"
        " first on Tuesday 4 Mar at 12:00 UTC.",
        "The guardrail 'g0' would have refused 2 calls in runs that had called web_fetch,"
        " first on Tuesday 4 Mar at 12:00 UTC.",
    ]


def test_a_call_that_would_be_refused_spends_nothing_and_marks_nothing(desk):
    make(desk, 1, "web_fetch")
    make(desk, 1, "send_email")
    for amount in (60, 60, 40):
        make(desk, 1, arguments={"amount": amount})
    said = replay(desk, WEB, {"deny": ["web_fetch"], "limits": [TOTAL]})
    assert {(row["tool"], row["count"]) for row in said["changed"]} == {("web_fetch", 1), ("refund", 1)}


def test_checks_dry_runs_and_the_calls_of_a_stopped_run_spend_nothing(desk):
    desk.check("refund"), desk.stop("r2")
    make(desk, 3, run="r2")
    make(desk, 3, dry_run=True)
    make(desk, 3, withheld=True)
    make(desk, 2)
    said = replay(desk, {"limits": [TWO]})
    assert [(one["why"], one["count"]) for one in said["causes"]] == [
        ("whose runtime used check, and not admit", 1)
    ]
    assert moves(said) == {"direct to forbidden": 1}


def test_a_call_that_waited_for_an_approver_is_one_call_and_spends_if_it_ran(desk):
    asks = {"preview": ["refund"], "approvers": ["finance"]}
    change(desk, policy(asks))
    for number, state in enumerate(["declined", "approved", "approved", "approved"]):
        id = desk.admit("refund", {"number": number}).approval.id
        approvals.answer(desk.service, OWNER, approvals.Answer(id=id, state=state))
        make(desk, 1 if state == "approved" else 3, arguments={"number": number})
    said = replay(desk, asks | {"limits": [TWO]})
    assert (said["calls"], moves(said)) == (4, {"preview to forbidden": 1})


def test_the_week_starts_with_what_ran_before_it(desk):
    make(desk, 1, "web_fetch")
    make(desk, 1)
    desk.wait(days=8)
    desk.edit(lambda draft: draft.rename(Projection, {"refund": "pay"}))
    make(desk, 1, "send_email")
    make(desk, 2, "pay")
    desk.service.recorder.close()
    document = {"guardrails": policy(WEB, {"limits": [TWO | {"tools": "pay", "per": "2w"}]})["guardrails"]}
    said = change(desk, document, dry_run=True).replay
    assert (said["calls"], moves(said)) == (3, {"direct to forbidden": 2})


def test_an_amount_that_was_not_kept_is_unknown_but_only_to_a_change_that_bears_on_it(desk):
    change(desk, policy({"limits": [TOTAL]}, keeps=False))
    make(desk, 3, arguments={"amount": 10})
    make(desk, 3, "read")
    assert moves(replay(desk, {"limits": [TOTAL | {"max": 5}]}, keeps=False)) == {"unknown": 3}
    other = {"limits": [TOTAL, TWO | {"tools": "read"}]}
    assert moves(replay(desk, other, keeps=False)) == {"direct to forbidden": 1}


def test_a_rows_own_answer_tells_how_values_that_were_not_kept_did(desk):
    small = {"rules": [{"tools": "refund", "arguments": "amount", "kind": "number", "max": 50}]}
    change(desk, policy(small, keeps=False))
    for amount in (10, 99, 10, 10):
        make(desk, 1, arguments={"amount": amount})
    assert moves(replay(desk, small | {"limits": [TWO]}, keeps=False)) == {"direct to forbidden": 1}


def test_what_a_person_would_have_said_is_unknown(desk):
    make(desk, 4)
    said = replay(desk, {"limits": [TWO | {"action": "preview"}, TWO | {"max": 3}]})
    assert moves(said) == {"direct to preview": 1, "unknown": 1}


def test_a_span_or_a_run_that_reaches_past_what_is_kept_is_unknown(url, store):
    store.apply(policy())
    with closing(Desk(url, record=True, settings=Settings({"TOOLPOLICY_ACTIVITY_DAYS": "3"}))) as desk:
        make(desk, 1, "read", run="old")
        desk.wait(days=2, hours=12)
        make(desk, 3)
        make(desk, 1, "send_email", run="old")
        make(desk, 1, "send_email", run="new")
        assert moves(replay(desk, {"limits": [TWO]})) == {"direct to forbidden": 1}
        assert moves(replay(desk, {"limits": [TWO | {"per": "4d"}]})) == {"unknown": 3}
        assert moves(replay(desk, WEB)) == {"unknown": 1}


def test_a_span_with_dropped_rows_is_unknown(desk):
    [buffer] = desk.service.recorder._buffers
    buffer.drop("agent", "support")
    buffer.flush()
    make(desk, 3)
    desk.wait(hours=2)
    make(desk, 3)
    assert moves(replay(desk, {"limits": [TWO]})) == {"unknown": 3, "direct to forbidden": 1}


def test_a_limit_that_unrecorded_calls_filled_is_unknown(desk):
    change(desk, policy({"limits": [TWO]}))
    make(desk, 2, record=False)
    make(desk, 2)
    assert moves(replay(desk, {"limits": [TWO | {"max": 3}]})) == {"unknown": 2}


def test_runs_whose_ids_were_masked_are_not_taken_for_one(desk):
    make(desk, 1, "web_fetch", run="ghp_" + "a1B2" * 9)
    make(desk, 1, "send_email", run="ghp_" + "c3D4" * 9)
    make(desk, 3, run="ghp_" + "c3D4" * 9)
    assert moves(replay(desk, WEB, {"limits": [TWO | {"each": "run"}]})) == {"unknown": 4}
    assert moves(replay(desk, {"limits": [TWO]})) == {"direct to forbidden": 1}


@pytest.mark.parametrize(
    ("tools", "most", "expected"),
    [
        ("refund refund refund", 2, {"direct to forbidden": 1}),
        ("refund read refund", 2, {"unknown": 3}),
        ("refund read refund", 3, {}),
    ],
)
def test_the_order_within_a_merged_second_is_unknown_where_it_matters(desk, tools, most, expected):
    for tool in tools.split():
        desk.admit(tool, run=None)
    assert moves(replay(desk, {"limits": [TWO | {"tools": "*", "max": most}]})) == expected


def test_a_walk_is_bounded_and_says_so(desk, monkeypatch):
    monkeypatch.setattr(steps, "MOST_CALLS", 5)
    make(desk, 4)
    desk.wait(hours=2)
    make(desk, 3)
    said = replay(desk, {"limits": [TWO]})
    assert (said["calls"], said["complete"]) == (5, False)
    assert moves(said) == {"unknown": 2, "direct to forbidden": 1}


def test_a_change_that_bears_on_no_remembered_call_walks_nothing(desk):
    change(desk, policy({"limits": [TWO]}, WEB))
    make(desk, 3)
    make(desk, 1, "read")
    said = replay(desk, {"limits": [TWO]}, WEB, {"deny": ["read"]})
    assert (said["calls"], moves(said)) == (4, {"direct to forbidden": 1})
    assert not {"in_order", "causes"} & said.keys()
