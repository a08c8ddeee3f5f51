"""`hook`."""

import math
import os
import shlex
import subprocess
import sys
from typing import Any

import click

from ..adapters.hooks import clients
from ..adapters.hooks.process import LONGEST_TIMEOUT, PREVIEWS, TIMEOUT, run
from ..client.fact_flags import fact_flag
from ..client.server import address_of, is_server
from ..store.sql.engine import file_of, url_of
from .options import database_option, database_target, fact_option, record_option, wait_option
from .output import say, show_document

CLIENT_WAITS_LONGER = 20  # seconds


@click.command()
@click.argument("client", type=click.Choice(list(clients.EVENTS)))
@click.argument("profile")
@click.option("--print-settings", is_flag=True, help="Print what to put in the client's settings.")
@click.option(
    "--timeout",
    "seconds",
    type=click.IntRange(1, LONGEST_TIMEOUT),
    default=TIMEOUT,
    metavar="SECONDS",
    help="Refuse a call that takes longer to check. Default: 10.",
)
@click.option(
    "--preview",
    type=click.Choice(PREVIEWS),
    default="ask",
    help="For a call that needs approval. ask (the default): have the client ask, or refuse where it cannot. "
    "client: leave it to the client's own prompts, which may let it run unasked.",
)
@fact_option
@wait_option
@record_option
@database_option
def hook(
    client: str,
    profile: str,
    print_settings: bool,
    seconds: int,
    preview: str,
    facts: dict[str, Any],
    wait: float,
    record: bool,
) -> None:
    """Check a coding agent's tool call, from the event on standard input. Any failure refuses the call."""
    if not print_settings:
        target = click.get_current_context().meta.get("db")
        run(client, profile, target, seconds, record=record, preview=preview, wait=wait, facts=facts)
    # Without -P, a file in the agent's own folder could stand in for a module of ours.
    words = [sys.executable, "-P", "-m", "toolpolicy", "hook", client, profile, *_database_words()]
    if seconds != TIMEOUT:
        words += ["--timeout", str(seconds)]
    if not record:
        words += ["--no-record"]
    if preview != "ask":
        words += ["--preview", preview]
    if wait:
        words += ["--wait", f"{wait:g}"]
    for name, value in facts.items():
        words += ["--fact", fact_flag(name, value)]
    # A program that cannot be started must block the call too. Gemini CLI ignores a failure that is silent.
    block = "{ echo The toolpolicy hook failed. >&2; exit 2; }" if client == "gemini-cli" else "exit 2"
    command = f"{shlex.join(words)} || {block}" if os.name == "posix" else subprocess.list2cmdline(words)
    show_document(clients.settings(client, command, seconds + math.ceil(wait) + CLIENT_WAITS_LONGER) + "\n")
    say(f"Put that in {clients.SETTINGS_FILES[client]}.")


def _database_words() -> list[str]:
    """The hook runs in another folder, and a settings file is no place for a secret."""
    target = database_target()
    if is_server(target):
        address_of(target)  # refuses a URL that holds a secret
        say("The client needs a token in its environment, as TOOLPOLICY_TOKEN.")
        return ["--db", target]
    url = url_of(target)
    if url.password or any("password" in key for key in url.query):
        say("The database's URL has a password, so the client needs it in its environment, as TOOLPOLICY_DB.")
        say("Without it, the hook refuses every call.")
        return []
    return ["--db", file_of(url) or target]
