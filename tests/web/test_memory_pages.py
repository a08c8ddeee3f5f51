"""Limits, facts, `after` and stopped runs, on the pages."""

import csv
from datetime import timedelta
from threading import current_thread

import pytest
from sqlalchemy import Engine, event

from toolpolicy.policy.decide.request import AdmitRequest
from toolpolicy.service.admit import admit
from toolpolicy.service.caller import Caller

from ..service.remembering import policy
from .test_every_page import MARKUP
from .test_forms import stored

HOURLY = {"tools": ["refund"], "max": 3, "per": "1h"}
TOTAL = {"tools": ["refund"], "sum": "amount", "max": 1000, "per": "1d", "each": "run"}
CAREFUL = {"name": "careful", "after": ["web_fetch"], "deny": ["send_email"]}
OWN_CUSTOMER = {"tools": ["lookup"], "arguments": ["customer"], "only_facts": ["customer"]}


@pytest.fixture
def service(app):
    return app.extensions["toolpolicy"]


@pytest.fixture
def guard(demo):
    return lambda *guardrails: demo.apply(policy(*guardrails), prune=True, force=True, message="A desk")


@pytest.fixture
def call(service):
    def call(tool="refund", arguments=None, caller="bot", **more):
        request = {"tool": tool, "arguments": arguments or {"amount": 1}, "profile": "support", "run": "r1"}
        return admit(service, Caller(caller, is_token=True), AdmitRequest.parse(request | more))

    return call


def gauges(visitor, guardrail="g0"):
    return visitor.get("/admin/guardrail/details/", id=guardrail).texts(".gauge")


def test_limits_after_and_facts_are_written_through_the_form(editor, demo, guard):
    guard({})
    limit = {f"limits-0-{key}": str(value) for key, value in (TOTAL | {"tools": "refund"}).items()}
    rule = {f"rules-0-{key}": value for key, value in OWN_CUSTOMER.items()}
    editor.edit("guardrail", "g0").press("Save", {"after": "web_fetch", **limit, **rule}).confirm()
    saved = stored(demo, "guardrails", "g0")
    assert (saved["after"], saved["limits"], saved["rules"]) == (["web_fetch"], [TOTAL], [OWN_CUSTOMER])

    page = editor.get("/admin/guardrail/details/", id="g0")
    assert "It applies once a run has called web_fetch and from then on." in page.text
    assert "a total 'amount' of 1,000 for refund in any day, for each run" in page.text
    assert "must equal the fact 'customer'" in page.text


@pytest.mark.parametrize(
    ("typed", "place", "words"),
    [
        ({"max": "3", "per": "soon"}, "limits-0-per", "is not a span"),
        ({"max": "many", "per": "1h"}, "limits-0-max", "number"),
        ({"max": "3"}, "limits-0", "needs a per"),
        ({"max": "0", "per": "1h", "tools": ""}, "limits-0-tools", "would count nothing"),
    ],
)
def test_a_mistake_in_a_limit_is_marked_at_its_control(editor, guard, typed, place, words):
    guard({})
    fields = {f"limits-0-{key}": value for key, value in ({"tools": "refund"} | typed).items()}
    page = editor.edit("guardrail", "g0").press("Save", fields)
    assert words in page.texts(f"#{place}-notes .problem")[0]


def test_a_guardrail_shows_what_is_in_each_span_exactly(viewer, service, guard, call):
    guard({"limits": [HOURLY, TOTAL, HOURLY | {"each": "profile"}, HOURLY | {"each": "caller"}]})
    assert gauges(viewer) == [
        "All runs 0 of 3",
        "Every run 0 of 1,000",
        "Every profile 0 of 3",
        "Every caller 0 of 3",
    ]
    start = service.now()
    assert call(arguments={"amount": 0.1})
    service.now = lambda: start + timedelta(minutes=30)
    assert call(arguments={"amount": 0.2}) and call(arguments={"amount": 7}, run="r2", profile="sales")
    assert gauges(viewer) == [
        "All runs 3 of 3 full",
        *("bot, in r2 7 of 1,000", "bot, in r1 0.3 of 1,000"),
        *("support 2 of 3", "sales 1 of 3"),
        "bot 3 of 3 full",
    ]
    service.now = lambda: start + timedelta(minutes=70)
    assert gauges(viewer)[0] == "All runs 2 of 3"


def test_only_the_fullest_are_shown_and_the_statements_do_not_grow(viewer, guard, call):
    guard({"limits": [TOTAL, {"tools": ["*"], "max": 500, "each": "run"}]})
    statements = []

    def count(*arguments):
        statements.append(current_thread())

    def measure():
        statements.clear()
        event.listen(Engine, "before_cursor_execute", count)
        pages = viewer.get("/admin/guardrail/details/", id="g0"), viewer.get("/admin/run/", id="r1")
        event.remove(Engine, "before_cursor_execute", count)
        return statements.count(current_thread()), pages[0]  # the activity is written by another

    call()
    measure()  # loads the new revision
    few, _ = measure()
    for number in range(1, 13):
        assert call(arguments={"amount": number}, run=f"r{number}")
    many, page = measure()
    assert many == few
    assert page.texts(".gauge")[:5] == [f"bot, in r{n} {n} of 1,000" for n in range(12, 7, -1)]
    assert "And 7 more runs" in page.text


def test_a_runs_page_has_its_share_its_marks_and_its_requests(viewer, guard, call):
    guard({"limits": [HOURLY, TOTAL], "preview": ["read"], "approvers": ["viewer"]}, CAREFUL)
    assert call(arguments={"amount": 20}) and call(arguments={"amount": 20}) and call(run="r2")
    assert call("web_fetch") and call("read").approval
    page = viewer.get("/admin/run/", id="r1")
    assert page.texts(".gauge") == ["All runs 3 of 3 full", "bot, in r1 40 of 1,000"]
    assert "2 of that is this run's." in page.text and not page.texts("#unknown")
    assert "That starts careful" in page.texts("#marks")[0] and "Stop this run" not in page.text
    assert page.follow("wants to call read").follow("r1").path == "/admin/run/"
    assert viewer.get("/admin/run/", id="R1").texts("#unknown")


@pytest.mark.parametrize("run", ["r1", MARKUP])
def test_an_editor_stops_a_run_finds_it_again_and_resumes_it(editor, service, guard, call, run):
    guard({"preview": ["read"], "approvers": ["viewer"]})
    assert call("read", run=run).approval
    before = editor.get("/admin/run/", id=run)
    page = before.press("Stop this run")
    assert page.texts("#stop")[0].startswith("Stopped by editor at 20") and "Cancelled 1 request" in page.text
    assert [reason.code for reason in call(run=run).reasons] == ["run_stopped"]
    assert "already stopped" in before.press("Stop this run").text

    service.recorder.close()
    activity, listed = editor.get("/admin/activity/"), editor.get("/admin/run/")
    assert "The run is stopped" in activity.text and activity.follow(run[:10]).texts("#stop")
    assert f"{run} stopped by editor" in listed.texts("#stopped")[0]
    assert not any(one.soup.select("blink") for one in (page, activity, listed))

    page = listed.follow(run).press("Resume this run")
    assert call(run=run) and not page.texts("#stop")
    assert [line.split()[0] for line in page.texts("#stops li")] == ["Resumed", "Stopped"]


def test_a_viewer_is_not_given_a_runs_id_that_holds_a_credential(viewer, guard, call):
    guard({"limits": [TOTAL]})
    assert call(run=(secret := "ghp_" + "a1B2" * 9))
    assert secret not in viewer.get("/admin/guardrail/details/", id="g0").html


def test_a_call_is_tried_and_kept_with_its_past_and_its_facts(editor, demo, guard):
    guard(CAREFUL | {"rules": [OWN_CUSTOMER]}, {"limits": [TOTAL]})

    def tried(tool, arguments="{}", **more):
        return editor.resolve("support").press("Try it", {"tool": tool, "arguments": arguments, **more})

    assert "The call is allowed." in tried("send_email").text
    assert "Since this run has called 'web_fetch'" in tried("send_email", after="web_fetch").text
    assert "No tool is named web_fecth" in tried("send_email", after="web_fecth").text
    assert "never be room" in tried("refund", '{"amount": 1001}').text
    assert tried("lookup", facts="[1]").texts("#try-result .bad")[0].startswith("✕ facts")
    assert "✕ failed" in tried("lookup", '{"customer": "c1"}', after="web_fetch").text

    page = tried("lookup", '{"customer": "c1"}', after="web_fetch\r\nread", facts='{"customer": ["c1"]}')
    assert "✓ passed" in page.text
    assert "after web_fetch read with the facts" in page.press("Keep as a contract term").text
    [kept] = stored(demo, "profiles", "support")["expect"]["calls"]
    assert (kept["after"], kept["facts"]) == (["web_fetch", "read"], {"customer": ["c1"]})


def test_the_resolve_view_and_a_tools_page_say_limits_and_after(viewer, guard):
    guard(CAREFUL, {"limits": [HOURLY]})
    said = {row.split()[0]: row for row in viewer.resolve("support").texts("#visible > ul > li")}
    assert "at most 3 calls" in said["refund"] and "careful" in said["web_fetch"]
    assert "careful" in said["send_email"] and "web_fetch" in said["send_email"]
    for tool, words in (("refund", "at most 3"), ("web_fetch", "starts it"), ("send_email", "It refuses")):
        assert words in viewer.get("/admin/projection/details/", id=tool).text


def test_profiles_that_differ_only_in_a_limit_or_an_after_differ_in_the_matrix(viewer, demo, guard):
    guard(CAREFUL | {"always": False}, {"name": "budget", "limits": [HOURLY], "always": False})
    demo.apply({"profiles": [{"name": "support", "context": {"guardrails": ["careful", "budget"]}}]})
    rows = viewer.get("/admin/matrix/export.csv", differ=1).html.splitlines()[1:]
    assert sorted(row[1] for row in csv.reader(rows)) == ["refund", "send_email", "web_fetch"]
    assert sum("direct (guarded by careful)" in row for row in rows) == 2


def test_an_approver_sees_the_facts_and_is_offered_no_exception_for_a_limit(editor, guard, call):
    guard({"limits": [HOURLY | {"max": 0, "action": "preview"}], "approvers": ["editor"]})
    page = editor.get(call(facts={"customer": "c42"}).approval.url)
    assert page.texts("#call dd") == ["1", '"c42"'] and "Where it runs" not in page.text
    assert "because of earlier calls" in page.texts("#lasting")[0]


def test_the_activity_shows_facts_to_editors_and_claims_no_change_for_a_limit(
    editor, viewer, service, demo, guard, call
):
    guard({"limits": [HOURLY | {"max": 1}]})
    demo.apply({"profiles": [{"name": "support", "record_arguments": True}]})
    assert call() and not call(facts={"customer": "c42"})
    service.recorder.close()
    for visitor in (editor, viewer):
        activity = visitor.get("/admin/activity/", profile="support", outcome="refused")
        decision = activity.follow("refund")
        assert ("c42" in activity.text, "c42" in decision.text) == (visitor is editor,) * 2
        assert "Past a limit" in activity.text and "in a run with no past" in decision.texts("#today")[0]
        assert "at most 1 call" in decision.texts("#then")[0]
