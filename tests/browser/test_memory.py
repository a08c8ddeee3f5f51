"""Budgets and the stop button, as an operator uses them."""

from playwright.sync_api import expect

from toolpolicy import ToolPolicyResolver

from .driving import follow, press
from .test_accessibility import faults

RUN = "ticket <42> & co"


def test_an_operator_adds_a_budget_sees_its_replay_watches_it_fill_and_stops_a_run(page, url, resolver):
    def fetch(agent):
        return agent.admit(
            "web_fetch", profile="admin chat", arguments={"url": "https://example.org"}, run=RUN
        )

    with ToolPolicyResolver(url, record=True) as recording:
        assert all(fetch(recording) for _ in range(5))

    page.goto("/admin/guardrail/new/")
    page.get_by_label("Name", exact=True).fill("fetch budget")
    page.get_by_label("Always").check()
    limits = page.locator("#field-limits")
    limits.get_by_text("Limits", exact=True).click()
    limits.get_by_label("Tools", exact=True).fill("web_fetch")
    limits.get_by_label("At most").fill("3")
    expect(limits).to_contain_text("Not a limit yet")
    limits.get_by_label("Counted for").select_option("run")
    expect(limits).to_contain_text("It allows at most 3 calls of web_fetch, for each run.")
    press(page, "Save")
    expect(page.locator(".review")).to_contain_text("starts at nothing")
    expect(page.locator(".review")).to_contain_text("would have refused 2 calls")
    press(page, "Confirm and save")

    page.goto("/admin/guardrail/details/?id=fetch budget")
    for used in range(3):
        expect(page.locator(".gauge")).to_contain_text(f"{used} of 3")
        assert fetch(resolver)
        page.reload()
    expect(page.get_by_role("meter", name="3 of 3 used")).to_have_js_property("value", 1)
    assert [reason.code for reason in fetch(resolver).reasons] == ["limit_reached"]

    follow(page, RUN)
    press(page, "Stop this run")
    expect(page.locator("#stop")).to_contain_text("Stopped by admin")
    assert [reason.code for reason in fetch(resolver).reasons] == ["run_stopped"]
    assert faults(page) == []
    press(page, "Resume this run")
    assert resolver.admit("web_search", profile="admin chat", arguments={}, run=RUN)
