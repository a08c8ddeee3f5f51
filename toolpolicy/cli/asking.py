"""`resolve`, `explain` and `check`."""

import sys
from typing import Any

import click

from ..base.errors import InvalidInputError, Problem, invalid
from ..base.text import decode, load, load_json
from ..base.words import counted
from ..formats.outgoing import FORMATS
from ..policy.model.context import Context
from .backends import open_resolver
from .options import about_file, at_option, database_option, json_option, options, read_file
from .output import say, show, show_json, show_reasons, show_table

question = options(
    click.argument("profile", required=False),
    click.option("--context", "context_file", metavar="FILE", help="A run context, in place of a profile."),
    at_option,
    json_option,
    database_option,
)


def _run(profile: str | None, context_file: str | None) -> dict[str, Any]:
    """The part of a request that says whose tools are asked for. An operator's question is never recorded."""
    if (profile is None) == (context_file is None):
        raise invalid("", "give a PROFILE or --context FILE" + (", not both" if context_file else ""))
    if context_file is None:
        return {"profile": profile, "record": False}
    with about_file(context_file):
        problems: list[Problem] = []
        try:
            context = Context.parse(load(read_file(context_file), problems))
        except InvalidInputError as error:
            problems += error.problems
        if problems:
            raise InvalidInputError(*problems)
    return {"context": context, "record": False}


def _finish(answer: dict[str, Any], as_json: bool) -> None:
    if as_json:
        show_json(answer)
    else:
        for warning in answer["warnings"]:
            say(f"Warning [{warning['code']}]: {warning['message']}", fg="yellow")
    if answer["missing_required"]:
        say(f"Missing required tools: {', '.join(answer['missing_required'])}", fg="red")
        sys.exit(1)


@click.command()
@question
@click.option("--format", type=click.Choice(FORMATS), help="Print the bare value that this target takes.")
def resolve(
    profile: str | None, context_file: str | None, as_json: bool, at: int | None, format: str | None
) -> None:
    """List the tools that a run may see."""
    answer = open_resolver().resolve(**_run(profile, context_file), at=at).to_dict(format)
    if format and not as_json:
        show_json(answer["tools"])
    elif not as_json:
        show_table(
            [
                (t["name"], t["action"], t["description"].strip().partition("\n")[0][:80])
                for t in answer["tools"]
            ]
        )
        say(f"{counted(len(answer['tools']), 'tool')}, at revision {answer['revision']}.")
    _finish(answer, as_json)


@click.command()
@question
def explain(profile: str | None, context_file: str | None, as_json: bool, at: int | None) -> None:
    """Say why each tool is visible or hidden."""
    answer = open_resolver().explain(**_run(profile, context_file), at=at)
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


def _arguments(given: str) -> Any:
    """JSON text, or with `@FILE` or `-` the JSON in a file."""
    path = given.removeprefix("@") if given.startswith("@") or given == "-" else None
    with about_file(path or "--arguments"):
        arguments = load_json(given if path is None else decode(read_file(path)).removeprefix("\ufeff"))
        if arguments is None:  # which a request would take for "not given"
            raise invalid("", "must be a JSON object, not null")
    return arguments


@click.command()
@click.argument("tool")
@question
@click.option("--arguments", metavar="JSON", help="The call's arguments, or @FILE to read them from a file.")
@click.option("--base", metavar="FOLDER", help="Where relative patterns and paths start.")
@click.option("--cwd", metavar="FOLDER", help="Where relative paths start, if not at the base.")
@click.option("--source", metavar="NAME", help="TOOL is the name that the tool has at this source.")
def check(
    tool: str,
    profile: str | None,
    context_file: str | None,
    as_json: bool,
    arguments: str | None,
    **call: Any,
) -> None:
    """Say whether a run may call a tool."""
    given = None if arguments is None else _arguments(arguments)
    answer = open_resolver().check(tool, **_run(profile, context_file), arguments=given, **call).to_dict()
    if as_json:
        show_json(answer)
    else:
        verdict, colour = ("allowed", "green") if answer["allowed"] else ("not allowed", "red")
        stored = "" if answer["tool"] == tool else f" (stored as {answer['tool']})"
        show(f"{tool}{stored} is {verdict}.", fg=colour)
        show_reasons(answer["reasons"], "  ")
        if "watched" in answer:
            show("If the guardrails that only watch were enforced:", fg="yellow")
            show_reasons(answer["watched"], "  ")
    sys.exit(0 if answer["allowed"] else 1)
