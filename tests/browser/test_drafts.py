"""What was typed comes back to its own form and its own user, and a stale page undoes nobody's work."""

import json

import pytest
from playwright.sync_api import Error, expect

from toolpolicy.store.accounts import users

from ..server import PASSWORD
from ..store.outside import sql
from .driving import follow, press, sign_in

pytestmark = pytest.mark.full

CHAT = "/admin/resolve/?profile=admin chat"
WEB_SEARCH = "/admin/projection/edit/?id=web_search"


@pytest.fixture
def tab(page):
    """A tab whose console may report an error page's status. A script's error still fails the test."""
    tab, faults = page.context.new_page(), []
    tab.on("pageerror", faults.append)
    yield tab
    assert faults == []


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")


def named(store, section, name):
    return next(record for record in store.export()[section] if record["name"] == name)


def drafts(page):
    return page.evaluate("Object.keys(sessionStorage).filter((key) => key.startsWith('draft'))")


def test_go_back_after_a_lapsed_sign_in_ends_at_what_was_typed(tab, url, store):
    tab.goto(WEB_SEARCH)
    tab.get_by_label("Description").fill("Typed with care.")
    sql(url, "DELETE FROM sign_ins")
    press(tab, "Save")
    press(tab, "Go back")
    sign_in(tab)
    expect(tab.get_by_label("Description")).to_have_value("Typed with care.")

    press(tab, "Save")
    press(tab, "Confirm and save")
    assert named(store, "projections", "web_search")["description"] == "Typed with care."
    assert drafts(tab) == []


def test_a_draft_brings_back_rows_and_chips_and_keeps_a_colleagues_edit(page, store):
    page.goto("/admin/guardrail/edit/?id=stay in the repo")
    before = named(store, "guardrails", "stay in the repo")
    unfold(page)
    page.get_by_role("button", name="Remove this rule").first.click()
    page.get_by_role("button", name="Add a rule").click()
    rules = page.locator("#field-rules")
    rules.get_by_label("Tools", exact=True).last.fill("web_search")
    rules.get_by_label("Arguments", exact=True).last.fill("query")
    page.get_by_label("Never", exact=True).last.fill("secret")
    follow(page, "History")
    store.apply({"guardrails": [before | {"description": "A colleague's."}]})
    page.go_back()
    expect(page.locator(".sentence").last).to_contain_text("'query'")
    press(page, "Save")
    page.locator("#force").check()
    page.locator("#reason").fill("The first rule is in a contract")
    press(page, "Override and save")

    saved = named(store, "guardrails", "stay in the repo")
    assert saved["description"] == "A colleague's." and saved["rules"][:-1] == before["rules"][1:]
    assert saved["rules"][-1].items() >= {"tools": ["web_search"], "never": ["secret"]}.items()


def test_a_form_that_is_opened_anew_is_fresh_and_offers_its_draft(page):
    page.goto(WEB_SEARCH)
    page.get_by_label("Description").fill("Abandoned.")
    page.goto("/admin/projection/edit/?id=web_fetch")
    expect(page.locator("form .note")).to_have_count(0)
    page.goto(WEB_SEARCH)
    expect(page.get_by_label("Description")).to_have_value("")

    press(page, "Bring it back")
    expect(page.get_by_label("Description")).to_have_value("Abandoned.")
    press(page, "Start afresh")
    expect(page.get_by_label("Description")).to_have_value("")


def test_try_a_call_and_what_if_each_keep_their_own_typing(page):
    page.goto(CHAT)
    unfold(page)
    page.get_by_label("Tool to call").fill("web_search")
    page.get_by_label("Never these tools").fill("web_fetch")
    page.reload()
    expect(page.get_by_label("Tool to call")).to_have_value("web_search")
    expect(page.locator("#what-if").get_by_role("button", name="Remove web_fetch")).to_be_visible()

    press(page, "Try it")
    follow(page, "Matrix")
    page.go_back()
    expect(page.locator("#try-result")).to_contain_text("The call is allowed.")
    expect(page.locator("#what-if button.primary")).to_have_text("Show the answer")


def test_back_returns_to_a_large_what_if(page):
    names = [f"tool_{number}_{number**7 % 10**12:x}" for number in range(900)]
    page.goto(CHAT)
    unfold(page)
    page.locator("[name=pasted]").fill(json.dumps({"modes": ["chat"], "deny": ["web_search", *names]}))
    press(page, "Show the answer")
    for leave in ("Payload", "Save to this profile"):
        press(page, leave)
        page.go_back()
        expect(page.locator("#unsaved")).to_contain_text("too large for a URL")


@pytest.mark.parametrize("signs_out", [True, False])
def test_whoever_signs_in_next_sees_nothing_of_the_last_users_pages(tab, url, database, signs_out):
    users.add(database, "vic", PASSWORD, "viewer")
    tab.goto(CHAT)
    unfold(tab)
    tab.get_by_label("Tool to call").fill("web_search")
    tab.locator("#try-arguments").fill('{"query": "confidential"}')
    press(tab, "Try it")
    tab.goto(WEB_SEARCH)
    tab.get_by_label("Description").fill("confidential")
    press(tab, "Save")
    tab.goto("/admin/")
    if signs_out:
        press(tab, "Sign out")
    else:
        sql(url, "DELETE FROM sign_ins")
        tab.goto("/admin/history/")
    sign_in(tab, "vic")

    assert drafts(tab) == []
    visited = []
    for _ in range(tab.evaluate("history.length") - 2):
        try:
            tab.go_back()
        except Error as error:  # the browser will not show the call that was tried
            assert "ERR_CACHE_MISS" in error.message
            break
        assert "confidential" not in tab.content() and tab.locator("#review").count() == 0
        visited.append(tab.url)
    assert sum(address.endswith(WEB_SEARCH) for address in visited) == 2  # the review and its form


def test_a_conflict_is_said_again_after_a_reload_and_after_back(tab, store):
    tab.goto(WEB_SEARCH)
    tab.get_by_label("Description").fill("Mine.")
    store.apply({"projections": [named(store, "projections", "web_search") | {"description": "Theirs."}]})
    press(tab, "Save")
    tab.reload()
    expect(tab.get_by_role("alert")).to_contain_text("someone else changed this projection")

    tab.go_back()
    expect(tab.get_by_label("Description")).to_have_value("Mine.")
    press(tab, "Save")
    expect(tab.get_by_role("alert")).to_contain_text("someone else changed this projection")
    assert named(store, "projections", "web_search")["description"] == "Theirs."


def test_a_stale_what_if_keeps_a_colleagues_deny(page, tab, store):
    page.goto(CHAT)
    tab.goto(CHAT)
    press(tab, "Hide web_search")
    press(tab, "Confirm and save")
    unfold(page)
    page.get_by_label("Never these tools").fill("web_fetch")
    press(page, "Show the answer")
    press(page, "Save to this profile")
    press(page, "Confirm and save")

    assert named(store, "profiles", "admin chat")["context"]["deny"] == ["web_search", "web_fetch"]


def test_a_stale_user_page_does_not_restore_a_role(page, database):
    users.add(database, "eve", PASSWORD, "admin")
    page.goto("/admin/users/edit?name=eve")
    users.set_role(database, "eve", "viewer")
    page.get_by_label("New password").fill("another password")
    press(page, "Save")

    assert users.User("eve", "viewer") in users.list_all(database)


def test_a_rejection_has_who_and_why_and_outlives_the_review_of_an_import(page):
    def review(description):
        page.goto("/admin/import/")
        page.get_by_label("Or paste it").fill(json.dumps([{"name": "peek", "description": description}]))
        page.get_by_label("Source", exact=True).fill("notes")
        press(page, "Review the import")

    for description in ("Old.", "New."):
        review(description)
        press(page, "Confirm and save")
    page.get_by_label("Reason for rejecting").fill("It reads mail")
    press(page, "Reject")
    review("Old.")
    expect(page.locator("main")).to_contain_text("It was rejected by admin")

    page.goto("/admin/waiting/")
    expect(page.locator(".card .note")).to_contain_text("It reads mail")
