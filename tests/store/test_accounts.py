"""Users, sign-ins and tokens."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from functools import partial

import pytest
from werkzeug.security import generate_password_hash

from toolpolicy import ConflictError, InvalidInputError, UnknownRecordError
from toolpolicy.policy.model.records import Profile
from toolpolicy.service.caller import Caller
from toolpolicy.store.accounts import signins, tokens, users
from toolpolicy.store.accounts.signins import ThrottledError, sign_in, signed_in_user
from toolpolicy.store.reader import Reader
from toolpolicy.store.sql.columns import metadata
from toolpolicy.store.write import WriteOptions, write

from .outside import sql

PASSWORD = "a test password"
HERE, THERE = "192.0.2.1", "192.0.2.2"


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    quick = partial(generate_password_hash, method="pbkdf2:sha256:1")
    monkeypatch.setattr(users, "generate_password_hash", quick)
    monkeypatch.setattr(signins, "_decoy_hash", lambda: quick("decoy"))


@pytest.fixture
def editor(database):
    return users.add(database, "Editor", PASSWORD, "editor")


def test_only_the_right_password_signs_in_and_signing_out_ends_it(database, editor):
    assert sign_in(database, "editor", "not the password", HERE) is None
    assert sign_in(database, "nobody", "decoy", HERE) is None
    assert sign_in(database, "\0\ud800", "\0\ud800", "\0\ud800" * 5000) is None

    secret = sign_in(database, " EDITOR ", PASSWORD, HERE)
    assert signed_in_user(database, secret) == editor
    assert Caller(*editor).can("viewer") and not Caller(*editor).can("admin")

    signins.sign_out(database, secret)
    assert signed_in_user(database, secret) is None


def test_a_lower_role_revokes_the_tokens_that_could_do_more(database, editor):
    for role in ("runtime", "viewer", "editor"):
        tokens.create(Reader(database), role, role=role, owner="editor")

    assert users.set_role(database, "editor", "viewer") == ["editor"]
    assert users.set_role(database, "editor", "editor") == []
    assert users.set_role(database, "editor", "member") == ["viewer"]
    assert [token.name for token in tokens.list_all(database)] == ["runtime"]


def test_a_user_cannot_take_a_groups_name(database):
    users.add(database, "ana", PASSWORD, "member", ["Devs"])

    with pytest.raises(InvalidInputError, match="name: there is already a group named 'devs'"):
        users.add(database, "devs", PASSWORD, "member")


def test_no_secret_is_stored_as_it_is(url, database, editor):
    secrets = [PASSWORD, sign_in(database, "editor", PASSWORD, HERE), tokens.create(Reader(database), "ci")]
    sign_in(database, PASSWORD, "typed in the wrong field", HERE)

    stored = str([sql(url, f"SELECT * FROM {table}") for table in metadata.tables])

    assert [secret for secret in secrets if secret in stored] == []


@pytest.mark.parametrize("ending", ["new password", "removal", "time"])
def test_a_sign_in_ends(url, database, editor, ending):
    secret = sign_in(database, "editor", PASSWORD, HERE)

    if ending == "new password":
        users.set_password(database, "editor", "another password")
    elif ending == "removal":
        users.remove(database, "editor")
        users.add(database, "Editor", PASSWORD, "admin")
    else:
        sql(url, "UPDATE sign_ins SET expires_at = '2020-01-01 00:00:00'")

    assert signed_in_user(database, secret) is None


def test_a_new_role_holds_for_a_sign_in_that_is_open(database, editor):
    secret = sign_in(database, "editor", PASSWORD, HERE)

    users.set_role(database, "editor", "viewer")

    assert signed_in_user(database, secret).role == "viewer"


@pytest.mark.parametrize(
    ("account", "cause"),
    [
        (("EDITOR", PASSWORD, "viewer"), "name: there is already"),
        (("two\nlines", PASSWORD, "viewer"), "name: "),
        (("new", "short", "viewer"), "password: must have 8"),
        (("new", PASSWORD + "\0", "viewer"), "password: contains a NUL"),
        (("new", PASSWORD, "root"), "role: 'root' is not one of"),
    ],
)
def test_a_bad_account_is_refused(database, editor, account, cause):
    with pytest.raises(InvalidInputError, match=cause):
        users.add(database, *account)

    assert users.list_all(database) == [editor]


def test_the_first_admin_is_made_once_and_the_last_one_stays(database):
    password = users.add_first_admin(database, None)
    assert users.add_first_admin(database, PASSWORD) is None
    assert sign_in(database, "admin", password, HERE)

    with pytest.raises(ConflictError, match="last admin"):
        users.remove(database, "admin")
    with pytest.raises(ConflictError, match="last admin"):
        users.set_role(database, "admin", "editor")
    with pytest.raises(UnknownRecordError, match="did you mean 'admin'"):
        users.remove(database, "admn")


def test_two_admins_removed_at_once_leave_one(database):
    names = [users.add(database, name, PASSWORD, "admin").name for name in ("one", "two")]

    with ThreadPoolExecutor(2) as threads:
        removals = [threads.submit(users.remove, database, name) for name in names]

    assert {type(removal.exception()) for removal in removals} == {ConflictError, type(None)}
    assert len(users.list_all(database)) == 1


@pytest.mark.parametrize("lifted_by", ["time", "new password"])
def test_five_failures_throttle_that_name_at_that_address(url, database, editor, lifted_by):
    with ThreadPoolExecutor(8) as threads:
        guesses = [threads.submit(sign_in, database, "editor", "wrong", HERE) for _ in range(8)]
    assert sum(isinstance(guess.exception(), ThrottledError) for guess in guesses) == 3

    assert sign_in(database, "editor", PASSWORD, THERE)
    with pytest.raises(ThrottledError, match="15 minutes"):
        sign_in(database, "Editor", PASSWORD, HERE)

    if lifted_by == "time":
        sql(url, "UPDATE sign_in_failures SET created_at = '2020-01-01 00:00:00'")
    else:
        users.set_password(database, "editor", PASSWORD)
    assert sign_in(database, "editor", PASSWORD, HERE)


def test_many_names_from_one_address_and_many_addresses_for_one_name_are_throttled(database, editor):
    for number in range(signins.PER_ADDRESS):
        assert sign_in(database, f"user {number}", "wrong", HERE) is None
    with pytest.raises(ThrottledError):
        sign_in(database, "editor", PASSWORD, HERE)

    for number in range(signins.PER_NAME):
        assert sign_in(database, "editor", "wrong", f"198.51.100.{number}") is None
    with pytest.raises(ThrottledError):
        sign_in(database, "editor", PASSWORD, THERE)


def test_servers_that_start_at_once_share_one_cookie_key(database):
    with ThreadPoolExecutor(4) as threads:
        keys = set(threads.map(signins.cookie_key, [database] * 4))

    assert [len(key) for key in keys] == [64]


def test_a_token_works_until_it_is_revoked(database):
    secret = tokens.create(Reader(database), "CI")
    assert tokens.authenticate(database, secret) == tokens.Token("CI", None, None, stamp=database.stamp())
    assert [tokens.authenticate(database, wrong) for wrong in ("", secret[:-1], "\0\ud800")] == [None] * 3
    with pytest.raises(InvalidInputError, match="already a token"):
        tokens.create(Reader(database), "ci")

    tokens.revoke(database, "ci")

    assert tokens.authenticate(database, secret) is None
    with pytest.raises(UnknownRecordError):
        tokens.revoke(database, "ci")


def test_a_token_expires_at_its_moment_in_any_time_zone(database):
    now, hour = datetime.now(UTC), timedelta(hours=1)
    soon = (now + hour).astimezone(timezone(-11 * hour))
    live = tokens.create(Reader(database), "live", expires_at=soon)
    dead = tokens.create(Reader(database), "dead", expires_at=(now - hour).astimezone(timezone(11 * hour)))

    assert tokens.authenticate(database, live).expires_at == soon
    assert tokens.authenticate(database, dead) is None
    assert [(token.name, token.has_expired(database.now())) for token in tokens.list_all(database)] == [
        ("dead", True),
        ("live", False),
    ]


def test_an_expiry_is_a_span_or_a_date():
    start = datetime.now(UTC)

    assert tokens.parse_expiry(" 90D ", start) == start + timedelta(days=90)
    assert tokens.parse_expiry("2999-01-01", start) == tokens.parse_expiry("2999-01-01T02:00+02:00", start)


@pytest.mark.parametrize("text", ["", "soon", "0d", "2020-01-01", "9" * 30 + "w", "9999-12-31T23:59-12:00"])
def test_a_bad_expiry_is_refused(text):
    with pytest.raises(InvalidInputError, match="expires"):
        tokens.parse_expiry(text, datetime.now(UTC))


def test_a_bound_token_follows_a_rename_and_stays_bound_after_a_delete(store, database):
    store.apply({"profiles": [{"name": "chat"}, {"name": "nightly"}]})
    reader = Reader(database)
    with pytest.raises(UnknownRecordError, match="did you mean 'chat'"):
        tokens.create(reader, "typo", ["chta"])
    secret = tokens.create(reader, "ci", ["CHAT", "nightly"])

    write(reader, lambda draft: draft.rename(Profile, {"chat": "talk"}), WriteOptions())
    assert tokens.authenticate(database, secret).profiles == ["nightly", "talk"]

    store.apply({}, prune=True)
    assert tokens.authenticate(database, secret).profiles == ["nightly", "talk"]
