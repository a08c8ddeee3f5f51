"""`import`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..base.errors import ToolPolicyError, invalid
from ..base.words import counted, slug
from ..formats.clients import CLIENTS, catalog_of
from ..formats.files import load_file
from ..formats.importing import DEFAULT_MODES, Import
from ..formats.incoming import read_catalog
from ..formats.offer import Listing
from ..formats.permissions import PermissionImport, read_permissions
from ..formats.servers import ServerList, has_servers
from ..service.service import Service
from ..store import waiting
from ..store.sql import schema
from .changing import change_options, commit, with_message
from .options import about_file, name_of, open_service, read_file
from .output import say
from .server_files import project_option, require_mcp, servers_in, timeout_option

_FOR_TOOLS = (
    "client",
    "target",
    "prefix",
    "modes",
    "all_opt_in",
    "accept_changes",
    "partial",
    "withdraw_all",
    "project",
    "seconds",
)


@click.command("import")
@click.argument("file", required=False)
@click.option(
    "--client", type=click.Choice(CLIENTS), help="In place of FILE: a coding agent's built-in tools."
)
@click.option("--python", "target", metavar="MODULE:NAME", help="In place of FILE: a framework's tools.")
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
@click.option("--partial", is_flag=True, help="This is only part of the catalog, so withdraw no tool.")
@click.option("--withdraw-all", is_flag=True, help="Withdraw a source's tools even if that is all of them.")
@click.option("--profile", metavar="NAME", help="FILE holds a coding agent's permissions, for this profile.")
@click.option(
    "--skip-unsupported", is_flag=True, help="With --profile: leave out denies that no rule can say."
)
@project_option
@timeout_option
@change_options
def import_(
    file: str | None,
    client: str | None,
    target: str | None,
    source: str | None,
    prefix: bool,
    modes: tuple[str, ...],
    all_opt_in: bool,
    accept_changes: bool,
    partial: bool,
    withdraw_all: bool,
    profile: str | None,
    skip_unsupported: bool,
    project: str | None,
    seconds: float,
    **terms: Any,
) -> None:
    """Import a tool catalog, an MCP client's servers, or a coding agent's permissions.

    A catalog holds MCP, OpenAI, Anthropic, Gemini or Bedrock tools, or a WordPress site's abilities.
    Permissions are Claude Code's settings, Codex's .rules or Gemini CLI's policy TOML, and need --profile.
    """
    if sum(given is not None for given in (file, client, target)) != 1:
        raise click.UsageError("Give one of FILE, --client and --python.")
    if profile is not None:
        _import_permissions(str(file), profile, source, skip_unsupported, terms)
        return
    if skip_unsupported:
        raise click.UsageError("--skip-unsupported is for a permission file, which needs --profile.")
    service = open_service()
    chosen = tuple(mode for given in modes for mode in given.split(",")) or DEFAULT_MODES
    edit = Import([], prefix, chosen, all_opt_in, accept_changes, withdraw_all)
    failed: list[str] = []
    if file is None:
        edit.listings = [_of_code(target, source) if target else _of_client(str(client), source)]
    else:
        failed = _add_file(edit, file, source, project, seconds)
    if not edit.listings:
        raise ToolPolicyError("No server answered, so nothing was imported.")
    for listing in edit.listings:
        listing.partial |= partial
    _store(service, edit, terms)
    own_names = {offer.name for offer in edit.listings[0].offers}
    if target and any(tool.name not in own_names for tool in edit.added):
        advice = f"Give the adapter source={edit.listings[0].source!r}."
        say(
            f"{advice} Without it, a renamed tool is taken for the stored tool that has its name.",
            fg="yellow",
        )
    if failed:
        raise ToolPolicyError(
            f"No answer from {', '.join(failed)}. Any stored tools of theirs are unchanged."
        )


def _add_file(edit: Import, file: str, source: str | None, project: str | None, seconds: float) -> list[str]:
    """The file is a catalog or a list of servers. Returns the names of the servers that did not answer."""
    with about_file(file):
        data = load_file(read_file(file), file)
        if has_servers(data):
            found = servers_in(data, file, project)
            edit.listings, failed = _ask(found if source is None else found.only(source), seconds)
            return failed
        if file == "-" and source is None:
            raise invalid("", "has no name to file the tools under; give --source NAME")
        edit.listings = [read_catalog(data, Path(file).stem if source is None else source)]
        edit.source_is_guessed = source is None
    return []


def _store(service: Service, edit: Import, terms: dict[str, Any]) -> None:
    """Store the import, and keep for review the definitions that it found changed."""
    database, sources = service.database, ", ".join(listing.source for listing in edit.listings)
    waited = [] if schema.is_empty(database) else waiting.find(database, service.reader.current().policy)
    try:
        commit(service, edit, **with_message(terms, f"Import {sources}"))
        if not terms["dry_run"]:
            waiting.remember(database, edit)
    finally:
        _report(edit)
    for one in waiting.settled_by(edit, waited):
        if one.rejected:
            by = f" by {one.rejected_by}" if one.rejected_by else ""
            say(f"This import ends the rejection of {one.name}{by}.", fg="yellow")


def _import_permissions(
    file: str, profile: str, source: str | None, skip: bool, terms: dict[str, Any]
) -> None:
    context = click.get_current_context()
    for option in (one for one in context.command.params if one.name in _FOR_TOOLS):
        if context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"{option.opts[0]} is for importing tools, so it cannot go with --profile."
            )
    name = source or Path(name_of(file)).name
    with about_file(file):
        edit = PermissionImport(read_permissions(read_file(file), file), profile, name, skip, not source)
    commit(open_service(), edit, **with_message(terms, edit.message))


def _of_client(client: str, source: str | None) -> Listing:
    if source is not None and slug(source) != client:
        raise invalid("--source", f"cannot be changed here, because the hook asks for the source {client!r}")
    return read_catalog(catalog_of(client), client)


def _of_code(target: str, source: str | None) -> Listing:
    from ..adapters.loading import tools_at

    return read_catalog(tools_at(target), source or target.partition(":")[0].partition(".")[0])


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

    for note in found.notes:
        say(note, fg="yellow")
    for source, why in found.skipped.items():
        say(f"{source}: skipped: {why}")
    say(f"Asking {', '.join(server.source for server in found.servers)} (at most {seconds:g} s each) ...")
    return list_servers(found.servers, seconds, report), sorted(failed)


def _report(edit: Import) -> None:
    for note in edit.notes:
        say(note)
    if edit.added:
        opt_in = sum(tool.requires_opt_in for tool in edit.added)
        say(f"New tools: {opt_in} opt-in, and {len(edit.added) - opt_in} that need no opt-in.")
    for drift in edit.drift:
        say(f"\n{drift.ability.name} has changed at its source:", fg="yellow")
        say(drift.diff)
    if edit.drift and not edit.accept_changes:
        say(f"\nThe approved definition is kept for {counted(len(edit.drift), 'changed tool')}.")
        say("To take all the new ones, add --accept-changes. To take one: toolpolicy waiting accept NAME")
