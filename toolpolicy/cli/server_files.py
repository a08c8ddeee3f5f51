"""Reading an MCP client's file from the disk, for `import` and `gateway`."""

import os
from pathlib import Path

import click

from ..base.errors import ToolPolicyError
from ..base.jsondata import MAX_BYTES
from ..base.text import decode
from ..formats.files import load_file
from ..formats.servers import ServerList, read_servers
from .options import about_file, read_file

_CLIENT_FOLDERS = (".vscode", ".cursor", ".roo", ".gemini", ".zed", ".codex", ".amp", ".devcontainer")

project_option = click.option(
    "--project", metavar="FOLDER", help="Also use the servers that the client's file keeps for this project."
)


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


def servers_from(file: str, project: str | None = None) -> ServerList:
    with about_file(file):
        return servers_in(load_file(read_file(file), file), file, project)


def servers_in(data: object, file: str, project: str | None = None) -> ServerList:
    folder = Path(file).absolute().parent
    workspace = folder.parent if folder.name in _CLIENT_FOLDERS else folder
    if project is not None and project.startswith("."):
        project = str(Path(project).resolve())

    def read(path: str) -> str:
        with (workspace / os.path.expanduser(path)).open("rb") as named:  # noqa: PTH111
            return decode(named.read(MAX_BYTES))

    editors = {
        "workspaceFolder": str(workspace),
        "workspaceFolderBasename": workspace.name,
        "userHome": os.path.expanduser("~"),  # noqa: PTH111 (Path.home() raises for a user who has none)
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    variables = {**os.environ, **editors}
    return read_servers(data, variables, project=project, read_file=read, windows=os.name == "nt")
