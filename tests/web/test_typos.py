"""A search that finds nothing offers the nearest name."""

import pytest


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.mark.parametrize(
    ("source", "typed", "meant"),
    [("tools", "web_serch", ["web_search"]), ("profiles", "admn chat", ["admin chat"]), ("tools", "zzz", [])],
)
def test_a_box_suggests_the_nearest_name(viewer, source, typed, meant):
    found = viewer.client.get("/admin/suggest/", query_string={"source": source, "q": typed}).json
    assert found["names"] == meant


def test_the_top_search_leads_from_a_typo_to_the_tool(viewer):
    page = viewer.get("/admin/projection/find", tool_name="web_serch")
    assert "Did you mean web_search?" in page.text
    assert "web_search" in page.follow("web_search").texts("h1")[0]
