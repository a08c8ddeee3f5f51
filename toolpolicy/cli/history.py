"""`history`."""

import click

from ..base.errors import invalid
from ..policy.model.records import KINDS
from ..store.history import Search, find
from .options import database_option, json_option, open_database, options
from .output import say, show, show_changes, show_impact, show_json


@click.command()
@options(
    *(click.option(f"--{kind}", metavar="NAME", help=f"Only revisions about this {kind}.") for kind in KINDS)
)
@click.option(
    "--tool", metavar="NAME", help="Only revisions in which a profile gained, lost or changed this tool."
)
@click.option("--limit", type=click.IntRange(1, 2**31), metavar="N", help="Only the latest N.")
@json_option
@database_option
def history(tool: str | None, limit: int | None, as_json: bool, **records: str | None) -> None:
    """List the revisions, newest first: who, when, why, what changed and its impact.

    To learn when a profile lost a tool, give --profile and --tool together.
    """
    given = [(kind, name) for kind, name in records.items() if name is not None]
    if len(given) > 1:
        raise invalid("", f"give only one of {', '.join(f'--{kind}' for kind, _ in given)}")
    kind, name = given[0] if given else (None, None)
    search = Search.parse({"kind": kind, "name": name, "tool": tool})
    with open_database().reading() as connection:
        revisions = find(connection, search, limit=limit)
    if as_json:
        show_json([revision.to_dict() for revision in revisions])
        return
    for revision in revisions:
        when = f"{revision.created_at:%Y-%m-%d %H:%M:%S} UTC"
        show(f"Revision {revision.number}  {when}  {revision.author}  {revision.message}".rstrip(), bold=True)
        for found in revision.broken_contracts:
            show(
                f"  broke a contract: {found['profile']} expects {found['tool']} {found['expected']}",
                fg="red",
            )
        show_changes(revision.changes, "  ")
        show_impact(revision.impact, "  ")
        show()
    if not revisions:
        say("No revision matches.")
