"""The home page, the resolve view and the matrix on a phone."""

import pytest

pytestmark = pytest.mark.full

LONG = "w" * 150
CUT_OFF = "(one) => one.scrollWidth - one.clientWidth"


def test_long_names_leave_an_answer_and_a_comparison_on_the_screen(page, store):
    run = {"name": "run", "context": {"agent": LONG, "guardrails": [LONG]}}
    store.apply({"guardrails": [{"name": LONG}], "agents": [{"name": LONG}], "profiles": [run]})
    store.apply({"profiles": [{"name": LONG}]})
    page.set_viewport_size({"width": 400, "height": 700})

    page.goto("/admin/")
    assert page.locator(".scroll").first.evaluate(CUT_OFF) == 0
    page.goto("/admin/resolve/?profile=run")
    assert page.locator("html").evaluate(CUT_OFF) == 0
    page.goto("/admin/matrix/?profile=run&profile=guarded sandbox")
    assert page.locator(".scroll.pinned").evaluate(CUT_OFF) == 0
