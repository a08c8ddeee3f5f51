import pytest
from playwright.sync_api import expect

from ..web.test_forms import EVERYTHING
from .driving import follow, press


def row(page, section, tool):
    return page.locator(f"#{section} .rows > li").filter(has=page.get_by_role("link", name=tool, exact=True))


def test_taking_workspace_write_out_of_the_sandbox_hides_it_with_the_right_reasons(page, resolver):
    follow(page, "codebox sandbox")
    expect(page.locator(".answer")).to_contain_text("sandbox carries no tools")
    expect(row(page, "visible", "workspace_write")).to_contain_text("The allow list names it")
    assert resolver.check("workspace_write", profile="codebox sandbox")

    follow(page, "Edit profile")
    for field in ("context-allow_only", "context-tool_policy-tools", "expect-visible"):
        page.locator(f"#field-{field}").get_by_role("button", name="Remove workspace_write").click()
    press(page, "Save")
    expect(page.locator(".review")).to_contain_text("codebox sandbox loses workspace_write")
    press(page, "Confirm and save")

    reasons = ["not_opted_in", "run_policy", "allow_only", "autonomous_write"]
    expect(row(page, "hidden", "workspace_write").locator(".code")).to_have_text(reasons)
    assert not resolver.check(
        "workspace_write", profile="codebox sandbox"
    )  # in another process than the server


@pytest.mark.full
def test_a_contract_refuses_a_harmful_change_and_a_harmless_one_is_reviewed_found_and_reverted(
    page, resolver
):
    follow(page, "Projections")
    follow(page, "Edit workspace_write")
    page.get_by_label("chat", exact=True).uncheck()
    press(page, "Save")
    expect(page.locator(".review")).to_contain_text("codebox sandbox must see workspace_write. mode_mismatch")
    assert resolver.resolve({}).revision == 1

    follow(page, "Projections")
    follow(page, "Edit web_search")
    page.get_by_label("Requires opt-in", exact=True).check()
    press(page, "Save")
    page.get_by_label("Reason").fill("Searches cost money")
    press(page, "Confirm and save")
    assert "web_search" not in resolver.resolve(profile="admin chat")

    follow(page, "History")
    expect(page.locator(".rows > li").first).to_contain_text("Searches cost money")
    follow(page, "Revision 2")
    press(page, "Revert")
    expect(page.locator(".review")).to_contain_text("admin chat gains web_search")
    press(page, "Confirm and save")
    assert "web_search" in resolver.resolve(profile="admin chat")


@pytest.mark.full
def test_a_picker_works_by_keyboard_searches_on_the_server_and_takes_patterns(page, store):
    page.goto("/admin/profile/edit/?id=admin chat")
    field = page.locator("#field-context-deny")
    page.get_by_label("Never these tools").focus()
    page.keyboard.type("fetc")
    expect(field.locator("option")).to_have_count(1)  # focusing it has listed every tool
    expect(field.locator("option")).to_have_attribute("value", "web_fetch")
    for _ in "fetc":
        page.keyboard.press("Backspace")
    page.keyboard.type("github_*")
    expect(field.get_by_role("status")).to_have_text("This pattern matches 5 of today's tools.")
    page.keyboard.press("Enter")
    page.keyboard.type("mistake\n")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    page.keyboard.type("web_fetch")  # never entered, and still saved
    press(page, "Save")
    press(page, "Confirm and save")

    assert store.export()["profiles"][0]["context"]["deny"] == ["github_*", "web_fetch"]


@pytest.mark.full
def test_a_real_browser_sends_every_untouched_form_back_unchanged(page, store):
    store.apply(EVERYTHING)
    for kind, name in (
        ("ability", "odd/one"),
        ("projection", "odd_one"),
        ("agent", "busy"),
        ("profile", "odd"),
    ):
        page.goto(f"/admin/{kind}/edit/?id={name}")
        press(page, "Save")
        expect(page.locator(".note.good")).to_have_text("Nothing changed.")


def test_the_payload_is_copied_to_the_clipboard(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/admin/resolve/payload?profile=codebox sandbox&format=names")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert '"workspace_write"' in page.evaluate("navigator.clipboard.readText()")


@pytest.mark.full
def test_back_enter_and_a_double_click_store_nothing_unseen(page, store):
    page.goto("/admin/projection/edit/?id=web_search")
    follow(page, "History")
    store.apply({"projections": [{"name": "web_search", "ability": "web/search", "enabled": False}]})
    page.go_back()
    expect(page.get_by_label("Enabled", exact=True)).not_to_be_checked()

    page.get_by_label("Name", exact=True).fill("search_web")
    for _ in range(2):
        with page.expect_navigation():
            page.get_by_label("Name", exact=True).press("Enter")
        expect(page.locator(".review")).to_be_visible()
    page.get_by_role("button", name="Confirm and save").dblclick()
    expect(page.locator(".note.good")).to_have_text("Saved as revision 3.")
