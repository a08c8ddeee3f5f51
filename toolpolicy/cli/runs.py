"""`run stop` and `run resume`."""

from typing import Any

import click

from ..base.words import counted, quoted
from .backends import operate
from .options import database_option, json_option, options
from .output import say, show_json

_about_a_run = options(
    click.argument("run", metavar="ID"),
    click.option("--author", metavar="NAME", help="Who, for the record. Default: your login name."),
    json_option,
    database_option,
)


@click.group()
@database_option
def run() -> None:
    """Stop a run, or let it go on."""


@run.command()
@_about_a_run
def stop(as_json: bool, **request: Any) -> None:
    """Refuse every later call of a run, and cancel its requests for approval."""
    state = operate("runs/stop", **request)
    if as_json:
        show_json(state)
    name = quoted(state["run"])
    say(f"Stopped the run {name}." if state["changed"] else f"The run {name} was stopped already.")
    if cancelled := state["cancelled_requests"]:
        say(f"Cancelled {counted(cancelled, 'request')} for approval.")


@run.command()
@_about_a_run
def resume(as_json: bool, **request: Any) -> None:
    """Let a stopped run go on, with what it had spent and its marks."""
    state = operate("runs/resume", **request)
    if as_json:
        show_json(state)
    name = quoted(state["run"])
    say(f"Resumed the run {name}." if state["changed"] else f"The run {name} is not stopped.")
