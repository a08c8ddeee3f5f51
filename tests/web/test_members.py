"""Members: their own tokens, and the little else that the role sees."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from toolpolicy import Store
from toolpolicy.cli.backends import owner
from toolpolicy.policy.decide.request import AdmitRequest
from toolpolicy.policy.model.records import Profile
from toolpolicy.service.admit import admit
from toolpolicy.service.caller import Caller
from toolpolicy.settings import Settings
from toolpolicy.store.accounts import members, tables, tokens, users
from toolpolicy.store.events import audit
from toolpolicy.store.reader import Reader
from toolpolicy.web.app import create_app

from ..server import PASSWORD, Server
from .pages import Visitor
from .test_approvals import AMOUNT, policy
from .test_every_page import crawl

PAGE = "/admin/my-tokens/"


def with_members(*names, profile="coding"):
    return {"profiles": [{"name": profile, "members": list(names)}]}


@pytest.fixture
def member(app, demo, database):
    users.set_groups(database, "member", ["Developers"])
    demo.apply(with_members("developers", "viewer"))
    return Visitor(app, "member")


def make(visitor, label="laptop", **more):
    return visitor.get(PAGE).press("Make token", {"label": label, **more})


def ask(app, secret, profile="coding"):
    headers = {"Authorization": f"Bearer {secret}"}
    return app.test_client().post("/api/v1/resolve", json={"profile": profile}, headers=headers).status_code


def test_a_member_makes_uses_and_revokes_a_token(app, member, database):
    [secret] = make(member).texts("#secret")
    [token] = tokens.list_all(database)
    assert (token.name, token.owner, token.role, token.profiles) == (
        "member/laptop",
        "member",
        "runtime",
        ["coding"],
    )
    assert token.audited and token.expires_at - token.created_at == timedelta(days=30)
    assert (ask(app, secret), ask(app, secret, "admin chat")) == (200, 403)
    page = member.get(PAGE)
    assert secret not in page.html and "YOUR_TOKEN" in page.follow("Settings").text
    assert "You have no token" in page.press("Revoke").press("Revoke").text
    assert ask(app, secret) == 401


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"label": ""}, "label"),
        ({"label": "a/b"}, "is not a slug"),
        ({"label": "a" * 41}, "is too long"),
        *(({"days": days}, "must be from 1 to 90") for days in ("91", "0", "", "never", "9" * 30)),
        *(
            ({"profile": name}, "you are not a member of a profile named")
            for name in ("admin chat", "admin cha")
        ),
    ],
)
def test_a_token_outside_the_terms_is_not_made(member, database, changes, said):
    page = make(member, **changes)
    assert said in page.texts("[role=alert]")[0] and "did you mean" not in page.text
    assert not tokens.list_all(database) and not page.texts("#setup")


def test_a_form_from_before_the_membership_ended_makes_nothing(member, database):
    page = member.get(PAGE)
    users.set_groups(database, "member", [])
    assert "you are not a member" in page.press("Make token", {"label": "x"}).text
    assert not tokens.list_all(database)


@pytest.mark.full
def test_names_and_the_cap_are_each_users_own(member, viewer, database):
    tokens.create(Reader(database), "laptop")
    for number in range(members.MOST_TOKENS):
        assert make(member, f"m{number}").texts("#secret")
    assert "Revoke one first" in make(member).text and "already a token" in make(member, "M1").text
    assert make(viewer, "m1").texts("#tokens strong") == ["viewer/m1"]
    for name in ("viewer/m1", "laptop", "laptops"):
        page = member.post(f"{PAGE}revoke", {"name": name, "sure": "y"})
        assert page.status == 404 and "mean 'laptop'" not in page.text
    assert len(tokens.list_all(database)) == members.MOST_TOKENS + 2


def test_a_token_stops_with_the_group_and_each_page_says_so(app, member, admin):
    [secret] = make(member).texts("#secret")
    saved = admin.get("/admin/users/edit", name="member").press("Save", {"groups": ""})
    assert "The token 'member/laptop' has stopped" in saved.text and ask(app, secret) == 401
    assert "because you are no longer a member" in member.get(PAGE).text
    assert "because its owner is no longer a member" in admin.get("/admin/tokens/").text
    saved = admin.get("/admin/users/edit", name="member").press("Save", {"groups": "developers"})
    assert "'member/laptop' works again" in saved.text and ask(app, secret) == 200


def test_the_review_says_who_may_make_tokens_and_which_stop(app, member, editor, demo):
    [secret] = make(member).texts("#secret")
    review = editor.edit("profile", "coding").press("Save", {"members": "viewer\ndevelopres"})
    assert review.texts(".note.warn") == [
        "The profile 'coding' gains 'developres' among its members, who may make their own tokens for it.",
        "The profile 'coding' loses 'developers' among its members, who may make their own tokens for it.",
        "No user is, or is in, 'developres'; did you mean 'Developers'?",
        "1 token for 'coding' will stop working: 'member/laptop'.",
    ]
    assert ask(app, secret) == 200
    review.confirm()
    assert ask(app, secret) == 401
    assert (
        "1 token for 'coding' will work again: 'member/laptop'."
        in demo.apply(with_members("member")).cautions
    )


def test_a_token_follows_a_rename_and_a_copy_has_no_members(app, member, editor):
    [secret] = make(member).texts("#secret")
    review = editor.edit("profile", "coding").press("Save", {"name": "building"})
    assert "stop working" not in review.text
    review.confirm()
    assert ask(app, secret, "building") == 200
    page = editor.get("/admin/profile/details/", id="building")
    assert "own tokens for it: developers viewer" in page.text
    assert page.follow("Duplicate").texts("[name=members]") == [""]


def test_two_edits_of_the_members_are_merged(member, editor, demo, database):
    form = editor.edit("profile", "coding")
    demo.apply(with_members("developers"))
    form.press("Save", {"members": "developers\nviewer\nadmin"}).confirm()
    assert set(Reader(database).current().policy.get(Profile, "coding").members) == {"developers", "admin"}


def test_lint_finds_members_who_are_nobody(member, viewer, demo):
    assert "members_name_nobody" not in viewer.get("/admin/lint/").text
    demo.apply(with_members("developres"))
    assert "did you mean 'Developers'?" in viewer.get("/admin/lint/", code="members_name_nobody").text


def test_a_member_sees_only_their_own_requests_and_every_link_works(app, member, demo, database):
    service, links = app.extensions["toolpolicy"], {}
    assert member.get("/").path == PAGE
    for approver in ("admin", "developers"):
        demo.apply(policy(AMOUNT, approvers=[approver]))
        call = {"profile": "till", "tool": "pay", "arguments": {"amount": 250}, "run": "r1"}
        caller = Caller(f"for-{approver}", is_token=True)
        links[approver] = admit(service, caller, AdmitRequest.parse(call)).approval.url
    demo.apply(
        {"profiles": [{"name": "secret plan", "expect": {"visible": ["gone"]}}]}, force=True, message="x"
    )

    assert member.get("/").path == "/admin/approvals/"
    pages = dict(crawl(member))
    assert links["developers"] in pages
    for url, page in pages.items():
        assert page.status == 200 and not page.soup.select("[data-source], #before"), url
        assert "for-admin" not in page.text and "secret plan" not in page.text, url
    others = links["admin"]
    tries = (
        member.get(others),
        member.get(f"{others}/state"),
        member.post(f"{others}/answer", {"state": "approved"}),
    )
    assert [page.status for page in tries] == [404] * 3

    member.get(links["developers"]).press("Approve")
    users.set_groups(database, "member", [])
    assert "approved by member" in member.get("/admin/approvals/", all=1).follow("for-developers").text

    users.remove(database, "member")
    users.add(database, "member", PASSWORD, "member")
    assert Visitor(app, "member").get(links["developers"]).status == 404


def test_a_providers_user_is_marked_and_offered_no_edit(member, admin, database, cli):
    with database.writing() as connection:
        from_provider = {"password_hash": "", "issuer": "https://id.test", "subject": "1"}
        connection.execute(tables.users.update().where(tables.users.c.name == "member").values(from_provider))
    assert "member single sign-on" in admin.get("/admin/users/").text
    assert cli("user", "list").stdout.count("single sign-on") == 1
    page = admin.get("/admin/users/edit", name="member")
    assert not page.soup.select("[name=role], [name=password]") and "Developers" in page.text
    assert "They can sign in again" in page.press("Remove").text
    assert "/admin/password/" not in member.get(PAGE).html and member.get("/admin/password/").status == 409


def test_each_change_of_an_account_names_who_made_it(admin, database, cli):
    def logged():
        with database.reading() as connection:
            return [e.actor for e in audit.newest(connection, audit.c.subject.in_(["bo", "ci"]))]

    added = admin.get("/admin/users/").press("Add user", {"name": "bo", "password": PASSWORD})
    assert "Added the viewer bo" in added.text
    added.follow("bo").press("Save", {"role": "member", "groups": "ops", "password": PASSWORD})
    admin.get("/admin/tokens/").press("Make token", {"name": "ci", "audited": "y"})
    assert "audited" in cli("token", "list").stdout
    admin.post("/admin/tokens/revoke", {"name": "ci", "sure": "y"})
    admin.post("/admin/users/remove", {"name": "bo", "sure": "y"})
    assert logged() == ["admin"] * 7

    for line in (
        "user add bo --role member",
        "user groups bo ops",
        "user passwd bo",
        "token create ci --audited",
    ):
        assert cli(*line.split(), input=PASSWORD).exit_code == 0
    assert "audited" in cli("token", "list").stdout
    cli("token", "revoke", "ci")
    cli("user", "remove", "bo")
    assert logged().count(owner().name) == 6


def test_the_command_line_says_which_tokens_stop(member, cli):
    make(member)
    assert "'member/laptop' has stopped" in cli("user", "groups", "member", "--none").stderr
    assert "stopped: its owner is no longer a member" in cli("token", "list").stdout


@pytest.mark.full
def test_the_settings_on_the_page_work_as_pasted(sqlite_url, tmp_path):
    def shell(script, **options):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        options |= {"env": os.environ | {"PATH": path}, "cwd": tmp_path, "text": True, "capture_output": True}
        return subprocess.run(script, shell=True, check=True, **options).stdout

    shell(f"toolpolicy init claude-code --db {sqlite_url}")
    shell(f"toolpolicy user add ana --role member --db {sqlite_url}", input=PASSWORD)
    with closing(Store(sqlite_url)) as store:
        [profile] = store.export()["profiles"]
        store.apply({"profiles": [profile | {"members": ["ana"]}]})
    app = create_app(sqlite_url)
    with Server(sqlite_url) as server, closing(app.extensions["toolpolicy"]) as service:
        service.settings = Settings({"TOOLPOLICY_PUBLIC_URL": server.address})
        page = make(Visitor(app, "ana"))
        export, hook, library, gateway = (
            page.soup.find(id=id).text for id in ("environment", "hook-1", "library", "gateway")
        )
        assert not page.soup.find(id="hook-2")
        command = json.loads(shell(f"{export}\n{hook}"))["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        event = {"tool_name": "Read", "tool_input": {"file_path": f"{tmp_path}/.env"}, "cwd": str(tmp_path)}
        assert '"deny"' in shell(f"{export}\n{command}", input=json.dumps(event))
        assert "Read" in shell(f"{export}\npython -", input=f"{library}\nprint(tools.names)")

        entry = json.loads(gateway.replace("/path/to/", ""))["mcpServers"]["tools"]
        (tmp_path / "servers.json").write_text(json.dumps({"mcpServers": {"none": {"command": "true"}}}))
        start = shlex.join(["env", *map("=".join, entry["env"].items()), entry["command"], *entry["args"]])
        shell(start, input="")
