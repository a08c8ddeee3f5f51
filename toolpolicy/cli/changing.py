"""`apply`, `revert` and `export`, and how every change is sent to the write path and reported."""

import getpass
import sys
from typing import Any

import click

from ..base.errors import ConflictError
from ..base.text import dump_yaml
from ..base.words import counted
from ..policy.edit.change import BrokenContractError, Change, Plan
from ..policy.edit.document import Document
from ..policy.edit.draft import Draft, Edit
from ..policy.model.policy import Policy
from ..store.reader import Reader
from ..store.sql import schema
from ..store.write import Terms, check_contracts, reverting, write
from .options import about_file, at_option, database_option, json_option, open_reader, options, read_file
from .output import say, show, show_changes, show_document, show_impact, show_json

change_options = options(
    click.option("--dry-run", is_flag=True, help="Print the impact, and write nothing."),
    click.option("--force", is_flag=True, help="Store it even if it breaks a contract. Needs -m."),
    click.option("-m", "--message", metavar="TEXT", help="Why, for the history."),
    json_option,
    database_option,
)


def _author() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return None


def commit(reader: Reader, edit: Edit, as_json: bool, **given: Any) -> Change:
    """Write the edit and print what it did. Exits with 1 if a contract stands in its way."""
    terms = Terms.parse({"author": _author(), **given})
    try:
        change = _write(reader, edit, terms)
    except BrokenContractError as error:
        _report(error.change, as_json)
        raise
    _report(change, as_json)
    for caution in change.cautions:
        say(caution, fg="yellow")
    for found in change.broken_contracts:
        say(f"{'Would break' if terms.dry_run else 'Forced past'} a contract: {found}", fg="red")
    if not change.changes:
        say(f"Nothing to change. The store is at revision {change.revision}.")
    elif terms.dry_run:
        say(f"Dry run: {counted(len(change.changes), 'change')}, none stored.")
    else:
        say(f"Stored {counted(len(change.changes), 'change')} as revision {change.revision}.")
    if terms.dry_run and change.broken_contracts and not terms.force:
        sys.exit(1)
    return change


def _write(reader: Reader, edit: Edit, terms: Terms) -> Change:
    if schema.is_empty(reader.database):
        # Tried in memory first, so that neither a dry run nor a mistake leaves a new database behind.
        change = Plan(Policy(), edit).result(0)
        if terms.if_revision:
            raise ConflictError(
                f"The change was meant for revision {terms.if_revision}, but the store is empty."
            )
        if terms.dry_run:
            return change
        check_contracts(change, terms)
        schema.set_up(reader.database)
    return write(reader, edit, terms)


def _report(change: Change, as_json: bool) -> None:
    if as_json:
        show_json(change.to_dict())
    elif change.changes:
        show_changes(change.changes)
        show("\nImpact:" if change.impact else "\nImpact: no profile's answer changes.", bold=True)
        show_impact(change.impact, "  ")


@click.command()
@click.argument("file")
@click.option("--prune", is_flag=True, help="Also delete the records that are not in the file.")
@click.option("--if-revision", type=click.IntRange(0), metavar="N", help="Refuse if the store has moved on.")
@change_options
def apply(file: str, prune: bool, **terms: Any) -> None:
    """Add or replace the records in a policy file."""
    with about_file(file):
        document = Document(read_file(file))

    def edit(draft: Draft) -> None:
        with about_file(file):
            document.apply_to(draft, prune=prune)

    commit(open_reader(), edit, **terms)


@click.command()
@click.argument("revision", type=int)
@change_options
def revert(revision: int, message: str | None, force: bool, **terms: Any) -> None:
    """Undo one revision, as a new one."""
    reader = open_reader()
    # The default is no reason for overriding a contract, so a forced revert does not get it.
    message = message or ("" if force else f"Revert revision {revision}")
    commit(reader, reverting(reader, revision), message=message, force=force, **terms)


@click.command()
@options(json_option, at_option, database_option)
def export(as_json: bool, at: int | None) -> None:
    """Print the policy as a document."""
    document = open_reader().at(at).policy.to_document()
    if as_json:
        show_json(document)
    else:
        show_document(dump_yaml(document))
