"""An exception ends by itself, in every cache."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.base.errors import UpgradeNeededError
from toolpolicy.client import remote
from toolpolicy.policy.decide.request import AdmitRequest, CheckRequest, Request
from toolpolicy.service.admit import admit
from toolpolicy.service.asking import check, resolve
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service
from toolpolicy.store.accounts import tokens
from toolpolicy.web.app import create_app

from ..client.test_remote import ALLOWED, TOKEN, reply, scripted
from ..policy.policies import tools
from ..store.dumping import restore

END = datetime(2999, 1, 1, tzinfo=UTC)
CALLER = Caller("test", "owner")
EXCEPTION = {"tools": ["restart"], "until": "2999-01-01T00:00:00Z", "reason": "An incident."}
GUARDRAIL = {"name": "g", "always": True, "deny": ["restart"], "exceptions": [EXCEPTION]}
POLICY = tools("restart") | {"guardrails": [GUARDRAIL], "profiles": [{"name": "ops"}]}


@pytest.mark.parametrize("max_staleness", [0, 10**6])
def test_it_ends_without_a_write_and_no_earlier_revision_brings_it_back(url, store, max_staleness):
    store.apply(POLICY)
    store.apply(tools("other"))
    time, call = [END - timedelta(seconds=1)], {"profile": "ops", "tool": "restart"}

    def answers():
        return [
            "restart" in resolve(service, CALLER, Request(profile="ops")),
            "restart" in resolve(service, CALLER, Request(profile="ops", at=1)),
            bool(check(service, CALLER, CheckRequest(**call))),
            bool(admit(service, CALLER, AdmitRequest(**call))),
        ]

    with closing(Service(url, max_staleness=max_staleness, clock=lambda: time[0])) as service:
        assert answers() == [True] * 4
        time[0] = END
        assert answers() == [False] * 4


def test_it_is_exported_and_reverted(store, cli):
    store.apply(POLICY | {"guardrails": [GUARDRAIL | {"exceptions": []}]})
    assert store.apply(POLICY).impact[0].gained == ("restart",)

    assert store.export()["guardrails"] == [GUARDRAIL]
    assert json.loads(cli("revert", "2", "--json").stdout)["impact"][0]["lost"] == ["restart"]


@pytest.mark.parametrize("padding", [0, 100_000], ids=["the fast path", "flask"])
def test_the_server_says_how_long_an_answer_is_good_for(url, store, padding):
    store.apply(POLICY)
    app = create_app(url, record=False)
    with closing(app.extensions["toolpolicy"]) as service:
        service.now = lambda: END - timedelta(seconds=90)
        headers = {"Authorization": f"Bearer {tokens.create(service.reader, 'runtime')}"}
        body = '{"profile": "ops"}' + " " * padding
        answer = app.test_client().post("/api/v1/resolve", data=body, headers=headers)

    assert float(answer.headers["Toolpolicy-Fresh-For"]) == 90


def test_a_client_reuses_no_answer_for_longer(monkeypatch):
    time = [0]
    monkeypatch.setattr(remote, "monotonic", lambda: time[0])
    replies = (
        reply(ALLOWED, more="Toolpolicy-Fresh-For: 90\r\n"),
        reply(ALLOWED | {"allowed": False, "action": "forbidden"}),
    )
    with scripted(*replies) as url, ToolPolicyResolver(url, token=TOKEN, max_staleness=1000) as resolver:
        for time[0], allowed in ((0, True), (89, True), (90, False)):
            assert resolver.check("a", profile="p").allowed is allowed


RULE = {"tools": ["save"], "arguments": ["path"], "kind": "path", "never": [".env"]}
LATER_IN_A_RULE = [
    {"unless": [".env.example"]},
    {"if_unsure": "preview"},
    {"never": ["~/.ssh"]},
    {"kind": "command", "files": {"only": ["."]}},
]
CALL = {"tool": "nothing", "home": "/home/me", "action": "forbidden"}


@pytest.mark.parametrize("version", ["0003", "0005"])
@pytest.mark.parametrize(
    "document",
    [
        {"guardrails": [GUARDRAIL]},
        *({"guardrails": [{"name": "new", "rules": [RULE | fields]}]} for fields in LATER_IN_A_RULE),
        {"profiles": [{"name": "new", "expect": {"calls": [CALL]}}]},
        {
            "profiles": [
                {"name": "new", "expect": {"calls": [CALL | {"home": None, "real_paths": {"/a": ["/b"]}}]}}
            ]
        },
    ],
)
def test_a_database_that_earlier_releases_may_read_refuses_later_fields(url, version, document, cli):
    restore(url, version)
    with Store(url) as opened:
        opened.apply({"guardrails": [{"name": "plain", "rules": [RULE]}]})
        for dry_run in (True, False):
            with pytest.raises(UpgradeNeededError, match="Run `toolpolicy db upgrade`"):
                opened.apply(document, dry_run=dry_run)
        assert cli("db", "upgrade").exit_code == 0
        assert opened.apply(document).changes
