"""`waiting`."""

from typing import Any

import click

from ..base.words import counted
from ..service.changes import ChangeRequest
from ..store import waiting as definitions
from .backends import operate, owner
from .changing import change_options, commit, with_message
from .options import database_option, json_option, open_service
from .output import say, show, show_json

names_argument = click.argument("names", metavar="NAME...", nargs=-1, required=True)


@click.group()
@database_option
def waiting() -> None:
    """Review the definitions that an import found changed. A NAME is an ability's or a tool's."""


@waiting.command("list")
@json_option
@database_option
def list_waiting(as_json: bool) -> None:
    """Show how each differs from the approved one."""
    found = operate("waiting")
    if as_json:
        show_json(found)
        return
    for one in found:
        show(one["ability"] + (" (rejected)" if one["rejected"] else ""), bold=True)
        if "rejected_by" in one:
            because = f": {one['rejected_because']}" if "rejected_because" in one else "."
            show(f"Rejected by {one['rejected_by']} at {one['rejected_at']}{because}")
        show(f"{one['diff']}\n")
    say(f"{counted(sum(not one['rejected'] for one in found), 'definition')} waiting.")


@waiting.command()
@names_argument
@change_options
def accept(names: tuple[str, ...], **terms: Any) -> None:
    """Approve the new definitions of these tools."""
    service = open_service()
    edit = definitions.accepting(definitions.chosen(service.database, service.reader.current().policy, names))
    commit(service, edit, **with_message(terms, "Accept changed definitions"))
    for note in edit.notes:
        say(note)


@waiting.command()
@names_argument
@click.option("-m", "--message", metavar="TEXT", help="Why, for whoever sees the rejection later.")
@click.option("--author", metavar="NAME", help="Who. Default: your login name.")
@database_option
def reject(names: tuple[str, ...], **given: str | None) -> None:
    """Keep the approved definitions. The gateway withholds a tool for as long as its server differs."""
    service, request = open_service(), ChangeRequest.parse(given)
    picked = definitions.chosen(service.database, service.reader.current().policy, names)
    is_kept = definitions.reject(service.database, picked, request.author or owner().name, request.message)
    say(f"Rejected {', '.join(names)}.")
    for one in (one for one in picked if one.rejected):
        say(f"{one.name} was rejected already, and that rejection stands as it was made.", fg="yellow")
    if not is_kept:
        say("Who, when and why were not kept: the database needs `toolpolicy db upgrade`.", fg="yellow")
