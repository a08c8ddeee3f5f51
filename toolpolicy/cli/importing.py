"""`import`."""

from pathlib import Path
from typing import Any

import click

from ..base.errors import ToolPolicyError, invalid
from ..base.text import load
from ..base.words import counted
from ..formats.importing import DEFAULT_MODES, Import
from ..formats.incoming import Listing, is_server_list, read_catalog
from ..formats.servers import ServerList
from .changing import change_options, commit
from .gateway import require_mcp, servers_in, timeout_option
from .options import about_file, open_reader, read_file
from .output import say


@click.command("import")
@click.argument("file")
@click.option(
    "--source",
    metavar="NAME",
    help="Where a catalog's tools come from. Default: the file's name. In a list of servers, the one to ask.",
)
@click.option("--prefix", is_flag=True, help="Put the source before each new tool's name.")
@click.option("--modes", multiple=True, metavar="A,B", help="The modes of new tools. Default: chat,pipeline.")
@click.option(
    "--all-opt-in", is_flag=True, help="Distrust read-only hints: each new tool writes and is opt-in."
)
@click.option("--accept-changes", is_flag=True, help="Approve the definitions that have changed.")
@timeout_option
@change_options
def import_(
    file: str,
    source: str | None,
    prefix: bool,
    modes: tuple[str, ...],
    all_opt_in: bool,
    accept_changes: bool,
    seconds: float,
    message: str | None,
    **terms: Any,
) -> None:
    """Import a tool catalog, or the servers in an MCP client's file.

    A catalog is an MCP tools/list result, OpenAI or Anthropic tools, or a WordPress Abilities listing.
    """
    chosen = tuple(mode for given in modes for mode in given.split(",")) or DEFAULT_MODES
    edit = Import([], prefix, chosen, all_opt_in, accept_changes)
    failed: list[str] = []
    with about_file(file):
        data = load(read_file(file))
        if is_server_list(data):
            found = servers_in(data, file)
            edit.listings, failed = _ask(found if source is None else found.only(source), seconds)
        elif file == "-" and source is None:
            raise invalid("", "has no name to file the tools under; give --source NAME")
        else:
            edit.listings = [read_catalog(data, Path(file).stem if source is None else source)]
    if not edit.listings:
        raise ToolPolicyError("No server answered, so nothing was imported.")
    if not message and not terms["force"]:
        message = f"Import {', '.join(listing.source for listing in edit.listings)}"
    try:
        commit(open_reader(), edit, message=message, **terms)
    finally:
        _report(edit)
    if failed:
        raise ToolPolicyError(
            f"No answer from {', '.join(failed)}. Any stored tools of theirs are unchanged."
        )


def _ask(found: ServerList, seconds: float) -> tuple[list[Listing], list[str]]:
    """The listings of the servers that answered, and the names of those that did not."""
    require_mcp()
    from ..mcp.importer import list_servers

    failed = []

    def report(source: str, outcome: Listing | Exception) -> None:
        if isinstance(outcome, Listing):
            say(f"{source}: {counted(len(outcome.offers), 'tool')}")
        else:
            failed.append(source)
            say(f"{source}: failed: {outcome}", fg="red")

    for source, why in found.skipped.items():
        say(f"{source}: skipped: {why}")
    say(f"Asking {', '.join(server.source for server in found.servers)} (at most {seconds:g} s each) ...")
    return list_servers(found.servers, seconds, report), sorted(failed)


def _report(edit: Import) -> None:
    for note in edit.notes:
        say(note)
    for drift in edit.drift:
        say(f"\n{drift.ability} has changed at its source:", fg="yellow")
        say(drift.diff)
    if edit.drift and not edit.accept_changes:
        held = counted(len(edit.drift), "changed tool")
        say(f"\nThe approved definition is kept for {held}. To take the new one, add --accept-changes.")
