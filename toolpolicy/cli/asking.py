"""`resolve`, `explain`, `check` and `admit`."""

import sys
from typing import Any

import click

from ..answers.admission import is_pending
from ..answers.values import Check
from ..base.errors import InvalidInputError, Problem, invalid
from ..base.read_json import load_json
from ..base.targets import FORMATS
from ..base.text import decode, load
from ..base.words import counted
from ..client.waiting import where_to_answer
from ..policy.model.context import Context
from .backends import open_resolver
from .options import (
    about_file,
    at_option,
    database_option,
    fact_option,
    json_option,
    options,
    read_file,
    record_option,
    wait_option,
)
from .output import say, show, show_json, show_reasons, show_table

_VERDICTS = {
    "direct": ("is allowed", "green"),
    "preview": ("needs approval", "yellow"),
    "forbidden": ("is not allowed", "red"),
}

question = options(
    click.argument("profile", required=False),
    click.option("--context", "context_file", metavar="FILE", help="A run context, in place of a profile."),
    json_option,
    database_option,
)


def _whose_tools(profile: str | None, context_file: str | None) -> dict[str, Any]:
    """The part of a request that says whose tools are asked for."""
    if (profile is None) == (context_file is None):
        raise invalid("", "give a PROFILE or --context FILE" + (", not both" if context_file else ""))
    if context_file is None:
        return {"profile": profile}
    with about_file(context_file):
        problems: list[Problem] = []
        try:
            context = Context.parse(load(read_file(context_file), problems))
        except InvalidInputError as error:
            problems += error.problems
        if problems:
            raise InvalidInputError(*problems)
    return {"context": context}


def _finish(answer: dict[str, Any], as_json: bool) -> None:
    if as_json:
        show_json(answer)
    else:
        for warning in answer["warnings"]:
            say(f"Warning [{warning['code']}]: {warning['message']}", fg="yellow")
    if answer["missing_required"]:
        say(f"Missing required tools: {', '.join(answer['missing_required'])}", fg="red")
        sys.exit(1)


def _cells(tool: dict[str, Any]) -> tuple[str, str, str]:
    where = "" if tool["execution_location"] == "runner" else f" at {tool['execution_location']}"
    return tool["name"], tool["action"] + where, tool["description"].strip().partition("\n")[0][:80]


@click.command()
@question
@at_option
@click.option("--format", type=click.Choice(FORMATS), help="Print the bare value that this target takes.")
def resolve(
    profile: str | None, context_file: str | None, as_json: bool, at: int | None, format: str | None
) -> None:
    """List the tools that a run may see."""
    answer = open_resolver(record=False).resolve(**_whose_tools(profile, context_file), at=at).to_dict(format)
    if format and not as_json:
        show_json(answer["tools"])
    elif not as_json:
        show_table(list(map(_cells, answer["tools"])))
        say(f"{counted(len(answer['tools']), 'tool')}, at revision {answer['revision']}.")
    _finish(answer, as_json)


@click.command()
@question
@at_option
def explain(profile: str | None, context_file: str | None, as_json: bool, at: int | None) -> None:
    """Say why each tool is visible or hidden."""
    answer = open_resolver(record=False).explain(**_whose_tools(profile, context_file), at=at)
    if not as_json:
        modes = (f"{name} ({counted(n, 'tool') if n else 'carries no tools'})" for name, n in answer.modes)
        show(f"Revision {answer.revision}. Modes: {', '.join(modes)}")
        show(f"\nVisible ({len(answer.visible)})", bold=True)
        for name, action, because in answer.visible:
            show(f"  {name} [{action}]", fg="green")
            show(f"    {' '.join(because)}")
        show(f"\nHidden ({len(answer.hidden)})", bold=True)
        for name, reasons in answer.hidden:
            show(f"  {name}", fg="red")
            show_reasons((reason.to_dict() for reason in reasons), "    ")
    _finish(answer.to_dict(), as_json)


def _arguments(given: str | None) -> Any:
    """JSON text, or with `@FILE` or `-` the JSON in a file."""
    if given is None:
        return None
    path = given.removeprefix("@") if given.startswith("@") or given == "-" else None
    with about_file(path or "--arguments"):
        arguments = load_json(given if path is None else decode(read_file(path)))
        if arguments is None:  # which a request would take for "not given"
            raise invalid("", "must be a JSON object, not null")
    return arguments


def _real_paths(pairs: tuple[tuple[str, str], ...]) -> dict[str, list[str]] | None:
    return {path: [real for named, real in pairs if named == path] for path, _ in pairs} or None


call_options = options(
    click.option(
        "--arguments", metavar="JSON", help="The call's arguments, or @FILE to read them from a file."
    ),
    click.option("--base", metavar="FOLDER", help="Where relative patterns and paths start."),
    click.option("--cwd", metavar="FOLDER", help="Where relative paths start, if not at the base."),
    click.option("--home", metavar="FOLDER", help="The folder that ~ stands for."),
    click.option(
        "--real-path",
        "real_paths",
        nargs=2,
        multiple=True,
        metavar="PATH REAL",
        callback=lambda _context, _option, pairs: _real_paths(pairs),
        help="An absolute path or glob, and a file that it leads to. Repeat it for more.",
    ),
    click.option("--source", metavar="NAME", help="TOOL is the name that the tool has at this source."),
    click.option("--run", metavar="ID", help="The runtime's id for the run."),
    fact_option,
)


@click.command()
@options(click.argument("tool"), question, at_option, call_options)
def check(
    tool: str,
    profile: str | None,
    context_file: str | None,
    as_json: bool,
    arguments: str | None,
    **call: Any,
) -> None:
    """Say whether a run may call a tool."""
    call |= {"arguments": _arguments(arguments), **_whose_tools(profile, context_file)}
    _finish_call(tool, open_resolver(record=False).check(tool, **call), as_json)


@click.command()
@options(click.argument("tool"), question, call_options)
@click.option(
    "--approval", type=click.Choice(["approved", "declined"]), help="What your user said to the call."
)
@click.option("--call", metavar="ID", help="Your id for the call. An approval for it is good once.")
@click.option(
    "--cannot-ask", is_flag=True, help="There is nobody to ask, so refuse a call that needs approval."
)
@wait_option
@click.option("--dry-run", is_flag=True, help="Answer as things stand, and change and record nothing.")
@record_option
def admit(
    tool: str,
    profile: str | None,
    context_file: str | None,
    as_json: bool,
    arguments: str | None,
    cannot_ask: bool,
    record: bool,
    wait: float,
    **call: Any,
) -> None:
    """Let a call run, and record it. Run the tool only if this exits with 0."""
    call |= {"arguments": _arguments(arguments), **_whose_tools(profile, context_file)}
    resolver = open_resolver(record=record, caller="command line")
    check = resolver.admit(tool, can_ask=not cannot_ask, **call)
    if wait and check.approval and is_pending(check):
        where = where_to_answer(check.approval.id, check.approval.url)
        say(f"Waiting up to {wait:g} seconds for an approver. {where}")
        check = resolver.admit(tool, can_ask=not cannot_ask, wait=wait, **call)
    _finish_call(tool, check, as_json)


def _finish_call(tool: str, check: Check, as_json: bool) -> None:
    answer = check.to_dict()
    if as_json:
        show_json(answer)
    else:
        verdict, colour = _VERDICTS[check.action]
        stored = "" if check.tool == tool else f" (stored as {check.tool})"
        show(f"{tool}{stored} {verdict}.", fg=colour)
        show_reasons(answer["reasons"], "  ")
        if check.approval:
            show(f"Its request {check.approval.id} is {check.approval.state}: {check.approval.url}")
        if check.watched:
            show("If the guardrails that only watch were enforced:", fg="yellow")
            show_reasons(answer["watched"], "  ")
    sys.exit(0 if check else 1)
