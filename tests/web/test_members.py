"""Members: their own tokens, and the little else that the role sees."""

from datetime import timedelta

import pytest

from toolpolicy.store.accounts import members, tokens, users
from toolpolicy.store.reader import Reader

from .pages import Visitor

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
