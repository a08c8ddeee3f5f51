"""One server that dies, hangs or is slow does not take the others down."""

import anyio
import pytest
from mcp import MCPError

from toolpolicy.mcp import pool, tool_list, upstream

from .rig import OLD, is_running, text_of, tool, until

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(upstream, "FIRST_PAUSE", 0.1)
    monkeypatch.setattr(tool_list, "READ_POLICY_EVERY", 0.05)


@pytest.mark.full
async def test_a_dying_server_fails_its_call_loses_its_tools_and_is_started_again(rig, revision):
    frail = rig.server("frail", tool("wobble"), revision=revision)
    rig.server("sound", tool("read"))
    await rig.set_up()

    async with rig.gateway(revision) as agent:
        assert await agent.names() == ["read", "wobble"]
        async with agent.told_of_a_change():
            frail.change(crash="still broken")
            result = await agent.call("wobble", {"die": "private words"})
        assert result.is_error and "The server frail gave no result: it exited" in text_of(result)
        assert await agent.names() == ["read"]
        assert "the server frail is unavailable" in text_of(await agent.call("wobble"))
        assert text_of(await agent.call("read")) == "read"

        async with agent.told_of_a_change():
            frail.change(crash=...)
        assert text_of(await agent.call("wobble")) == "wobble"

    assert len(frail.calls) == 2  # the call that it died in was not sent again
    assert "server frail is down: it exited" in rig.log and "private words" not in str(rig.log)


async def test_a_slow_start_delays_no_other_server_and_its_tools_are_announced(rig, monkeypatch):
    slow = rig.server("slow", tool("late"))
    rig.server("quick", tool("read"))
    await rig.set_up()
    slow.change(wait_for=str(rig.folder / "go"))
    monkeypatch.setattr(pool, "WAIT_FOR_STARTS", 0.1)

    async with rig.gateway() as agent:
        try:
            assert text_of(await agent.call("read")) == "read"
            assert await agent.names() == ["read"]
        finally:
            async with agent.told_of_a_change():
                (rig.folder / "go").touch()
        assert await agent.names() == ["late", "read"]


async def test_a_tool_denied_while_its_call_waits_for_the_server_does_not_run(rig):
    slow = rig.server("slow", tool("late"))
    await rig.set_up()
    slow.change(wait_for=str(rig.folder / "go"))

    async def deny_and_let_it_start():
        await until(lambda: slow.heard("start")[1:])  # the first start was the import's
        await anyio.wait_all_tasks_blocked()
        rig.profile(deny=["late"])
        (rig.folder / "go").touch()

    async with rig.gateway() as agent, anyio.create_task_group() as tasks:
        tasks.start_soon(deny_and_let_it_start)
        with pytest.raises(MCPError, match="Unknown tool: late"):
            await agent.call("late")

    assert slow.calls == []


@pytest.mark.full
async def test_a_hung_server_holds_up_only_its_own_calls_and_is_replaced_when_they_end(rig, monkeypatch):
    stuck = rig.server("stuck", tool("think"), revision=OLD)
    rig.server("sound", tool("read"))
    await rig.set_up()
    monkeypatch.setattr(upstream, "LIST_EVERY", 0.1)

    async with rig.gateway(seconds=1.5) as agent:
        await until(lambda: len(rig.logged(("server stuck is up", "server sound is up"))) == 2)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(agent.call, "think", {"freeze": True})
            await until(lambda: stuck.calls)
            pid = stuck.heard("start")[-1]["pids"][0]
            assert text_of(await agent.call("read")) == "read"
            with anyio.move_on_after(2) as waiting:
                await agent.call("think")
            assert waiting.cancelled_caught  # it waits its turn, as it would with no gateway
            assert is_running(pid)
            tasks.cancel_scope.cancel()
        await until(lambda: len(rig.logged("server stuck is up")) == 2)
        assert text_of(await agent.call("think")) == "think"
        assert not is_running(pid)
