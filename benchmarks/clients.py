"""What a runtime pays beyond the server's own time: the remote resolver, a hook, and the gateway."""

import json
import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from time import monotonic

from toolpolicy import ToolPolicyResolver

from . import servers
from .figures import BenchmarkError, Figures, Key
from .guarded import Guarded
from .timing import Call, in_turns

PROGRAM = [sys.executable, "-m", "toolpolicy"]
GATEWAY_SIZES = (10, 1_000)
ROOT = Path(__file__).parent.parent


def remote_check(guarded: Guarded, url: str, rounds: int) -> Figures:
    with (
        servers.toolpolicy(url, record=True) as server,
        closing(HTTPConnection(servers.HOST, server.port)) as connection,
        ToolPolicyResolver(server.address, token=server.token) as resolver,
    ):

        def bare(number: int) -> object:
            connection.request("POST", "/api/v1/check", json.dumps(guarded.call(number)), server.headers)
            return json.load(connection.getresponse())["allowed"]

        size = guarded.workload.size
        posts = {
            Key("remote check", "SQLite", size): lambda n: resolver.check(**guarded.call(n)).allowed,
            Key("remote check", "floor", size): bare,
        }
        for key, allows in posts.items():
            guarded.require_right(key, allows)
        return in_turns(posts, rounds)


def with_starter(url: str) -> str:
    for client in ("claude-code", "codex"):
        _run("init", client, "--db", url)
    return url


def hook(url: str, size: int, rounds: int) -> Figures:
    """Whole processes, on a database with the starter. The floor imports what any hook would need."""
    event = {"cwd": "/repo", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "git status"}}
    with servers.toolpolicy(url, record=True) as server:
        settings = os.environ | {"TOOLPOLICY_TOKEN": server.token}

        def process(*command: str) -> Call:
            def run(_: int) -> None:
                if subprocess.check_output(command, input=json.dumps(event), env=settings, text=True):
                    raise BenchmarkError("The hook refused its call.")

            return run

        hooking = [*PROGRAM, "hook", "claude-code", "claude-code", "--db"]
        processes = {
            Key("hook", "server", size): process(*hooking, server.address),
            Key("hook", "SQLite", size): process(*hooking, url),
            Key("hook", "floor", size): process(sys.executable, "-c", "import json, http.client"),
        }
        return in_turns(processes, rounds)


def gateway(folder: Path, seconds: float) -> Figures:
    """The gateway's own CPU time for a call. Calls follow each other for long enough that it lists again."""
    return {Key("gateway", "SQLite", size): _gateway_cpu(folder, size, seconds) for size in GATEWAY_SIZES}


def _gateway_cpu(folder: Path, size: int, seconds: float) -> float:
    file, database = folder / f"servers-{size}.json", folder / f"gateway-{size}.db"
    entry = {"command": sys.executable, "args": ["-m", "benchmarks.mcp_server", str(size)], "cwd": str(ROOT)}
    file.write_text(json.dumps({"mcpServers": {"many": entry}}))
    _run("import", file, "--db", database)
    _run("apply", "-", "--db", database, given="profiles: [{name: all}]")
    command = [*PROGRAM, "gateway", "all", "--servers", str(file), "--db", str(database)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:  # type: ignore[call-overload]

        def ask(method: str, **params: object) -> dict[str, object]:
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=process.stdin,
            )
            reply: dict[str, dict[str, object]] = json.loads(process.stdout.readline())
            if "result" not in reply or reply["result"].get("isError"):
                raise BenchmarkError(f"The gateway answered {reply}")
            return reply["result"]

        client = {"name": "benchmark", "version": "1"}
        ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=process.stdin)
        name = ask("tools/list")["tools"][0]["name"]  # type: ignore[index]
        before, deadline, calls = _cpu(process.pid), monotonic() + seconds, 0
        while monotonic() < deadline:
            ask("tools/call", name=name, arguments={"id": str(calls := calls + 1)})
        return (_cpu(process.pid) - before) / calls


def _cpu(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _run(*words: object, given: str = "") -> None:
    subprocess.run([*PROGRAM, *map(str, words)], input=given, text=True, capture_output=True, check=True)
