"""Suggest, while the agent goes on working."""

import pytest
from playwright.sync_api import expect

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.store.accounts import users

from ..server import PASSWORD
from ..store.outside import sql
from .driving import press, sign_in

PROFILE = {"name": "coder", "record_arguments": True, "context": {"modes": ["chat"]}}


@pytest.mark.full
def test_a_suggestion_is_confirmed_under_live_traffic_and_stored_as_it_was_shown(page, url):
    def work(*calls):
        with ToolPolicyResolver(url, record=True) as agent:
            assert all(agent.admit(tool, profile="coder", arguments=given) for tool, given in calls)

    def fetches(host):
        return [("web_fetch", {"url": f"https://{host}/{number}"}) for number in range(12)]

    with Store(url) as store:
        store.apply({"profiles": [PROFILE]})
        work(*fetches("docs.example.org"))
        page.goto("/admin/resolve/?profile=coder")
        press(page, "Suggest")
        expect(page.locator("main")).to_contain_text("web_fetch, from 12 values")

        # These would give another count, another rule and another list of tools.
        work(*fetches("other.example.org"), ("web_search", {"query": "news"}))
        press(page, "Confirm and save")
        expect(page.locator("main")).to_contain_text("Saved as revision")
        policy = store.export()

    [guardrail] = (found for found in policy["guardrails"] if found["name"] == "coder (suggested)")
    [context] = (found["context"] for found in policy["profiles"] if found["name"] == "coder")
    assert [rule["only"] for rule in guardrail["rules"]] == [["docs.example.org"]]
    assert guardrail["description"] == "Suggested from 12 calls of coder."
    assert "web_fetch" in context["allow_only"] and "web_search" not in context["allow_only"]


@pytest.mark.full
@pytest.mark.parametrize("next_user", ["admin", "editor", "viewer"])
def test_a_suggestion_outlives_a_lapsed_sign_in_for_its_own_user_only(page, url, database, store, next_user):
    for role in {next_user} - {"admin"}:
        users.add(database, role, PASSWORD, role)
    store.apply({"profiles": [PROFILE]})
    with ToolPolicyResolver(url, record=True) as agent:
        for number in range(12):
            agent.admit("web_fetch", profile="coder", arguments={"url": f"https://private.test/{number}"})
    tab = page.context.new_page()  # its console reports the error pages' statuses
    tab.goto("/admin/resolve/?profile=coder")
    press(tab, "Suggest")
    sql(url, "DELETE FROM sign_ins")
    press(tab, "Confirm and save")
    expect(tab.get_by_role("button", name="Go back")).to_have_count(0)  # the browser could not show it

    page.goto("/login")
    sign_in(page, next_user)
    press(tab, "Send again")
    is_own = next_user == "admin"
    expect(tab.locator("main")).to_contain_text("Saved as revision" if is_own else "Nothing was changed")
    assert ("private.test" in str(store.export())) == is_own
    assert is_own or "private.test" not in tab.content() + tab.evaluate("JSON.stringify(sessionStorage)")
