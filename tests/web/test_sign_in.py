import pytest

from toolpolicy.store.accounts import tokens, users
from toolpolicy.store.accounts.tables import TOKEN_ROLES

from ..server import PASSWORD
from .pages import Visitor


def sign_in(app, name, password, path="/login"):
    return Visitor(app).get(path).press("Sign in", {"username": name, "password": password})


def test_a_shared_link_opens_after_signing_in(app):
    page = sign_in(app, "Viewer", PASSWORD, "/admin/resolve/?profile=codebox+sandbox,+no+opt-in")
    assert page.texts("h1") == ["codebox sandbox, no opt-in"]


@pytest.mark.parametrize("name", ["viewer", "nobody", "", "\0"])
def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(app, name):
    assert sign_in(app, name, "wrong").texts("[role=alert]") == ["The user name or the password is wrong."]


@pytest.mark.parametrize("target", ["//a.example", "https://a.example/admin/", "/\\a.example", "/admin/\nx"])
def test_signing_in_never_leads_to_another_site(app, target):
    visitor = Visitor(app)
    fields = {**visitor.get("/login").fields("Sign in"), "username": "viewer", "password": PASSWORD}
    assert visitor.client.post("/login", query_string={"next": target}, data=fields).location == "/admin/"


def test_repeated_failures_are_throttled_even_for_the_right_password(app):
    for _ in range(5):
        assert sign_in(app, "editor", "wrong").status == 200
    assert sign_in(app, "editor", PASSWORD).status == 429
    assert sign_in(app, "viewer", PASSWORD).path == "/admin/"


def test_a_copied_cookie_is_worthless_after_signing_out(app, viewer):
    copy = Visitor(app)
    copy.client.set_cookie("toolpolicy", viewer.client.get_cookie("toolpolicy").value)
    assert copy.get("/admin/").path == "/admin/"
    viewer.get("/admin/").press("Sign out")
    assert copy.get("/admin/").path == "/login"


def test_a_new_password_or_a_removal_ends_the_users_sign_ins(viewer, editor, database):
    users.set_password(database, "viewer", "another password")
    users.remove(database, "editor")
    users.add(database, "editor", PASSWORD, "editor")
    assert viewer.get("/admin/").path == editor.get("/admin/").path == "/login"


def test_a_form_outlives_the_end_of_its_sign_in(editor, database):
    form = editor.edit("ability", "ops/traffic-report")
    users.set_password(database, "editor", PASSWORD)
    assert "Your sign-in has ended" in form.press("Save", {"label": "Kept"}).text
    editor.get("/login").press("Sign in", {"username": "editor", "password": PASSWORD})
    assert "Saved as revision 2." in form.press("Save", {"label": "Kept"}).text


def test_anyone_can_change_their_own_password(app, viewer):
    elsewhere, new = Visitor(app, "viewer"), {"password": "a new password", "repeat": "a new password"}
    page = viewer.get("/admin/password/").press("Change password", {"current": "wrong", **new})
    assert page.texts("#field-current .problem") == ["✕ is not your password"]
    page = page.press("Change password", {"current": PASSWORD, "password": "short", "repeat": "short"})
    assert "8 to 1024 characters" in page.texts("#field-password .problem")[0]

    assert page.press("Change password", {"current": PASSWORD, **new}).path == "/admin/"
    assert elsewhere.get("/admin/").path == "/login"
    assert sign_in(app, "viewer", "a new password").path == "/admin/"


def test_a_change_of_password_is_logged_with_one_sign_in(viewer, admin):
    def log():
        return admin.get("/admin/audit/?name=viewer").texts(".audit li > :nth-child(3)")

    before, new = log(), {"password": "a new password", "repeat": "a new password"}
    viewer.get("/admin/password/").press("Change password", {"current": PASSWORD, **new})
    assert log() == ["Signed in with a password, from '127.0.0.1'.", "Set the password of 'viewer'.", *before]


def test_an_admin_adds_promotes_and_removes_a_user(app, admin):
    page = admin.get("/admin/users/").press("Add user", {"name": "ops/ü", "password": PASSWORD})
    newcomer = Visitor(app, "ops/ü")
    assert newcomer.get("/admin/import/").status == 403
    page = page.follow("ops/ü").press("Save", {"role": "editor"})
    assert newcomer.get("/admin/import/").status == 200
    page.follow("ops/ü").press("Save", {"password": PASSWORD})
    assert newcomer.get("/admin/").path == "/login"
    newcomer = Visitor(app, "ops/ü")
    page.follow("ops/ü").press("Remove").press("Remove")
    assert newcomer.get("/admin/").path == "/login"


def test_the_last_admin_cannot_be_removed_or_demoted(app, admin):
    assert "is the last admin" in admin.post("/admin/users/remove", {"name": "admin", "sure": "y"}).text
    page = admin.get("/admin/users/edit", name="admin").press("Save", {"role": "viewer"})
    assert "is the last admin" in page.texts("#field-role .problem")[0]
    assert Visitor(app, "admin").get("/admin/users/").path == "/admin/users/"


def test_a_token_made_in_the_browser_is_shown_once_and_can_be_revoked(app, admin):
    page = admin.get("/admin/tokens/").press("Make token", {"name": "ci", "profiles": "codebox sandbx"})
    assert "did you mean 'codebox sandbox'" in page.texts("#field-profiles .problem")[0]
    [secret] = page.press("Make token", {"profiles": "codebox sandbox", "expires": "30d"}).texts("#secret")

    def status(profile):
        headers = {"Authorization": f"Bearer {secret}"}
        return app.test_client().get(f"/api/v1/profiles/{profile}/tools", headers=headers).status_code

    assert (status("codebox sandbox"), status("admin chat")) == (200, 403)
    listing = admin.get("/admin/tokens/")
    assert secret not in listing.response.text
    listing.press("Revoke").press("Revoke")
    assert status("codebox sandbox") == 401


def test_a_token_is_made_with_a_role_which_the_list_shows(admin, database):
    wanted = {"name": "ci", "role": "editor", "profiles": "admin chat"}
    page = admin.get("/admin/tokens/").press("Make token", wanted)
    assert "cannot be bound" in page.texts("#field-profiles .problem")[0]
    page = page.press("Make token", {"profiles": ""})
    assert page.texts(".rows .tag") == ["editor"]
    assert tokens.authenticate(database, page.texts("#secret")[0]).role == "editor"
    assert [option["value"] for option in page.soup.select("#role option")] == list(TOKEN_ROLES)
