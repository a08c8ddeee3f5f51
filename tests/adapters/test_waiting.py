"""How the adapters wait for an approver."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from toolpolicy import (
    AsyncToolPolicyResolver,
    DatabaseUnavailableError,
    InvalidInputError,
    ToolPolicyResolver,
)
from toolpolicy.adapters.enforcer import Enforcer
from toolpolicy.client.local import LocalBackend

from ..approver import PATIENCE, Approver
from ..policy.policies import tools


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def resolver(store, url):
    profile = {"name": "run", "context": {"approvers": ["ana"]}}
    store.apply(tools(send={"action_policy": "preview"}, read={}) | {"profiles": [profile]})
    with ToolPolicyResolver(url) as resolver:
        yield resolver


def test_calls_that_wait_hold_no_thread_and_spend_nothing_once_cancelled(resolver, url):
    enforcer, approver = Enforcer(resolver, profile="run", wait=PATIENCE), Approver(url)

    async def run():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        calls = [asyncio.create_task(enforcer.admit_async("send", {"n": n}, None, None)) for n in range(3)]
        await asyncio.sleep(0)
        assert await enforcer.admit_async("read", {}, None, None)
        assert approver.states() == ["pending"] * 3 and not any(call.done() for call in calls)
        for call in calls[:2]:
            call.cancel()
        for _ in calls:
            approver.answer()
        assert await calls[2]

    asyncio.run(run())

    assert sorted(approver.states()) == ["approved", "approved", "used"]


@pytest.mark.parametrize("wait", [-1, "5", True, float("nan"), 86_401])
def test_a_bad_wait_is_refused_at_once(resolver, wait):
    with pytest.raises(InvalidInputError, match="wait"):
        Enforcer(resolver, profile="run", wait=wait)


@pytest.mark.parametrize("kind", ["resolver", "async resolver", "adapter", "async adapter"])
def test_a_runtime_that_loses_a_reply_while_it_waits_spends_once(resolver, store, url, monkeypatch, kind):
    limit = {"tools": ["send"], "max": 1, "per": "1h"}
    rule = {"tools": ["send"], "arguments": ["to"], "only_facts": ["customer"]}
    store.apply({"guardrails": [{"name": "once", "always": True, "limits": [limit], "rules": [rule]}]})
    admit, lost = LocalBackend.admit, []

    def losing_the_first_yes(backend, request, key):
        if (answer := admit(backend, request, key)) and not request.dry_run and not lost:
            lost.append(answer)
            raise DatabaseUnavailableError("The reply was lost.")
        return answer

    monkeypatch.setattr(LocalBackend, "admit", losing_the_first_yes)
    options, arguments = {"profile": "run", "facts": {"customer": "c42"}, "wait": PATIENCE}, {"to": "c42"}
    enforcer = Enforcer(resolver, **options)

    async def with_asyncio():
        async with AsyncToolPolicyResolver(url) as other:
            return await other.admit("send", arguments=arguments, **options)

    with Approver(url).answering(["approved"]):
        answer = {
            "resolver": lambda: resolver.admit("send", arguments=arguments, **options),
            "async resolver": lambda: asyncio.run(with_asyncio()),
            "adapter": lambda: enforcer.admit("send", arguments, None, None),
            "async adapter": lambda: asyncio.run(enforcer.admit_async("send", arguments, None, None)),
        }[kind]()

    assert answer and lost and Approver(url).states() == ["used"]


@pytest.mark.parametrize(("meanwhile", "runs"), [({}, True), ({"deny": ["read"]}, False)])
def test_a_call_for_which_room_comes_as_it_is_asked_about_counts_once(
    resolver, store, monkeypatch, meanwhile, runs
):
    def set_limit(most, **more):
        limit = {"tools": ["read"], "max": most, "per": "1h", "action": "preview"}
        guardrail = {"name": "few", "always": True, "limits": [limit], **more}
        store.apply({"guardrails": [guardrail], "profiles": [{"name": "run"}]})

    def making_room_after_it(*given):
        monkeypatch.setattr(LocalBackend, "admit", admit)
        answer = admit(*given)
        set_limit(3)
        return answer

    set_limit(1)
    enforcer, admit = Enforcer(resolver, profile="run"), LocalBackend.admit
    assert enforcer.admit("read", {}, "r", None)
    monkeypatch.setattr(LocalBackend, "admit", making_room_after_it)

    assert enforcer.question("read", {"n": 1}, "r", None) is None
    set_limit(3, **meanwhile)
    assert bool(enforcer.admit("read", '{"n": 1}', "r", None, call="c1")) == runs

    set_limit(3)
    assert [bool(enforcer.admit("read", {"n": 1}, "r", None)) for _ in range(2)] == [True, False]
