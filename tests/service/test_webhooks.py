"""Queueing and sending webhooks, to a real receiver, on a clock that the test moves."""

import json
import re
import ssl
import subprocess
import time
from datetime import timedelta

import pytest

from toolpolicy import ConflictError, DatabaseUnavailableError, Store, ToolPolicyResolver
from toolpolicy.base.times import system_clock
from toolpolicy.service import posting, webhooks
from toolpolicy.service.service import Service
from toolpolicy.settings import Settings
from toolpolicy.store.events import outbox
from toolpolicy.store.sql import schema
from toolpolicy.store.sql.database import Database

from ..data import ROOT
from ..postgres import free_port
from ..receiver import SECRET, Receiver
from ..store.dumping import restore
from ..store.outside import sql
from ..store.policies import tools
from .approving import CALL, SHOP

on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


class Sender:
    """One worker of a server. Its clock is `ahead` of the real one."""

    def __init__(self, url, settings):
        self.ahead = timedelta()
        self.service = Service(url, clock=lambda: system_clock() + self.ahead)
        self.to = posting.Receiver(Settings(settings), "https://policy.example.com")
        post = self.to.post
        self.to.post = lambda message, now: post(message, system_clock())  # or its signature would be stale

    def send(self):
        return webhooks.send_next(self.service, self.to)

    def messages(self):
        with self.service.database.reading() as connection:
            return outbox.newest(connection)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def sender(url, store, receiver):
    store.apply(SHOP)
    sender = Sender(url, receiver.settings)
    webhooks.turn_on(sender.service)
    yield sender
    sender.service.close()


def test_a_request_is_announced_once_as_the_docs_show_and_without_its_values(sender, receiver, resolver):
    call = CALL | {"arguments": {"amount": 450.125, "to": "private words"}}
    resolver.admit("refund", **call, dry_run=True)
    assert not sender.send()

    answer = resolver.admit("refund", **call)
    resolver.admit("refund", **call)

    assert sender.send() and not sender.send()
    (message,) = receiver.rest()
    assert "450.125" in answer.reasons[0].message
    assert not re.search(r"450\.125|private", json.dumps(message))
    assert message["text"].endswith(
        f" asks to call refund, as support. It waits for ana or finance.\n{message['url']}"
    )
    assert message["data"]["expires_at"] == answer.approval.expires_at
    shown = json.loads(
        re.search(r"```json\n(.*?)```", (ROOT / "docs/running/monitoring.md").read_text(), re.S)[1]
    )
    assert ({*shown, "id"}, set(shown["data"])) == (set(message), set(message["data"]))


def test_only_a_stored_change_is_announced_and_its_text_is_safe_for_slack(sender, receiver, store):
    store.apply(SHOP)
    store.apply(tools("a"), dry_run=True)
    with pytest.raises(ConflictError):
        store.apply(tools("a"), if_revision=0)
    assert not sender.send()

    store.apply({"profiles": [{"name": "new"}]}, author="<!channel> & <https://a|b>", message="Allow 450")

    assert sender.send()
    message = receiver.next()
    assert message["text"] == (
        "&lt;!channel&gt; &amp; &lt;https://a|b&gt; changed profile new. That is revision 2, and affects"
        " 1 profile.\nhttps://policy.example.com/admin/history/2"
    )
    assert message["data"] == {
        "revision": 2,
        "author": "<!channel> & <https://a|b>",
        "changes": 1,
        "profiles": 1,
    }


def test_retries_back_off_under_one_id_until_the_message_has_failed(sender, receiver, store):
    store.apply(tools("a"))
    receiver.answer, pauses = 503, []
    for _ in range(12):
        assert sender.send() and not sender.send()
        pauses.append(pause := sender.messages()[0].due_at - sender.service.now())
        sender.ahead += pause
    expected = [5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560, 3600, 3600]
    assert all(most / 2 < pause.total_seconds() <= most for pause, most in zip(pauses, expected, strict=True))
    assert len({json.dumps(message) for message in receiver.rest()}) == 1

    sender.ahead = timedelta(days=3, seconds=1)

    assert not sender.send() and sender.messages()[0].state(sender.service.now()) == "failed"


def test_a_message_that_keeps_failing_holds_up_no_other(sender, receiver, store):
    store.apply(tools("a"))
    receiver.answer = 400
    sender.send()
    store.apply(tools("b"))
    sender.ahead += timedelta(seconds=6)

    assert sender.send() and sender.send()
    assert [message["data"]["revision"] for message in receiver.rest()] == [2, 3, 2]


def test_while_one_server_posts_no_other_does_and_decisions_go_on(url, sender, receiver, store, resolver):
    other, meanwhile = Sender(url, receiver.settings), []

    def answer(out):
        meanwhile.extend([resolver.admit("refund", **CALL).approval.state, other.send()])
        out.write(b"HTTP/1.1 200 OK\r\n\r\n")

    store.apply(tools("a"))
    receiver.answer = answer
    assert sender.send() and meanwhile == ["pending", False]
    receiver.answer = 200
    assert other.send() and not sender.send()
    assert [message["type"] for message in receiver.rest()] == ["policy.changed", "approval.requested"]
    other.service.close()


def test_another_server_takes_over_from_one_that_stalls(url, sender, receiver, store):
    other, meanwhile = Sender(url, receiver.settings), []
    other.ahead = webhooks.TURN

    def answer(out):
        receiver.answer = 200
        meanwhile.append(other.send())
        out.write(b"HTTP/1.1 500 Late\r\n\r\n")

    store.apply(tools("a"))
    receiver.answer = answer
    sender.send()

    first, second = receiver.rest()
    assert meanwhile == [True] and first == second and sender.messages()[0].due_at is None
    other.service.close()


def test_nothing_is_queued_without_a_sender_or_long_after_the_last(url, store, resolver, receiver):
    store.apply(SHOP)
    resolver.admit("refund", **CALL)
    sender = Sender(url, receiver.settings)
    sender.ahead = -outbox.TRIED_FOR
    webhooks.turn_on(sender.service)
    store.apply(tools("a"))
    assert sender.messages() == []

    sender.ahead = timedelta()
    assert not sender.send()  # it is back
    store.apply(tools("b"))

    assert [message.content["data"]["revision"] for message in sender.messages()] == [3]
    sender.service.close()


def test_the_table_is_bounded_by_number_and_by_age(url, sender, store, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_KEPT", 3)
    for name in "abcde":
        store.apply(tools(name))
    assert [message.content["data"]["revision"] for message in sender.messages()] == [6, 5, 4]

    sql(url, "UPDATE webhook_messages SET created_at = '2020-01-01 00:00:00.000000'")
    store.apply(tools("f"))

    assert len(sender.messages()) == 1


def forever(first, then, pause=0):
    def answer(out):
        out.write(first)
        while True:  # until the sender hangs up
            out.write(then)
            time.sleep(pause)

    return answer


LATE = "the receiver did not answer within 1 s"


@on_sqlite
@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (307, "the receiver answered 307, and redirects are not followed"),
        (lambda out: time.sleep(3), LATE),
        (forever(b"HTTP/1.1 200 OK\r\nSlow: ", b"a", 0.05), LATE),
        (forever(b"", b"HTTP/1.1 100 Continue\r\n\r\n", 0.05), LATE),
        (forever(b"HTTP/1.1 200 OK\r\n\r\n", b"a" * 4096), None),
        (lambda out: out.write(b"no such /hidden-part\r\n"), "the receiver's answer is not HTTP"),
        (lambda out: None, "the connection failed: it was closed"),
    ],
    ids=["redirect", "silent", "dripping", "continuing", "endless body", "not HTTP", "hanging up"],
)
def test_a_receiver_that_misbehaves_is_cut_off(sender, receiver, store, monkeypatch, answer, error):
    if error == LATE:
        monkeypatch.setattr(posting, "TIME_LIMIT", 1)
    store.apply(tools("a"))
    receiver.answer = answer

    assert sender.send() and sender.messages()[0].error == error
    assert receiver.next() and not receiver.rest()


@on_sqlite
def test_the_commands_show_failures_and_send_a_test(cli, sender, receiver, store, monkeypatch):
    assert "TOOLPOLICY_WEBHOOK_URL: is not set" in cli("webhooks", "test").stderr
    for name, answer in (("a", 200), ("b", 404)):
        store.apply(tools(name))
        receiver.answer = answer
        sender.send()
    listed = cli("webhooks", "list")
    assert "Webhooks are on" in listed.stderr
    assert re.search(r"policy.changed .* waiting +1 .* answered 404", listed.stdout)
    rows = json.loads(cli("webhooks", "list", "--all", "--json").stdout)
    assert [row["state"] for row in rows] == ["waiting", "delivered"] and rows[1]["id"] not in listed.stdout

    for name, value in receiver.settings.items():
        monkeypatch.setenv(name, value)
    failed = cli("webhooks", "test")
    assert failed.exit_code == 1 and "answered 404" in failed.stderr
    receiver.answer = 200
    assert cli("webhooks", "test").exit_code == 0 and receiver.rest()[-1]["type"] == "webhook.test"
    monkeypatch.setenv("TOOLPOLICY_WEBHOOK_URL", f"http://127.0.0.1:{free_port()}/hidden")
    assert cli("webhooks", "test").stderr.endswith("the connection failed: Connection refused.\n")


@pytest.mark.full
@on_sqlite
def test_a_certificate_must_be_trusted(cli, tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with Receiver(tls) as receiver:
        for name, value in receiver.settings.items():
            monkeypatch.setenv(name, value)
        assert "certificate is not trusted" in cli("webhooks", "test").stderr and not receiver.rest()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert cli("webhooks", "test").exit_code == 0

        receiver.answer = forever(b"HTTP/1.1 200 OK\r\nSlow: ", b"a", 0.05)
        monkeypatch.setattr(posting, "TIME_LIMIT", 1)
        assert LATE in cli("webhooks", "test").stderr


@on_sqlite
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("WEBHOOK_URL", "127.0.0.1/hidden"),
        ("WEBHOOK_URL", "ftp://127.0.0.1/hidden"),
        ("WEBHOOK_URL", "http:///hidden"),
        ("WEBHOOK_URL", "http://me:hidden@127.0.0.1/"),
        ("WEBHOOK_URL", "http://127.0.0.1:99999/hidden"),
        ("WEBHOOK_URL", "http://[:::]/hidden"),
        ("WEBHOOK_URL", "http://127.0.0.1/hidden part"),
        ("WEBHOOK_URL", "http://127.0.0.1/hiddené"),
        ("WEBHOOK_SECRET", ""),
        ("WEBHOOK_SECRET", "whsec_hiddenAA"),
        ("WEBHOOK_SECRET", "hidden words that are long, but are not base64"),
        ("PUBLIC_URL", "policy.example.com"),
    ],
)
def test_a_bad_setting_stops_serve_and_is_not_shown(cli, tmp_path, receiver, monkeypatch, name, value):
    for setting in (receiver.settings | {f"TOOLPOLICY_{name}": value}).items():
        monkeypatch.setenv(*setting)

    result = cli("serve", "--port", receiver.server_port)  # taken, so a setting that passes cannot hang this

    assert result.exit_code == 2 and f"TOOLPOLICY_{name}: " in result.stderr
    assert "hidden" not in result.output and SECRET[6:] not in result.output


def test_a_database_of_the_earlier_schema_takes_changes_and_sends_once_upgraded(url, receiver):
    restore(url, "0007")
    sender = Sender(url, receiver.settings)
    with Store(url) as store:
        store.apply(tools("a"))
        with pytest.raises(DatabaseUnavailableError, match="db upgrade"):
            sender.send()
        schema.upgrade(sender.service.database)
        assert not sender.send()
        store.apply(tools("b"))
    assert sender.send() and not sender.send()
    sender.service.close()


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_an_upgrade_lets_only_a_role_that_could_add_an_approver_write_requests(url, receiver):
    restore(url, "0005")
    for role, grant in {
        "hook_recorder": "GRANT INSERT ON activity TO {0}",
        "hook_editor": "GRANT ALL ON ALL TABLES IN SCHEMA public TO {0}; REVOKE INSERT ON users FROM {0}",
        "hook_server": "GRANT ALL ON ALL TABLES IN SCHEMA public TO {0}",
    }.items():
        sql(url, f"CREATE ROLE {role} LOGIN; {grant.format(role)}")
    schema.upgrade(database := Database(url))
    database.close()
    as_editor, as_server = (re.sub(r"//\w+", f"//hook_{role}", url) for role in ("editor", "server"))

    sender = Sender(as_server, receiver.settings)
    webhooks.turn_on(sender.service)
    with Store(as_editor) as store, ToolPolicyResolver(as_server) as server:
        store.apply(SHOP)
        assert server.admit("refund", **CALL).approval.state == "pending"
    assert sender.send() and sender.send()
    sender.service.close()
    with ToolPolicyResolver(as_editor) as editor, pytest.raises(DatabaseUnavailableError, match="permission"):
        editor.admit("refund", **CALL)
    holders = "SELECT DISTINCT grantee FROM information_schema.table_privileges WHERE table_name = '{}'"
    for table, roles in (("approval_requests", ["server"]), ("webhook_messages", ["editor", "server"])):
        found = sql(url, holders.format(table) + " AND grantee LIKE 'hook%' ORDER BY 1")
        assert found == [(f"hook_{role}",) for role in roles]
