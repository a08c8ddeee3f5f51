"""The gateway as a command: how it refuses to start, what it prints, and what it leaves behind."""

import json
import signal
import subprocess
import sys

import pytest

from .rig import OLD, PATIENCE, is_running, tool, until

HELLO = {"protocolVersion": OLD, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@pytest.mark.anyio
@pytest.mark.parametrize("ending", ["end of input", "SIGTERM", "SIGKILL"])
@pytest.mark.full
async def test_stdout_is_only_protocol_and_no_process_outlives_the_gateway(rig, ending):
    server = rig.server("notes", tool("read"))
    await rig.set_up()
    server.change(stubborn=True, banner="Starting up!\n")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    with subprocess.Popen(rig.command, text=True, **pipes) as gateway:

        def ask(method, params):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=gateway.stdin, flush=True)
            return json.loads(gateway.stdout.readline())["result"]

        assert ask("initialize", HELLO)["capabilities"] == {"tools": {"listChanged": True}}
        assert ask("tools/call", {"name": "read", "arguments": {"key": "private"}})["content"]
        pids = server.heard("start")[-1]["pids"]
        assert [is_running(pid) for pid in pids] == [True] * 3

        gateway.stdin.close() if ending == "end of input" else gateway.send_signal(getattr(signal, ending))
        assert gateway.wait(PATIENCE) == (-signal.SIGKILL if ending == "SIGKILL" else 0)
        if ending == "SIGKILL":
            await until(lambda: not any(map(is_running, pids)))
        assert not any(map(is_running, pids))
        rest, log = gateway.stdout.read(), gateway.stderr.read()

    assert rest == ""
    assert "allowed 'read'" in log and "private" not in log and "Traceback" not in log


def test_a_gateway_refuses_to_run_as_one_of_its_own_servers(rig, monkeypatch):
    server = rig.server("notes", tool("read"))
    rig.import_()
    rig.profile()
    for name, value in server.heard("start")[0]["env"].items():
        monkeypatch.setenv(name, value)

    result = rig.cli("gateway", "agent", "--servers", rig.file)

    assert result.exit_code == 2 and "A gateway cannot be one of" in result.stderr
    assert len(server.heard("start")) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["agnet"], "there is no profile named 'agnet'; did you mean 'agent'?"),
        (["agent", "--db", "missing.db"], "missing.db cannot be used"),
        (["agent", "--servers", "missing.json"], "missing.json: cannot be read"),
        (["agent", "--servers", "-"], "standard input carries the protocol"),
        (["agent", "--timeout", "nan"], "must be more than 0"),
    ],
)
def test_a_mistake_is_reported_before_any_server_starts(rig, arguments, message):
    server = rig.server("notes", tool("read"))
    rig.profile()

    result = rig.cli("gateway", "--servers", rig.file, *arguments)

    assert (result.exit_code, result.stdout, server.heard("start")) == (2, "", [])
    assert message in result.stderr


@pytest.mark.parametrize("command", [["import"], ["gateway", "agent", "--servers"]])
def test_without_the_extra_the_commands_say_how_to_install_it(rig, monkeypatch, command):
    rig.server("notes", tool("read"))
    monkeypatch.setitem(sys.modules, "mcp", None)

    result = rig.cli(*command, rig.file)

    assert result.exit_code == 2 and "toolpolicy[mcp]" in result.stderr and "pip install" in result.stderr


def test_the_command_line_loads_without_the_sdk():
    code = "import sys, toolpolicy.cli; print(sorted({'mcp', 'anyio', 'httpx2'} & set(sys.modules)))"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
