"""What was typed outlives a lost sign-in, a lost cookie, a database that is away and a conflict."""

import pytest

from toolpolicy.base.errors import DatabaseUnavailableError, NotWritableError
from toolpolicy.store.sql.database import Database
from toolpolicy.web.app import create_app

from ..server import PASSWORD
from ..store.outside import sql
from .pages import Page, Visitor


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def take_database_away(monkeypatch):
    """Returns the function that brings it back."""

    def away(*arguments, **options):
        raise DatabaseUnavailableError("The database is away.")

    def take():
        for way_in in ("reading", "writing"):
            monkeypatch.setattr(Database, way_in, away)
        return monkeypatch.undo

    return take


def sign_in(visitor, name="editor"):
    return visitor.get("/login").press("Sign in", {"username": name, "password": PASSWORD})


def label(store):
    return next(a for a in store.export()["abilities"] if a["name"] == "ops/traffic-report").get("label")


def test_a_form_is_saved_after_signing_out_and_in_again_in_another_tab(editor, demo):
    form = editor.edit("ability", "ops/traffic-report")
    editor.get("/admin/").press("Sign out")
    sign_in(editor)
    form.press("Save", {"label": "Kept"})
    assert label(demo) == "Kept"


@pytest.mark.parametrize("signs_in_first", [False, True])
def test_a_form_whose_cookie_is_gone_is_held_and_can_be_sent_again(editor, demo, signs_in_first):
    form = editor.edit("ability", "ops/traffic-report")
    editor.client.delete_cookie("toolpolicy")
    if signs_in_first:
        sign_in(editor)
    held = form.press("Save", {"label": "Kept"})
    assert held.status == (400 if signs_in_first else 403) and label(demo) != "Kept"
    sign_in(editor)
    held.press("Send again")
    assert label(demo) == "Kept"


def test_a_held_form_cannot_be_sent_by_whoever_signs_in_next(editor, admin, demo):
    form = editor.edit("ability", "ops/traffic-report")
    editor.client.delete_cookie("toolpolicy")
    held = form.press("Save", {"label": "Kept"})
    sign_in(editor, "admin")

    assert "shown to another user" in held.press("Send again").text and label(demo) != "Kept"


def test_a_form_is_held_while_the_database_is_away(editor, demo, take_database_away):
    form = editor.edit("ability", "ops/traffic-report")
    bring_back = take_database_away()
    held = form.press("Save", {"label": "Kept"}).press("Send again")
    assert held.status == 503
    bring_back()
    held.press("Send again")
    assert label(demo) == "Kept"


@pytest.mark.parametrize("header", [{"Origin": "http://other.example"}, {"Sec-Fetch-Site": "same-site"}])
def test_another_sites_form_is_never_held(app, editor, header):
    for visitor in (editor, Visitor(app)):
        response = visitor.client.post("/admin/agent/new/", data={"name": "planted"}, headers=header)
        assert response.status_code in (302, 400) and "planted" not in response.text


def test_a_password_is_never_held(admin):
    form = admin.get("/admin/users/")
    admin.client.delete_cookie("toolpolicy")
    page = form.press("Add user", {"name": "new", "password": "a secret phrase"})
    assert page.status == 403 and "a secret phrase" not in page.response.text


def test_signing_in_without_a_cookie_says_so_and_keeps_the_name(app):
    form = Visitor(app).get("/login")
    form.visitor.client.delete_cookie("toolpolicy")
    page = form.press("Sign in", {"username": "viewer", "password": PASSWORD})
    assert "The browser sent no cookie" in page.text
    assert page.press("Sign in", {"password": PASSWORD}).path == "/admin/"


def test_the_reason_outlives_a_conflict_at_confirm(editor, admin):
    review = editor.edit("projection", "web_search").press("Save", {"action_policy": "forbidden"})
    admin.edit("projection", "web_search").press("Save", {"action_policy": "preview"}).confirm()
    page = review.confirm("It leaks queries")
    assert page.status == 409
    assert page.press("Save").fields("Confirm and save")["reason"] == "It leaks queries"


def test_the_reason_outlives_a_conflict_on_a_buttons_review(editor, demo):
    review = editor.get("/admin/agent/details/", id="coder").press("Delete")
    demo.apply({"profiles": [{"name": "newcomer", "context": {"agent": "coder"}}]})
    page = review.confirm("Retired")
    assert page.status == 409 and "The reason that you gave: Retired" in page.text


def test_send_again_is_not_offered_where_it_would_get_the_same_answer(admin, monkeypatch):
    deleted_meanwhile = admin.get("/admin/profile/details/", id="admin chat").press("Delete")
    admin.post("/admin/profile/delete/", {"id": "admin chat"}).confirm()
    pages = [
        deleted_meanwhile.confirm("Gone"),
        admin.post("/admin/ability/delete/", {"id": "web/search"}),  # it is in use
        admin.post("/admin/users/remove", {"name": "admin", "sure": "y"}),  # the last admin
    ]

    def read_only(*arguments, **options):
        raise NotWritableError("The file is read-only.")

    monkeypatch.setattr(Database, "writing", read_only)
    pages.append(admin.edit("ability", "web/search").press("Save", {"label": "New"}))

    assert [page.status for page in pages] == [404, 409, 409, 503]
    assert not any("Send again" in page.text for page in pages)


def test_signing_out_works_while_the_database_is_away(viewer, take_database_away):
    bring_back = take_database_away()
    assert "This browser is signed out" in viewer.get("/admin/").press("Sign out").text
    bring_back()
    assert viewer.get("/admin/").path == "/login"


def test_the_user_page_saves_the_role_and_the_password_together_or_neither(app, admin):
    page = admin.get("/admin/users/edit", name="viewer").press(
        "Save", {"role": "editor", "password": "short"}
    )
    assert (
        page.texts("#field-password .problem") and Visitor(app, "viewer").get("/admin/import/").status == 403
    )
    page = page.press("Save", {"password": "a longer password"})
    assert page.texts("[role=status]") == ["Saved viewer, with the role editor and a new password."]

    page = admin.get("/admin/users/edit", name="admin")
    assert page.press("Save", {"role": "viewer", "password": "a longer password"}).texts(
        "#field-role .problem"
    )
    assert Visitor(app, "admin").get("/admin/users/").path == "/admin/users/"


def test_a_tls_proxy_that_does_not_pass_on_the_host_is_named_as_the_cause(app, url):
    visitor = Visitor(create_app(url, proxies=1))
    behind = {"base_url": "https://localhost", "headers": {"Referer": "https://policy.example/login"}}
    form = Page(visitor, visitor.client.get("/login", **behind))
    fields = {**form.fields("Sign in"), "username": "viewer", "password": PASSWORD}

    page = Page(visitor, visitor.client.post("/login", data=fields, **behind))
    assert "'policy.example'" in page.text and "does not pass on the host" in page.text
    assert "expired" not in page.text
    behind["headers"]["X-Forwarded-Host"] = "policy.example"
    assert visitor.client.post("/login", data=fields, **behind).location == "/admin/"


def test_a_worker_that_has_never_reached_the_database_holds_a_form_and_signs_out(
    url, editor, demo, take_database_away
):
    form, home = editor.edit("ability", "ops/traffic-report"), editor.get("/admin/")
    editor.client.application = create_app(url)
    bring_back = take_database_away()
    held = form.press("Save", {"label": "Kept"})
    bring_back()
    held.press("Send again")
    assert label(demo) == "Kept"

    editor.client.application = create_app(url)
    bring_back = take_database_away()
    assert "This browser is signed out" in home.press("Sign out").text
    bring_back()
    assert editor.get("/admin/").path == "/login"


def test_a_save_before_the_upgrade_asks_for_it_and_holds_the_form(editor, url):
    review = editor.edit("projection", "workspace_grep").press("Save", {"enabled": None})
    sql(url, "UPDATE alembic_version SET version_num = '0001'")

    page = review.confirm()
    assert page.status == 503 and "needs `toolpolicy db upgrade`" in page.text and "Send again" in page.text
