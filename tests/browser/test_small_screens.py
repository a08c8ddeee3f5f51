"""A phone's width, and a finger that taps twice."""

import pytest
from playwright.sync_api import expect

from .driving import press

pytestmark = pytest.mark.full

IS_UNCOVERED = """(element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def test_a_refused_override_shows_its_message_and_its_box(page):
    page.set_viewport_size({"width": 400, "height": 700})
    page.goto("/admin/resolve/?profile=codebox sandbox")
    press(page, "Hide workspace_write")
    press(page, "Override and save")

    for shown in (page.get_by_role("alert"), page.locator("#force"), page.get_by_label("Reason")):
        assert shown.evaluate(IS_UNCOVERED)


def test_long_names_push_no_column_out_of_view(page, store):
    def widths():
        for path in (
            "",
            "profile/",
            "agent/",
            "guardrail/",
            "projection/",
            "ability/",
        ):
            page.goto(f"/admin/{path}")
            yield path, page.locator("table").first.evaluate("(table) => table.offsetWidth")

    page.set_viewport_size({"width": 400, "height": 700})
    long, context = "w" * 60, {"agent": "w" * 150, "modes": ["w" * 60]}
    store.apply(
        {
            "abilities": [{"name": f"a/{long}", "category": long}],
            "projections": [{"name": long, "ability": f"a/{long}"}],
            "guardrails": [{"name": "w" * 150, "deny": [long]}],
            "agents": [{"name": "w" * 150, "description": long, "guardrails": ["w" * 150]}],
            "profiles": [{"name": "w" * 150, "context": context}],
        }
    )
    assert [(path, width) for path, width in widths() if width > 400] == []
    page.get_by_label("Select web/search").check()


def test_a_double_click_removes_one_chip_or_one_rule(page):
    for path, removers in (
        ("profile/edit/?id=admin chat", "#field-context-allow_only .entries button"),
        ("guardrail/edit/?id=stay in the repo", "[data-remove-row]"),
    ):
        page.goto(f"/admin/{path}")
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        count = page.locator(removers).count()
        page.locator(removers).first.dblclick()
        expect(page.locator(removers)).to_have_count(count - 1)
