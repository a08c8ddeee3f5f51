import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import parse_qsl, urlsplit

import pytest
from werkzeug.test import Client

from toolpolicy.base.errors import ConflictError
from toolpolicy.store.accounts import signins, tokens, users
from toolpolicy.store.events import audit
from toolpolicy.store.reader import Reader
from toolpolicy.web import provider, turns
from toolpolicy.web.app import create_app

from ..server import PASSWORD
from .issuer import OTHER_KEY, Issuer, encoded, signed, unsigned
from .pages import Visitor

ANA = "ana@example.com"
DISCOVERY = "/.well-known/openid-configuration"


@pytest.fixture(autouse=True)
def issuer(monkeypatch, no_settings_from_outside):
    with Issuer() as issuer:
        monkeypatch.setenv("TOOLPOLICY_OIDC_ISSUER", issuer.address)
        monkeypatch.setenv("TOOLPOLICY_OIDC_CLIENT_ID", "toolpolicy")
        monkeypatch.setenv("TOOLPOLICY_OIDC_CLIENT_SECRET", "secret")
        monkeypatch.setenv("TOOLPOLICY_OIDC_ROLES", "Ops=admin, staff=viewer, devs=member")
        yield issuer


def start(visitor, **options):
    """What the browser is sent to the provider with."""
    return dict(parse_qsl(urlsplit(visitor.client.get("/login/sso", **options).location).query))


def come_back(visitor, issuer, sent, **claims):
    issuer.claims = {"sub": "17", "email": ANA, "groups": ["staff"], "nonce": sent["nonce"], **claims}
    return visitor.get("/login/sso/callback", code="code", state=sent["state"])


@pytest.fixture
def sign_on(app, issuer):
    def sign_on(back="", **claims):
        visitor = Visitor(app)
        return come_back(visitor, issuer, start(visitor, query_string={"next": back}), **claims)

    return sign_on


def accounts(database):
    groups = users.people(database)
    return {one.name: (one.role, groups[one.name]) for one in users.list_all(database) if one.from_provider}


def events(database, *kinds):
    with database.reading() as connection:
        return audit.newest(connection, audit.c.kind.in_(kinds))[::-1]


def test_the_code_flow_has_pkce_a_state_and_a_nonce(app, issuer, database):
    visitor = Visitor(app)
    sent, again = start(visitor), start(visitor)
    assert all(sent[name] != again[name] for name in ("state", "nonce", "code_challenge"))
    assert (sent["response_type"], sent["code_challenge_method"]) == ("code", "S256")
    assert come_back(visitor, issuer, sent).path == "/admin/"
    verifier = issuer.asked["/token"]["code_verifier"]
    assert encoded(hashlib.sha256(verifier.encode()).digest()) == sent["code_challenge"]
    [event] = events(database, "user.signed_in")
    assert (event.actor, event.details) == (ANA, {"method": "sso", "address": "127.0.0.1"})


def test_the_groups_scope_is_asked_for_only_where_it_is_offered(app, issuer):
    assert start(Visitor(app))["scope"] == "openid email profile"
    issuer.answers[DISCOVERY]["scopes_supported"] = ["openid", "groups", "email", "phone"]
    assert start(Visitor(app))["scope"] == "openid email groups"


@pytest.mark.parametrize(
    ("claims", "sign"),
    [
        *(({name: "other"}, signed) for name in ("aud", "iss", "nonce")),
        *(({name: None}, signed) for name in ("aud", "iss", "nonce", "exp", "sub")),
        *(({"sub": subject}, signed) for subject in ("", "a\0", ["17"])),
        ({"aud": "other", "azp": "toolpolicy"}, signed),
        ({"exp": 1_000_000_000}, signed),
        ({}, partial(signed, key=OTHER_KEY)),
        ({}, unsigned),
        ({}, lambda claims: "nonsense"),
    ],
)
def test_a_wrong_id_token_is_refused(sign_on, issuer, database, claims, sign):
    issuer.sign = sign
    page = sign_on(**claims)
    assert page.status == 502 and "answer was not accepted" in page.text
    assert page.visitor.get("/admin/").path == "/login" and not accounts(database)
    assert [event.details["cause"] for event in events(database, "user.sign_in_failed")] == ["invalid"]


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/token", {"access_token": "access", "token_type": "Bearer", "userinfo": {"sub": "17"}}),
        ("/token", {"error": "invalid_client"}),
        ("/jwks", []),
        ("/userinfo", {"sub": "18", "groups": ["ops"]}),
    ],
)
def test_a_wrong_answer_changes_no_account(sign_on, issuer, database, path, answer):
    sign_on()
    issuer.answers[path] = answer
    assert sign_on(groups=None).status == 502
    assert accounts(database) == {ANA: ("viewer", ["staff"])}


def test_a_provider_that_names_another_issuer_is_not_used(app, issuer, caplog):
    issuer.answers[DISCOVERY]["issuer"] += "/"
    assert Visitor(app).get("/login/sso").status == 502
    assert "does not match" in caplog.text


def test_role_and_groups_are_renewed_at_each_sign_in(sign_on, database):
    sign_on(groups=["devs", "ops", "finance", "Owner", "", "two\nlines", "x" * 300, 7, "FINANCE"])
    assert accounts(database) == {ANA: ("admin", ["devs", "finance", "ops"])}
    sign_on(groups="staff", email="renamed@example.com")
    assert accounts(database) == {ANA: ("viewer", ["staff"])}
    assert len(events(database, "user.role_changed", "user.groups_changed")) == 2


def test_groups_may_come_from_userinfo_and_under_another_name(issuer, monkeypatch, request, database):
    monkeypatch.setenv("TOOLPOLICY_OIDC_GROUPS_CLAIM", "cognito:groups")
    issuer.answers["/userinfo"] = {"sub": "17", "cognito:groups": ["ops"]}
    request.getfixturevalue("sign_on")()
    assert accounts(database) == {ANA: ("admin", ["ops"])}


def test_someone_in_no_mapped_group_is_turned_away_and_loses_what_they_had(sign_on, database):
    assert sign_on(groups=["sales"]).status == 403 and not accounts(database)
    earlier = sign_on().visitor
    secret = tokens.create(Reader(database), "laptop", owner=ANA)
    page = sign_on(groups=None)
    assert page.status == 403 and "You are in no group" in page.text
    assert not accounts(database) and not tokens.authenticate(database, secret)
    assert earlier.get("/admin/").path == "/login"
    first, second = events(database, "user.sign_in_failed")
    assert (first.subject, first.details["person"], second.subject) == ("(unknown)", ANA, ANA)


@pytest.mark.parametrize(
    "claims",
    [
        {"email": None, "preferred_username": "finance"},
        {"email": "finance"},
        {"email": "admin"},
        {"email_verified": False},
        {"email_verified": "false"},
        {"email": "\N{KELVIN SIGN}im@example.com"},
        {"email": "LOCAL@example.com"},
        {"email": "team@example.com"},
        {"groups": ["staff", ANA]},
    ],
)
def test_nobody_chooses_the_name_of_a_user_or_a_group(sign_on, database, claims):
    local = users.add(database, "local@example.com", PASSWORD, "admin", ["team@example.com"])
    assert sign_on(**claims).status == 200
    [name] = accounts(database)
    assert name.startswith("sso-17-") and local in users.list_all(database)


def test_a_second_person_with_the_same_address_is_another_user(sign_on, database):
    sign_on(groups=["ops"])
    sign_on(sub="18")
    [other] = accounts(database).keys() - {ANA}
    assert accounts(database) == {ANA: ("admin", ["ops"]), other: ("viewer", ["staff"])}
    users.remove(database, other)
    users.add(database, other, PASSWORD, "admin")
    page = sign_on(sub="18")
    assert page.status == 403 and "which is taken" in page.text


def test_a_providers_user_has_no_password_and_is_not_edited_by_hand(sign_on, database):
    sign_on(groups=["ops"])
    for change, value in ((users.set_password, PASSWORD), (users.set_role, "viewer"), (users.set_groups, [])):
        with pytest.raises(ConflictError, match="uses single sign-on"):
            change(database, ANA, value)
    assert signins.sign_in(database, ANA, "", "here") is None
    for leave in (users.remove, partial(users.set_role, role="viewer")):
        with pytest.raises(ConflictError, match="last admin with a password"):
            leave(database, "admin")
    users.remove(database, ANA)


def test_the_first_local_admin_is_made_beside_a_providers_users(url, database, issuer):
    app = create_app(url)
    visitor = Visitor(app)
    come_back(visitor, issuer, start(visitor), groups=["ops"])
    app.extensions["toolpolicy"].database.close()
    assert accounts(database) and users.add_first_admin(database, PASSWORD)


@pytest.mark.parametrize(
    ("back", "group", "path"),
    [
        ("/admin/history/", "staff", "/admin/history/"),
        ("//example.com/admin/", "staff", "/admin/"),
        ("/admin/history/?" + "x" * 5000, "staff", "/admin/"),
        ("", "devs", "/admin/my-tokens/"),
    ],
    ids=["ours", "foreign", "long", "member"],
)
def test_where_a_sign_in_lands(sign_on, back, group, path):
    page = sign_on(back, groups=[group])
    assert page.status == 200 and page.path == path


def test_a_reloaded_callback_and_another_browsers_get_a_clear_page(app, issuer, database):
    visitor = Visitor(app)
    sent = start(visitor)
    strangers = come_back(Visitor(app), issuer, sent)
    assert "/token" not in issuer.asked and come_back(visitor, issuer, sent).status == 200
    for page in (strangers, come_back(visitor, issuer, sent), visitor.get("/login/sso/callback")):
        assert page.status == 400 and "Start again" in page.text
    assert not events(database, "user.sign_in_failed")


def test_after_a_refusal_the_local_form_works_and_keeps_the_way_back(app):
    visitor = Visitor(app)
    state = start(visitor, query_string={"next": "/admin/history/"})["state"]
    page = visitor.get("/login/sso/callback", state=state, error="access_denied", error_description="Ring us")
    assert page.status == 403 and "did not sign you in" in page.text and "Ring us" not in page.text
    assert page.press("Sign in", {"username": "admin", "password": PASSWORD}).path == "/admin/history/"


@pytest.mark.parametrize("path", [DISCOVERY, "/token", "/jwks", "/userinfo"])
def test_every_request_to_the_provider_gives_up(app, issuer, monkeypatch, path):
    visitor = Visitor(app)
    sent, issuer.hangs_at = start(visitor), path
    monkeypatch.setattr(provider, "TIMEOUT", 0.3)
    page = come_back(visitor, issuer, sent, groups=None)
    assert page.status == 502 and "is not answering" in page.text


def test_a_provider_that_went_down_gets_a_clear_page(sign_on, issuer):
    visitor = sign_on().visitor
    issuer.__exit__()
    assert "is not answering" in visitor.get("/login/sso").text
    assert visitor.get("/admin/").path == "/admin/"


def test_waiting_for_the_provider_keeps_no_page_waiting(app, issuer, monkeypatch):
    monkeypatch.setattr(turns, "AT_ONCE", 1)
    issuer.hangs_at, served = DISCOVERY, turns.TakingTurns(app)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(Client(served).get, "/login/sso")
        assert issuer.is_hanging.wait(30)
        assert Client(served).get("/login").status_code == 200 and not waiting.done()
        issuer.closing.set()


def test_starting_local_sign_in_and_the_api_ask_nothing_of_the_provider(admin, issuer, database):
    headers = {"Authorization": f"Bearer {tokens.create(Reader(database), 'runtime')}"}
    assert admin.client.post("/api/v1/resolve", json={"context": {}}, headers=headers).status_code == 200
    assert not issuer.asked


def test_the_callback_is_at_the_public_address(url, database, monkeypatch):
    app = create_app(url, proxies=1)
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "a.example", "X-Forwarded-Prefix": "/tp"}
    assert start(Visitor(app), headers=headers)["redirect_uri"] == "https://a.example/tp/login/sso/callback"
    monkeypatch.setenv("TOOLPOLICY_PUBLIC_URL", "https://b.example/p/")
    assert start(Visitor(app), headers=headers)["redirect_uri"] == "https://b.example/p/login/sso/callback"
    assert 'href="https://b.example/p/login/sso"' in Visitor(app).get("/login").html
    app.extensions["toolpolicy"].database.close()


def test_without_the_settings_there_is_no_sign_on(monkeypatch, request, database):
    for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "ROLES"):
        monkeypatch.delenv(f"TOOLPOLICY_OIDC_{name}")
    visitor = Visitor(request.getfixturevalue("app"))
    assert "sign-on" not in visitor.get("/login").text and visitor.get("/login/sso").status == 404


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("CLIENT_SECRET", "", "must be set too"),
        ("ISSUER", "http://id.example.com", "https address"),
        ("ROLES", "ops", "'ops' is not GROUP=ROLE"),
        ("ROLES", "ops=admin,devs=root", "'devs=root' is not GROUP=ROLE"),
        ("ROLES", "owner=admin", "cannot be a group's name"),
        ("ISSUER", "https://id.example.com", "toolpolicy[sso]"),
    ],
)
def test_serve_refuses_wrong_settings_and_a_missing_extra(cli, monkeypatch, name, value, said):
    monkeypatch.setitem(sys.modules, "toolpolicy.web.provider", None)
    monkeypatch.setenv(f"TOOLPOLICY_OIDC_{name}", value)
    result = cli("serve")
    assert result.exit_code and f"TOOLPOLICY_OIDC_{name}" in result.output and said in result.output


def test_local_sign_ins_are_logged_without_what_was_typed(app, database):
    for name, password in (("ADMIN", PASSWORD), ("ADMIN", "wrong"), ("my password", "admin")):
        signins.sign_in(database, name, password, "here")
    about = {"method": "password", "address": "here"}
    assert [event[3:] for event in events(database, "user.signed_in", "user.sign_in_failed")] == [
        ("user.signed_in", "admin", about),
        ("user.sign_in_failed", "admin", about | {"cause": "wrong password"}),
        ("user.sign_in_failed", "(unknown)", about | {"cause": "no such user"}),
    ]


def test_a_flood_of_failures_pushes_out_only_its_own_kind(app, database, monkeypatch):
    monkeypatch.setattr(signins, "FAILURES_KEPT", 2)
    for number, name in enumerate(["viewer", "a", "b", "c", "admin", "admin", "admin"]):
        signins.sign_in(database, name, "wrong", str(number))
    assert [event.details["address"] for event in events(database, "user.sign_in_failed")] == list("02356")
    assert "admin" in [event.subject for event in events(database, "user.added")]
