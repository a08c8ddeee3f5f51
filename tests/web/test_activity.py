"""The activity on the pages. A viewer sees all of it but the values."""

import json
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from toolpolicy import ToolPolicyResolver
from toolpolicy.activity.question import Question
from toolpolicy.activity.recorded import RecordedDecision
from toolpolicy.store.accounts import tokens
from toolpolicy.store.activity.buffer import Batch
from toolpolicy.store.activity.totals import changing
from toolpolicy.store.activity.writing import store
from toolpolicy.store.reader import Reader

from ..store.outside import sql
from .test_every_page import crawl

GUARDED, RULES, VALUE = "guarded sandbox", "stay in the repo", "quarterly-figures"


@pytest.fixture
def asked(app, url):
    with ToolPolicyResolver(url, record=True, caller="night") as resolver:
        for path in (f"../{VALUE}", *(f"{VALUE}/{number}.md" for number in range(12))):
            resolver.check("workspace_read", profile=GUARDED, arguments={"path": path}, run="r1")
        resolver.check("web_search", {"modes": ["chat"], "agent": "coder"})


def watch_only(demo):
    demo.apply(
        {"guardrails": [demo.export()["guardrails"][0] | {"enforce": False}]}, force=True, message="Watch"
    )


def test_a_refusal_is_explained_as_of_its_revision_and_of_today(asked, editor, demo):
    watch_only(demo)
    page = editor.get("/admin/activity/", outcome="refused").follow("workspace_read")

    assert f"'../{VALUE}' does not" in page.texts("#then")[0]
    assert "Today's policy answers differently" in page.texts("#today")[0]
    assert page.follow("rules[0]").path == "/admin/guardrail/edit/"


def test_a_run_reads_in_order_and_the_chart_counts_it(asked, editor):
    assert editor.get("/admin/activity/", run="r1").texts(".decisions .tag")[:2] == ["✕ refused", "✓ allowed"]
    for query in (
        {"profile": GUARDED},
        {"tool": "workspace_read"},
        {"since": "1h", "run": "", "profile": GUARDED},
    ):
        assert editor.get("/admin/activity/", **query).texts("figcaption span")[:3] == [
            "12 allowed",
            "0 asked",
            "1 refused",
        ]


def plant(database, times, run=""):
    """An allowed call at each of the times. Its tool is named for its place in the list."""
    rows = [
        (
            RecordedDecision("night", run, Question(GUARDED, tool=f"t{n}"), 1, "allowed", "direct"),
            at.timestamp(),
            1,
        )
        for n, at in enumerate(times, 1)
    ]
    with changing(database) as connection:
        store(connection, Batch(rows, Counter(), 0))


def test_the_chart_counts_the_same_calls_as_the_list(editor, database):
    start = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(days=20)
    plant(database, [start + timedelta(minutes=20 * n) for n in range(9)])

    for since, until, calls in [(-9999, 30, 2), (-9999, 60, 4), (30, 9999, 7), (60, 9999, 6), (None, 90, 5)]:
        given = {"since": since, "until": until}
        query = {key: (start + timedelta(minutes=n)).isoformat() for key, n in given.items() if n is not None}
        page = editor.get("/admin/activity/", **query)
        assert (page.texts("figcaption span")[0], len(page.texts(".decisions li"))) == (
            f"{calls} allowed",
            calls,
        )


def test_a_long_run_opens_at_its_first_step(editor, database):
    start = datetime.now(UTC) - timedelta(days=40)
    plant(database, [start + timedelta(seconds=n // 7) for n in range(650)], run="long")

    first = editor.get("/admin/activity/", run="long")
    second = first.follow("More steps")
    third = second.follow("More steps")
    assert [tool for page in (first, second, third) for tool in page.texts(".decisions a code")] == [
        f"t{n}" for n in range(1, 651)
    ]
    assert "Steps 601 to 650 of 650" in third.text and "More steps" not in third.text
    assert "Steps 301 to 600" in third.follow("Previous steps").text
    assert "Steps 601 to 650" in editor.get("/admin/activity/", run="long", page="9" * 30).text


@pytest.mark.parametrize(
    ("times", "error"),
    [
        ({"since": "0001-01-01"}, None),
        ({"until": "0001-01-01"}, None),
        ({"since": "0001-01-01", "until": "0001-01-02"}, None),
        ({"since": "1969-12-31", "until": "9999-12-31T23:59:59.999999"}, None),
        ({"since": "9999-12-31T23:59:59.999999"}, None),
        ({"since": "700000d"}, None),
        ({"since": "0s", "until": "0s"}, None),
        ({"since": "0001-01-01T00:00+23:00"}, "since: "),
        ({"until": "9" * 30 + "d"}, "until: "),
        ({"since": "2026-02-30"}, "since: "),
        ({"since": "-1d"}, "since: "),
        ({"since": "1h", "until": "2h"}, None),
    ],
    ids=str,
)
def test_an_odd_time_gets_an_answer_or_a_clear_error(app, editor, database, cli, times, error):
    plant(database, [datetime.now(UTC)])
    bearer = {"Authorization": f"Bearer {tokens.create(Reader(database), 'reader', role='viewer')}"}
    flags = [f"--{key}={value}" for key, value in times.items()]

    pages = [editor.get(f"/admin/activity/{path}", **times).response for path in ("", "export")]
    reply = app.test_client().get("/api/v1/activity", query_string=times, headers=bearer)
    commands = [cli("activity", *words, *flags) for words in ([], ["erase"])]
    assert [found.status_code for found in (*pages, reply)] == [422 if error else 200] * 3
    assert [done.exit_code for done in commands] == [2 if error else 0] * 2
    if error:
        assert error in editor.get("/admin/activity/", **times).texts(".note.bad")[0]
        assert error in commands[0].stderr


def test_a_decisions_page_keeps_watching_guardrails_apart_and_shows_the_folders(url, demo, editor, viewer):
    watch_only(demo)
    with ToolPolicyResolver(url, record=True) as resolver:
        resolver.check("workspace_write", profile=GUARDED, arguments={"path": ".env"}, base="/a", cwd="/a/b")

    for visitor, folders in ((editor, ["/a", "/a/b"]), (viewer, [])):
        page = visitor.get("/admin/activity/").follow("workspace_write")
        assert page.texts(".facts code") == folders
        for export in ({}, {"jsonl": 1}):
            assert ("/a/b" in visitor.get("/admin/activity/export", **export).html) == bool(folders)
        assert f"only watched, and did not change the answer. Not met: {RULES} rules[0].never" in page.text
        assert page.texts("#then > .reasons li, #today > .reasons li") == []
        assert RULES in page.texts("#today .watched")[0]


def test_a_runtimes_context_can_be_saved_as_a_profile(asked, editor, demo):
    what_if = editor.get("/admin/activity/").follow("web_search").follow("save it as a profile")
    what_if.press("Save as new", {"new_name": "seen"}).confirm()

    assert {"name": "seen", "context": {"modes": ["chat"], "agent": "coder"}} in demo.export()["profiles"]


def test_other_pages_say_what_was_refused_and_used(asked, admin):
    assert "Refused most often in the last 7 days workspace_read 1" in admin.get("/admin/").text
    assert "Last used" in admin.get("/admin/projection/details/", id="workspace_read").text
    assert admin.resolve(GUARDED).text.count("Last used") == 1


def test_a_watching_guardrail_shows_what_it_would_have_refused_beside_enforce(app, url, demo, editor):
    watch_only(demo)
    with ToolPolicyResolver(url, record=True) as resolver:
        assert resolver.check("workspace_write", profile=GUARDED, arguments={"path": ".env"})

    page = editor.get("/admin/guardrail/details/", id=RULES)
    assert '{"path":".env"}' in page.text and "would have stopped" in editor.get("/admin/").text
    assert "1 of 1 calls would now be refused" in page.press("Enforce").text


def test_suggest_opens_an_ordinary_review(asked, editor, resolver):
    review = editor.resolve(GUARDED).press("Suggest")

    assert "12 allowed calls of 1 tool" in review.text and "loses workspace_edit" in review.text
    review.confirm()
    assert "workspace_edit" not in resolver.resolve(profile=GUARDED)


def test_a_change_that_moves_only_a_recorded_answer_stops_for_review(asked, editor):
    editor.get("/admin/agent/details/", id="coder").press("Delete").confirm()
    review = editor.get("/admin/agent/new/").press("Save", {"name": "coder"})

    assert "1 of 14 calls would now be ALLOWED" in review.text
    assert "Saved as revision" in editor.get("/admin/agent/new/").press("Save", {"name": "other"}).text


@pytest.mark.full
def test_a_viewer_never_sees_a_value(app, asked, viewer, editor, database, demo):
    pages = [page.response.text for _, page in crawl(viewer, "/admin/activity/?outcome=refused", 2)]
    loosened = {"guardrails": [{"name": RULES}]}

    def through_the_api(role):
        headers, api = (
            {"Authorization": f"Bearer {tokens.create(Reader(database), role, role=role)}"},
            app.test_client(),
        )
        replies = [
            api.get(f"/api/v1/{route}?profile={GUARDED}", headers=headers)
            for route in ("activity", "suggest")
        ]
        replies.append(
            api.post("/api/v1/apply", json={"document": loosened, "dry_run": True}, headers=headers)
        )
        assert replies[2].json["replay"]["changed"]
        return [VALUE in json.dumps(reply.json) for reply in replies]

    assert not [text for text in pages if VALUE in text] and len(pages) > 20
    assert (through_the_api("viewer"), through_the_api("editor")) == ([False] * 3, [True, False, True])
    assert VALUE in editor.get("/admin/activity/export", jsonl=1).response.text


def test_an_approved_call_is_not_taken_for_a_change_of_policy(editor, url):
    with ToolPolicyResolver(url, record=True) as resolver:
        resolver.admit("publish_post", profile="admin chat", approval="approved")
        resolver.admit("publish_post", profile="admin chat", can_ask=False)
    [(approved,)] = sql(url, "SELECT id FROM activity WHERE outcome = 'approved'")

    assert "Today's policy gives the same answer" in editor.get(f"/admin/activity/{approved}").text
    assert "Nobody to ask +1" in editor.get("/admin/activity/").text


def test_a_run_shows_a_requests_life_and_whose_word_an_answer_is(app, url, cli, viewer):
    context = {"modes": ["chat"], "access_level": "editor", "allow_only": ["publish_post"]}
    call = {"arguments": {"post_id": 1}, "run": "r2"}
    with ToolPolicyResolver(url, record=True) as resolver:
        id = resolver.admit("publish_post", context | {"approvers": ["leads"]}, **call).approval.id
        cli("approvals", "approve", id, "--author", "ana", "-m", VALUE)
        assert resolver.admit("publish_post", context | {"approvers": ["leads"]}, **call)
        assert resolver.admit("publish_post", context, **call, approval="approved", call="c")
        resolver.check("publish_post", context | {"approvers": ["leads"]}, **call)

    page = viewer.get("/admin/activity/", run="r2")
    assert page.texts(".decisions .tag") == ["? asked", "✓ approved", "✓ approved", "✕ refused"]
    assert "Runtime must use admit" in page.texts(".decisions li")[-1]
    unasked = viewer.get("/admin/activity/", run="r2", outcome="refused").follow("publish_post")
    assert "gives the same answer" in unasked.texts("#today")[0]
    life, _, word = page.texts(".life")
    assert re.fullmatch(rf"Request {id}: asked [^,]+, approved by ana [^,]+, used [^,]+", life)
    assert "runtime's word" in word and VALUE not in page.html
    assert page.follow(f"Request {id}").path == f"/admin/approvals/{id}"
    ran = viewer.get("/admin/activity/", run="r2", outcome="approved").follow("publish_post")
    assert "approved by ana" in ran.text and "gives the same answer" in ran.texts("#today")[0]
    assert '"by":"ana"' in viewer.get("/admin/activity/export", run="r2", jsonl=1).html
