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


@pytest.mark.parametrize("kind", [ToolPolicyResolver, AsyncToolPolicyResolver])
def test_a_resolver_that_loses_a_reply_while_it_waits_spends_once(resolver, store, url, monkeypatch, kind):
    limit = {"tools": ["send"], "max": 1, "per": "1h"}
    rule = {"tools": ["send"], "arguments": ["to"], "only_facts": ["customer"]}
    store.apply({"guardrails": [{"name": "once", "always": True, "limits": [limit], "rules": [rule]}]})
    admit, lost = LocalBackend.admit, []

    def losing_the_first_yes(*given):
        if (answer := admit(*given)) and not lost:
            lost.append(answer)
            raise DatabaseUnavailableError("The reply was lost.")
        return answer

    monkeypatch.setattr(LocalBackend, "admit", losing_the_first_yes)
    call = {"profile": "run", "arguments": {"to": "c42"}, "facts": {"customer": "c42"}, "wait": PATIENCE}

    async def with_asyncio():
        async with kind(url) as other:
            return await other.admit("send", **call)

    with Approver(url).answering(["approved"]):
        answer = resolver.admit("send", **call) if kind is ToolPolicyResolver else asyncio.run(with_asyncio())

    assert answer and lost and Approver(url).states() == ["used"]
