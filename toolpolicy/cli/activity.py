"""`activity`."""

import sys
from collections.abc import Iterator
from textwrap import shorten
from typing import Any

import click

from ..activity.export import EXPORTS, answer_in_words, guardrails_in_words
from ..activity.recorded import OUTCOMES
from ..base.errors import ConflictError, invalid
from ..base.jsondata import JsonText
from ..base.shapes import Json
from ..base.words import counted
from ..policy.model.records import Profile, Projection
from ..service.activity import MOST_ROWS
from ..store.activity import approvals, names, trimming
from ..store.activity.reading import ErasingFilter
from .backends import operate, owner
from .options import database_option, export_option, json_option, open_database, options, time_option
from .output import ROWS_IN_A_TABLE, say, show_export, show_json, show_table, time_cell

filters = options(
    *(click.option(f"--{name}", metavar="NAME") for name in ("profile", "tool", "caller")),
    click.option("--run", metavar="ID"),
    time_option("--since", "From this time."),
    time_option("--until", "Up to this time."),
)


@click.group(invoke_without_command=True)
@filters
@click.option("--outcome", type=click.Choice(OUTCOMES))
@click.option("--refused", is_flag=True, help="The same as --outcome refused.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="Only the latest N rows. A table shows 50, or all of a run.",
)
@export_option(EXPORTS)
@json_option
@database_option
@click.pass_context
def activity(
    context: click.Context,
    /,
    refused: bool,
    limit: int | None,
    format: str | None,
    as_json: bool,
    **wanted: Any,
) -> None:
    """List what runtimes asked, newest first."""
    if context.invoked_subcommand:
        if refused or limit or any(wanted.values()):  # they would be ignored, and everything erased
            raise click.UsageError(f"Put the filters after `{context.invoked_subcommand}`.")
        return
    wanted["outcome"] = "refused" if refused else wanted["outcome"]
    if format:
        show_export(EXPORTS[format](_rows(wanted, limit or sys.maxsize)))
    elif as_json:
        show_json(list(_rows(wanted, limit or sys.maxsize)))
    else:
        _show_table(wanted, limit or (sys.maxsize if wanted["run"] else ROWS_IN_A_TABLE))


def _show_table(wanted: Json, limit: int) -> None:
    table = [_cells(row) for row in _rows(wanted, limit + 1)]
    if not table:
        say("No decision matches.")
        return
    show_table([("TIME (UTC)", "CALLER", "PROFILE", "TOOL", "ACTION", "TIMES", "WHY"), *table[:limit]])
    if len(table) > limit:
        say(f"Older rows match too. Give a --limit above {limit:,}, or --json for all of them.")


def _rows(wanted: Json, limit: int) -> Iterator[Json]:
    before = None
    while limit:
        page = operate("activity", **wanted, limit=min(limit, MOST_ROWS), before=before)
        if page["dropped"] and before is None:
            say(f"Dropped from the record in this time: {counted(page['dropped'], 'decision')}.", fg="yellow")
        yield from page["rows"]
        before = page["next"]
        limit = 0 if before is None else limit - len(page["rows"])


def _cells(row: Json) -> tuple[str, ...]:
    why = [*row["reasons"], *(f"(watched: {code})" for code in row["watched"])]
    why += [f"({answer})"] if (answer := answer_in_words(row)) else []
    if guardrails := row.get("guardrails"):
        why.append(f"[{shorten(guardrails_in_words(guardrails), 80, placeholder=' ...')}]")
    why += [JsonText.of(row["arguments"])[:80]] if row["arguments"] else []
    why += [f"(facts: {JsonText.of(row['facts'])[:80]})"] if "facts" in row else []
    who = time_cell(row["time"]), row["caller"], row["profile"] or "(a context)"
    what = row["tool"] or "(resolve)", row.get("approval") or row["action"] or ""
    return *who, *what, str(row["count"]), " ".join(why)


@activity.command()
@filters
@click.option("--all", "everything", is_flag=True, help="Needed when no filter is given.")
@database_option
def erase(everything: bool, **wanted: Any) -> None:
    """Erase recorded decisions, and the values in closed requests for approval, for good."""
    if everything == any(value is not None for value in wanted.values()):
        raise click.UsageError("Give some filters, or else --all.")
    for name, value in wanted.items():
        if value is not None and not value.strip():  # as from an unset variable; it would match every row
            raise invalid(name, "is empty")
    database, chosen, by = open_database(), ErasingFilter.parse(wanted), owner().name
    say(f"Erased {counted(trimming.erase(database, chosen, by), 'decision')}.")
    closed, still_open = approvals.erase(database, chosen, by)
    if closed:
        say(f"Erased the values in {counted(closed, 'closed request')} for approval.")
    if still_open:
        left = f"Left the values in {counted(still_open, 'open request')} for approval."
        say(f"{left} Run this again once they are declined, used or expired.", fg="yellow")
    with database.reading() as connection:
        for kind, old in ((Profile.kind, chosen.profile), (Projection.kind, chosen.tool)):
            if old and (new := names.later_name(connection, kind, old)):
                say(f"{old!r} was renamed to {new!r}. To erase what was recorded since, give that name.")
    if not trimming.overwrite_erased(database):
        raise ConflictError(
            f"The erased values are still in the files of {database.name}, because another connection has a"
            " read open. End that read, and run this command again."
        )
