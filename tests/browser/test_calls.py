"""Guardrails and activity, as an operator uses them."""

import re

import pytest
from playwright.sync_api import expect

from .driving import follow, press


@pytest.mark.full
def test_an_operator_adds_a_rule_keeps_a_call_and_is_refused_the_edit_that_would_let_it_through(
    page, resolver
):
    page.goto("/admin/guardrail/new/")
    page.get_by_label("Name", exact=True).fill("docs only")
    page.get_by_label("Always").check()
    page.locator("#field-rules").get_by_label("Tools", exact=True).fill("web_fetch")
    page.get_by_label("Arguments", exact=True).fill("url")
    page.get_by_label("Kind of value").select_option("url")
    page.get_by_label("Only", exact=True).fill("docs.example.com")
    expect(page.locator("main")).to_contain_text("The argument 'url' must")
    press(page, "Save")
    expect(page.locator(".review")).to_contain_text("admin chat has narrower rules on web_fetch")
    press(page, "Confirm and save")

    page.goto("/admin/resolve/?profile=admin chat")
    follow(page, "Try a call of web_fetch")
    page.locator("#try").get_by_label("Arguments").fill('{"url": "https://example.org"}')
    press(page, "Try it")
    expect(page.locator("#try")).to_contain_text("The guardrail 'docs only' refuses this call")
    press(page, "Keep as a contract term")

    page.goto("/admin/guardrail/edit/?id=docs only")
    page.get_by_label("Only", exact=True).first.fill("docs.example.com\nexample.org")
    press(page, "Save")
    expect(page.locator(".review")).to_contain_text("Refused: this change would break a contract")
    expect(page.locator(".review .danger").first).to_contain_text("has wider rules on web_fetch")
    assert not resolver.check("web_fetch", profile="admin chat", arguments={"url": "example.org"})


@pytest.mark.full
def test_an_operator_finds_a_refusal_grants_the_tool_and_sees_the_call_in_the_replay(page, resolver):
    follow(page, "Activity")
    page.locator("[name=outcome]").select_option("refused")
    page.locator("[name=profile]").select_option("codebox sandbox")
    page.get_by_label("Since").fill("12h")
    press(page, "Filter")
    follow(page, "web_search")
    expect(page.locator("#then")).to_contain_text("The allow list does not include 'web_search'")

    press(page, "Grant web_search")
    expect(page.locator(".review .danger").first).to_contain_text(
        re.compile(r"2 of \d+ calls would now be ALLOWED")
    )
    expect(page.locator("#replayed")).to_contain_text("web_search")
    assert not resolver.check("web_search", profile="codebox sandbox")
    press(page, "Confirm and save")
    assert resolver.check("web_search", profile="codebox sandbox")


@pytest.mark.full
def test_a_rule_with_many_patterns_and_files_is_said_back_as_it_is_typed(page):
    page.goto("/admin/guardrail/edit/?id=stay in the repo")
    row = page.locator("#field-rules details.row").nth(1)
    row.locator("summary").first.click()
    row.get_by_label("Only", exact=True).fill("\n".join(f"a-long-program-name-{n} *" for n in range(400)))
    row.get_by_text("Files that the command may touch").click()
    row.get_by_label("Only these files").fill("/data")

    expect(row.locator(".sentence")).to_contain_text("and 398 more; files only '/data'")
    expect(row.get_by_label("But for", exact=True)).to_be_hidden()
