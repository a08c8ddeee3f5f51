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
