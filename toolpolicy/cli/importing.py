"""`import`."""

from pathlib import Path
from typing import Any

import click

from ..formats.importing import DEFAULT_MODES, Import
from ..formats.incoming import is_server_list, read_catalog
from ..policy.errors import invalid
from ..policy.text import load
from .changing import change_options, commit
from .options import about_file, open_reader, read_file
from .output import count, say


@click.command("import")
@click.argument("file")
@click.option("--source", metavar="NAME", help="Where the tools come from. Default: the file's name.")
@click.option("--prefix", is_flag=True, help="Put the source before each new tool's name.")
@click.option("--modes", multiple=True, metavar="A,B", help="The modes of new tools. Default: chat,pipeline.")
@click.option(
    "--all-opt-in", is_flag=True, help="Distrust read-only hints: each new tool writes and is opt-in."
)
@click.option("--accept-changes", is_flag=True, help="Approve the definitions that have changed.")
@change_options
def import_(
    file: str,
    source: str | None,
    prefix: bool,
    modes: tuple[str, ...],
    all_opt_in: bool,
    accept_changes: bool,
    message: str | None,
    **terms: Any,
) -> None:
    """Import a tool catalog, or the servers in an MCP client's file.

    A catalog is an MCP tools/list result, OpenAI or Anthropic tools, or a WordPress Abilities listing.
    """
    chosen = tuple(mode for given in modes for mode in given.split(",")) or DEFAULT_MODES
    edit = Import([], prefix, chosen, all_opt_in, accept_changes)
    with about_file(file):
        data = load(read_file(file))
        if is_server_list(data):
            raise NotImplementedError
        if file == "-" and source is None:
            raise invalid("", "has no name to file the tools under; give --source NAME")
        edit.listings = [read_catalog(data, Path(file).stem if source is None else source)]
    if not message and not terms["force"]:
        message = f"Import {', '.join(listing.source for listing in edit.listings)}"
    try:
        commit(open_reader(), edit, message=message, **terms)
    finally:
        _report(edit)


def _report(edit: Import) -> None:
    for note in edit.notes:
        say(note)
    for drift in edit.drift:
        say(f"\n{drift.ability} has changed at its source:", fg="yellow")
        say(drift.diff)
    if edit.drift and not edit.accept_changes:
        held = count(len(edit.drift), "changed tool")
        say(f"\nThe approved definition is kept for {held}. To take the new one, add --accept-changes.")
