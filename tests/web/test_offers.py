"""The panel on Activity that offers patterns, and the same over the API."""

import pytest

from toolpolicy import ToolPolicyResolver
from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader

from ..activity.test_offers import LISTED, policy
from .test_forms import stored


@pytest.fixture(autouse=True)
def asked(app, url, demo):
    demo.apply(policy(LISTED), prune=True)
    with ToolPolicyResolver(url, record=True) as resolver:
        for profile, command in [("run", "git add . && git commit -m '<b>'")] * 3 + [
            ("other", "dbt run")
        ] * 2:
            resolver.check("shell", profile=profile, arguments={"command": command}, base="/work/shop")


def test_one_press_leads_to_the_review_of_an_exception(editor, demo):
    page = editor.get("/admin/activity/", profile="run")
    [row] = page.texts("#offers li")
    assert "3 saved" in row and "git add * and git commit *" in row and "<b>" in row

    review = page.press("Review")
    assert "3 of 5 calls would now be ALLOWED" in review.text
    assert "exceptions" not in stored(demo, "guardrails", "coding")
    after = review.confirm()
    assert "Saved as revision" in after.text and not after.texts("#offers")
    [exception] = stored(demo, "guardrails", "coding")["exceptions"]
    assert (exception["profiles"], exception["also"]) == (["run"], ["git add *", "git commit *"])
    assert "Nothing changed" in review.confirm().text


def test_a_row_whose_profile_has_gone_stores_nothing(editor, demo):
    page = editor.get("/admin/activity/", profile="other")
    gone = policy(LISTED)
    demo.apply(gone | {"profiles": gone["profiles"][:1]}, prune=True)
    assert "no profile named 'other'" in page.press("Review").text
    assert "exceptions" not in stored(demo, "guardrails", "coding")


def test_a_viewer_is_shown_no_pattern(app, viewer, editor, database):
    assert len(editor.get("/admin/activity/").texts("#offers li")) == 2
    assert "dbt" not in viewer.get("/admin/activity/").text
    for role, status in (("viewer", 403), ("editor", 200)):
        headers = {"Authorization": f"Bearer {tokens.create(Reader(database), f'{role} token', role=role)}"}
        reply = app.test_client().get("/api/v1/asked", headers=headers)
        assert (reply.status_code, "dbt run *" in reply.text) == (status, status == 200)
