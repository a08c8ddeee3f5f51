"""`init`."""

import shlex
from typing import Any

import click

from ..base.errors import ToolPolicyError
from ..base.fields import key_of
from ..client.waiting import HOOK_WAIT
from ..formats.clients import CLIENTS
from ..formats.starter import GUARDRAIL, Starter
from ..policy.decide.approvers import OWNER
from ..policy.edit.change import Plan
from ..policy.model.policy import Policy
from ..policy.model.records import Profile
from ..service.changes import ChangeRequest, commit_and_report
from ..store.sql import schema
from ..store.sql.engine import file_of, url_of
from .backends import owner
from .changing import change_options, commit, with_message
from .hook import hook
from .options import database_target, open_service
from .output import say

_NO_OWNER = (
    f"Warning: {OWNER!r} names nobody here. It means the owner of the caller's token, and a hook that opens"
    " the database itself has no token. Name a user or a group in --approvers, or give the hook a server's"
    " URL and a token from `toolpolicy token create NAME --owner USER`."
)


@click.command()
@click.argument("client", type=click.Choice(CLIENTS))
@click.option("--update", is_flag=True, help="Store the starter even where it replaces what is stored.")
@click.option(
    "--approvers",
    multiple=True,
    metavar="NAME",
    help="A user or group who answers the calls that need approval, in place of the client. May be repeated.",
)
@change_options
def init(client: str, update: bool, approvers: tuple[str, ...], as_json: bool, **terms: Any) -> None:
    """Set up a coding agent: import its tools, store the starter policy, and print its settings.

    Run again, it shows what this release's starter would change. Exceptions are always kept.
    """
    service, starter = open_service(), Starter(client, approvers)
    snapshot = None if schema.is_empty(service.database) else service.reader.current()
    policy = snapshot.policy if snapshot else Policy(now=service.now())
    Plan(policy, starter)  # this trial finds out what the starter would replace
    is_held = starter.replaces and not update
    terms = with_message(terms, f"Store the starter for {client}")
    terms["if_revision"] = snapshot and snapshot.revision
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
        profile = service.reader.current().policy.get(Profile, client)
        names = profile.context.approvers if profile else ()
        wait = HOOK_WAIT if names else 0
        click.get_current_context().invoke(
            hook, client=client, profile=client, print_settings=True, wait=wait, facts={}
        )
        if names:
            _say_how_to_answer(names)


def _say_how_to_answer(names: tuple[str, ...]) -> None:
    url = url_of(database_target())
    db = f"--db {shlex.quote(file_of(url) or url.render_as_string(hide_password=True))}"
    say(f"A call that needs approval waits up to {HOOK_WAIT // 60} minutes for {' or '.join(names)}.")
    say("To answer in a second terminal:")
    say(f"  toolpolicy approvals list {db}")
    say(f"  toolpolicy approvals approve ID {db}")
    if OWNER in map(key_of, names):
        say(_NO_OWNER, fg="yellow")
    if set(map(key_of, names)) == {OWNER}:
        return
    say("To answer in the browser, start the server, sign in as an approver and open Approvals:")
    say(f"  toolpolicy user add NAME {db}    # if they have no account yet")
    say(f"  toolpolicy serve {db}")
