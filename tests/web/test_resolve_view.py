import csv
import io
import json

import pytest

from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader

from ..data import shared

SANDBOX, NO_OPT_IN = "codebox sandbox", "codebox sandbox, no opt-in"


def hidden(page):
    rows = page.soup.select("#hidden .rows > li:has(.tool)")
    return {row.select_one(".tool code").text: [code.text for code in row.select(".code")] for row in rows}


def test_the_page_the_command_line_the_api_and_the_library_give_one_answer(
    app, editor, cli, resolver, database
):
    for name in ("github", "filesystem"):
        assert cli("import", shared(f"catalogs/{name}.json")).exit_code == 0
    context = {
        "context-modes": ["sandbox,chat"],
        "context-allow_list": "only",
        "context-allow_only": "*\nwrite_file",
    }
    page = editor.get("/admin/profile/new/").press("Save", {"name": "real sandbox", **context}).confirm()

    answer, why = resolver.resolve(profile="real sandbox"), resolver.explain(profile="real sandbox")
    assert "write_file" in answer and "get_me" in answer and "edit_file" not in answer
    assert page.visible == list(answer.names)
    assert hidden(page) == {name: [reason.code for reason in reasons] for name, reasons in why.hidden}
    assert json.loads(cli("resolve", "real sandbox", "--json").stdout) == answer.to_dict()
    headers = {"Authorization": f"Bearer {tokens.create(Reader(database), 'runtime')}"}
    assert (
        app.test_client().get("/api/v1/profiles/real sandbox/tools", headers=headers).json == answer.to_dict()
    )


def test_missing_required_tools_and_warnings_are_shown(viewer, demo):
    context = {"required_tools": ["send_newsletter"], "deny": ["workspace_wirte"]}
    demo.apply({"profiles": [{"name": "needy", "context": context}]})
    page = viewer.resolve("needy")
    assert (
        "Missing required tool: send_newsletter" in page.text
        and "did you mean 'workspace_write'" in page.text
    )


def test_a_reason_links_to_the_record_that_would_fix_it(editor, viewer):
    assert editor.resolve(SANDBOX).follow("Turn on enabled").texts("h1") == [
        "Edit ability site/send-newsletter"
    ]
    assert viewer.resolve(SANDBOX).follow("Turn on enabled").texts("h1") == ["Ability site/send-newsletter"]


def test_an_unknown_profile_is_a_page_with_the_nearest_name(viewer):
    page = viewer.resolve("codebox sandbx")
    assert page.status == 404 and "did you mean 'codebox sandbox'" in page.text


def test_tools_are_filtered_by_name_category_and_reason(viewer):
    page = viewer.resolve(SANDBOX)
    assert page.press("Filter", {"q": "files", "writes": "1"}).visible == [
        "workspace_edit",
        "workspace_write",
    ]
    assert page.press("Filter", {"q": "grep"}).visible == ["workspace_grep"]
    assert list(hidden(page.press("Filter", {"category": "git"}))) == [
        "workspace_git_commit",
        "workspace_git_push",
    ]
    assert list(hidden(page.press("Filter", {"reason": "disabled"}))) == ["send_newsletter"]


def test_a_what_if_shows_its_difference_without_saving_and_can_then_be_saved(editor, resolver):
    page = editor.resolve("admin chat").press("Show the answer", {"context-agent": "coder"})
    assert page.texts(".review .impact li") == [
        "admin chat loses github_merge_pull_request publish_post save_draft search_posts"
    ]
    assert resolver.resolve({}).revision == 1
    assert "search_posts" not in page.press("Filter", {"q": "search"}).visible

    assert page.press("Save as new", {"new_name": "coder chat"}).confirm().visible == page.visible
    assert page.press("Save as new", {"new_name": "Coder chat"}).status == 422
    assert page.press("Save to this profile").confirm().visible == page.visible
    assert list(resolver.resolve(profile="admin chat").names) == page.visible


def test_a_viewer_can_paste_a_context_from_a_log(viewer):
    pasted = '{"modes": ["sandbox", "chat"], "allow_only": ["workspace_write"], "tool_policy": null}'
    page = viewer.resolve(NO_OPT_IN).press("Show the answer", {"pasted": pasted})
    assert page.visible == ["report_progress", "workspace_write"]

    for mistake, cause in (
        ('{"mods": []}', "did you mean 'modes'"),
        ('{"agent": "codr"}', "did you mean 'coder'"),
    ):
        refused = page.press("Show the answer", {"pasted": mistake})
        assert cause in refused.texts("#field-pasted .problem")[0]
        assert refused.fields("Show the answer")["pasted"] == mistake


def test_a_what_if_too_large_for_a_link_still_works(editor, resolver):
    pasted = json.dumps({"allow_only": ["web_search", *(f"other_{n}" for n in range(1000))]})
    page = editor.resolve("admin chat").press("Show the answer", {"pasted": pasted})
    page.press("Save to this profile").confirm()
    assert (
        page.visible
        == list(resolver.resolve(profile="admin chat").names)
        == ["report_progress", "web_search"]
    )


@pytest.mark.parametrize(
    "format", ["names", "mcp", "openai", "openai-responses", "anthropic", "gemini", "codebox"]
)
def test_the_payload_is_exactly_what_a_runtime_gets(viewer, resolver, format):
    page = viewer.resolve(SANDBOX).follow("Payload").follow(format)
    assert json.loads(page.soup.select_one("#payload").text) == resolver.resolve(profile=SANDBOX).to(format)
    assert "This is an estimate" in page.text


def test_grant_and_hide_change_one_tool_through_the_review(editor):
    before = editor.resolve(NO_OPT_IN)
    review = before.press("Grant workspace_git_commit")
    assert review.texts(".impact li") == [f"{NO_OPT_IN} gains workspace_git_commit ✎ writes"]
    after = review.confirm()
    assert set(after.visible) ^ set(before.visible) == {"workspace_git_commit"}
    assert after.press("Hide workspace_git_commit").confirm().visible == before.visible


def test_a_block_that_is_not_the_profiles_has_no_grant_button(editor):
    [row] = editor.resolve(SANDBOX, q="newsletter").texts("#hidden .rows > li")
    assert "Not the profile's to grant" in row and "Grant" not in row


def test_a_locked_answer_refuses_a_newcomer_unless_the_contract_changes_too(editor, cli):
    page = editor.resolve("admin chat").press("Lock this answer").confirm()
    assert "holds, locked" in page.text
    refused = page.press("Grant workspace_write")
    assert "admin chat must never see workspace_write" in refused.text
    assert "workspace_write" in refused.press("Change the contract too").confirm().visible
    assert cli("test").exit_code == 0


def test_an_earlier_answer_is_one_link_from_its_revision(editor):
    editor.resolve("admin chat").press("Hide web_search").confirm()
    page = editor.get("/admin/history/1").follow("as of this revision").follow("admin chat")
    assert "web_search" in page.visible and not page.soup.select("[name=hide]")


def test_the_matrix_compares_two_profiles(viewer):
    page = viewer.get("/admin/matrix/").press(
        "Show", {"profile": [SANDBOX, NO_OPT_IN], "differ": "1", "writes": "1"}
    )
    assert page.texts(".matrix tbody tr") == [
        "workspace",
        "workspace_edit ✎ writes usable by 1 of 2 ✓ direct Not opted in +1",
        "workspace_write ✎ writes usable by 1 of 2 ✓ direct Not opted in +1",
    ]
    assert "context.allow_only" in page.texts(".diff")[0]


def test_the_csv_has_every_answer_and_no_cell_that_can_run_as_a_formula(viewer, demo, resolver):
    formulas = ["+1", "-1", '=HYPERLINK("x")', "@SUM(1)"]
    demo.apply({"profiles": [{"name": name} for name in formulas]})
    text = viewer.client.get("/admin/matrix/export.csv").data.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))

    assert list(rows[0])[2:6] == [f"'{name}" for name in formulas]
    why = resolver.explain(profile="admin chat")
    cells = {name: action for name, action, _ in why.visible} | {
        name: found[0].code for name, found in why.hidden
    }
    assert {row["tool"]: row["admin chat"] for row in rows} == cells


def test_a_records_page_shows_who_reaches_it_through_which_names(viewer, demo):
    demo.apply(
        {
            "projections": [
                {"name": "look_up", "ability": "web/search", "modes": ["pipeline"], "mandatory": True}
            ]
        }
    )
    page = viewer.get("/admin/ability/details/", id="web/search")
    assert "nightly pipeline, as look_up" in page.text and "admin chat, as web_search" in page.text
    assert "Revision 1" in page.text
    assert "nightly pipeline sees 14 tools" in viewer.get("/admin/agent/details/", id="release-bot").text
