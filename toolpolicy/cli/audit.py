"""`audit`."""

from itertools import islice

import click

from ..service.audit import EXPORTS, Filter, every
from ..service.audit_words import on_one_line
from .backends import owner
from .options import database_option, export_option, json_option, open_service, time_option
from .output import ROWS_IN_A_TABLE, say, show_export, show_json, show_table, time_cell

_WIDEST_NAME = 40


@click.command()
@time_option("--since", "From this time. Without it, a table shows the latest 50 entries.")
@export_option(EXPORTS)
@json_option
@database_option
def audit(since: str | None, format: str | None, as_json: bool) -> None:
    """List who signed in and who changed what, newest first."""
    service = open_service()
    rows = every(service, owner(), Filter.parse({"since": since}).at(service.now()))
    if format:
        show_export(EXPORTS[format](rows))
    elif as_json:
        show_json(list(rows))
    elif shown := list(islice(rows, None if since else ROWS_IN_A_TABLE)):
        table = [
            (time_cell(row["time"]), _who(row["actor"], row["by_token"]), row["summary"]) for row in shown
        ]
        show_table([("TIME (UTC)", "WHO", "WHAT"), *table])
        if next(rows, None):
            say("There are older entries. Give --since, or --json for all of them.")
    else:
        say("Nothing is on record from that time." if since else "Nothing is on record yet.")


def _who(actor: str, by_token: bool) -> str:
    """One long name must not widen every line."""
    name = on_one_line(actor)
    name = name if len(name) <= _WIDEST_NAME else f"{name[: _WIDEST_NAME - 3]}..."
    return f"{name} (token)" if by_token else name
