"""`apply` and `revert`, and how every change is sent and reported."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..base.shapes import Json
from ..base.words import counted
from ..client.server import RefusedChangeError
from ..policy.edit.change import BrokenContractError
from ..policy.edit.draft import Edit
from ..policy.model.records import KINDS
from ..service.changes import ChangeRequest, commit_and_report
from ..service.service import Service
from .backends import operate, owner
from .options import database_option, json_option, options
from .output import say, show, show_changes, show_impact, show_json, show_replay
from .policy_files import read_policy_files

change_options = options(
    click.option("--dry-run", is_flag=True, help="Print the impact, and write nothing."),
    click.option("--force", is_flag=True, help="Store it even if it breaks a contract. Needs -m."),
    click.option("-m", "--message", metavar="TEXT", help="Why, for the history."),
    click.option("--author", metavar="NAME", help="Who, for the history. Default: your login name."),
    json_option,
    database_option,
)


def with_message(terms: dict[str, Any], default: str) -> dict[str, Any]:
    """The values of `change_options`, with a message. A forced change must give its own reason."""
    return terms if terms["message"] or terms["force"] else terms | {"message": default}


def change(operation: str, as_json: bool, **request: Any) -> Json:
    """Make a change, on a database or a server, and print what it did."""
    return _report(
        partial(operate, operation, details=True, **request), as_json, request["dry_run"], request["force"]
    )


def commit(service: Service, edit: Edit, as_json: bool, **given: Any) -> None:
    """The same for an edit that only this process can make, and so only on a database."""
    request = ChangeRequest.parse(given | {"details": True})
    _report(
        lambda: commit_and_report(service, owner(), request, edit).to_dict(),
        as_json,
        request.dry_run,
        request.force,
    )


def _report(make: Callable[[], Json], as_json: bool, dry_run: bool, force: bool) -> Json:
    """Exits with 1 if a contract stands in the change's way."""
    try:
        done = make()
    except BrokenContractError as error:
        _show(error.change.to_dict(), as_json)
        raise
    except RefusedChangeError as error:  # the same, from a server
        _show(error.change, as_json)
        raise
    details = done.pop("details")
    _show(done, as_json)
    for caution in details["cautions"]:
        say(caution, fg="yellow")
    for term in details["broken"]:
        say(f"{'Would break' if dry_run else 'Forced past'} a contract: {term}", fg="red")
    if not done["changes"]:
        say(f"Nothing to change. The store is at revision {done['revision']}.")
    elif dry_run:
        say(f"Dry run: {counted(len(done['changes']), 'change')}, none stored.")
    else:
        say(f"Stored {counted(len(done['changes']), 'change')} as revision {done['revision']}.")
    if dry_run and details["broken"] and not force:
        sys.exit(1)
    return done


def _show(done: Json, as_json: bool) -> None:
    if as_json:
        show_json(done)
    elif done["changes"]:
        show_changes(done["changes"])
        show("\nImpact:" if done["impact"] else "\nImpact: no profile's answer changes.", bold=True)
        show_impact(done["impact"], "  ")
        if "replay" in done:
            show("\nReplay:", bold=True)
            show_replay(done["replay"], "  ")


class _Apply(click.Command):
    """Tells `--prune FILE` from `--prune KINDS`. Left to itself, click would take the file for the kinds."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        kinds = {word for model in KINDS.values() for word in (model.kind, model.section)}
        for position, (word, following) in enumerate(zip(args, [*args[1:], ""], strict=False)):
            if word != "--prune":
                continue
            if not kinds.issuperset(_words(following)):
                args[position] = "--prune=all"
            elif Path(following).exists() and Path(following) not in map(Path, args[:position]):
                advice = f"Write --prune={following} for the kind, or ./{following} for the path."
                raise click.UsageError(f"{following!r} is both a kind of record and a path. {advice}", ctx)
        return super().parse_args(ctx, args)


def _words(text: str) -> list[str]:
    return [word.strip().lower() for word in text.split(",")]


@click.command(cls=_Apply)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--prune",
    multiple=True,
    metavar="[KINDS]",
    help="Also delete the records that are in no file: all, or some kinds, as in --prune=profiles,agents.",
)
@click.option("--if-revision", type=click.IntRange(0), metavar="N", help="Refuse if the store has moved on.")
@click.option(
    "--check", is_flag=True, help="A dry run that exits with 1 if the store differs from the files."
)
@change_options
def apply(files: tuple[str, ...], prune: tuple[str, ...], check: bool, **request: Any) -> None:
    """Add or replace the records in policy files, or in folders of them, as one revision."""
    kinds = [kind for given in prune for kind in _words(given)]
    request["prune"] = True if set(kinds) == {"all"} else kinds or False
    request["dry_run"] |= check
    done = change("apply", files=read_policy_files(files), **request)
    if check and done["changes"]:
        hint = "" if done["revision"] else " It is empty or missing, so check --db."
        say(f"The store differs from the files.{hint}", fg="red")
        sys.exit(1)


@click.command()
@click.argument("revision", type=int)
@change_options
def revert(**request: Any) -> None:
    """Undo one revision, as a new one."""
    change("revert", **request)
