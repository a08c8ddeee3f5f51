"""Limits, `after` and stops, through `admit` on both databases."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from sqlalchemy import event

from toolpolicy import AccessDeniedError, InvalidInputError, Store, ToolPolicyResolver
from toolpolicy.policy.model.records import Ability, Guardrail, Profile, Projection
from toolpolicy.service import approvals, runs, webhooks
from toolpolicy.service.caller import Caller
from toolpolicy.store.events import audit, outbox

from ..store.outside import sql
from .approving import codes
from .remembering import OWNER, TOOLS, Desk, policy

TWO = {"tools": ["refund"], "max": 2, "per": "1h"}
TOTAL = {"tools": ["refund"], "sum": "amount", "max": 100, "per": "1d"}
WEB = {"after": ["web_fetch"], "preview": ["send_email"], "deny": ["refund"]}


@pytest.fixture
def desk(url, store):
    with closing(Desk(url)) as desk:
        yield desk


def admitted(desk, times, tool="refund", arguments=None, **more):
    return sum(bool(desk.admit(tool, arguments, **more)) for _ in range(times))


def rows(desk, table):
    with desk.service.database.reading() as connection:
        return connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()


def test_a_limit_slides_and_says_when_there_will_be_room(store, desk):
    store.apply(policy({"limits": [TWO]}))
    assert desk.admit("refund")
    desk.wait(minutes=40)
    assert desk.admit("refund")
    refused = desk.admit("refund")
    assert (refused.action, codes(refused)) == ("forbidden", ["limit_reached"])
    assert refused.reasons[0].message == (
        "The guardrail 'g0' allows at most 2 calls in any hour, for all runs together."
        " This call would make it 3. There will be room at 2031-03-04 13:00 UTC."
    )
    desk.wait(minutes=20)
    assert admitted(desk, 3) == 1


def test_a_sum_is_exact_and_its_room_comes_when_enough_has_left(store, desk):
    store.apply(policy({"limits": [TOTAL | {"max": 0.6}]}))
    for amount in (0.1, 0.2, 0.3):
        assert desk.admit("refund", {"amount": amount})
        desk.wait(hours=1)
    assert desk.admit("refund", {"amount": 0})
    assert "room at 2031-03-05 12:00 UTC" in desk.admit("refund", {"amount": 1e-300}).reasons[0].message
    assert "room at 2031-03-05 13:00 UTC" in desk.admit("refund", {"amount": 0.3}).reasons[0].message
    assert "never be room" in desk.admit("refund", {"amount": 0.7}).reasons[0].message


@pytest.mark.parametrize("amount", [None, -1, "5", True, float("nan"), [], [5, -5], {"value": 1}, 10**400])
def test_an_amount_that_cannot_be_added_fails_and_no_approval_helps(store, desk, amount):
    store.apply(policy({"limits": [TOTAL | {"action": "preview"}]}))
    answer = desk.admit("refund", {"amount": amount}, approval="approved")
    assert (answer.action, codes(answer)) == ("forbidden", ["limit_reached"])
    assert "'amount'" in answer.reasons[0].message


def test_every_value_of_the_argument_is_added(store, desk):
    store.apply(policy({"limits": [TOTAL | {"sum": "items.price"}]}))
    assert not desk.admit("refund", {"items": [{"price": 60}, {"price": 41}]})
    assert not desk.admit("refund", {"items": [{"price": 1, "PRICE": 100}]})
    assert desk.admit("refund", {"items": [{"price": 60}, {"price": 40}]})


def test_a_call_spends_from_all_its_limits_or_from_none(store, desk):
    store.apply(policy({"limits": [TWO]}, {"limits": [TOTAL]}))
    assert admitted(desk, 5, arguments={"amount": 101}) == 0
    assert admitted(desk, 5, arguments={"amount": 10}) == 2
    desk.wait(hours=1)
    assert desk.admit("refund", {"amount": 80})


def test_only_admitted_calls_count_whether_or_not_they_are_recorded(store, desk):
    store.apply(policy({"limits": [TWO], "preview": ["refund"]}))
    for more in ({}, {"approval": "declined"}, {"approval": "approved", "dry_run": True}, {"withheld": True}):
        admitted(desk, 3, **more)
    assert admitted(desk, 3, approval="approved", record=False) == 2


def test_a_soft_and_a_hard_limit_share_one_count(store, desk):
    store.apply(policy({"limits": [TWO | {"action": "preview"}, TWO | {"max": 3}]}))
    assert [desk.admit("refund").action for _ in range(4)] == ["direct", "direct", "preview", "preview"]
    assert admitted(desk, 3, approval="approved") == 1


@pytest.mark.parametrize(
    ("each", "apart"),
    [
        ("all", []),
        ("profile", ["profile"]),
        ("caller", ["caller"]),
        ("run", ["caller", "run"]),
    ],
)
def test_who_shares_a_limit(store, desk, each, apart):
    store.apply(policy({"limits": [TWO | {"each": each}]}))
    admitted(desk, 2)
    others = {"profile": "sales", "caller": "other", "run": "R1"}
    assert [name for name, other in others.items() if desk.admit("refund", **{name: other})] == apart


def test_what_counts_by_run_needs_one(store, desk):
    store.apply(policy({"limits": [{"tools": "lookup", "max": 1, "each": "run"}]}, WEB))
    for tool in ("lookup", "web_fetch", "send_email"):
        assert codes(desk.admit(tool, run=None, approval="approved")) == ["run_required"]
    assert desk.admit("read", run=None)


def test_check_fails_closed_and_resolve_marks_the_tools(store, desk, resolver):
    store.apply(policy({"limits": [TWO | {"tools": "lookup"}]}, WEB))
    guarded = [tool.name for tool in resolver.resolve(profile="support") if tool.guarded]
    assert guarded == ["lookup", "refund", "send_email", "web_fetch"]
    assert [codes(desk.check(tool)) for tool in guarded] == [["admit_required"]] * 4
    assert desk.check("read")


def test_a_watching_guardrail_counts_and_refuses_nothing(store, desk):
    store.apply(policy({"limits": [TWO], "enforce": False}, WEB | {"enforce": False, "deny": []}))
    answers = [desk.admit("refund") for _ in range(3)]
    assert all(answers) and [len(answer.watched) for answer in answers] == [0, 0, 1]
    assert desk.check("refund") and desk.admit("web_fetch", run=None) and desk.admit("web_fetch")
    assert desk.admit("send_email") and desk.admit("send_email").watched
    store.apply(policy({"limits": [TWO]}, WEB | {"deny": []}))
    assert codes(desk.admit("refund")) == ["limit_reached"]
    assert desk.admit("send_email").action == "preview"


def test_a_table_that_cannot_be_written_is_an_error_unless_the_guardrail_only_watches(url, store, desk):
    store.apply(policy({"limits": [TWO]}, {"limits": [TWO | {"tools": "lookup"}], "enforce": False}))
    sql(url, "DROP TABLE spending")
    assert desk.admit("read") and desk.admit("lookup")
    with pytest.raises(Exception, match="spending"):
        desk.admit("refund")


def test_a_request_that_is_sent_again_spends_once(store, desk):
    store.apply(policy({"limits": [TWO]}))
    assert admitted(desk, 3, key="a") == admitted(desk, 3, key="b") == 3
    assert not desk.admit("refund", key="c")
    assert not desk.admit("refund", {"other": 1}, key="a")
    assert not desk.admit("refund", caller="other", key="a")
    desk.wait(minutes=6)
    assert not desk.admit("refund", key="a")


def test_past_a_limit_an_approver_is_asked_and_the_approved_call_counts(store, desk):
    store.apply(policy({"limits": [TOTAL | {"action": "preview"}], "approvers": ["finance"]}))
    assert desk.admit("refund", {"amount": 90})
    waiting = desk.admit("refund", {"amount": 20}, approval="approved")
    assert codes(waiting) == ["limit_reached", "needs_approver"]
    approvals.answer(desk.service, OWNER, approvals.Answer(id=waiting.approval.id, state="approved"))
    assert desk.admit("refund", {"amount": 20}, facts={"customer": "c1"}).action == "preview"
    assert admitted(desk, 2, arguments={"amount": 20}, key="a") == 2
    assert "would make it 111" in desk.admit("refund", {"amount": 1}).reasons[0].message


def test_an_approval_does_not_pass_a_limit_that_filled_after_the_question(store, desk):
    large = {"tools": ["refund"], "arguments": ["amount"], "kind": "number", "max": 50, "action": "preview"}
    store.apply(policy({"limits": [TOTAL | {"action": "preview"}], "rules": [large], "approvers": ["f"]}))

    def refund(run):
        return desk.admit("refund", {"amount": 60}, run=run)

    def approve(answer):
        approvals.answer(desk.service, OWNER, approvals.Answer(id=answer.approval.id, state="approved"))

    for waiting in [refund("a"), refund("b")]:
        approve(waiting)
    assert refund("a")
    again = refund("b")
    assert codes(again) == ["rule_failed", "limit_reached", "needs_approver"]
    approve(again)
    assert refund("b")


def test_naming_the_ability_in_place_of_its_tool_keeps_what_was_spent(store, desk):
    store.apply(policy({"limits": [TWO]}))
    store.apply({"projections": [TOOLS["projections"][0] | {"name": "pay_back"}]})
    assert admitted(desk, 2) == 2 and desk.admit("pay_back")

    change = store.apply(policy({"limits": [TWO | {"tools": ["x/refund"]}]}))

    assert not change.cautions and not change.impact[0].may_be_wider
    assert not desk.admit("refund") and not desk.admit("pay_back")


@pytest.mark.parametrize(
    "edit",
    [
        lambda draft: draft.rename(Guardrail, {"g0": "budget"}),
        lambda draft: draft.rename(Projection, {"refund": "pay_back"}),
        lambda draft: draft.rename(Profile, {"support": "desk"}),
        lambda draft: (draft.put(draft.find(Guardrail, "g0").but(name="new")), draft.delete(Guardrail, "g0")),
    ],
)
def test_a_rename_keeps_what_was_spent(store, desk, edit):
    store.apply(policy({"limits": [TWO | {"each": "profile"}]}))
    assert desk.admit("refund")
    assert not any("starts at nothing" in caution for caution in desk.edit(edit).cautions)
    now = desk.service.reader.current().policy
    tool = "refund" if now.get(Projection, "refund") else "pay_back"
    assert admitted(desk, 3, tool, profile="support" if now.get(Profile, "support") else "desk") == 1


def test_a_new_max_keeps_what_was_spent_and_a_new_limit_says_that_it_does_not(store, desk):
    store.apply(policy({"limits": [TWO]}))
    admitted(desk, 2)
    assert not store.apply(policy({"limits": [TWO | {"max": 3, "per": "60min"}]})).cautions
    assert admitted(desk, 3) == 1
    [caution] = store.apply(policy({"limits": [TWO | {"per": "2h"}]})).cautions
    assert "starts at nothing" in caution
    assert (admitted(desk, 3), rows(desk, "spending")) == (2, 2)


def test_an_exception_leaves_a_tool_uncounted(store, desk):
    spared = {"profiles": ["sales"], "tools": ["refund", "web_fetch"], "reason": "a sale"}
    store.apply(policy({"limits": [TWO], "exceptions": [spared]}, WEB | {"deny": [], "exceptions": [spared]}))
    assert admitted(desk, 3, profile="sales") == 3 and admitted(desk, 3) == 2
    assert desk.admit("web_fetch", profile="sales") and desk.admit("send_email", profile="sales")


def test_old_rows_are_trimmed(store, desk):
    store.apply(policy({"limits": [TWO | {"each": "run"}]}, WEB | {"deny": []}))
    for run in "abc":
        desk.admit("refund", run=run, key=run), desk.admit("web_fetch", run=run)
    desk.wait(days=93)
    desk.admit("refund"), desk.admit("web_fetch")
    assert [rows(desk, table) for table in ("spending", "marks")] == [1, 1]
    for run in map(str, range(40)):  # only some keys trim their table
        desk.admit("refund", run=run, key=run)
    assert rows(desk, "done_once") == 40


def test_calls_keep_their_connections_after_the_file_has_changed(tmp_path):
    # In memory, as on many disks, a log that is made anew does not get the old one's inode.
    with TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else tmp_path) as folder:
        path, opened = Path(folder, "policy.db"), []
        with Store(path) as store:
            store.apply(policy({"limits": [TWO | {"max": 100}]}))
        with closing(Desk(path)) as desk:
            admitted(desk, 2)
            path.touch()
            admitted(desk, 2)
            event.listen(desk.service.database.engine, "connect", lambda *given: opened.append(given))
            assert admitted(desk, 5) == 5 and not opened


def test_after_applies_once_the_run_has_been_admitted_the_call(store, desk, resolver):
    store.apply(policy(WEB))
    assert desk.admit("web_fetch", dry_run=True) and not desk.admit("web_fetch", approval="declined")
    assert desk.admit("send_email") and desk.admit("refund") and desk.admit("web_fetch")
    assert desk.admit("send_email").action == "preview"
    [reason] = desk.admit("refund").reasons
    assert (reason.code, reason.message) == (
        "guardrail",
        "Since this run has called 'web_fetch', the guardrail 'g0' denies 'refund'.",
    )
    assert "refund" in resolver.resolve(profile="support", run="r1")
    assert desk.admit("refund", run="r2") and desk.admit("refund", caller="other")


def test_the_rules_and_limits_of_such_a_guardrail_wait_too(store, desk):
    rule = {"tools": "send_email", "arguments": "to", "kind": "email", "only": "*@example.com"}
    store.apply(policy({"after": ["x/web*"], "rules": [rule], "limits": [TWO]}))
    assert admitted(desk, 3) == 3 and desk.admit("send_email", {"to": "a@example.org"})
    desk.admit("web_fetch")
    assert admitted(desk, 3) == 2 and not desk.admit("send_email", {"to": "a@example.org"})


@pytest.mark.parametrize("entry", ["web_fetch", "x/web_fetch", "WEB*"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda draft: draft.rename(Projection, {"web_fetch": "browse"}),
        lambda draft: draft.rename(Ability, {"x/web_fetch": "net/get"}),
        lambda draft: (draft.delete(Projection, "web_fetch"), draft.delete(Ability, "x/web_fetch")),
        lambda draft: draft.rename(Guardrail, {"g0": "careful"}),
    ],
)
def test_no_rename_or_deletion_takes_a_mark_away(store, desk, entry, edit):
    store.apply(policy(WEB | {"after": [entry]}))
    desk.admit("web_fetch")
    desk.edit(edit)
    assert not desk.admit("refund")


def test_a_run_is_remembered_for_as_long_as_it_makes_any_call(store, desk):
    store.apply(policy(WEB, {"limits": [{"tools": "lookup", "max": 1, "each": "run"}]}))
    assert desk.admit("web_fetch") and desk.admit("lookup")
    for _ in range(4):
        desk.wait(days=90)
        assert desk.admit("read")
    assert not desk.admit("refund") and not desk.admit("lookup")
    desk.wait(days=93)
    assert desk.admit("refund") and admitted(desk, 2, "lookup") == 1


def test_a_stop_reaches_every_process_and_cancels_the_runs_requests(url, store, desk):
    store.apply(policy({"preview": ["refund"], "approvers": ["finance"]}))
    waiting, other = desk.admit("refund"), desk.admit("refund", run="r2")
    with ToolPolicyResolver(url) as resolver:
        assert resolver.check("read", profile="support", run="r1")
        assert desk.stop().cancelled_requests == 1 and not desk.stop().changed
        store.apply({"profiles": [{"name": "new"}]})
        for ask in (resolver.check, resolver.admit):
            assert codes(ask("read", profile="support", run="r1")) == ["run_stopped"]
            assert ask("read", profile="support", run="r2")
        assert codes(resolver.check("read", profile="support", run="r1", at=1)) == ["run_stopped"]
        assert not resolver.resolve(profile="support").warnings
        assert desk.resume().changed and resolver.admit("read", profile="support", run="r1")
    states = {one.id: one.state for one in approvals.listed(desk.service)}
    assert (states[waiting.approval.id], states[other.approval.id]) == ("cancelled", "pending")
    with desk.service.database.reading() as connection:
        events = [(one.kind, one.actor, one.subject) for one in audit.newest(connection)]
    assert events == [("run.resumed", "ana", "r1"), ("run.stopped", "ana", "r1")]


def test_a_stop_does_not_hide_a_change_by_hand_and_needs_an_editor(url, store, desk, resolver):
    store.apply(policy())
    sql(url, "UPDATE profiles SET description = 'by hand'")
    desk.stop()
    assert [one.code for one in resolver.resolve(profile="support").warnings] == ["unrecorded_change"]
    with pytest.raises(AccessDeniedError):
        runs.resume(desk.service, Caller("vi", "viewer"), runs.RunRequest(run="r1"))


def test_a_role_without_the_webhooks_tables_leaves_the_message_to_another(postgres):
    url = postgres.new_database()
    with Store(url) as store:
        store.apply(policy({"limits": [TWO]}))
    grants = (
        "GRANT ALL ON ALL TABLES IN SCHEMA public TO spender; REVOKE ALL ON webhook_messages FROM spender"
    )
    sql(url, f"CREATE ROLE spender LOGIN; {grants}")
    with closing(Desk(url)) as server, closing(Desk(url.replace("postgres@", "spender@"))) as runtime:
        webhooks.turn_on(server.service)
        assert (admitted(runtime, 3), rows(server, "webhook_messages")) == (2, 0)
        assert (admitted(server, 2), rows(server, "webhook_messages")) == (0, 1)


def test_a_webhook_tells_of_a_limit_once_in_its_span_and_of_a_stop(store, desk):
    store.apply(policy({"limits": [TOTAL]}))
    with desk.service.database.writing() as connection:
        outbox.note_sender(connection, desk.now)
    admitted(desk, 2, arguments={"amount": "unreadable"})
    for _ in range(2):
        admitted(desk, 4, arguments={"amount": 77})
        desk.wait(days=1)
    desk.stop()
    with desk.service.database.reading() as connection:
        messages = outbox.newest(connection)
    assert [one.type for one in messages] == ["run.stopped", "limit.reached", "limit.reached"]
    assert "77" not in str([one.content for one in messages])


@pytest.mark.parametrize(
    ("limit", "said"),
    [
        (TWO | {"tools": []}, r"limits\[0\].tools: is empty, so the limit would count nothing"),
        (TWO | {"per": "fortnight"}, r"limits\[0\].per: 'fortnight' is not a span"),
        (TWO | {"per": "1mo"}, "write 30d for a month"),
        (TWO | {"per": "1M"}, "or 1min for a minute"),
        (TWO | {"per": 60}, "is not a span"),
        (TWO | {"per": "32d"}, "at most 31 days"),
        (TWO | {"per": "0s"}, "more than nothing"),
        (TWO | {"per": None}, "needs a per"),
        (TWO | {"max": -1}, "0 or more"),
        (TWO | {"max": 1.5}, "whole number"),
        (TWO | {"each": "user"}, "is not one of all, profile, caller, run"),
    ],
)
def test_a_limit_that_makes_no_sense_is_refused_by_name(store, limit, said):
    with pytest.raises(InvalidInputError, match=said):
        store.apply(policy({"limits": [limit]}))
