"""Each client's own file, with a time server behind it."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from mcp import MCPError

from toolpolicy import InvalidInputError
from toolpolicy.cli.server_files import servers_from
from toolpolicy.formats.servers.lists import read_servers

from .rig import text_of, tool

INPUTS = Path(__file__).parents[1] / "files/inputs"
BOTH = {"time/convert_time": True, "time/get_current_time": True}
ONE = {"time/get_current_time": True}


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("ZONE", "Europe/Oslo")


@pytest.fixture(params=["small", pytest.param("real", marks=pytest.mark.full)])
def time_server(request, rig, monkeypatch):
    """The `mcp-server-time` on PATH. The real one is slow to start."""
    if request.param == "small":
        entry = rig.server("time", tool("convert_time"), tool("get_current_time")).entry
        program = rig.folder / "mcp-server-time"
        program.write_text(f"#!/bin/sh\nexec {shlex.join([entry['command'], *entry['args']])}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(rig.folder), prepend=os.pathsep)


@pytest.mark.parametrize(
    ("file", "stored"),
    [
        *((name, ONE) for name in ("gemini-settings.json", "cline-settings.json", "codex-config.toml")),
        *((name, BOTH) for name in ("zed-settings.json", "opencode.json", "vscode-settings.json")),
    ],
)
def test_the_file_is_read_with_its_filters(rig, time_server, file, stored):
    assert (rig.cli("import", INPUTS / file).exit_code, rig.stored()) == (0, stored)


def left_of(settings):
    """Which of two tools the server `a` may offer, and the notes."""
    found = read_servers({"mcpServers": {"a": {"command": "x"}}, **settings}, {})
    [server] = found.servers
    return [name for name in ("get", "drop") if all(one.allows(name) for one in server.filters)], found.notes


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({"permissions": {"deny": ["mcp__a__drop(*)"]}}, ["get"]),
        ({"blockedTools": ["drop"]}, ["get"]),
        ({"agent": {"default_profile": "minimal"}}, []),
        ({"allowedTools": ["get"]}, ["get", "drop"]),
    ],
)
def test_a_filter_outside_the_servers_entry_is_enforced(settings, left):
    assert left_of(settings) == (left, [])


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"includeTools": ["get"]}, "includeTools"),
        ({"enabled_tools": ["get"]}, "enabled_tools"),
        ({"chat.mcp.access": "none"}, "chat.mcp.access"),
        ({"admin": {"mcp": {"enabled": False}}}, "admin.mcp.enabled"),
    ],
)
def test_one_that_cannot_be_or_that_leaves_nothing_refuses_the_file(settings, named):
    with pytest.raises(InvalidInputError, match=named):
        left_of(settings)


def test_one_that_holds_for_only_some_runs_is_noted():
    _, notes = left_of({"enabledMcpjsonServers": ["b"], "mode": {"build": {"tools": {"a_drop": False}}}})

    assert "`enabledMcpjsonServers`" in notes[0] and "`mode.build`" in notes[1]


def test_a_default_may_hold_a_variable():
    found = read_servers({"mcpServers": {"a": {"command": "${BIN:-${HOME}/x}"}}}, {"HOME": "/home/a"})

    assert found.servers[0].command == "/home/a/x"


def test_variables_and_an_env_file_are_filled_in(tmp_path):
    (tmp_path / ".env").write_text('# A comment\nexport KEY="from the file"\n')
    (tmp_path / "mcp.json").write_text(
        '{"servers": {"s": {"command": "x", "envFile": "${workspaceFolder}/.env"}}}'
    )

    assert servers_from(str(INPUTS / "gemini-settings.json")).servers[0].env == {"TZ": "Europe/Oslo"}
    assert servers_from(str(tmp_path / "mcp.json")).servers[0].env == {"KEY": "from the file"}


def test_a_projects_servers_are_named_and_read_on_request():
    file = str(INPUTS / "claude-user.json")

    assert "clock" in servers_from(file).notes[0] and "--project '/srv/shop'" in servers_from(file).notes[0]
    assert [server.source for server in servers_from(file, "/srv/shop").servers] == ["time", "clock"]


@pytest.mark.anyio
async def test_a_filter_holds_in_the_gateway_also_for_a_tool_that_was_imported_without_it(rig):
    server = rig.server("s", tool("read"), tool("drop"))
    await rig.set_up()
    rig.entries["s"] |= {"excludeTools": ["drop"]}

    async with rig.gateway() as agent:
        assert await agent.names() == ["read"] and text_of(await agent.call("read")) == "read"
        with pytest.raises(MCPError, match="the list of servers leaves it out"):
            await agent.call("drop")
    assert server.calls == [("read", None)]
