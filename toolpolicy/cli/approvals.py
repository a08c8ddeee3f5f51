"""`approvals`."""

import json

import click

from ..base.shapes import Json
from ..base.times import iso
from ..base.visible import made_visible
from ..service import approvals as use_cases
from ..store.runs.approval_requests import ApprovalRequest, is_pending
from .backends import owner
from .options import database_option, json_option, open_service, options
from .output import say, show, show_json

_answering = options(
    click.argument("id"),
    click.option("-m", "--message", "note", metavar="NOTE", default="", help="A note for the model."),
    click.option("--author", metavar="NAME", help="Who answers. Default: your user name on this machine."),
    database_option,
)


@click.group()
@database_option
def approvals() -> None:
    """List and answer the calls that wait for an approver."""


@approvals.command("list")
@click.option("--all", "every", is_flag=True, help="Also those that are answered or have expired.")
@options(json_option, database_option)
def list_requests(every: bool, as_json: bool) -> None:
    """List the pending requests, newest first, each with its whole call."""
    service = open_service()
    found = use_cases.listed(service, *([] if every else [is_pending(service.now())]))
    if as_json:
        show_json(list(map(_row, found)))
        return
    for one in found:
        _show_request(one)
    if not found:
        say("There are no requests." if every else "No request is pending.")


def _show_request(one: ApprovalRequest) -> None:
    show(f"{one.id} {use_cases.fate_of(one)}.", bold=True)
    run = f", in the run {one.run}" if one.run else ""
    lines = [f"{one.caller} asks to call {one.tool}{run}, at {one.created_at:%Y-%m-%d %H:%M} UTC."]
    lines += [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in one.call.items()]
    lines += [f"why: {' '.join(reason['message'].splitlines())}" for reason in one.reasons]
    if one.note:
        lines.append(f"note: {' '.join(one.note.splitlines())}")
    for line in lines:
        show(f"  {made_visible(line)}")


def _row(one: ApprovalRequest) -> Json:
    return {
        "id": one.id,
        "state": one.state,
        "time": iso(one.created_at.timestamp()),
        "caller": one.caller,
        "run": one.run,
        "profile": one.profile,
        "tool": one.tool,
        **one.call,
        "reasons": one.reasons,
        "by": one.answered_by,
        "note": one.note,
    }


@approvals.command()
@_answering
def approve(**given: str | None) -> None:
    """Let one call run, once."""
    _answer("approved", given)


@approvals.command()
@_answering
def decline(**given: str | None) -> None:
    """Refuse one call, until its request expires."""
    _answer("declined", given)


def _answer(state: str, given: dict[str, str | None]) -> None:
    one = use_cases.answer(open_service(), owner(), use_cases.Answer.parse({**given, "state": state}))
    say(f"The request {one.id}, for {one.tool}, {use_cases.fate_of(one)}.")
