"""`waiting`."""

from typing import Any

import click

from ..base.words import counted
from ..store import waiting as definitions
from .backends import operate
from .changing import change_options, commit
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
        show(f"{one['ability']}{' (rejected)' * one['rejected']}", bold=True)
        show(f"{one['diff']}\n")
    say(f"{counted(sum(not one['rejected'] for one in found), 'definition')} waiting.")


@waiting.command()
@names_argument
@change_options
def accept(names: tuple[str, ...], message: str | None, **terms: Any) -> None:
    """Approve the new definitions of these tools."""
    service = open_service()
    edit = definitions.accepting(definitions.chosen(service.database, service.reader.current().policy, names))
    commit(
        service, edit, message=message or (None if terms["force"] else "Accept changed definitions"), **terms
    )
    for note in edit.notes:
        say(note)


@waiting.command()
@names_argument
@database_option
def reject(names: tuple[str, ...]) -> None:
    """Keep the approved definitions. The gateway withholds a tool for as long as its server differs."""
    service = open_service()
    definitions.reject(
        service.database, definitions.chosen(service.database, service.reader.current().policy, names)
    )
    say(f"Rejected {', '.join(names)}.")
