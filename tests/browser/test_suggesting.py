"""Suggest, while the agent goes on working."""

from playwright.sync_api import expect

from toolpolicy import Store, ToolPolicyResolver

from .driving import press

PROFILE = {"name": "coder", "record_arguments": True, "context": {"modes": ["chat"]}}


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
