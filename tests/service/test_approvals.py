"""Approvals that a named person gives, through the library, two servers and the command line."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from threading import Barrier, Timer

import pytest

from toolpolicy import (
    AccessDeniedError,
    AsyncToolPolicyResolver,
    Check,
    ConflictError,
    InvalidInputError,
    ToolPolicyResolver,
)
from toolpolicy.activity.masking.shown import without_credentials
from toolpolicy.base.visible import made_visible
from toolpolicy.policy.decide.approvers import may_answer
from toolpolicy.policy.decide.request import AdmitRequest
from toolpolicy.service import approvals, requesting
from toolpolicy.service.admit import admit
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service
from toolpolicy.store.accounts import tokens, users
from toolpolicy.store.reader import Reader

from ..server import Server
from ..store.outside import sql
from .approving import CALL, GUARDRAIL, LARGE, SHOP, add_people, codes


@pytest.fixture
def answer(url, store):
    store.apply(SHOP)
    add_people(url)

    def answer(check, by="ana", state="approved", note="", **caller):
        with closing(Service(url)) as service:
            given = approvals.Answer(id=check.approval.id, state=state, note=note)
            return approvals.answer(service, Caller(by, "viewer", **caller), given)

    return answer


def test_an_approval_admits_exactly_that_call_once(resolver, answer):
    asked = resolver.admit("refund", **CALL)
    assert (asked.action, asked.approval.state) == ("preview", "pending")
    assert Check.from_dict(asked.to_dict()) == asked == resolver.admit("refund", **CALL, can_ask=False)
    assert resolver.admit("refund", **CALL, approval="approved", call="c") == asked
    answer(asked, "ben")

    others = [{"arguments": {"amount": 451}}, {"run": "another"}, {"profile": "plain"}, {"cwd": "/elsewhere"}]
    assert [resolver.admit("refund", **CALL | other).action for other in others] == ["preview"] * 4
    assert resolver.admit("refund", **CALL, dry_run=True)
    used = resolver.admit("refund", **CALL)
    assert used and (used.approval.id, used.approval.state) == (asked.approval.id, "used")
    assert resolver.admit("refund", **CALL).approval.id != asked.approval.id


def test_a_decline_stands_with_its_note(resolver, answer):
    answer(asked := resolver.admit("refund", **CALL), state="declined", note="Offer a voucher.")
    declined = resolver.admit("refund", **CALL)

    assert (declined.action, codes(declined)) == ("forbidden", ["declined"])
    assert "Offer a voucher." in declined.reasons[0].message
    with pytest.raises(ConflictError, match="was declined by ana"):
        answer(asked, "ben")


def test_an_older_runtime_fails_closed(resolver, answer):
    assert codes(resolver.check("refund", **CALL)) == ["rule_failed", "admit_required"]
    assert resolver.check("refund", **CALL | {"arguments": {"amount": 5}})
    for profile, action, guarded in (("support", "forbidden", True), ("plain", "preview", False)):
        assert resolver.check("send", profile=profile).action == action
        assert resolver.resolve(profile=profile)["send"].guarded == guarded


def test_only_those_who_are_named_may_answer(resolver, answer):
    asked = resolver.admit("refund", **CALL)
    for name, more in (("cy", {}), ("nobody", {}), ("ana", {"is_token": True})):
        with pytest.raises(AccessDeniedError):
            answer(asked, name, **more)

    assert resolver.admit("refund", **CALL) == asked


@pytest.mark.parametrize(
    ("lists", "user", "groups", "may"),
    [
        ([["finance"], ["Ben", "cy"]], "ben", ["Finance"], True),
        ([["finance"], ["cy"]], "ben", ["finance"], False),
        ([["owner"]], "ana", [], True),
        ([["finance", "ana"]], "ana", ["finance"], False),
        ([["owner"], ["finance"]], "ana", ["finance"], False),
        ([["owner"]], "owner", ["owner"], False),
        ([], "ben", [], False),
    ],
)
def test_who_may_answer_for_a_token_of_anas(lists, user, groups, may):
    assert may_answer(lists, user, groups, "Ana") == may


def test_every_guardrail_that_asks_has_its_say(store, resolver, answer):
    listing = {"name": "sales", "always": True, "approvers": ["ben", "cy"], "preview": ["refund"]}
    watching = {"name": "trial", "always": True, "enforce": False, "approvers": ["cy"], "rules": [LARGE]}
    store.apply({"guardrails": [listing, watching]})
    asked = resolver.admit("refund", **CALL)

    with pytest.raises(AccessDeniedError):
        answer(asked, "ana")
    assert answer(asked, "ben").approvers == (("ana", "finance"), ("ben", "cy"))


REFUND = SHOP["projections"][0]


@pytest.mark.parametrize(
    "changes",
    [
        [{"guardrails": [GUARDRAIL | {"approvers": ["ana"]}]}],
        [{"projections": [REFUND | {"description": "Pays anyone."}]}],
        [{"projections": [REFUND | {"enabled": False}]}, SHOP],
    ],
    ids=["approvers", "definition", "withdrawn and restored"],
)
def test_the_policy_has_the_last_word(store, resolver, answer, cli, changes):
    answer(resolver.admit("refund", **CALL))
    for change in changes:
        store.apply(change)

    assert [row["state"] for row in json.loads(cli("approvals", "list", "--all", "--json").stdout)] == [
        "cancelled"
    ]
    assert resolver.admit("refund", **CALL).approval.state == "pending"
    listed = json.loads(cli("approvals", "list", "--all", "--json").stdout)
    assert [(row["state"], row["by"]) for row in listed] == [("pending", None), ("cancelled", "ana")]


def test_a_change_that_leaves_a_call_s_terms_alone_leaves_its_request_open(store, resolver, answer):
    answer(resolver.admit("refund", **CALL))
    larger = GUARDRAIL["rules"][0] | {"max": 1000}
    store.apply({"guardrails": [GUARDRAIL | {"name": "larger", "approvers": ["cy"], "rules": [larger]}]})

    assert resolver.admit("refund", **CALL).approval.state == "used"


def test_a_token_inherits_no_approval_from_one_of_the_same_name(url, database, answer):
    request = AdmitRequest.parse(CALL | {"tool": "refund"})
    with closing(Service(url)) as service:
        ask = partial(admit, service, Caller("bot", is_token=True), request)
        tokens.create(Reader(database), "bot")
        answer(ask())
        tokens.revoke(database, "bot")
        assert [one.state for one in approvals.listed(service)] == ["cancelled"]
        tokens.create(Reader(database), "bot", owner="cy")
        answer(ask())
        users.remove(database, "cy")
        tokens.create(Reader(database), "bot", owner="ana")
        assert ask().action == "preview"


def test_limits_on_what_is_asked(url, resolver, answer, monkeypatch):
    monkeypatch.setattr(requesting, "MOST_PENDING", 2)

    def ask(**arguments):
        return resolver.admit("refund", **CALL | {"arguments": {"amount": 450} | arguments})

    assert codes(ask(note="a" * 300_000)) == codes(ask(note=object())) == ["too_large_to_approve"]
    assert codes(resolver.admit("refund", **CALL, dry_run=True))[-1] == "needs_approver"
    assert sql(url, "SELECT count(*) FROM approval_requests") == [(0,)]
    first, second = ask(n=1), ask(n=2)
    assert codes(ask(n=3)) == ["too_many_pending"] and ask(n=2) == second
    answer(first)
    assert ask(n=3).approval.state == "pending"
    with pytest.raises(InvalidInputError, match="wait"):
        resolver.admit("refund", **CALL, wait=-1)


def test_a_call_can_wait_for_its_answer(url, resolver, answer):
    asked = resolver.admit("refund", **CALL, wait=0.05)
    Timer(0.1, answer, [asked]).start()
    assert resolver.admit("refund", **CALL, wait=60)

    async def many_wait():
        async with AsyncToolPolicyResolver(url) as asking:
            asked = await asking.admit("refund", **CALL)
            waiting = asyncio.gather(*(asking.admit("refund", **CALL, wait=60) for _ in range(40)))
            assert await asking.check("refund", profile="plain", arguments={"amount": 1})
            answer(asked, state="declined")
            return await waiting

    assert {check.action for check in asyncio.run(many_wait())} == {"forbidden"}


@pytest.mark.full
def test_a_request_and_its_wait_outlive_a_restart(url, database, answer, cli):
    server, token = Server(url), tokens.create(Reader(database), "agent")
    with ToolPolicyResolver(server.address, token=token) as agent, ThreadPoolExecutor(1) as thread:
        with server:
            waiting = thread.submit(agent.admit, "refund", **CALL, wait=120)
            while server.log.count("/admit") < 2 and not waiting.done():
                time.sleep(0.05)
        (row,) = json.loads(cli("approvals", "list", "--json").stdout)
        cli("approvals", "approve", row["id"])
        with server:
            assert waiting.result()


def test_the_command_line_shows_the_whole_call_and_answers_it(cli, answer):
    arguments = {"amount": 450, "to": "ana\u202e\x1b[2J", "password": "hunter22", "text": "a" * 5_000}
    words = ("admit", "refund", "support", "--arguments", json.dumps(arguments))
    assert cli(*words).exit_code == 1
    (row,) = json.loads(cli("approvals", "list", "--json").stdout)
    shown = cli("approvals", "list").stdout

    assert row["arguments"] == arguments | {"password": "[masked]"}
    assert "ana\\u202e\\u001b[2J" in shown and "a" * 5_000 in shown and "hunter22" not in shown
    assert "There is no request 'x'" in cli("approvals", "approve", "x").stderr
    assert "approved by Dee" in cli("approvals", "approve", row["id"], "--author", "Dee").stderr
    assert cli("approvals", "decline", row["id"]).exit_code == 2
    assert [cli(*words).exit_code for _ in range(2)] == [0, 1]


def test_the_command_line_says_what_it_waits_for(cli, answer):
    words = ("admit", "refund", "support", "--arguments", '{"amount": 450}', "--wait", "0.1", "--json")
    unanswered = cli(*words)
    request = json.loads(unanswered.stdout)["approval"]["id"]
    cli("approvals", "approve", request)
    approved = cli(*words)

    assert unanswered.stderr == f"Waiting up to 0.1 seconds for an approver. Its request is {request}.\n"
    assert (unanswered.exit_code, approved.exit_code, approved.stderr) == (1, 0, "")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("curl -H 'Authorization: Bearer abc123Def456' a.test/x1y2z3", "abc123Def456"),
        ("PASSWORD=hunter22 rm -rf build2024; ./deploy2", "hunter22"),
        ("echo ghp_" + "a1" * 18 + " | sh", "ghp_" + "a1" * 18),
        ("TOKEN=$(shutdown -h now) ls", "no secret"),
    ],
)
def test_only_the_credential_itself_is_masked(text, shown):
    assert without_credentials({"command": text}) == {"command": text.replace(shown, "[masked]")}


def test_invisible_characters_are_made_visible():
    assert made_visible("é a\n\u200b\u00a0\ufe0f\u3164\r") == "é a\n\\u200b\\xa0\\ufe0f\\u3164\\r"


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_racing_uses_admit_one_and_racing_answers_have_one_outcome(url, database, answer):
    token = tokens.create(Reader(database), "agent")

    def at_once(*works):
        start = Barrier(len(works))
        with ThreadPoolExecutor(len(works)) as threads:
            return [threads.submit(lambda work=work: (start.wait(), work())[1]) for work in works]

    with Server(url) as one, Server(url) as two:
        agents = [ToolPolicyResolver(server.address, token=token) for server in (one, two) * 8]
        for amount in range(200, 205):
            call = CALL | {"arguments": {"amount": amount}}
            tries = [lambda agent=agent, call=call: agent.admit("refund", **call) for agent in agents]
            (asked,) = {done.result() for done in at_once(*tries)}
            answers = at_once(
                lambda asked=asked: answer(asked, "ana"), lambda asked=asked: answer(asked, "ben")
            )
            assert sorted(type(done.exception()).__name__ for done in answers) == [
                "ConflictError",
                "NoneType",
            ]
            assert sum(bool(done.result()) for done in at_once(*tries)) == 1
        for agent in agents:
            agent.close()
