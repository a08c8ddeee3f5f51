"""Two people with a form for the same record."""

from toolpolicy.store.accounts import users

from .test_forms import stored


def test_a_form_is_merged_with_what_was_stored_after_it_was_opened(editor, admin, demo):
    mine = editor.edit("agent", "coder")
    theirs = {
        "tool_policy-categories": "research",
        "tool_policy-tools": "github_merge_pull_request\nweb_fetch",
    }
    admin.edit("agent", "coder").press("Save", theirs).confirm()
    mine.press("Save", {"description": "Mine", "tool_policy-tools": "web_search"}).confirm()

    agent = stored(demo, "agents", "coder")
    assert agent["description"] == "Mine"
    assert agent["tool_policy"] == {
        "mode": "deny",
        "tools": ["web_fetch", "web_search"],
        "categories": ["research"],
    }


def test_removing_a_tool_that_someone_has_renamed_removes_it(editor, admin, resolver):
    mine = editor.edit("profile", "admin chat")
    admin.edit("projection", "publish_post").press("Save", {"name": "go_live"}).confirm()
    listed = mine.fields("Save")["context-allow_only"].replace("publish_post", "")
    mine.press("Save", {"context-allow_only": listed}).confirm()

    assert "go_live" not in resolver.resolve(profile="admin chat")


def test_a_clash_keeps_the_other_edits_of_both_and_says_who_made_it(editor, admin, demo):
    demo.apply({"projections": [{"name": "both", "ability": "web/search", "modes": ["chat", "pipeline"]}]})
    mine, theirs = editor.edit("projection", "both"), admin.edit("projection", "both")
    theirs.press("Save", {"modes": "chat", "action_policy": "preview"}).confirm()
    page = mine.press("Save", {"modes": "pipeline", "mandatory": "y"})

    assert page.status == 409 and "changed in modes (revision 3, by admin)" in page.text
    page.press("Save").confirm()
    saved = stored(demo, "projections", "both")
    assert (saved["modes"], saved["action_policy"], saved["mandatory"]) == (["pipeline"], "preview", True)


def test_sending_a_stored_save_again_changes_nothing(editor):
    renaming = editor.edit("agent", "coder").press("Save", {"name": "hacker"})
    creating = editor.get("/admin/agent/new/")
    for send in (renaming.confirm, lambda: creating.press("Save", {"name": "new"})):
        assert "Saved as revision" in send().text
        assert "Nothing changed." in send().text


def role_of(database, name):
    return next(user.role for user in users.list_all(database) if user.name == name)


def test_a_users_page_does_not_restore_a_role_that_was_taken_away_meanwhile(admin, database):
    page = admin.get("/admin/users/edit", name="editor")
    users.set_role(database, "editor", "viewer")
    page.press("Save", {"password": "short"}).press("Save", {"password": "a longer password"})

    assert role_of(database, "editor") == "viewer"


def test_two_changes_to_a_role_clash_and_the_second_is_asked_again(admin, database):
    page = admin.get("/admin/users/edit", name="editor")
    users.set_role(database, "editor", "viewer")
    page = page.press("Save", {"role": "admin"})
    assert "from editor to viewer meanwhile" in page.text and role_of(database, "editor") == "viewer"

    page.press("Save")
    assert role_of(database, "editor") == "admin"
