"""The gateway, with limits, marks and facts."""

import json

import pytest
from mcp import MCPError, types

from toolpolicy.mcp import upstream

from .rig import NEW, OLD, text_of, tool
from .test_habits import remote  # noqa: F401
from .test_service import client, service, token

pytestmark = pytest.mark.anyio
RULES = [{"tools": ["read"], "arguments": [name], "only_facts": [name]} for name in ("shop", "customer")]


def guard(rig, **fields):
    rig.store.apply({"guardrails": [{"name": "memory", "always": True, **fields}]})


@pytest.mark.full
async def test_facts_come_from_the_options_and_then_the_header_and_from_nowhere_else(rig):
    server = rig.server("s", tool("read"))
    await rig.set_up()
    guard(rig, rules=RULES)
    own, secret = {"shop": "north", "customer": "zo\u00eb"}, token(rig, "ana")
    header = {"Toolpolicy-Facts": json.dumps(own | {"shop": "south"}, ensure_ascii=False).encode()}

    with service(rig, "--fact", "shop=north") as url:
        async with client(f"{url}/agent", secret, NEW, header) as agent:
            calls = (own, own | {"shop": "south"}, own | {"customer": "c1"})
            assert [(await agent.call("read", call)).is_error for call in calls] == [False, True, True]
        async with client(f"{url}/agent", secret, NEW) as agent:
            claimed = {"facts": own, "Toolpolicy-Facts": own}
            assert "no fact 'customer'" in text_of(await agent.call("read", own | claimed, meta=claimed))
        for bad in (b"customer=c1", b"[]", b"null", b'{"a": {}}', b'{"a": 1, "a": 2}', b'{"a": "\xff"}'):
            async with client(f"{url}/agent", secret, NEW, {"Toolpolicy-Facts": bad}) as agent:
                for request in (agent.names, lambda: agent.call("read", own)):
                    with pytest.raises(MCPError, match="Toolpolicy-Facts must be one JSON object") as raised:
                        await request()
                    assert raised.value.code == types.INVALID_PARAMS
    assert server.calls == [("read", own)]


def test_a_bad_fact_is_reported_before_any_server_starts(rig):
    server = rig.server("s", tool("read"))

    done = rig.cli("gateway", "agent", "--servers", rig.file, "--fact", "a=[{}]")

    assert done.exit_code != 0 and "facts.a" in done.stderr and not server.heard("start")


@pytest.mark.full
async def test_over_http_a_run_is_a_session_or_what_one_token_names(rig):
    rig.server("s", tool("fetch"), tool("send"))
    await rig.set_up()
    guard(rig, after=["fetch"], deny=["send"])
    ana, ben, named = token(rig, "ana"), token(rig, "ben"), {"Toolpolicy-Run": "ticket-42"}

    async def said(secret, revision, name, headers=None):
        async with client(f"{url}/agent", secret, revision, headers) as agent:
            return text_of(await agent.call(name))

    with service(rig) as url:
        async with client(f"{url}/agent", ana, OLD) as agent:
            await agent.call("fetch")
            assert await said(ana, OLD, "send") == "send"
            assert "Since this run" in text_of(await agent.call("send"))
            assert await agent.names() == ["fetch", "send"]
        assert "in the header Toolpolicy-Run" in await said(ana, NEW, "fetch")
        assert await said(ana, NEW, "fetch", named) == "fetch"
        assert "Since this run" in await said(ana, NEW, "send", named)
        assert await said(ben, NEW, "send", named) == "send"


async def test_a_call_that_is_sent_again_for_a_forgotten_session_is_counted_once(rig, remote, monkeypatch):  # noqa: F811
    monkeypatch.setattr(upstream, "OLDEST_LIST", 60)
    await rig.set_up()
    guard(rig, limits=[{"tools": ["read"], "max": 2, "each": "run"}])

    async with rig.gateway() as agent:
        await agent.names()
        for remote.session in ("two", "three"):
            assert not (await agent.call("read")).is_error
        assert "would make it 3" in text_of(await agent.call("read"))
    assert remote.ran == ["tools/call"] * 2
