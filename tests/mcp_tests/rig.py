"""Small servers, a server file, and a client connected to a gateway in front of them."""

import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.shared.memory import create_client_server_memory_streams

from toolpolicy.client.backend import open_backend
from toolpolicy.formats.servers import read_servers
from toolpolicy.mcp.gateway import Gateway
from toolpolicy.mcp.pool import UpstreamPool

OLD, NEW = "2025-11-25", "2026-07-28"
PATIENCE = 40  # seconds before a test gives up waiting


def tool(name, description="", *, writes=False):
    hints = {"readOnlyHint": not writes}
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, "annotations": hints}


def text_of(result):
    return "".join(block.text for block in result.content)


async def until(condition):
    with anyio.fail_after(PATIENCE):
        while not condition():
            await anyio.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class SmallServer:
    def __init__(self, path, plan):
        self.path, self.plan = path, {}
        script = Path(__file__).with_name("small_server.py")
        self.entry = {"command": sys.executable, "args": ["-I", "-S", str(script), str(path)]}
        self.change(**plan)

    def change(self, **plan):
        """It says nothing of the change. A value of ... takes that part out of the plan."""
        self.plan = {key: value for key, value in (self.plan | plan).items() if value is not ...}
        self.path.with_suffix(".new").write_text(json.dumps(self.plan))
        self.path.with_suffix(".new").replace(self.path)

    def announce(self):
        os.kill(self.heard("start")[-1]["pids"][0], signal.SIGUSR1)

    def heard(self, method):
        journal = self.path.with_suffix(".journal")
        lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
        return [entry for entry in map(json.loads, lines) if entry["method"] == method]

    @property
    def calls(self):
        return [
            (call["params"]["name"], call["params"].get("arguments")) for call in self.heard("tools/call")
        ]


class Agent:
    """A client, with the announcements that it has heard."""

    def __init__(self):
        self.announcements = 0

    async def on_message(self, message):
        self.announcements += isinstance(message, types.ToolListChangedNotification)

    async def names(self):
        return [tool.name for tool in (await self.client.list_tools()).tools]

    async def call(self, name, arguments=None, **options):
        return await self.client.call_tool(name, arguments, **options)

    @asynccontextmanager
    async def told_of_a_change(self):
        """Waits, after the block, for an announcement that the client has not prompted."""
        before = self.announcements
        yield
        await until(lambda: self.announcements > before)

    @asynccontextmanager
    async def connected(self, transport, revision, **options):
        mode = "legacy" if revision == OLD else "auto"
        options |= {"message_handler": self.on_message, "validate_tool_results": False}
        async with Client(transport, mode=mode, read_timeout_seconds=PATIENCE, **options) as self.client:
            assert self.client.protocol_version == revision
            if revision == OLD:
                yield self
            else:
                async with self.client.listen(tools_list_changed=True):
                    yield self


class Rig:
    def __init__(self, folder, url, store, cli):
        self.folder, self.url, self.store, self.cli = folder, url, store, cli
        self.entries = {}
        self.log = []

    def server(self, name, *tools, revision=NEW, **plan):
        plan = {"tools": list(tools), "modern": revision == NEW, **plan}
        server = SmallServer(self.folder / f"{name}.plan", plan)
        self.entries[name] = server.entry
        return server

    @property
    def file(self):
        path = self.folder / "servers.json"
        path.write_text(json.dumps({"mcpServers": self.entries}))
        return path

    def import_(self, *options):
        return self.cli("import", self.file, *options)

    async def set_up(self, **context):
        """Import the servers, and make the profile `agent`."""
        await self.import_again()
        self.profile(**context)

    async def import_again(self, *options):
        result = await anyio.to_thread.run_sync(self.import_, *options)
        assert result.exit_code == 0, result.stderr

    def profile(self, **context):
        self.store.apply({"profiles": [{"name": "agent", "context": {"modes": ["chat"], **context}}]})

    def edit(self, section, name, **fields):
        record = next(record for record in self.store.export()[section] if record["name"] == name)
        self.store.apply({section: [record | fields]})

    def stored(self):
        return {a["name"]: a.get("available", True) for a in self.store.export().get("abilities", [])}

    def logged(self, start):
        return [line for line in self.log if line.startswith(start)]

    def gateway(self, revision=NEW, seconds=30, wait=0, facts=None, **options):
        """An agent whose gateway runs in this process, which saves a second or two for each test."""

        @asynccontextmanager
        async def transport():
            servers = read_servers({"mcpServers": self.entries}, {}).servers
            backend = open_backend(self.url, caller="gateway", record=True)
            pool = UpstreamPool(servers, "servers.json", seconds, self.log.append)
            try:
                async with create_client_server_memory_streams() as ends, anyio.create_task_group() as tasks:
                    tasks.start_soon(pool.run)
                    tasks.start_soon(
                        Gateway(backend, "agent", pool, self.log.append, wait, facts).serve, *ends[1]
                    )
                    yield ends[0]
                    tasks.cancel_scope.cancel()
            finally:
                backend.close()

        return Agent().connected(transport(), revision, **options)

    @property
    def command(self):
        arguments = ["gateway", "agent", "--servers", str(self.file), "--db", self.url]
        return [sys.executable, "-m", "toolpolicy", *arguments]

    @asynccontextmanager
    async def gateway_process(self, revision, **env):
        program, *arguments = self.command
        with (self.folder / "gateway.log").open("w") as log:
            transport = stdio_client(StdioServerParameters(command=program, args=arguments, env=env), log)
            async with Agent().connected(transport, revision) as agent:
                yield agent
        self.log = [line.partition(" ")[2] for line in Path(log.name).read_text().splitlines()]
