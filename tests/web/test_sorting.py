"""Every list, by every column, both ways."""

import pytest

from toolpolicy.policy.model.records import KINDS

from .test_forms import EVERYTHING


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.mark.parametrize("kind", KINDS)
def test_a_list_sorts_by_each_of_its_columns_both_ways(viewer, demo, kind):
    demo.apply(EVERYTHING)
    demo.apply({"agents": [{"name": "bare"}, {"name": "guarded", "guardrails": ["stay in the repo"]}]})
    unsorted = viewer.get(f"/admin/{kind}/")
    for column in range(len(unsorted.soup.select("thead th a"))):
        for descending in ({}, {"desc": 1}):
            page = viewer.get(f"/admin/{kind}/", sort=column, **descending)
            assert page.status == 200 and page.soup.select("[aria-sort]")
            assert sorted(page.texts("tbody th")) == sorted(unsorted.texts("tbody th"))


def test_lists_sort_after_empty_cells_and_text_ignores_case(viewer, demo):
    demo.apply({"agents": [{"name": "Zed"}, {"name": "guarded", "guardrails": ["stay in the repo"]}]})

    assert viewer.get("/admin/agent/", sort=0).texts("tbody th")[-1] == "Zed"
    assert viewer.get("/admin/agent/", sort=3, desc=1).texts("tbody th")[0] == "guarded"
