"""`export` and `history`."""

from datetime import datetime

import click

from ..base.errors import invalid
from ..base.text import dump_yaml
from ..base.words import quoted
from ..policy.model.records import KINDS
from .backends import operate
from .options import at_option, database_option, json_option, options
from .output import say, show, show_changes, show_document, show_impact, show_json


@click.command()
@options(json_option, at_option, database_option)
def export(as_json: bool, at: int | None) -> None:
    """Print the policy as a document."""
    document = operate("policy", at=at)
    if as_json:
        show_json(document)
    else:
        show_document(dump_yaml(document))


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
    revisions = operate("history", kind=kind, name=name, tool=tool, limit=limit)
    if as_json:
        show_json(revisions)
        return
    for revision in revisions:
        when = f"{datetime.fromisoformat(revision['created_at']):%Y-%m-%d %H:%M:%S} UTC"
        who = revision["author"] + (" (token)" if revision.get("by_token") else "")
        show("Revision {revision}  {0}  {1}  {message}".format(when, who, **revision).rstrip(), bold=True)
        if "reverts" in revision and revision["message"] != f"Revert revision {revision['reverts']}":
            show(f"  Reverts revision {revision['reverts']}.")
        for found in revision["broken_contracts"]:
            show("  broke a contract: {profile} expects {tool} {expected}".format_map(found), fg="red")
        show_changes(revision["changes"], "  ")
        show_impact(revision["impact"], "  ")
        show()
    if not revisions:
        say("No revision matches.")
        for meant in filter(None, operate("names", kind=kind, name=name, tool=tool).values()):
            say(f"Did you mean {' or '.join(map(quoted, meant))}?")
