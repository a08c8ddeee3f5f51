"""The gateway or its database fails around an approved call, while a real MCP server counts its runs."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import anyio
import pytest
from mcp import MCPError

from ..api.client import sqlite_only
from ..approver import Approver
from ..mcp_tests.rig import NEW, Rig, text_of, tool, until
from ..mcp_tests.test_service import client, token
from ..postgres import free_port
from ..store.outside import sql
from .striking import each_fault

pytestmark = pytest.mark.full

LIMIT = {"tools": ["pay"], "max": 100, "per": "1h"}
GUARDRAIL = {"name": "payments", "always": True, "preview": ["pay"], "approvers": ["ana"], "limits": [LIMIT]}


@pytest.fixture
def rig(tmp_path, url, store, cli):
    return Rig(tmp_path, url, store, cli)


@pytest.fixture
def bank(rig):
    server = rig.server("bank", tool("pay"))
    anyio.run(rig.set_up)
    rig.store.apply({"guardrails": [GUARDRAIL]})
    return server


def used_and_spent(url):
    used = "SELECT count(*) FROM approval_requests WHERE state = 'used'"
    return sql(url, f"SELECT ({used}), count(*) FROM spending")[0]


@each_fault
def test_an_approved_call_runs_once_at_most_and_only_after_it_was_counted(rig, bank, url, fault):
    # The server's tests try each statement of an admit. The steps here are the ends of its transactions.
    fault.only, rig.url = "COMMIT", fault.url

    async def pay(agent):
        with suppress(MCPError):
            return not (await agent.call("pay")).is_error

    async def session():
        async with rig.gateway() as agent:
            assert not await pay(agent)
            sql(url, "UPDATE approval_requests SET state = 'approved'")
            return bool(await pay(agent) or await pay(agent))  # a model tries again after an error

    def forget():
        sql(url, "DELETE FROM approval_requests")
        sql(url, "DELETE FROM spending")
        bank.path.with_suffix(".journal").unlink(missing_ok=True)

    outcomes = set()
    for has_result in fault.at_each_step(lambda: anyio.run(session), forget):
        assert len(bank.calls) == (1 if has_result else 0)
        outcomes.add((*used_and_spent(url), len(bank.calls)))

    # Between the admit and the call, a fault costs the approval, and the tool does not run.
    assert outcomes == {(0, 0, 0), (1, 1, 0), (1, 1, 1)}


@contextmanager
def http_gateway(rig):
    port = str(free_port())
    options = ("--http", "--port", port, "--servers", rig.file, "--db", rig.url)
    command = [sys.executable, "-m", "toolpolicy", "gateway", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "the gateway is at" in line)
            yield process, f"http://127.0.0.1:{port}/mcp/agent"
        finally:
            process.kill()


@sqlite_only
def test_a_call_that_was_running_when_its_gateway_was_killed_needs_a_new_approval(rig, bank, url):
    secret, run, never_ends = token(rig, "bot"), {"Toolpolicy-Run": "r1"}, {"wait": True}

    async def ask_for_approval(address):
        async with client(address, secret, NEW, run) as agent:
            assert "pay was not run" in text_of(await agent.call("pay", never_ends))

    async def kill_during_the_call(process, address):
        async with client(address, secret, NEW, run) as agent, anyio.create_task_group() as tasks:
            tasks.start_soon(agent.call, "pay", never_ends)
            await until(lambda: bank.calls)
            process.kill()

    with http_gateway(rig) as (process, address):
        anyio.run(ask_for_approval, address)
        Approver(url).answer()
        with pytest.raises(ExceptionGroup):
            anyio.run(kill_during_the_call, process, address)
    with http_gateway(rig) as (_, address):
        anyio.run(ask_for_approval, address)

    assert (len(bank.calls), used_and_spent(url)) == (1, (1, 1))
    assert Approver(url).states() == ["used", "pending"]
