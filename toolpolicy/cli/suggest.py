"""`suggest`."""

import shlex
import sys

import click

from ..base.errors import invalid
from ..base.shapes import Json
from ..base.text import dump_yaml
from ..base.words import counted, some
from .backends import operate
from .options import database_option, json_option, time_option
from .output import say, show, show_document, show_json, show_table


@click.command()
@click.argument("profile", required=False)
@click.option("--asked", is_flag=True, help="Rank the patterns that would have saved the most questions.")
@click.option(
    "--allow",
    multiple=True,
    metavar="PATTERN",
    help="With --asked, print a document for `apply` that allows one row. Give each of its patterns.",
)
@time_option("--since", "How far back to look.", default="30d", show_default=True)
@json_option
@database_option
def suggest(profile: str | None, asked: bool, allow: tuple[str, ...], since: str, as_json: bool) -> None:
    """Print a document for `apply` that narrows a profile to what its runs did.

    With --asked, rank what people were asked about instead, for one profile or for all.
    """
    if not asked and (allow or profile is None):
        raise click.UsageError("--allow needs --asked." if allow else "Give a PROFILE, or --asked.")
    found = operate("asked" if asked else "suggest", profile=profile, since=since)
    if allow:
        _show_document(_chosen(found["offers"], allow)["document"], as_json)
    elif asked and as_json:
        show_json(found)
    elif asked:
        _show_offers(found, since)
    else:
        for sentence in found["evidence"]:
            say(sentence)
        if found["document"] is None:
            sys.exit(1)
        _show_document(found["document"], as_json)


def _show_document(document: Json, as_json: bool) -> None:
    if as_json:
        show_json(document)
    else:
        show_document(dump_yaml(document))


def _chosen(offers: list[Json], patterns: tuple[str, ...]) -> Json:
    found = [offer for offer in offers if set(offer["patterns"]) == set(patterns)]
    if not found:
        rows = some((" with ".join(map(repr, offer["patterns"])) for offer in offers), 10) or "none"
        raise invalid("allow", f"no row has just {some(map(repr, patterns))}. The rows are: {rows}")
    if len(profiles := {offer["profile"] for offer in found}) > 1:
        raise invalid("allow", f"it is offered for {some(map(repr, sorted(profiles)))}, so name the profile")
    return found[0]


def _show_offers(found: Json, since: str) -> None:
    offers = found["offers"]
    say(f"{'' if found['complete'] else 'The newest '}{counted(found['questions'], 'question')} on record.")
    if found["not_kept"]:
        say(f"The arguments of {found['not_kept']:,} were not kept. Turn on record_arguments to keep them.")
    if not offers:
        if found["questions"]:
            say("No pattern that is safe to offer would have saved more than one.")
        return
    notes = list(dict.fromkeys(caution for offer in offers for caution in offer["cautions"]))
    rows = [
        (
            f"{offer['saved']:,}",
            offer["profile"],
            ", ".join(offer["patterns"]),
            " ".join(f"[{notes.index(caution) + 1}]" for caution in offer["cautions"]),
            offer["example"],
        )
        for offer in offers
    ]
    show_table([("SAVED", "PROFILE", "PATTERNS", "NOTE", "FOR EXAMPLE"), *rows])
    for number, note in enumerate(notes, 1):
        show(f"[{number}] {note}")
    flags = [word for pattern in offers[0]["patterns"] for word in ("--allow", pattern)]
    again = ["toolpolicy", "suggest", offers[0]["profile"], "--asked", "--since", since, *flags]
    say(f"To review the first: {shlex.join(again)} | toolpolicy apply - --dry-run")
