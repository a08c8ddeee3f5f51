"""Slips of the hand, emergencies, and two operators at once."""

import json

import pytest
from playwright.sync_api import expect

from toolpolicy import Store

from ..server import Server
from .driving import follow, press, signed_in_page


@pytest.mark.full
def test_back_from_a_review_and_signing_in_again_elsewhere_keep_what_was_typed(page, server, store):
    page.goto("/admin/projection/edit/?id=web_search")
    page.get_by_label("Description").fill("Typed with care.")
    press(page, "Save")
    page.go_back()
    expect(page.get_by_label("Description")).to_have_value("Typed with care.")

    other = page.context.new_page()
    other.goto("/admin/")
    press(other, "Sign out")
    other.get_by_label("User name").fill("admin")
    other.get_by_label("Password").fill(server.environment["TOOLPOLICY_ADMIN_PASSWORD"])
    press(other, "Sign in")
    press(page, "Save")
    press(page, "Confirm and save")
    assert "Typed with care." in json.dumps(store.export())


@pytest.mark.full
def test_reloading_makes_no_second_token(page):
    follow(page, "Tokens")
    page.get_by_label("Name", exact=True).fill("once")
    press(page, "Make token")
    page.reload()

    expect(page.locator("main")).not_to_contain_text("already a token")


@pytest.mark.full
def test_an_emergency_takes_three_presses_on_a_phone(page, resolver):
    page.set_viewport_size({"width": 400, "height": 800})
    search = page.get_by_label("Go to a tool")
    search.fill("web_search")
    for control in (search, page.get_by_role("button", name="Disable"), page.get_by_label("Reason")):
        # A browser gives the focus when it first draws a page, which can be after the page has loaded.
        expect(control).to_be_focused()
        with page.expect_navigation():
            page.keyboard.press("Enter")

    assert [reason.code for reason in resolver.check("web_search", {"modes": ["chat"]}).reasons] == [
        "disabled"
    ]


@pytest.mark.full
def test_enter_in_a_list_fires_no_bulk_action(page, resolver):
    page.goto("/admin/projection/")
    page.locator("[name=rowid]").first.check()
    with page.expect_navigation():
        page.keyboard.press("Enter")

    expect(page.locator("h1")).to_contain_text("Projections")


@pytest.mark.full
def test_a_large_what_if_is_saved_whole(page, store):
    names = [f"tool_{number}_{number**7 % 10**12:x}" for number in range(900)]
    page.goto("/admin/resolve/?profile=admin chat")
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    page.locator("[name=pasted]").fill(json.dumps({"modes": ["chat"], "deny": names}))
    with page.expect_navigation():
        page.locator("[name=pasted]").evaluate("(box) => box.form.requestSubmit()")
    press(page, "Hide web_search")
    page.locator("[name=new_name]").fill("large")
    press(page, "Save as new")
    press(page, "Confirm and save")

    [saved] = [profile for profile in store.export()["profiles"] if profile["name"] == "large"]
    assert saved["context"]["deny"] == [*names, "web_search"]


def test_forms_that_are_saved_at_once_on_postgres_all_keep_their_edit(browser, postgres):
    url, tools = postgres.new_database(), ["github_comment", "save_draft", "publish_post"]
    with Server(url, "--demo", "--workers", "3") as server, Store(url) as store:
        pages = [signed_in_page(browser, server) for _ in tools]
        for page, tool in zip(pages, tools, strict=True):
            page.goto("/admin/profile/edit/?id=admin chat")
            page.get_by_role("button", name=f"Remove {tool}").click()
            press(page, "Save")
        for page in pages:
            page.get_by_role("button", name="Confirm and save").click(no_wait_after=True)
        for page in pages:  # whoever came later is shown the change again, as it now stands
            while "Saved as revision" not in page.locator("[role=status], [role=alert]").first.inner_text():
                press(page, "Confirm and save")
            page.context.close()

        assert store.export()["profiles"][0]["context"]["allow_only"] == ["*", "github_merge_pull_request"]
