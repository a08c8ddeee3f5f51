"""`test` and `lint`, on the store or on files alone."""

import sys

import click

from ..base.times import system_clock
from ..base.words import counted
from ..policy.edit.document import Document
from ..service.reading import contracts_of
from ..store.snapshot import Snapshot
from .backends import operate
from .options import database_option, json_option
from .output import say, show, show_json, show_reasons
from .policy_files import read_policy_files

files_argument = click.argument("files", metavar="[FILE]...", nargs=-1)


def _snapshot(files: tuple[str, ...]) -> Snapshot:
    return Snapshot(Document.of_files(read_policy_files(files)).to_policy().at(system_clock()), revision=0)


@click.command()
@files_argument
@database_option
def test(files: tuple[str, ...]) -> None:
    """Check every contract: in the store, or with no database in policy files or folders of them."""
    contracts = [one.to_dict() for one in contracts_of(_snapshot(files))] if files else operate("contracts")
    for contract in contracts:
        verdict, colour = ("FAIL", "red") if contract["broken"] else ("ok", "green")
        calls = f" ({counted(contract['calls'], 'call')} tried)" if contract["calls"] else ""
        show(f"{verdict:<4}  {contract['profile']}{calls}", fg=colour)
        for found in contract["broken"]:
            show(f"      It {found['term']}.")
            show_reasons(found["reasons"], "        ")
    broken = sum(bool(contract["broken"]) for contract in contracts)
    say(
        f"{counted(len(contracts), 'contract')}, {broken} broken."
        if contracts
        else "No profile has a contract."
    )
    sys.exit(1 if broken else 0)


@click.command()
@files_argument
@click.option("--strict", is_flag=True, help="Exit with 1 for warnings too.")
@json_option
@database_option
def lint(files: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Find likely mistakes: in the store, or with no database in policy files or folders of them."""
    findings = [one.to_dict() for one in _snapshot(files).findings] if files else operate("lint")
    errors = sum(finding["severity"] == "error" for finding in findings)
    if as_json:
        show_json(findings)
    else:
        for finding in findings:
            colour = "red" if finding["severity"] == "error" else "yellow"
            show("{severity} {code} in {place}".format_map(finding), fg=colour)
            show("  {message}\n  Remedy: {remedy}".format_map(finding))
        say(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}.")
    sys.exit(1 if errors or (strict and findings) else 0)
