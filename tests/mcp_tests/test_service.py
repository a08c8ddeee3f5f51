"""The gateway over HTTP, and the one on standard input with a server's URL in place of the database."""

import json
import os
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import MCPError, types
from mcp.client.streamable_http import streamable_http_client

from toolpolicy.store.accounts import members, tokens
from toolpolicy.store.reader import Reader

from ..postgres import free_port
from ..server import Server
from .rig import NEW, OLD, PATIENCE, Agent, text_of, tool
from .test_habits import remote  # noqa: F401

pytestmark = pytest.mark.anyio
HELLO = {"protocolVersion": OLD, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
# With a client of the older revision, these tests take several seconds longer.
each_revision = pytest.mark.parametrize("revision", [pytest.param(OLD, marks=pytest.mark.full), NEW])


@contextmanager
def service(rig, *options):
    port = free_port()
    command = [
        *rig.command[:4],
        *rig.command[5:],
        "--http",
        "--port",
        str(port),
        "--origin",
        "https://app.test",
        *options,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "the gateway is at" in line)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.terminate()
            rig.log = process.stderr.read().splitlines()
    assert process.returncode == 0 and "Traceback" not in str(rig.log), rig.log


def token(rig, name, *profiles):
    return rig.cli("token", "create", name, *(f"--profile={profile}" for profile in profiles)).stdout.strip()


@asynccontextmanager
async def client(url, secret, revision, headers=None, **options):
    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {secret}", **(headers or {})}, timeout=PATIENCE
        ) as http,
        Agent().connected(streamable_http_client(url, http_client=http), revision, **options) as agent,
    ):
        yield agent


async def approve(context, params):
    return types.ElicitResult(action="accept", content={})


@pytest.mark.full
@each_revision
async def test_the_python_client_lists_calls_approves_and_sees_a_change(rig, revision):
    rig.server("s", tool("read"), tool("ask"))
    await rig.set_up()
    rig.edit("projections", "ask", action_policy="preview")

    with service(rig) as url:
        async with client(
            f"{url}/agent", token(rig, "ana", "agent"), revision, elicitation_callback=approve
        ) as agent:
            assert await agent.names() == ["ask", "read"]
            assert [text_of(await agent.call(name)) for name in ("read", "ask")] == ["read", "ask"]
            async with agent.told_of_a_change():
                rig.profile(deny=["read"])
            assert await agent.names() == ["ask"]
    assert {row["caller"] for row in json.loads(rig.cli("activity", "--json").stdout)} == {"ana"}


@pytest.mark.full
async def test_the_typescript_client_does_too_and_takes_a_list_with_odd_schemas(rig, node_modules):
    parts = [
        {"$ref": "#/gone"},
        {"pattern": "\\_"},
        {"pattern": "(?P<a>b)"},
        {"nullable": True},
        {"id": "a"},
        True,
    ]
    schemas = [{"type": "object", "properties": {"a": part}} for part in parts]
    odd = [tool(f"odd{n}") | {"inputSchema": one, "outputSchema": one} for n, one in enumerate(schemas)]
    rig.server("s", tool("read"), tool("ask"), *odd)
    await rig.set_up()
    rig.edit("projections", "ask", action_policy="preview")

    script = Path(__file__).with_name("client.cjs")
    with service(rig) as url:
        command, settings = (
            ["node", script, f"{url}/agent", token(rig, "ana")],
            {"NODE_PATH": str(node_modules)},
        )
        with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as node:
            said = [json.loads(node.stdout.readline())]
            rig.profile(allow_only=["ask"])
            said.append(json.loads(node.stdout.readline()))

    listed = ["ask", *(one["name"] for one in odd), "read"]
    assert said == [{"listed": listed, "results": ["read", "ask"], "asked": 1}, {"listed": ["ask"]}]


@pytest.mark.full
async def test_twenty_clients_on_two_profiles_get_only_their_own_tools_results_and_progress(rig):
    rig.server("s", tool("left"), tool("right"))
    await rig.set_up()
    rig.store.apply({"profiles": [{"name": n, "context": {"allow_only": [n]}} for n in ("left", "right")]})
    secrets, finished = {name: token(rig, name, name) for name in ("left", "right")}, []

    async def work(number, own, other):
        async def note(progress, total, message):
            totals.add(total)

        totals = set()
        async with client(f"{url}/{own}", secrets[own], (OLD, NEW)[number // 10]) as agent:
            assert await agent.names() == [own]
            asked = {"steps": number + 1, "result": {"content": [{"type": "text", "text": str(number)}]}}
            assert text_of(await agent.call(own, asked, progress_callback=note)) == str(number)
            with pytest.raises(MCPError, match="Unknown tool"):
                await agent.call(other)
        finished.append(totals == {number + 1})

    with service(rig) as url:
        async with anyio.create_task_group() as tasks:
            for number in range(20):
                tasks.start_soon(work, number, *("left", "right")[:: 1 if number % 2 else -1])
    assert finished == [True] * 20


async def test_who_gets_in_and_a_callers_token_goes_no_further(rig, remote):  # noqa: F811
    await rig.set_up()
    rig.store.apply({"profiles": [{"name": "other"}]})
    mine, theirs = token(rig, "mine", "agent"), token(rig, "theirs")

    def send(profile, secret, method="initialize", params=HELLO, **headers):
        headers |= {"Authorization": f"Bearer {secret}", "Accept": "application/json, text/event-stream"}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return httpx2.post(f"{url}/{profile}", json=message, headers=headers, timeout=PATIENCE)

    with service(rig) as url:
        asked = [("agent", "wrong"), ("other", mine), ("absent", mine), ("absent", theirs), ("agent", theirs)]
        assert [send(*pair).status_code for pair in asked] == [401, 403, 403, 404, 200]
        origins = ("https://other.test", "null", "https://app.test", "http://localhost:6274")
        assert [send("agent", mine, Origin=origin).status_code for origin in origins] == [403, 403, 200, 200]

        session = {"Mcp-Session-Id": send("agent", mine).headers["Mcp-Session-Id"]}
        call = ("tools/call", {"name": "read"})
        assert [send("agent", secret, *call, **session).status_code for secret in (theirs, mine)] == [
            404,
            200,
        ]

        opened = {**session, "Authorization": f"Bearer {mine}", "Accept": "text/event-stream"}
        with httpx2.stream("GET", f"{url}/agent", headers=opened, timeout=PATIENCE) as stream:
            rig.cli("token", "revoke", "mine")
            assert send("agent", mine, *call, **session).status_code == 401
            stream.read()  # it ends
    assert remote.ran == ["tools/call"] and mine not in str(remote.headers_seen) + str(rig.log)


@pytest.mark.full
async def test_a_members_open_session_ends_with_the_group_the_list_or_the_user(rig, database):
    rig.server("s", tool("read"))
    await rig.set_up()
    rig.edit("profiles", "agent", members=["developers", "bo", "cy"])
    rig.cli("user", "add", "ana", "--group", "developers", input="long enough")
    for name in ("bo", "cy"):
        rig.cli("user", "add", name, input="long enough")
    endings = {
        "ana": lambda: rig.cli("user", "groups", "ana", "--none"),
        "bo": lambda: rig.edit("profiles", "agent", members=["cy"]),
        "cy": lambda: rig.cli("user", "remove", "cy"),
    }
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}

    with service(rig) as url:
        for name, end in endings.items():
            _, secret = members.create_token(Reader(database), name, "agent", "laptop")
            headers = {"Authorization": f"Bearer {secret}", "Accept": "application/json, text/event-stream"}
            with httpx2.Client(headers=headers, timeout=PATIENCE) as http:
                session = {"Mcp-Session-Id": http.post(f"{url}/agent", json=hello).headers["Mcp-Session-Id"]}
                with http.stream("GET", f"{url}/agent", headers=session) as stream:
                    assert stream.status_code == 200
                    end()
                    stream.read()  # it ends
                assert http.post(f"{url}/agent", json=hello).status_code == 401
    assert [one.name for one in tokens.list_all(database) if one.last_seen_at] == ["ana/laptop", "bo/laptop"]


@each_revision
@pytest.mark.full
async def test_a_token_that_is_revoked_while_a_person_decides_runs_nothing(rig, revision):
    server = rig.server("s", tool("ask"))
    await rig.set_up()
    rig.edit("projections", "ask", action_policy="preview")

    async def revoke_and_approve(context, params):
        rig.cli("token", "revoke", "ana")
        return await approve(context, params)

    with service(rig) as url, pytest.raises((MCPError, ExceptionGroup)):
        async with client(
            f"{url}/agent", token(rig, "ana"), revision, elicitation_callback=revoke_and_approve
        ) as agent:
            await agent.call("ask")
    assert server.calls == []


@pytest.mark.full
async def test_a_gateway_with_only_a_bound_token_outlives_a_restart_of_its_server(rig):
    server = rig.server("s", tool("read"), tool("hidden"))
    await rig.set_up(deny=["hidden"])
    policy, secret = Server(rig.url), token(rig, "laptop", "agent")
    rig.url = policy.address

    async def refused(name, words):
        with pytest.raises(MCPError, match=words):
            await agent.call(name)

    async with AsyncExitStack() as stack:
        with policy:
            agent = await stack.enter_async_context(rig.gateway_process(NEW, TOOLPOLICY_TOKEN=secret))
            assert await agent.names() == ["read"] and text_of(await agent.call("read")) == "read"
            await refused("hidden", "Unknown tool")
            assert "size limit of 1 MiB" in text_of(await agent.call("read", {"text": "a" * 2**20}))
        await refused("read", "cannot be read at the moment")
        rig.profile(deny=["read"])
        with policy:
            await refused("read", "Unknown tool")
            assert text_of(await agent.call("hidden")) == "hidden"
    assert [name for name, _ in server.calls] == ["read", "hidden"]


@pytest.mark.full
async def test_a_run_is_the_one_that_the_client_names_or_else_its_whole_session(rig):
    rig.server("s", tool("read"))
    await rig.set_up()
    secret, named = token(rig, "ana", "agent"), {"Toolpolicy-Run": "ticket-42"}

    with service(rig) as url:
        for revision, headers in ((OLD, named), (NEW, named), (OLD, None), (OLD, None), (NEW, None)):
            async with client(f"{url}/agent", secret, revision, headers) as agent:
                await agent.call("read")
        async with client(f"{url}/agent", secret, NEW, {"Toolpolicy-Run": "x" * 201}) as agent:
            assert "run: is longer than the limit" in text_of(await agent.call("read"))

    rows = json.loads(rig.cli("activity", "--json", "--tool", "read").stdout)
    sessionless, second, first, *others = (row["run"] for row in rows for _ in range(row["count"]))
    assert (sessionless, others) == (None, ["ticket-42"] * 2)
    assert first != second and len(first) == len(second) == 32
