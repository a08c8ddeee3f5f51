"""`gateway`."""

import os
import signal
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..base.errors import ToolPolicyError, invalid
from ..formats.servers import ServerList
from ..policy.decide.request import Request
from .backends import open_runtime_backend
from .listening import listen, url_at
from .options import database_option, fact_option, open_service, record_option, wait_option
from .output import say
from .server_files import project_option, require_mcp, servers_from, timeout_option

if TYPE_CHECKING:
    from ..mcp.pool import UpstreamPool

Serve = Callable[[], Awaitable[None]]


def _log(text: str) -> None:
    say(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {' '.join(text.splitlines())}")


@click.command()
@click.argument("profile", required=False)
@click.option("--servers", "file", required=True, metavar="FILE", help="An MCP client's list of servers.")
@click.option("--http", is_flag=True, help="Serve every profile at /mcp/PROFILE, to callers with a token.")
@click.option("--host", default="127.0.0.1", show_default=True, help="With --http.")
@click.option("--port", type=click.IntRange(1, 65535), default=8001, show_default=True, help="With --http.")
@click.option(
    "--origin", "origins", multiple=True, metavar="URL", help="A web page's origin that may use it."
)
@project_option
@timeout_option
@fact_option
@wait_option
@record_option
@database_option
def gateway(
    profile: str | None,
    file: str,
    http: bool,
    host: str,
    port: int,
    origins: tuple[str, ...],
    project: str | None,
    seconds: float,
    facts: dict[str, Any],
    wait: float,
    record: bool,
) -> None:
    """Be an MCP server that offers only a profile's tools.

    With PROFILE it talks to one client on standard input and output. It logs each decision to standard error.
    """
    if http == (profile is not None):
        raise click.UsageError(
            "Give PROFILE, or else --http, where each client names its profile in the URL."
        )
    require_mcp()
    import anyio

    from ..mcp.pool import UpstreamPool
    from ..mcp.transport import NESTED

    if NESTED in os.environ:
        raise ToolPolicyError("A gateway cannot be one of toolpolicy's own servers. Take it out of the file.")
    if file == "-":
        raise invalid("--servers", "must be a file, because standard input carries the protocol")
    found = servers_from(file, project)

    def pool() -> UpstreamPool:
        _say_what_is_left_out(found)
        return UpstreamPool(found.servers, str(Path(file).absolute()), seconds, _log)

    # Each of these reports a mistake at once, before any server starts.
    if profile is None:
        anyio.run(_for_a_team(pool, host, port, origins, record, wait, facts))
    else:
        anyio.run(_for_one_client(pool, profile, record, wait, facts))


def _say_what_is_left_out(found: ServerList) -> None:
    for note in found.notes:
        _log(note)
    for source, why in found.skipped.items():
        _log(f"server {source} is skipped: {why}")


def _for_one_client(
    pool: Callable[[], "UpstreamPool"], profile: str, record: bool, wait: float, facts: dict[str, Any]
) -> Serve:
    from ..mcp.gateway import Gateway
    from ..mcp.stdio import serve_stdio

    backend = open_runtime_backend("gateway", record=record)
    backend.resolve(Request.parse({"profile": profile, "record": False}))

    async def serve() -> None:
        shared = pool()
        await serve_stdio(Gateway(backend, profile, shared, _log, wait, facts), shared, backend.close)

    return serve


def _for_a_team(
    pool: Callable[[], "UpstreamPool"],
    host: str,
    port: int,
    origins: tuple[str, ...],
    record: bool,
    wait: float,
    facts: dict[str, Any],
) -> Serve:
    from ..mcp.http import HttpGateway

    service = open_service(record=record)
    service.reader.current()
    listener = click.get_current_context().with_resource(listen(host, port))
    for number in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises it again once it has stopped
        signal.signal(number, lambda *_: None)

    async def serve() -> None:
        _log(f"the gateway is at {url_at(host, port)}mcp/PROFILE")
        await HttpGateway(service, pool(), origins, wait, facts).run(listener)

    return serve
