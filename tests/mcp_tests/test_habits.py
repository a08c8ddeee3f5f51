"""What real servers do, beyond the protocol's happy path."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest

from toolpolicy.mcp import tool_list, upstream

from .rig import OLD, text_of, tool, until

pytestmark = pytest.mark.anyio
READ = tool("read")


@pytest.mark.parametrize("then", [{}, {"": {"tools": [READ], "nextCursor": ""}}, {"": {"tools": []}}])
def test_an_empty_cursor_ends_a_list_that_has_no_more(rig, then):
    rig.server("s", pages={"first": {"tools": [READ], "nextCursor": ""}} | then)

    assert (rig.import_().exit_code, rig.stored()) == (0, {"s/read": True})


class Forgetful(ThreadingHTTPServer):
    """A server over HTTP whose sessions and patience the test controls."""

    session, busy_for = "one", ()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.ran, self.headers_seen = [], []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, results = request["method"], {"tools/list": {"tools": [READ]}, "tools/call": {"content": []}}
        hello = {
            "protocolVersion": OLD,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "s", "version": "1"},
        }
        server.headers_seen.append(str(self.headers))
        if method == "initialize":
            return self.reply(200, request, hello)
        if self.headers["Mcp-Session-Id"] != server.session:
            return self.reply(404 if self.headers["Mcp-Session-Id"] else 400)
        if method in server.busy_for:
            return self.reply(429)
        server.ran += [method] * (method == "tools/call")
        return self.reply(200, request, results[method]) if method in results else self.reply(202)

    def reply(self, status, request=None, result=None):
        body = (
            json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode() if request else b""
        )
        self.send_response(status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body), "Retry-After": 7}
        for name, value in (headers | {"Mcp-Session-Id": self.server.session}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *message):
        pass


@pytest.fixture
def remote(rig):
    with Forgetful() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        rig.entries["s"] = {"url": f"http://127.0.0.1:{server.server_port}/mcp"}
        yield server
        server.shutdown()


@pytest.mark.parametrize("oldest_list", [0, 60])
async def test_a_forgotten_session_is_made_anew_and_the_call_is_sent_once(
    rig, remote, monkeypatch, oldest_list
):
    monkeypatch.setattr(upstream, "OLDEST_LIST", oldest_list)
    await rig.set_up()
    async with rig.gateway() as agent:
        assert await agent.names() == ["read"]
        remote.session = "two"

        assert not (await agent.call("read")).is_error
    assert remote.ran == ["tools/call"] and not rig.logged("server s is down")


@pytest.mark.parametrize("busy_for", [["tools/call"], ["tools/call", "tools/list"]])
async def test_a_429_fails_that_one_call_and_says_when_to_try_again(rig, remote, monkeypatch, busy_for):
    monkeypatch.setattr(upstream, "OLDEST_LIST", 0)
    await rig.set_up()
    async with rig.gateway() as agent:
        await agent.names()
        remote.busy_for = busy_for
        refused = await agent.call("read")

        assert refused.is_error and "try again in 7 s" in text_of(refused)
        assert await agent.names() == ["read"]
        remote.busy_for = ()
        assert not (await agent.call("read")).is_error


@pytest.mark.full
async def test_a_second_call_waits_for_a_busy_server_whose_list_is_never_cancelled(rig, monkeypatch):
    monkeypatch.setattr(upstream, "OLDEST_LIST", 0)
    monkeypatch.setattr(tool_list, "WAIT_FOR_LISTS", 0.05)
    server, results = rig.server("s", READ, revision=OLD), []
    await rig.set_up()

    async def call(arguments):
        results.append(text_of(await agent.call("read", arguments)))

    async with rig.gateway(seconds=1) as agent, anyio.create_task_group() as tasks:
        tasks.start_soon(call, {"until": str(rig.folder / "go")})
        await until(lambda: server.calls)
        assert await agent.names() == ["read"]
        tasks.start_soon(call, {})
        await anyio.sleep(1.5)  # past the time limit, which is what is being tested
        (rig.folder / "go").touch()

    assert results == ["read", "read"] and server.heard("notifications/cancelled") == []


@pytest.mark.full
async def test_a_list_that_is_given_up_on_is_not_cancelled_either(rig, monkeypatch):
    server = rig.server("s", READ, revision=OLD)
    await rig.set_up()
    async with rig.gateway(seconds=1) as agent:
        await agent.names()
        server.change(mute=True)
        await agent.names()
        await until(lambda: rig.logged("server s is down"))

    assert server.heard("notifications/cancelled") == []


@pytest.mark.parametrize(
    "raw",
    [
        '{"jsonrpc": "2.0", "id": ID, "result": "text"}',
        '{"jsonrpc": "2.0", "id": ID}',
        '{"id": ID, "result": {"content": []}}',
        '{"jsonrpc": "2.0", "id": ID, "result": {"content": [{"type": "text", "text": "cut',
        '{"result": {"content": [oops]}, "jsonrpc": "2.0", "id": ID}',
        '{"jsonrpc": "2.0", "id": ID, "error": "text"}',
        '{"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "Parse error"}}',
        '{"jsonrpc": "2.0", "id": ID, "result": {"content": 5}}',
    ],
)
async def test_a_reply_that_cannot_be_parsed_is_an_error_result(rig, raw):
    rig.server("s", READ, revision=OLD)
    await rig.set_up()
    async with rig.gateway() as agent:
        result = await agent.call("read", {"raw": raw})

        assert result.is_error and "not valid MCP" in text_of(result)
        assert text_of(await agent.call("read")) == "read"


async def test_calls_share_one_list(rig, monkeypatch):
    monkeypatch.setattr(upstream, "OLDEST_LIST", 60)
    server = rig.server("s", READ, revision=OLD)
    await rig.set_up()
    async with rig.gateway() as agent:
        await agent.call("read")
        lists = len(server.heard("tools/list"))
        for _ in range(10):
            await agent.call("read")

    assert len(server.heard("tools/list")) == lists


async def test_tools_for_an_app_or_a_task_are_left_out_and_what_providers_refuse_is_logged(rig):
    app, task = {"_meta": {"ui": {"visibility": ["app"]}}}, {"execution": {"taskSupport": "required"}}
    odd = tool("odd") | {"inputSchema": {"type": "object", "anyOf": [{}]}}
    server = rig.server("s", odd, tool("app"), tool("task"), revision=OLD)
    await rig.set_up()
    server.change(tools=[odd, tool("app") | app, tool("task") | task])

    async with rig.gateway() as agent:
        assert await agent.names() == ["odd"]
    assert len(rig.logged("server s: Left out")) == 2 and rig.logged("warning: openai is known to refuse")
