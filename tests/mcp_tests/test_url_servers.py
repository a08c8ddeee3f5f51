"""Servers that are reached by URL: the SDK's own, on loopback."""

import socket
import threading

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import Response

from .rig import text_of

TOKEN = "hunter2-secret"


@pytest.fixture(params=["mcp", "sse"])
def address(request):
    server = MCPServer("sums", log_level="CRITICAL")

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    app = server.streamable_http_app() if request.param == "mcp" else server.sse_app()

    async def guarded(scope, receive, send):
        known = scope["type"] != "http" or (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]
        await (app if known else Response(status_code=401))(scope, receive, send)

    web = uvicorn.Server(uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=web.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/{request.param}"
        web.should_exit = True
        thread.join()


@pytest.mark.anyio
async def test_a_url_server_is_imported_and_called_with_its_headers(rig, address):
    rig.entries["sums"] = {"url": address, "headers": {"Authorization": f"Bearer {TOKEN}"}}
    await rig.set_up(allow_only=["add"])

    async with rig.gateway() as agent:
        (listed,) = (await agent.client.list_tools()).tools
        result = await agent.call("add", {"a": 2, "b": 3})

    assert listed.output_schema["required"] == ["result"]
    assert (text_of(result), result.structured_content) == ("5", {"result": 5})
    assert result.meta["io.modelcontextprotocol/serverInfo"]["name"] == "toolpolicy"
    assert TOKEN not in f"{rig.store.export()} {rig.log}"


def test_a_refusal_is_reported_without_the_url_or_the_header(rig, address):
    rig.entries["sums"] = {"url": f"{address}?key=url-secret", "headers": {"Authorization": "wrong-secret"}}

    result = rig.import_()

    assert result.exit_code == 2
    assert "sums: failed: it answered with HTTP status 401\n" in result.stderr
    assert "secret" not in result.output and "127.0.0.1" not in result.output


def test_a_server_that_is_not_listening_cannot_be_reached(rig):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        rig.entries["sums"] = {"url": f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"}

        assert "sums: failed: it cannot be reached\n" in rig.import_().stderr
