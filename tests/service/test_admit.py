"""`admit` through the library, a server and the command line."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from toolpolicy import (
    AsyncToolPolicyResolver,
    DatabaseUnavailableError,
    InvalidInputError,
    ToolPolicyResolver,
)
from toolpolicy.policy.decide.request import AdmitRequest
from toolpolicy.service.admit import admit
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service
from toolpolicy.store.sql import schema

from ..adapters.frameworks import Script, pydantic_ai
from ..api.client import new_token, sqlite_only
from ..hooks.test_hook import decision, hook
from ..policy.policies import tools
from ..server import Server, losing_first_replies
from ..store.outside import sql
from .serving import served

RULE = {"tools": ["write"], "arguments": ["path"], "kind": "path"}
POLICY = tools("read", "write", send={"action_policy": "preview"}, erase={"enabled": False}) | {
    "abilities": [
        {"name": f"x/{name}", "origin": {"source": "notes", "name": name}}
        for name in ("read", "write", "send", "erase")
    ],
    "guardrails": [
        {
            "name": "notes",
            "always": True,
            "rules": [RULE | {"only": ["/notes"], "action": "preview"}, RULE | {"never": [".env"]}],
        }
    ],
    "profiles": [{"name": "run"}],
}
APPROVED = {"profile": "run", "approval": "approved", "run": "r1", "call": "c1"}
CASES = [
    ("read", {}, "direct", []),
    ("send", {}, "preview", ["needs_approval"]),
    ("send", {"approval": "approved"}, "direct", []),
    ("send", {"approval": "declined"}, "forbidden", ["declined"]),
    ("read", {"approval": "declined"}, "forbidden", ["declined"]),
    ("send", {"can_ask": False}, "forbidden", ["needs_approval", "nobody_to_ask"]),
    ("erase", {"approval": "approved"}, "forbidden", ["disabled"]),
    ("write", {"arguments": {"path": "/etc/a"}, "approval": "approved"}, "direct", []),
    ("write", {"arguments": {"path": "/notes/.env"}, "approval": "approved"}, "forbidden", ["rule_failed"]),
    ("send", {"approval": "approved", "call": "c1", "dry_run": True}, "direct", []),
    ("send", {"approval": "approved", "call": "c1"}, "direct", []),
    ("send", {"approval": "approved", "call": "c1"}, "forbidden", ["already_admitted"]),
    ("send", {"approval": "approved", "call": "c1", "dry_run": True}, "forbidden", ["already_admitted"]),
    (
        "send",
        {"approval": "approved", "call": "c1", "arguments": {"a": 1}},
        "forbidden",
        ["already_admitted"],
    ),
    ("send", {"approval": "approved", "call": "c1", "run": "another"}, "direct", []),
    ("read", {"call": "c1"}, "direct", []),
]


@pytest.fixture(autouse=True)
def policy(store):
    store.apply(POLICY)


def codes(check):
    return [reason.code for reason in check.reasons]


def assert_answers_the_cases(ask):
    answers = [ask(tool, {"profile": "run", **more}) for tool, more, _, _ in CASES]

    got = [(it["action"], it["allowed"], [reason["code"] for reason in it["reasons"]]) for it in answers]
    assert got == [(action, action == "direct", codes) for _, _, action, codes in CASES]


def test_the_library_answers(resolver):
    assert_answers_the_cases(lambda tool, more: resolver.admit(tool, **more).to_dict())


@sqlite_only
def test_the_async_resolver_answers(url):
    resolver = AsyncToolPolicyResolver(url)
    assert_answers_the_cases(lambda tool, more: asyncio.run(resolver.admit(tool, **more)).to_dict())
    asyncio.run(resolver.close())


@sqlite_only
def test_the_api_answers_and_records_all_but_dry_runs(url, cli):
    with served(url, new_token(url, "app")) as post:
        assert_answers_the_cases(lambda tool, more: post("admit", {"tool": tool, **more}).json)

    rows = json.loads(cli("activity", "--json").stdout)
    assert sum(row["count"] for row in rows) == sum("dry_run" not in more for _, more, _, _ in CASES)


@sqlite_only
def test_the_command_line_answers(cli):
    def ask(tool, more):
        flags = [f"--{key}={more[key]}" for key in ("approval", "call", "run") if key in more]
        flags += ["--dry-run"] * ("dry_run" in more) + ["--cannot-ask"] * ("can_ask" in more)
        done = cli(
            "admit", tool, "run", "--json", "--arguments", json.dumps(more.get("arguments", {})), *flags
        )
        assert done.exit_code == 1 - json.loads(done.stdout)["allowed"]
        return json.loads(done.stdout)

    assert_answers_the_cases(ask)
    assert {row["caller"] for row in json.loads(cli("activity", "--json").stdout)} == {"command line"}


@sqlite_only
@pytest.mark.parametrize("command", ["check", "admit"])
def test_the_command_line_tells_a_question_from_a_refusal(cli, command):
    said = [cli(command, tool, "run").stdout.partition("\n")[0] for tool in ("read", "send", "erase")]

    assert said == ["read is allowed.", "send needs approval.", "erase is not allowed."]


@sqlite_only
def test_check_lists_every_rule_that_fails_and_admit_only_those_that_refuse(resolver):
    call = {"tool": "write", "profile": "run", "arguments": {"path": "/etc/.env"}}

    asks, refuses = resolver.check(**call).reasons

    assert "approve" in asks.message and resolver.admit(**call).reasons == (refuses,)


@sqlite_only
def test_it_cannot_look_back(resolver):
    with pytest.raises(InvalidInputError, match="at: does not go with admit"):
        resolver.admit("read", profile="run", at=1)


def test_of_many_racing_uses_of_one_approval_one_is_admitted(url):
    def use(_):
        with ToolPolicyResolver(url) as resolver:
            return resolver.admit("send", **APPROVED).allowed

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(use, range(16))) == [False] * 15 + [True]


@sqlite_only
def test_an_approval_is_each_callers_own_and_a_refusal_does_not_use_it(url, resolver):
    assert not resolver.admit("erase", **APPROVED)
    assert resolver.admit("send", **APPROVED, record=False)

    with ToolPolicyResolver(url, caller="another") as another:
        assert another.admit("send", **APPROVED)
    assert codes(resolver.admit("send", **APPROVED)) == ["already_admitted"]


@sqlite_only
def test_a_bound_token_cannot_tell_a_hidden_tool_from_none(url):
    with served(url, new_token(url, "box", "run")) as post:
        told = [
            post("admit", {"tool": tool, "profile": "run", "approval": approval}).json["reasons"]
            for tool in ("erase", "nothing")
            for approval in (None, "approved", "declined")
        ]

    assert all(reasons == told[0] for reasons in told) and told[0][0]["code"] == "unknown_tool"


@sqlite_only
def test_an_idempotency_key_repeats_only_the_very_same_request(url, cli):
    def allowed(key, **more):
        return post("admit", {"tool": "send", **APPROVED, **more}, **{"Idempotency-Key": key}).json["allowed"]

    with served(url, new_token(url, "app")) as post:
        said = [allowed("k1"), allowed("k1"), allowed("k2"), allowed("k1", arguments={"to": "another"})]

    assert said == [True, True, False, False]
    assert [row["count"] for row in json.loads(cli("activity", "--outcome=approved", "--json").stdout)] == [1]


@pytest.mark.full
@sqlite_only
def test_a_client_answers_and_a_lost_reply_does_not_cost_it_the_approval(url):
    token = new_token(url, "app")
    with Server(url) as server, ToolPolicyResolver(server.address, token=token, max_staleness=60) as remote:
        assert_answers_the_cases(lambda tool, more: remote.admit(tool, **more).to_dict())

        with losing_first_replies(server.port) as proxy, ToolPolicyResolver(proxy, token=token) as unlucky:
            assert unlucky.admit("send", **APPROVED)
        assert codes(remote.admit("send", **APPROVED)) == ["already_admitted"]


def go_back_to_the_schema_before_admit(database):
    with database.writing(since=None) as connection:
        schema.migrate(connection, "0003", down=True)


def sent_when_resumed_twice(resolver):
    sent = []

    def send() -> None:
        sent.append(True)

    pydantic_ai(resolver, {"profile": "run"}, [send], Script([("send", {})], person=lambda: True, resumes=2))
    return len(sent)


@sqlite_only
@pytest.mark.full
def test_a_server_of_the_release_before_admit_still_serves_clients_and_hooks(url, database, tree_of, cli):
    token = new_token(url, "app")
    go_back_to_the_schema_before_admit(database)

    with Server(url, PYTHONPATH=str(tree_of("170732e"))) as server:
        with ToolPolicyResolver(server.address, token=token) as remote:
            assert_answers_the_cases(lambda tool, more: remote.admit(tool, **more).to_dict())
            assert sent_when_resumed_twice(remote) == 1
        event = {"cwd": "/", "tool_name": "mcp__notes__send", "tool_input": {}}
        said = [
            decision(hook(client, "run", "--db", server.address, input=event, TOOLPOLICY_TOKEN=token).stdout)
            for client in ("claude-code", "codex")
        ]
        words = ("codex", "run", "--db", server.address, "--preview", "client")
        left = hook(*words, input=event, TOOLPOLICY_TOKEN=token)

    assert said == ["ask", "deny"]
    assert (left.returncode, left.stdout) == (0, "")


@sqlite_only
@pytest.mark.full
def test_before_the_upgrade_only_using_an_approval_is_an_error_and_adapters_remember(url, database, resolver):
    token = new_token(url, "app")
    go_back_to_the_schema_before_admit(database)

    with Server(url) as server, ToolPolicyResolver(server.address, token=token) as remote:
        for asked in (resolver, remote):
            assert asked.admit("send", profile="run", approval="approved")
            with pytest.raises(DatabaseUnavailableError, match="db upgrade"):
                asked.admit("send", **APPROVED)
            assert sent_when_resumed_twice(asked) == 1


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_with_a_read_only_role_likewise(url):
    sql(url, "CREATE ROLE admit_reader LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO admit_reader")

    with ToolPolicyResolver(url.replace("postgres@", "admit_reader@")) as resolver:
        assert resolver.admit("read", profile="run")
        with pytest.raises(DatabaseUnavailableError, match="permission denied"):
            resolver.admit("send", **APPROVED)
        assert sent_when_resumed_twice(resolver) == 1


@sqlite_only
def test_a_used_approval_is_remembered_for_90_days(url):
    def use(call, days):
        now = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(days=days)
        with closing(Service(url, clock=lambda: now)) as service:
            return admit(
                service, Caller("app"), AdmitRequest.parse(APPROVED | {"tool": "send", "call": call})
            )

    assert use("old", 0) and use("later", 89) and not use("old", 89)
    assert use("latest", 91)
    assert sql(url, "SELECT count(*) FROM used_approvals") == [(2,)]
