"""What a what-if previewed is what is saved, whatever its size and whatever happens to its profile."""

import csv
import io
import json
import random

import pytest

from toolpolicy.policy.model.context import Context
from toolpolicy.web.admin.what_if import WhatIf

CHAT, SANDBOX = "admin chat", "codebox sandbox"
SIZES = {"short": 0, "compressed": 30, "too large for a URL": 1000}


def context_with(entries):
    """Random names, so that compression does not bring a large one within a URL."""
    noise = random.Random(1)
    required = [f"t{noise.getrandbits(64):x}" for _ in range(entries)]
    return {"modes": ["chat"], "deny": ["web_fetch", *required]}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture(params=SIZES)
def context(request):
    return context_with(SIZES[request.param])


@pytest.fixture
def page(editor, context):
    return editor.resolve(CHAT).press("Show the answer", {"pasted": json.dumps(context)})


def go(page, label):
    """Follow a link, which in a large what-if is a button."""
    buttons = [b for b in page.soup.select("button[formaction]") if b.get_text().strip() == label]
    if not buttons:
        return page.follow(label)
    target = buttons[0]["formaction"].partition("#")[0]
    return page.visitor.post(page.path + target if target[0] == "?" else target, page.fields(label))


def about(page):
    fields = page.fields("Save as new")
    return fields["profile"], fields["context"]


def stored(store, name):
    return next(p for p in store.export()["profiles"] if p["name"] == name)["context"]


def test_the_three_sizes_travel_in_three_ways():
    short, compressed, large = (WhatIf(Context.parse(context_with(size))) for size in SIZES.values())
    assert json.loads(short.text) == context_with(0)
    assert compressed.fits_a_url and not compressed.text.startswith("{")
    assert not large.fits_a_url


def test_an_edit_after_pasting_is_shown_and_saved(page, context, demo):
    deny = [*context["deny"], "web_search"]
    edited = page.press("Show the answer", {"context-deny": "\n".join(deny)})
    assert "web_search" in page.visible and "web_search" not in edited.visible
    assert edited.press("Save as new", {"new_name": "new"}).confirm().visible == edited.visible
    assert stored(demo, "new") == context | {"deny": deny}


def test_a_change_to_its_profile_does_not_get_into_a_what_if(page, context, editor, demo):
    editor.resolve(CHAT).press("Hide web_search").confirm()
    assert page.press("Filter").visible == page.visible
    page.press("Save as new", {"new_name": "new"}).confirm()
    assert stored(demo, "new") == context


@pytest.mark.full
@pytest.mark.parametrize(
    "wander",
    [
        lambda page: page,
        lambda page: page.press("Filter"),
        lambda page: page.press("Show the answer"),
        lambda page: go(go(page, CHAT), "The what-if"),
        lambda page: page.press("Hide workspace_read").press("Grant workspace_read"),
    ],
)
def test_saving_keeps_what_others_saved_to_the_profile_meanwhile(page, context, editor, demo, wander):
    editor.resolve(CHAT).press("Hide web_search").confirm()
    wander(page).press("Save to this profile").confirm()
    assert stored(demo, CHAT) == context | {"deny": ["web_search", *context["deny"]]}


def test_a_what_if_starts_when_the_profiles_page_was_opened(editor, admin, resolver):
    opened = editor.resolve(CHAT)
    admin.resolve(CHAT).press("Hide web_search").confirm()
    page = opened.press("Show the answer", {"context-deny": "web_fetch"})
    assert "The profile has changed since this what-if started" in page.text

    tried = page.press("Try it", {"tool": "web_fetch", "arguments": "{}"})
    tried.press("Save the what-if and keep this call").confirm()
    assert not {"web_search", "web_fetch"} & set(resolver.resolve(profile=CHAT).names)


def test_a_clash_with_the_profile_gives_a_what_if_with_both_edits(editor, admin, demo):
    page = editor.resolve(CHAT).press("Show the answer", {"context-access_level": "editor"})
    theirs = {"context-access_level": "author", "context-deny": "web_fetch"}
    admin.edit("profile", CHAT).press("Save", theirs).confirm()
    clash = page.press("Save to this profile")
    assert clash.status == 409 and "context.access_level (revision 2, by admin)" in clash.text

    clash.press("Save to this profile").confirm()
    assert stored(demo, CHAT).items() >= {"access_level": "editor", "deny": ["web_fetch"]}.items()


@pytest.mark.parametrize("is_locked", [True, False])
def test_a_what_if_that_breaks_the_contract_can_change_it_too(editor, is_locked):
    if is_locked:
        editor.resolve(SANDBOX).press("Lock this answer").confirm()
    page = editor.resolve(SANDBOX).press(
        "Show the answer", {"context-deny": "workspace_write\nworkspace_edit"}
    )
    refused = page.press("Grant workspace_git_push").press("Save to this profile")
    assert "would break a contract" in refused.text

    saved = refused.press("Change the contract too").confirm()
    assert "workspace_write" not in saved.visible and "workspace_git_push" in saved.visible
    assert saved.texts(".facts .tag.good") == ["✓ holds, locked" if is_locked else "✓ holds"]


def test_a_what_if_outlives_its_profile(page, context, editor, demo):
    editor.post("/admin/profile/delete/", {"id": CHAT}).confirm()
    orphan = page.press("Filter")
    assert orphan.visible == page.visible and "has been renamed or deleted" in orphan.text
    orphan.press("Save as new", {"new_name": "new"}).confirm()
    assert stored(demo, "new") == context


def test_a_taken_name_returns_to_the_what_if(page, context, demo):
    refused = page.press("Save as new", {"new_name": "Admin Chat"})
    assert refused.status == 422 and refused.texts("#unsaved .problem")
    assert refused.fields("Save as new")["new_name"] == "Admin Chat" and refused.visible == page.visible
    refused.press("Save as new", {"new_name": "new"}).confirm()
    assert stored(demo, "new") == context


def test_cancel_in_the_review_returns_to_the_what_if(page):
    back = go(page.press("Save to this profile"), "Cancel")
    assert about(back) == about(page)


def test_the_payload_and_the_filters_are_the_what_ifs(page, context, resolver):
    payload = go(go(page, "Payload"), "anthropic")
    assert json.loads(payload.soup.select_one("#payload").text) == resolver.resolve(context).to("anthropic")
    assert go(payload, "Back to the answer").visible == page.visible
    assert page.press("Filter", {"q": "web_*"}).visible == ["web_search"]


def test_compare_with_sets_the_what_if_beside_a_profile(page, context, resolver):
    matrix = go(page, CHAT)
    assert matrix.texts(".matrix thead th") == ["Tool", "The what-if", CHAT]
    differing = set(resolver.resolve(context).names) ^ set(resolver.resolve(profile=CHAT).names)
    assert set(matrix.texts(".matrix tbody code")) >= differing >= {"web_fetch"}

    narrowed = matrix.press("Show", {"q": "web_f*"})
    rows = csv.reader(io.StringIO(go(narrowed, "Export CSV").response.data.decode("utf-8-sig")))
    assert [row[1:] for row in rows] == [["tool", "The what-if", CHAT], ["web_fetch", "denied", "direct"]]
    assert about(go(matrix, "The what-if")) == about(page)


def test_grant_hide_and_the_fix_links_change_only_the_what_if(page, resolver):
    [fix] = page.soup.select("#hidden-denied .fix a")
    assert fix.text == "Remove 'web_fetch' from context.deny of this what-if."
    assert page.soup.select_one(f"#what-if {fix['href']}")
    assert not page.soup.select("#hidden a[href*='profile/edit']")

    changed = page.press("Grant web_fetch").press("Hide web_search")
    assert set(changed.visible) ^ set(page.visible) == {"web_fetch", "web_search"}
    assert resolver.resolve({}).revision == 1


def test_links_and_forms_that_hold_only_a_difference_still_work(editor, demo):
    before = stored(demo, CHAT)
    page = editor.resolve(CHAT, what_if='{"deny":["web_search"]}')
    assert set(editor.resolve(CHAT).visible) - set(page.visible) == {"web_search"}
    editor.post("/admin/shortcuts/keep", {"profile": CHAT, "what_if": '{"deny":["web_search"]}'}).confirm()
    assert stored(demo, CHAT) == before | {"deny": ["web_search"]}


def test_a_link_that_was_cut_short_is_refused(viewer):
    text = WhatIf(Context.parse(context_with(30))).text
    for broken in (text[:-4], text[:-7], "é", "[]"):
        page = viewer.resolve(CHAT, context=broken)
        assert page.status == 422 and "cut short" in page.text


def test_a_what_if_whose_agent_has_gone_can_be_mended(viewer):
    page = viewer.resolve(CHAT, context='{"modes": ["chat"], "agent": "codr", "deny": ["web_fetch"]}')
    assert page.status == 404 and "did you mean 'coder'" in page.text
    mended = page.press("Show the answer", {"context-agent": "coder"})
    assert "web_search" in mended.visible and "web_fetch" not in mended.visible
