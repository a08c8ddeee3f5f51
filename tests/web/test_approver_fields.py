"""Approvers, groups and tokens' owners on the pages."""

import pytest

from toolpolicy.store.accounts import tokens, users

from ..server import PASSWORD

HELD = {
    "guardrails": [{"name": "held", "preview": ["workspace_read"], "approvers": ["finance"]}],
    "profiles": [
        {
            "name": "desk",
            "context": {
                "allow_only": ["workspace_read"],
                "modes": ["chat"],
                "access_level": "admin",
                "guardrails": ["held"],
            },
        }
    ],
}


@pytest.fixture
def held(app, store):
    store.apply(HELD)


def test_adding_an_approver_is_a_widening_in_the_review_and_in_history(held, editor):
    review = editor.edit("guardrail", "held").press("Save", {"approvers": "finance\r\nmary ann"})

    assert review.texts(".impact .danger") == ["desk lets more people approve workspace_read"]
    assert review.confirm().texts("#approvers code") == ["finance", "mary ann"]
    assert "desk lets more people approve" in editor.get("/admin/history/", tool="workspace_read").text


def test_try_a_call_says_who_would_be_asked_also_in_a_what_if(held, viewer):
    def asked(page):
        return page.press(
            "Try it", {"tool": "workspace_read", "arguments": '{"repo": "a", "path": "b"}'}
        ).texts("#try-asked")

    page = viewer.resolve("desk")
    assert asked(page) == ["It would wait for finance."]
    what_if = page.press("Show the answer", {"context-approvers": "owner"})
    assert "owner" in what_if.texts(".facts code")
    assert asked(what_if) == ["It would wait for finance."]


def test_lint_follows_the_users_with_no_change_to_the_policy(held, admin):
    assert "No user is, or is in, 'finance'" in admin.get("/admin/lint").text
    admin.get("/admin/users/edit", name="viewer").press("Save", {"groups": "Finance"})

    assert "No user is" not in admin.get("/admin/lint").text


def test_an_old_form_puts_nobody_back_in_a_group(admin, database):
    admin.get("/admin/users/").press(
        "Add user", {"name": "ana", "password": PASSWORD, "groups": "finance\r\nops"}
    )
    form = admin.get("/admin/users/edit", name="ana")
    users.set_groups(database, "ana", ["ops", "legal"])

    assert "audit" in form.press("Save", {"groups": "finance\r\naudit"}).text
    assert users.people(database)["ana"] == ["audit", "legal"]


def test_a_change_of_role_keeps_the_users_groups(admin, database):
    users.set_groups(database, "viewer", ["finance", "ops"])
    admin.get("/admin/users/edit", name="viewer").press("Save", {"role": "editor"})

    assert users.people(database)["viewer"] == ["finance", "ops"]


def test_a_refused_group_changes_nothing_else(admin, database):
    page = admin.get("/admin/users/edit", name="viewer").press("Save", {"groups": "Owner", "role": "admin"})

    assert "cannot be a group's name" in page.text
    assert users.User("viewer", "viewer") in users.list_all(database)


def test_removing_a_user_names_their_tokens_and_ends_them(admin, database):
    made = admin.get("/admin/tokens/").press("Make token", {"name": "laptop", "owner": "viewer"})
    assert "Owned by viewer." in made.text
    sure = admin.get("/admin/users/edit", name="viewer").press("Remove")
    assert "the tokens that they own: laptop." in sure.text
    sure.press("Remove")

    assert tokens.authenticate(database, made.texts("#secret")[0]) is None


def test_a_viewer_is_not_offered_the_users_names(viewer, editor):
    def offered(visitor):
        return visitor.get("/admin/suggest/", source="approvers").response.json["names"]

    assert (offered(viewer), offered(editor)) == (["owner"], ["admin", "editor", "member", "owner", "viewer"])
