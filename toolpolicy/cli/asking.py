"""`resolve`, `explain` and `check`."""

import sys
from typing import Any

import click

from ..answers.door import Door
from ..base.errors import InvalidInputError, Problem, invalid
from ..base.text import load
from ..base.words import counted
from ..formats.outgoing import FORMATS
from ..policy.decide.request import CheckRequest, Request
from ..policy.model.context import Context
from .options import about_file, at_option, database_option, json_option, open_reader, options, read_file
from .output import say, show, show_json, show_reasons, show_table

question = options(
    click.argument("profile", required=False),
    click.option("--context", "context_file", metavar="FILE", help="A run context, in place of a profile."),
    json_option,
    database_option,
)


def _run(profile: str | None, context_file: str | None) -> dict[str, Any]:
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


@click.command()
@question
@at_option
@click.option("--format", type=click.Choice(FORMATS), help="Print the bare value that this target takes.")
def resolve(
    profile: str | None, context_file: str | None, as_json: bool, at: int | None, format: str | None
) -> None:
    """List the tools that a run may see."""
    request = Request.parse({**_run(profile, context_file), "at": at})
    answer = Door(open_reader().at).resolve(request).to_dict(format)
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
@at_option
def explain(profile: str | None, context_file: str | None, as_json: bool, at: int | None) -> None:
    """Say why each tool is visible or hidden."""
    request = Request.parse({**_run(profile, context_file), "at": at})
    answer = Door(open_reader().at).explain(request)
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
            show_reasons(reasons, "    ")
    _finish(answer.to_dict(), as_json)


@click.command()
@click.argument("tool")
@question
def check(tool: str, profile: str | None, context_file: str | None, as_json: bool) -> None:
    """Say whether a run may call a tool."""
    request = CheckRequest.parse({**_run(profile, context_file), "tool": tool})
    answer = Door(open_reader().at).check(request)
    if as_json:
        show_json(answer.to_dict())
    else:
        show(f"{tool} is {'allowed' if answer else 'not allowed'}.", fg="green" if answer else "red")
        show_reasons(answer.reasons, "  ")
    sys.exit(0 if answer else 1)
