"""Exceptions in the guardrail's form, and on the pages that show them."""

from datetime import UTC, datetime, timedelta

import pytest

from toolpolicy import ToolPolicyResolver

from ..store.outside import sql
from .test_forms import stored

GUARDRAIL, PROFILE = "stay in the repo", "guarded sandbox"
NEW = {"profiles": PROFILE, "tools": "shell", "also": "dbt *", "until": "2h", "reason": "Models"}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def added(editor, **changes):
    fields = {f"exceptions-1-{name}": value for name, value in (NEW | changes).items()}
    return editor.edit("guardrail", GUARDRAIL).press("Save", fields)


def exceptions(demo):
    return stored(demo, "guardrails", GUARDRAIL)["exceptions"]


def test_a_new_exception_is_reviewed_stored_and_shown(editor, demo):
    [old] = exceptions(demo)
    review = added(editor)
    until = review.fields("Confirm and save")["exceptions-1-until"]
    assert "has wider rules on shell" in review.text and "also allows 'dbt *'" in review.text
    review.confirm()

    new = {"profiles": [PROFILE], "tools": ["shell"], "also": ["dbt *"], "until": until, "reason": "Models"}
    assert exceptions(demo) == [old, new]
    assert "Reason: Models" in editor.get("/admin/").texts("#exceptions li")[0]
    for page in (
        editor.get("/admin/guardrail/details/", id=GUARDRAIL),
        editor.get("/admin/projection/details/", id="shell"),
        editor.get("/admin/history/2"),
        editor.resolve(PROFILE),
    ):
        assert "also allows 'dbt *'" in page.text and f"until {until[:10]}" in page.text


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"profiles": ""}, "name some profiles"),
        ({"runs": "all"}, "name some profiles"),
        ({"also": ""}, "list some patterns"),
        ({"effect": "lift"}, "list some patterns"),
        ({"until": "soon"}, "is not a date"),
        ({"until": "99999y"}, "is not a date"),
        ({"reason": ""}, "is required"),
        ({"profiles": "nobody"}, "nobody"),
    ],
)
def test_a_blank_or_a_mistake_never_means_more(editor, demo, changes, said):
    page = added(editor, **changes)

    assert said in " ".join(page.texts(".problem")) and len(exceptions(demo)) == 1


def test_an_edit_of_one_field_keeps_the_others(editor, demo):
    [old] = exceptions(demo)
    page = editor.edit("guardrail", GUARDRAIL)
    assert "Nothing changed" in page.press("Save").text

    page.press("Save", {"exceptions-0-until": "2999-01-01"}).confirm()
    assert exceptions(demo) == [old | {"until": "2999-01-01T00:00:00Z"}]
    review = editor.edit("guardrail", GUARDRAIL).press("Save", {"exceptions-0-until": ""})
    assert "will never end" in review.text and "has wider rules on shell" in review.text


def test_an_ended_exception_is_not_listed_as_open(editor):
    added(editor, until="2020-01-01").confirm()

    assert len(editor.get("/admin/").texts("#exceptions li")) == 1
    assert "ended 2020-01-01" in editor.get("/admin/guardrail/details/", id=GUARDRAIL).text


def test_a_what_if_keeps_its_profiles_exceptions(editor, demo):
    added(editor).confirm()
    context = '{"modes": ["chat"], "guardrails": ["stay in the repo"], "allow_only": ["shell"]}'

    assert "dbt *" in editor.resolve(PROFILE, context=context).text
    assert "dbt *" not in editor.resolve("", context=context).text


def test_a_decision_is_explained_with_the_exceptions_that_were_open_then(app, editor, url):
    added(editor).confirm()
    with ToolPolicyResolver(url, record=True, caller="test") as resolver:
        assert resolver.check("shell", profile=PROFILE, arguments={"command": "dbt run"})
    database, later = app.extensions["toolpolicy"].database, datetime.now(UTC) + timedelta(hours=3)
    database.now = lambda: later

    [(last,)] = sql(url, "SELECT max(id) FROM activity")
    page = editor.get(f"/admin/activity/{last}")
    assert page.texts("#then .reasons li") == [] and "answers differently" in page.text
