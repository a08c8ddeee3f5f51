"""Starting or reaching one server, and saying why that failed without giving its settings away."""

import logging
import os
import shutil
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from pydantic import ValidationError

from ..base.errors import ToolPolicyError
from ..base.jsondata import MAX_BYTES
from ..formats.servers import ServerConfig
from .wire import Wire

NESTED = "TOOLPOLICY_STARTED_THIS"  # set for every server, so that a gateway never starts itself
SUPERVISOR = Path(__file__).with_name("supervisor.py")
LONGEST_QUOTE = 400
RATE_LIMITED = -31429  # our own code, which never leaves the gateway

Streams = tuple[Any, Any]

# The SDK's own warnings quote URLs and whole messages, with their arguments.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class ServerError(ToolPolicyError):
    """A server cannot be used. The text is one line, and safe to print."""


class SessionLostError(ServerError):
    """The server has forgotten the session, and so did not act on the request."""


class RateLimitedError(ServerError):
    """The server answered 429, and so did not act on the request."""


class _HttpClient(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """The SDK drops a reply's status and headers, but passes on an error in its body."""
        response = await super().send(request, **options)
        if response.status_code != 429:
            return response
        await response.aclose()
        wait = response.headers.get("retry-after", "").strip()
        when = f"in {wait} s" if wait.isdecimal() else f"after {wait}" if wait.endswith("GMT") else "later"
        error = {"code": RATE_LIMITED, "message": f"it has had too many requests; try again {when[:40]}"}
        return httpx2.Response(429, json={"jsonrpc": "2.0", "id": None, "error": error}, request=request)


def root_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


class Transport:
    """The way to one server. `on_close` is called when the server ends the connection."""

    def __init__(self, server: ServerConfig, on_close: Callable[[], None]) -> None:
        self.server = server
        self.closed = False
        self._on_close = on_close
        self._stderr_tail: deque[str] = deque(maxlen=3)
        self._status = 0
        self._headers = {name: value.strip() for name, value in server.headers.items()}

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Streams]:
        if self.server.fault:
            raise ServerError(self.server.fault)
        self.closed = False
        opened = {"stdio": self._stdio, "http": self._http, "sse": self._sse}[self.server.transport]()
        send, receive = anyio.create_memory_object_stream[Any]()

        async def relay(messages: Any, wire: Wire) -> None:
            # The SDK's client tells nobody that a connection has closed until the next request.
            with send, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in messages:
                    await send.send(wire.received(message))
            self.closed = True
            self._on_close()

        with send, receive:
            async with opened as (read, write), anyio.create_task_group() as tasks:
                tasks.start_soon(relay, read, wire := Wire(write))
                yield receive, wire
                tasks.cancel_scope.cancel()

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Streams]:
        server = self.server
        if server.cwd and not Path(server.cwd).is_dir():
            raise ServerError("its `cwd` is not a folder")
        command = [server.command, *server.args]
        if os.name == "posix":  # on Windows the SDK's job object does the supervisor's work
            program = str(Path(server.cwd, server.command).absolute()) if "/" in server.command else None
            if not shutil.which(program or server.command, path=server.env.get("PATH")):
                raise ServerError("its command was not found, or is not executable")
            command = [sys.executable, "-I", "-S", str(SUPERVISOR), str(os.getpid()), *command]
        parameters = StdioServerParameters(
            command=command[0], args=command[1:], env={**server.env, NESTED: "1"}, cwd=server.cwd or None
        )
        reading, writing = os.pipe()
        self._stderr_tail.clear()
        listener = threading.Thread(target=self._keep_stderr_tail, args=[reading], daemon=True)
        listener.start()
        try:
            with os.fdopen(writing, "w") as errors:
                async with stdio_client(parameters, errors) as streams:
                    yield streams
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(listener.join, 0.2)

    def _keep_stderr_tail(self, descriptor: int) -> None:
        """A server's own log may hold secrets and arguments, so it is not passed on."""
        with os.fdopen(descriptor, encoding="utf-8", errors="replace") as errors:
            while line := errors.readline(1 << 20):
                if line.strip():
                    self._stderr_tail.append(line)

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Streams]:
        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._status = response.status_code

        http = _HttpClient(
            headers=self._headers,
            timeout=httpx2.Timeout(30, read=None),  # a call takes as long as its client will wait
            event_hooks={"response": [note_status]},
        )
        transport = streamable_http_client(
            self.server.url, http_client=http, max_sse_event_size=MAX_BYTES, keep_open_on_network_error=True
        )
        async with http, transport as streams:
            yield streams

    @asynccontextmanager
    async def _sse(self) -> AsyncIterator[Streams]:
        async with sse_client(self.server.url, self._headers, max_sse_event_size=MAX_BYTES) as streams:
            yield streams

    def failure(self, error: BaseException, *, starting: bool = False) -> ServerError:
        """`starting` adds the end of the server's log, which cannot yet hold a call's arguments."""
        error = root_cause(error)
        if isinstance(error, SessionNotFoundError | SessionLostError) and not starting:
            return SessionLostError("it has forgotten the session")
        if isinstance(error, MCPError) and error.code == RATE_LIMITED:
            return RateLimitedError(self._quote(error.message))
        cause = self._cause(error)
        if starting and self._stderr_tail:
            cause += f" (its last words: {self._quote(' '.join(list(self._stderr_tail)))})"
        return ServerError(cause)

    def _cause(self, error: BaseException) -> str:
        if isinstance(error, ServerError):
            return str(error)
        if isinstance(error, httpx2.HTTPStatusError):
            return f"it answered with HTTP status {error.response.status_code}"
        if isinstance(error, httpx2.RequestError) or isinstance(error.__cause__, httpx2.RequestError):
            return "it cannot be reached"
        if isinstance(error, ConnectionClosedError) or (self.closed and isinstance(error, RuntimeError)):
            return "it exited" if self.server.command else "it closed the connection"
        if isinstance(error, MCPError) and error.code == types.PARSE_ERROR:
            return "its answer is not valid MCP"
        if isinstance(error, MCPError) and self._status >= 300:
            return f"it answered with HTTP status {self._status}"
        if isinstance(error, MCPError):
            return f"it answered with error {error.code}: {self._quote(error.message)}"
        if isinstance(error, ValidationError):
            return "its answer is not valid MCP"
        return f"{type(error).__name__}: {self._quote(str(error))}"

    def _quote(self, text: str) -> str:
        line = " ".join(self.server.redact(text).split())
        return line if len(line) <= LONGEST_QUOTE else f"...{line[-LONGEST_QUOTE:]}"
