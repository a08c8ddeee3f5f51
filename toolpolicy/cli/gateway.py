"""`gateway`, and what it shares with an `import` of servers."""

import os
from datetime import UTC, datetime
from pathlib import Path

import click

from ..answers.door import Door
from ..base.errors import ToolPolicyError, invalid
from ..policy.decide.request import profile_request
from .options import database_option, open_reader
from .output import say
from .server_files import require_mcp, servers_from, timeout_option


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
    found = servers_from(file)
    reader = open_reader()
    Door(reader.at).resolve(profile_request(profile))  # a mistake is reported before any server starts
    for source, why in found.skipped.items():
        _log(f"server {source} is skipped: {why}")

    async def serve() -> None:
        await Gateway(reader, profile, found.servers, str(Path(file).absolute()), seconds, _log).serve_stdio()

    anyio.run(serve)
