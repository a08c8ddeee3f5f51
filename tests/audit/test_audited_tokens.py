"""An audited token cannot keep a call out of the activity, and toolpolicy's own polling does not flood it."""

import json

import pytest

from toolpolicy import ToolPolicyResolver
from toolpolicy.adapters.enforcer import Enforcer
from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader
from toolpolicy.web.api import fast_path

from ..hooks.test_hook import decision, hook
from ..hooks.test_memory import FETCH
from ..server import Server
from ..service.approving import SHOP
from ..service.serving import served

QUIET = {"profile": "plain", "record": False}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def token(store, database):
    store.apply(SHOP)
    return tokens.create(Reader(database), "laptop", audited=True)


def recorded(cli):
    rows = json.loads(cli("activity", "--json").stdout)
    return [
        (row["tool"], row.get("approval", row["action"])) for row in rows[::-1] for _ in range(row["count"])
    ]


@pytest.mark.parametrize("longest", [64 * 1024, 0], ids=["the fast path", "Flask"])
@pytest.mark.parametrize("audited", [True, False])
def test_record_false_is_ignored_only_for_an_audited_token(
    url, token, database, cli, audited, longest, monkeypatch
):
    monkeypatch.setattr(fast_path, "_LONGEST_BODY", longest)
    with served(url, token if audited else tokens.create(Reader(database), "other")) as post:
        for route, more in (("resolve", {}), ("check", {"tool": "send"}), ("admit", {"tool": "send"})):
            assert post(route, QUIET | more).status_code == 200
        post("admit", QUIET | {"tool": "send", "dry_run": True})

    assert recorded(cli) == ([(None, None), ("send", "preview"), ("send", "preview")] if audited else [])


def test_polling_is_recorded_once_for_each_revision(url, token, store, cli):
    with served(url, token) as post:
        for name in ("a", "b"):
            store.apply({"agents": [{"name": name}]})
            for _ in range(3):
                post("resolve", QUIET)

    assert recorded(cli) == [(None, None)] * 2


@pytest.mark.full
def test_the_library_the_adapters_and_the_hook_are_recorded_once_for_each_call(url, token, cli):
    assert cli("init", "claude-code").exit_code == 0

    with Server(url) as server:
        with ToolPolicyResolver(server.address, token=token, record=False) as resolver:
            enforcer = Enforcer(resolver, profile="plain")
            enforcer._warn_if_unknown("never_called")
            enforcer.admit("send", {}, "r1", None)
        words = ("claude-code", "claude-code", "--db", server.address, "--no-record")
        asked = hook(*words, input=FETCH, TOOLPOLICY_TOKEN=token).stdout

    assert decision(asked) == "ask" and "counted" not in asked
    assert recorded(cli) == [("send", "forbidden"), ("WebFetch", "preview")]
