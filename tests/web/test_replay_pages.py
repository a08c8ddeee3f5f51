"""Pages that go by the activity: a watching guardrail's, Home, and the review of a suggestion."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy import ToolPolicyResolver
from toolpolicy.policy.model.records import Guardrail, Profile
from toolpolicy.store.reader import Reader
from toolpolicy.store.write import WriteOptions, write

from ..policy.policies import tools
from ..properties import scaled
from ..rules.strategies import calls, guardrails
from ..store.outside import sql
from .test_forms import stored

WATCHING = {"name": "g", "always": True, "enforce": False}
RULE = {"tools": ["a"], "arguments": ["x"], "only": ["ok"]}
REPLAY = "h3:-soup-contains(Replay) + .impact li, #replayed li"
POLICY = tools("a", "b", "c") | {"profiles": [{"name": "run", "record_arguments": True}]}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def record(app, url, demo):
    demo.apply(POLICY, prune=True)

    def record(calls):
        with ToolPolicyResolver(url, record=True) as resolver:
            return [resolver.check(tool, profile="run", arguments=given).action for tool, given in calls]

    return record


def reads(folder, count=12):
    return [("a", {"path": f"{folder}/{number}.py"}) for number in range(count)]


def test_a_watching_guardrails_page_is_the_replay_of_enforcing_it(editor, demo, record, url, database):
    seen = Counter()

    @settings(max_examples=scaled(15))
    @given(
        st.none() | guardrails,
        guardrails,
        st.lists(calls, min_size=1, max_size=8),
        st.booleans(),
        st.booleans(),
    )
    def check(then, now, traffic, keeps, renamed):
        policy = POLICY | {"profiles": [{"name": "run", "record_arguments": keeps}]}
        demo.apply(policy | {"guardrails": [WATCHING | then] if then else []}, prune=True)
        sql(url, "DELETE FROM activity")
        before = record(traffic)
        demo.apply({"guardrails": [WATCHING | now]})
        name, profile = ("h", "renamed") if renamed else ("g", "run")

        def rename(draft):
            draft.rename(Guardrail, {"g": name})
            draft.rename(Profile, {"run": profile})

        write(Reader(database), rename, WriteOptions())
        page = editor.get("/admin/guardrail/details/", id=name)
        review = page.press("Enforce")
        assert page.texts(REPLAY) == review.texts(REPLAY) != []

        review.confirm()
        with ToolPolicyResolver(url) as resolver:
            after = [resolver.check(tool, profile=profile, arguments=given).action for tool, given in traffic]
        really = sum(was != action for was, action in zip(before, after, strict=True))
        shown = sum(int(times.split()[0]) for times in page.texts("#replayed li a"))
        assert shown == really or (shown < really and not keeps and "is unknown" in page.text)
        seen.update(stopped=bool(shown))

    check()
    assert seen["stopped"]


def test_home_goes_by_the_watching_guardrails_as_they_are_now(viewer, demo, record):
    demo.apply({"guardrails": [WATCHING | {"rules": [RULE]}]})
    record([("a", {"x": "ok"}), ("a", {"x": "private"})])
    home = viewer.get("/admin/")
    assert "1 of 2 calls would now be refused" in home.texts("#watching")[0]
    page = viewer.get(home.soup.select_one("#watching a")["href"])
    assert "1 of 2 calls would now be refused" in page.text and "private" not in page.html

    demo.apply({"guardrails": [WATCHING | {"rules": [RULE | {"only": ["ok", "private"]}]}]})
    assert "None of the 2 calls" in viewer.get("/admin/").texts("#watching")[0]
    demo.apply({"guardrails": [WATCHING | {"enforce": True, "rules": [RULE]}]})
    assert not viewer.get("/admin/").texts("#watching")


def test_a_suggestion_is_stored_as_it_was_shown_and_only_once(editor, demo, record):
    record(reads("/work/shop"))
    review = editor.resolve("run").press("Suggest")
    record([*reads("/work/other"), ("b", {})])

    assert "Saved as revision" in review.confirm().text
    assert stored(demo, "profiles", "run")["context"]["allow_only"] == ["a"]
    assert stored(demo, "guardrails", "run (suggested)")["rules"][0]["only"] == ["/work/shop"]
    assert "Nothing changed" in review.confirm().text


def test_a_colleagues_edit_during_the_review_of_a_suggestion_is_shown_and_kept(editor, demo, record):
    record(reads("/work/shop"))
    review = editor.resolve("run").press("Suggest")
    demo.apply({"profiles": [POLICY["profiles"][0] | {"context": {"deny": ["c"]}}]})

    again = review.confirm()
    assert "has changed since the last review" in again.text and "12 allowed calls" in again.text
    again.confirm()
    context = stored(demo, "profiles", "run")["context"]
    assert (context["deny"], context["allow_only"]) == (["c"], ["a"])


def test_with_nothing_more_to_narrow_suggest_says_why(editor, record):
    record(reads("/work/shop"))
    editor.resolve("run").press("Suggest").confirm()
    record([("a", {"path": "/etc/passwd"})])

    page = editor.resolve("run").press("Suggest")
    assert page.texts("h1") == ["Nothing more to narrow in run"]
    assert "Nothing is learnt from 1 call of a" in page.text


def test_a_watching_guardrails_page_names_the_tools_that_a_codebox_runtime_would_lose(editor, demo, record):
    demo.apply(
        {"profiles": [{"name": "box", "format": "codebox"}], "guardrails": [WATCHING | {"rules": [RULE]}]}
    )
    page = editor.get("/admin/guardrail/details/", id="g")
    [caution] = page.texts("#watching .note li")
    assert "'box' is delivered as codebox" in caution and caution.endswith("not be able to use a.")
    assert caution in page.press("Enforce").text


def test_a_codebox_profile_is_suggested_no_rule_and_is_told_why(editor, demo, record):
    demo.apply({"profiles": [POLICY["profiles"][0] | {"format": "codebox"}]})
    assert "A codebox runtime does not ask about calls" in editor.resolve("run").press("Suggest").text
    record(reads("/work/shop"))

    review = editor.resolve("run").press("Suggest")
    assert "No rule is suggested: a codebox runtime cannot enforce one" in review.text
    review.confirm()
    assert stored(demo, "profiles", "run")["context"] == {"allow_only": ["a"]}


def test_a_review_is_confirmed_only_by_the_user_to_whom_it_was_shown(editor, admin, demo, record):
    record(reads("/work/shop"))
    review = editor.resolve("run").press("Suggest")
    form = {field["name"]: field.get("value", "") for field in review.soup.select("main form [name]")}
    form["csrf_token"] = "from before the cookie changed"

    refused = admin.client.post("/admin/shortcuts/suggest", data=form)
    assert refused.status_code == 403 and "shown to another user" in refused.text
    assert "/work/shop" not in refused.text


def test_a_decisions_page_and_the_filter_follow_a_rename(viewer, record, database):
    record([("a", {})])
    write(Reader(database), lambda draft: draft.rename(Profile, {"run": "job"}), WriteOptions())

    listed = viewer.get("/admin/activity/", profile="run")
    assert listed.texts("[name=profile] [selected]") == ["run"]
    page = viewer.get(listed.soup.select_one(".decisions a")["href"])
    assert "then called run" in page.text and "gives the same answer" in page.texts("#today")[0]
