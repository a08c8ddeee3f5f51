"""`test` and `lint`, on the database or on a file alone."""

import sys

import click

from ..answers.snapshot import Snapshot
from ..base.words import counted
from ..policy.edit.document import Document
from ..policy.model.records import Profile
from .options import about_file, database_option, json_option, open_reader, read_file
from .output import say, show, show_json, show_reasons


def _snapshot(file: str | None) -> Snapshot:
    if file is None:
        return open_reader().current()
    with about_file(file):
        return Snapshot(Document(read_file(file)).to_policy(), revision=0)


@click.command()
@click.argument("file", required=False)
@database_option
def test(file: str | None) -> None:
    """Check every contract, in the database or in a policy FILE with no database."""
    snapshot = _snapshot(file)
    profiles = [profile.name for profile in snapshot.policy.sorted(Profile) if profile.has_contract]
    broken = {found.profile for found in snapshot.breaches}
    for name in profiles:
        show(f"{'FAIL' if name in broken else 'ok':<4}  {name}", fg="red" if name in broken else "green")
        for found in snapshot.breaches:
            if found.profile == name:
                show(f"      It {found.term}.")
                show_reasons(found.reasons, "        ")
    say(
        f"{counted(len(profiles), 'contract')}, {len(broken)} broken."
        if profiles
        else "No profile has a contract."
    )
    sys.exit(1 if broken else 0)


@click.command()
@click.argument("file", required=False)
@json_option
@database_option
def lint(file: str | None, as_json: bool) -> None:
    """Find likely mistakes, in the database or in a policy FILE with no database."""
    findings = _snapshot(file).findings
    errors = sum(finding.severity == "error" for finding in findings)
    if as_json:
        show_json([finding.to_dict() for finding in findings])
    else:
        for finding in findings:
            colour = "red" if finding.severity == "error" else "yellow"
            show(f"{finding.severity} {finding.code} in {finding.place}", fg=colour)
            show(f"  {finding.message}\n  Remedy: {finding.remedy}")
        say(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}.")
    sys.exit(1 if errors else 0)
