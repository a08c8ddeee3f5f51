"""The operators' three questions, each answered in three clicks from the home page, on real catalogs."""

import pytest
from playwright.sync_api import expect

from ..data import CATALOGS, shared
from .driving import follow, press


@pytest.fixture
def home(page, cli, store):
    for name in CATALOGS:
        assert cli("import", shared(f"catalogs/{name}.json")).exit_code == 0
    grants = {
        "file editor": ["write_file", "edit_file"],
        "file reader": [],
        "github maintainer": ["push_files", "merge_pull_request"],
        "cluster operator": ["pods_delete"],
        "committer": ["git_commit"],
        "charts": ["generate_bar_chart"],
    }
    contexts = {name: {"modes": ["chat"], "allow_only": ["*", *tools]} for name, tools in grants.items()}
    store.apply({"profiles": [{"name": name, "context": context} for name, context in contexts.items()]})
    page.goto("/")
    expect(page.locator("tbody tr")).to_have_count(12)
    return page


def test_the_three_questions(home):
    # Why can't my agent edit files?
    follow(home, "file reader")
    home.get_by_role("searchbox", name="Find a tool").click()
    home.keyboard.type("edit file")
    press(home, "Filter")
    row = home.locator("#hidden .rows > li").filter(
        has=home.get_by_role("link", name="edit_file", exact=True)
    )
    expect(row).to_contain_text("It is opt-in, and no allow list names 'edit_file'.")
    expect(row.get_by_role("button", name="Grant edit_file")).to_be_visible()

    # Who can push to git?
    home.goto("/")
    home.get_by_label("Who can use a tool?").click()
    home.keyboard.type("git push")
    press(home, "Find")
    profiles = home.locator(".matrix thead th").all_inner_texts()[1:]
    for tool, who in (("push_files", ["github maintainer"]), ("workspace_git_push", ["nightly pipeline"])):
        row = home.locator(".matrix tr").filter(has=home.get_by_role("link", name=tool, exact=True))
        cells = row.locator("td").all_inner_texts()
        assert [name for name, cell in zip(profiles, cells, strict=True) if "direct" in cell] == who

    # What is different about this profile?
    home.goto("/")
    follow(home, "file editor")
    home.get_by_text("Compare with…").click()
    follow(home, "file reader")
    expect(home.locator(".matrix tbody th code")).to_have_text(["edit_file", "write_file"])
