import json

import pytest


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def test_a_renamed_profiles_history_has_what_it_lost_under_its_old_name(editor):
    editor.resolve("admin chat").press("Hide web_search").confirm()
    editor.edit("profile", "admin chat").press("Save", {"name": "desk"}).confirm()
    page = editor.get("/admin/history/", name="desk", tool="web_search")
    assert "admin chat loses web_search" in page.text


@pytest.mark.parametrize(("profiles", "listed", "more"), [(7, 7, []), (33, 30, ["And 3 more profiles"])])
def test_filtered_by_tool_every_profile_is_listed_or_counted(viewer, demo, profiles, listed, more):
    demo.apply({"profiles": [{"name": f"p{n}", "context": {"modes": ["chat"]}} for n in range(profiles)]})
    newest = viewer.get("/admin/history/", tool="web_search").soup.select_one(".rows > li")
    assert len(newest.select(".impact li")) == listed
    assert [link.get_text() for link in newest.select("p > a")] == more


@pytest.mark.parametrize(
    ("key", "typed", "meant"), [("name", "admin", "admin chat"), ("tool", "web_serch", "web_search")]
)
def test_a_name_that_nothing_has_had_leads_to_the_nearest(viewer, key, typed, meant):
    page = viewer.get("/admin/history/", **{key: typed})
    assert "No revision matches" in page.text
    assert "Revision 1" in page.follow(meant).text


def test_a_revert_with_a_reason_still_says_that_it_is_one(editor):
    editor.resolve("admin chat").press("Hide web_search").confirm()
    [newest, *_] = editor.get("/admin/history/2").press("Revert").confirm("We need it").texts(".rows > li")
    assert "reverts revision 2" in newest and "We need it" in newest
    assert editor.get("/admin/history/3").follow("reverts revision 2").texts("h1") == ["Revision 2"]


def test_a_token_is_told_from_a_user_of_the_same_name(app, editor, cli):
    secret = cli("token", "create", "editor", "--role", "editor").stdout.strip()
    editor.resolve("admin chat").press("Hide web_search").confirm()
    change = {"document": {"agents": [{"name": "new"}]}}
    app.test_client().post("/api/v1/apply", json=change, headers={"Authorization": f"Bearer {secret}"})

    by_token, by_user, _ = json.loads(cli("history", "--json").stdout)
    assert by_token["author"] == by_user["author"] == "editor"
    assert by_token["by_token"] is True and "by_token" not in by_user
    heads = [line for line in cli("history").stdout.splitlines() if line.startswith("Revision")]
    assert ["editor (token)" in head for head in heads] == [True, False, False]
    assert [editor.get(f"/admin/history/{n}").texts(".heading .tag") for n in (3, 2)] == [["token"], []]
    assert editor.get("/admin/history/").texts(".rows .tag") == ["token"]


def test_each_page_of_a_large_revision_counts_the_whole_of_it(viewer, demo):
    profiles = [{"name": f"p{n:03}", "context": {"modes": ["chat"]}} for n in range(60)]
    demo.apply({"agents": [{"name": f"a{n}"} for n in range(70)], "profiles": profiles})

    page, listed = viewer.get("/admin/history/2"), []
    for last in (50, 100, 130):
        assert page.texts("#tally li") == ["Create 70 agents", "Create 60 profiles"]
        assert f"to {last}." in page.text and not page.soup.select("details.changes")
        assert len(page.soup.select(".impact li")) == 50
        listed += page.texts("details.change > summary")
        page = page.follow("More records") if last < 130 else page
    assert len(set(listed)) == 130
    assert len(page.follow("More profiles").soup.select(".impact li")) == 10


def test_a_wider_limit_is_marked_as_a_risk_and_so_is_its_reverts_loss_of_an_after(editor, demo):
    def care(most, **more):
        limits = [{"tools": ["web_search"], "max": most, "per": "1h"}]
        return {"guardrails": [{"name": "budget", "always": True, "limits": limits}, {"name": "care"} | more]}

    demo.apply(care(5))
    demo.apply(care(9, always=True, after=["web_fetch"], preview=["web_search"]))
    page = editor.get("/admin/history/3")

    assert "admin chat has wider limits on web_search" in page.texts(".impact .danger")
    risks = " ".join(page.press("Revert").texts(".impact .danger"))
    assert "has wider rules, depending on what a run has called, on web_search" in risks
    assert "limits" not in risks
