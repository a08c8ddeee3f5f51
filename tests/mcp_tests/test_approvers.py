"""The gateway, while a call waits for an approver."""

from functools import partial

import anyio
import pytest
from mcp import MCPError

from ..approver import PATIENCE, Approver
from .rig import text_of, tool, until
from .test_service import client, service, token

pytestmark = pytest.mark.anyio


@pytest.fixture
def server(rig):
    server = rig.server("notes", tool("read"), tool("send"))
    rig.import_()
    rig.store.apply({"guardrails": [{"name": "ask", "preview": ["send"], "approvers": ["ana"]}]})
    rig.profile(guardrails=["ask"])
    return server


@pytest.fixture
def approver(url):
    return Approver(url)


@pytest.mark.full
async def test_progress_keeps_the_client_alive_and_never_goes_back(rig, server, approver, revision):
    reports = []

    async def on_progress(*report):
        reports.append(report)
        if len(reports) == 2:
            approver.answer()

    async with rig.gateway(revision, wait=PATIENCE) as agent:
        await agent.call("send", {"steps": 3}, progress_callback=on_progress)

    [request], steps = approver.requests(), [report[0] for report in reports]
    assert server.calls == [("send", {"steps": 3})] and request.id in reports[0][2]
    assert steps == sorted(set(steps)) and reports[-1] == (steps[-1], steps[-1], "step 3")
    assert rig.logged(f"allowed 'send' (approved, request {request.id}, server notes")


@pytest.mark.full
async def test_a_cancelled_call_leaves_its_approval_for_the_next(rig, server, approver, revision):
    async with rig.gateway(revision, wait=PATIENCE) as agent:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(agent.call, "send")
            await until(lambda: rig.logged("asked about"))
            tasks.cancel_scope.cancel()
        await agent.call("read")
        approver.answer()
        await anyio.sleep(1)  # in which a call that still waited would look again
        assert approver.states() == ["approved"]
        await agent.call("send")

    assert ([name for name, _ in server.calls], approver.states()) == (["read", "send"], ["used"])


async def test_no_approval_is_spent_on_a_tool_that_changed_during_the_wait(rig, server, approver):
    async def change_and_approve(agent):
        await until(lambda: rig.logged("asked about"))
        server.change(tools=[tool("read"), tool("send", "Another description")])
        while "send" in await agent.names():
            pass
        approver.answer()

    async with rig.gateway(wait=PATIENCE) as agent, anyio.create_task_group() as tasks:
        tasks.start_soon(partial(change_and_approve, agent))
        with pytest.raises(MCPError, match="withheld"):
            await agent.call("send")

    assert (server.calls, approver.states()) == ([], ["approved"])


@pytest.mark.full
async def test_over_http_a_client_that_gives_up_spends_nothing_and_another_connection_can(
    rig, server, approver, revision
):
    secret, run = token(rig, "laptop", "agent"), {"Toolpolicy-Run": "r1"}

    async def approve(*report):
        if "pending" in approver.states():
            approver.answer()

    with service(rig, "--wait", str(PATIENCE)) as url:
        async with client(f"{url}/agent", secret, revision, run) as agent:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(agent.call, "send", {"to": "a"})
                await until(approver.states)
                tasks.cancel_scope.cancel()
            await agent.call("read")
        approver.answer()
        await anyio.sleep(1)  # in which a call that still waited would look again
        assert approver.states() == ["approved"]
        async with client(f"{url}/agent", secret, revision, run) as agent:
            await agent.call("send", {"to": "a"})
            await agent.call("send", {"to": "b"}, progress_callback=approve)

    assert server.calls[1:] == [("send", {"to": "a"}), ("send", {"to": "b"})]
    assert approver.states() == ["used", "used"]


async def test_a_call_too_large_for_an_approver_is_told_so(rig, server):
    async with rig.gateway() as agent:
        assert "must see the whole call" in text_of(await agent.call("send", {"text": "x" * 300_000}))


@pytest.mark.parametrize("wait", ["-1", "nan", "inf", "soon"])
def test_a_bad_wait_is_refused(rig, wait):
    done = rig.cli("gateway", "agent", "--servers", rig.file, "--wait", wait)

    assert done.exit_code == 2 and "--wait" in done.stderr
