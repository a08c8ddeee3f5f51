"""`init`."""

from typing import Any

import click

from ..base.errors import ToolPolicyError
from ..formats.clients import CLIENTS
from ..formats.starter import GUARDRAIL, Starter
from ..policy.edit.change import Plan
from ..policy.model.policy import Policy
from ..policy.model.records import Profile
from ..service.changes import ChangeRequest, commit_and_report
from ..store.sql import schema
from .backends import owner
from .changing import change_options, commit
from .hook import hook
from .options import open_service
from .output import say


@click.command()
@click.argument("client", type=click.Choice(CLIENTS))
@click.option("--update", is_flag=True, help="Store the starter even where it replaces what is stored.")
@change_options
def init(client: str, update: bool, as_json: bool, message: str | None, **terms: Any) -> None:
    """Set up a coding agent: import its tools, store the starter policy, and print its settings.

    Run again, it shows what this release's starter would change. Exceptions are always kept.
    """
    service, starter = open_service(), Starter(client)
    snapshot = None if schema.is_empty(service.database) else service.reader.current()
    policy = snapshot.policy if snapshot else Policy(now=service.now())
    Plan(policy, starter)
    is_held = starter.replaces and not update
    if not message and not terms["force"]:
        message = f"Store the starter for {client}"
    terms |= {"message": message, "if_revision": snapshot and snapshot.revision}
    terms["dry_run"] |= is_held
    if starter.replaces or as_json or terms["dry_run"]:
        commit(service, starter, as_json, **terms)
    else:  # a list of every new tool would bury the settings
        done = commit_and_report(service, owner(), ChangeRequest.parse(terms), starter)
        for caution in done.cautions:
            say(caution, fg="yellow")
        stored = f"the tools of {client}, its profile and the guardrail {GUARDRAIL!r}"
        say(f"Stored {stored} as revision {done.revision}." if done.changes else "The starter is up to date.")
    if is_held:
        advice = f"To store that, run: toolpolicy init {client} --update"
        say(f"The starter differs from what is stored, as shown. Exceptions are kept. {advice}", fg="yellow")
        if not policy.get(Profile, client):
            raise ToolPolicyError(f"{client} is not set up yet.")
    elif not terms["dry_run"] and not as_json:
        click.get_current_context().invoke(hook, client=client, profile=client, print_settings=True)
