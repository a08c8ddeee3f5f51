"""`gateway`, and what it shares with an `import` of servers."""

import os
from datetime import UTC, datetime
from pathlib import Path

import click

from ..answers.door import Door
from ..base.errors import ToolPolicyError, invalid
from ..base.text import load
from ..formats.servers import ServerList, read_servers
from ..policy.decide.request import profile_request
from .options import about_file, database_option, open_reader, read_file
from .output import say


def _seconds(context: click.Context, _: click.Parameter, value: float) -> float:
    if not 0 < value <= 3600:
        raise click.BadParameter("must be more than 0, and at most 3600")
    return value


timeout_option = click.option(
    "--timeout",
    "seconds",
    default=30.0,
    callback=_seconds,
    metavar="SECONDS",
    help="How long a server may take to start and list its tools. Default: 30.",
)


def require_mcp() -> None:
    try:
        from mcp import Client  # noqa: F401 (SDK 1.x lacks it)
    except ImportError:
        raise ToolPolicyError(
            "Talking to MCP servers needs the `mcp` extra. Install toolpolicy as toolpolicy[mcp],"
            " or add the SDK with: pip install 'mcp>=2.4,<2.5'"
        ) from None


def servers_in(data: object, file: str) -> ServerList:
    folder = Path(file).absolute().parent
    workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home() raises for a user who has none)
    return read_servers(data, {**os.environ, "workspaceFolder": str(workspace), "userHome": home})


def _log(text: str) -> None:
    say(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {' '.join(text.splitlines())}")


@click.command()
@click.argument("profile")
@click.option("--servers", "file", required=True, metavar="FILE", help="An MCP client's list of servers.")
@timeout_option
@database_option
def gateway(profile: str, file: str, seconds: float) -> None:
    """Be an MCP server that offers only a profile's tools.

    It talks to its client on standard input and output, and logs each decision to standard error.
    """
    require_mcp()
    import anyio

    from ..mcp.gateway import Gateway
    from ..mcp.transport import NESTED

    if NESTED in os.environ:
        raise ToolPolicyError("A gateway cannot be one of toolpolicy's own servers. Take it out of the file.")
    if file == "-":
        raise invalid("--servers", "must be a file, because standard input carries the protocol")
    with about_file(file):
        found = servers_in(load(read_file(file)), file)
    reader = open_reader()
    Door(reader.at).resolve(profile_request(profile))  # a mistake is reported before any server starts
    for source, why in found.skipped.items():
        _log(f"server {source} is skipped: {why}")

    async def serve() -> None:
        await Gateway(reader, profile, found.servers, str(Path(file).absolute()), seconds, _log).serve_stdio()

    anyio.run(serve)
