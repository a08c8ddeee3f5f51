"""A web page's script as the gateway's client."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from playwright.async_api import async_playwright

from ..browser.driving import QUIET, find_chromium
from .rig import PATIENCE, tool
from .test_service import HELLO, service, token

pytestmark = pytest.mark.anyio
SCRIPT = """async ([url, secret, hello]) => {
  const headers = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  const post = (message) =>
    fetch(url, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });
  const initialize = { id: 1, method: "initialize", params: hello };
  const refused = await post(initialize);
  Object.assign(headers, { Authorization: `Bearer ${secret}`, "Toolpolicy-Run": "from a page" });
  const opened = await post(initialize);
  await opened.text();
  headers["Mcp-Session-Id"] = opened.headers.get("Mcp-Session-Id");
  headers["Mcp-Protocol-Version"] = hello.protocolVersion;
  await post({ method: "notifications/initialized" });
  const called = await (await post({ id: 2, method: "tools/call", params: { name: "read" } })).text();
  const closed = await fetch(url, { method: "DELETE", headers });
  return [refused.status, called, closed.status];
}"""


@pytest.mark.full
async def test_only_a_trusted_origin_gets_a_preflight_and_readable_replies(rig):
    rig.server("s", tool("read"))
    await rig.set_up()
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "toolpolicy-run"}

    with service(rig) as url, httpx2.Client(timeout=PATIENCE) as http:
        trusted, other = (
            http.options(f"{url}/agent", headers=asked | {"Origin": origin})
            for origin in ("https://app.test", "https://other.test")
        )
        refused = http.post(f"{url}/agent", headers={"Origin": "https://app.test"})

    assert [reply.status_code for reply in (trusted, other, refused)] == [204, 403, 401]
    assert trusted.headers["Access-Control-Allow-Headers"] == "toolpolicy-run"
    readers = [reply.headers.get("Access-Control-Allow-Origin") for reply in (trusted, other, refused)]
    assert readers == ["https://app.test", None, "https://app.test"]


class _BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


@contextmanager
def blank_page():
    with ThreadingHTTPServer(("127.0.0.1", 0), _BlankPage) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@pytest.mark.full
async def test_a_page_in_a_real_browser_opens_a_session_calls_a_tool_and_names_its_run(rig):
    if not find_chromium():
        pytest.skip("Chromium is not on PATH")
    rig.server("s", tool("read"))
    await rig.set_up()

    with service(rig) as url, blank_page() as address:
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
            page = await browser.new_page()
            await page.goto(address)
            refused, called, closed = await page.evaluate(SCRIPT, [f"{url}/agent", token(rig, "ana"), HELLO])
            await browser.close()

    assert (refused, closed) == (401, 200) and '"text":"read"' in called
    assert [row["run"] for row in json.loads(rig.cli("activity", "--tool", "read", "--json").stdout)] == [
        "from a page"
    ]
