"""The activity on the pages. A viewer sees all of it but the values."""

import json

import pytest

from toolpolicy import ToolPolicyResolver
from toolpolicy.store.accounts import tokens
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


def test_a_runtimes_context_can_be_saved_as_a_profile(asked, editor, demo):
    what_if = editor.get("/admin/activity/").follow("web_search").follow("save it as a profile")
    what_if.press("Save as new", {"new_name": "seen"}).confirm()

    assert {"name": "seen", "context": {"modes": ["chat"], "agent": "coder"}} in demo.export()["profiles"]


def test_other_pages_say_what_was_refused_used_and_seen(asked, admin, database):
    tokens.create(Reader(database), "night")

    assert "Refused most often in the last 7 days workspace_read 1" in admin.get("/admin/").text
    assert "Last used" in admin.get("/admin/projection/details/", id="workspace_read").text
    assert admin.resolve(GUARDED).text.count("Last used") == 1
    assert "Last seen" in admin.get("/admin/tokens/").text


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
