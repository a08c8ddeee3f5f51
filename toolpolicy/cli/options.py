"""Options and inputs that several commands share."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from ..base.errors import InvalidInputError, Problem, ToolPolicyError, invalid
from ..base.jsondata import MAX_BYTES
from ..base.times import span_in_words, system_clock
from ..client.fact_flags import read_facts
from ..client.server import is_server
from ..client.waiting import LONGEST_WAIT
from ..policy.decide.request import checked_facts
from ..service.service import Service
from ..settings import Settings
from ..store.sql.database import Database
from .output import say

F = TypeVar("F", bound=Callable[..., Any])


def _remember(context: click.Context, _: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta["db"] = value  # so that it works before the command's name and after it


database_option = click.option(
    "--db",
    metavar="URL",
    expose_value=False,
    callback=_remember,
    help="A database's URL, an SQLite path, or a server's URL. Default: $TOOLPOLICY_DB, else toolpolicy.db.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class _Seconds(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(seconds := super().convert(value, param, ctx)):  # which no range keeps out
            self.fail("nan is not a number of seconds.", param, ctx)
        return seconds


wait_option = click.option(
    "--wait",
    type=_Seconds(0, LONGEST_WAIT),
    default=0,
    metavar="SECONDS",
    help="Let a call wait this long for an approver. Default: 0.",
)
record_option = click.option(
    "--no-record", "record", flag_value=False, default=True, help="Keep its decisions out of the activity."
)
at_option = click.option("--at", type=click.IntRange(0), metavar="REVISION", help="As of this revision.")


def _facts(_context: click.Context, _option: click.Parameter, flags: tuple[str, ...]) -> dict[str, Any]:
    facts = read_facts(flags)
    checked_facts(facts)  # now, or a gateway or a hook would refuse every call
    return facts


fact_option = click.option(
    "--fact",
    "facts",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_facts,
    help="What is known of the run, for only_facts: text, a number or a JSON list. Repeat it for more.",
)


def export_option(formats: Iterable[str]) -> Callable[[F], F]:
    described = "Print CSV, or one JSON object on each line."
    return click.option("--format", type=click.Choice(list(formats)), help=described)


def time_option(flag: str, purpose: str, *, ahead: bool = False, **settings: Any) -> Callable[[F], F]:
    """An option that takes a span or a date. A span is said back, since `6m` looks like months."""

    def say_back(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
        is_typed = context.get_parameter_source(parameter.name or "") is ParameterSource.COMMANDLINE
        if is_typed and (words := span_in_words(text or "", system_clock(), ahead=ahead)):
            say(f"{flag} {words}")
        return text

    described = f"{purpose} A span such as 30min, 12h, 90d, 6mo or 1y, or an ISO date or time (UTC)."
    return click.option(flag, metavar="WHEN", callback=say_back, help=described, **settings)


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def database_target() -> str:
    given: str | None = click.get_current_context().meta.get("db")
    return given if given is not None else Settings().database


def open_service(*, record: bool = False) -> Service:
    context = click.get_current_context()
    if is_server(database_target()):
        raise ToolPolicyError(
            f"`toolpolicy {context.command_path.partition(' ')[2]}` needs the database itself, not a server."
            " Give the database's URL or path in --db or TOOLPOLICY_DB."
        )
    service = Service(database_target(), record=record)
    context.call_on_close(service.close)
    return service


def open_database() -> Database:
    return open_service().database


def read_file(path: str) -> bytes:
    """At most one byte past the size limit, which is enough for the parser to refuse it."""
    try:
        if path == "-":
            return sys.stdin.buffer.read(MAX_BYTES + 1)
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise invalid("", f"cannot be read: {error.strerror}") from None


def name_of(path: str) -> str:
    """What messages call a file. A byte of its name that is not UTF-8 is spelt as an escape."""
    return "standard input" if path == "-" else path.encode(errors="backslashreplace").decode()


@contextmanager
def about_file(path: str) -> Iterator[None]:
    """Put the file's name before the place of each mistake."""
    try:
        yield
    except InvalidInputError as error:
        name = name_of(path)
        placed = (
            Problem(": ".join(filter(None, (name, p.place))), p.cause, p.suggestion) for p in error.problems
        )
        raise InvalidInputError(*placed) from None
