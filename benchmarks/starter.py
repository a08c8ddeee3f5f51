"""How often the starter stops recorded calls of coding agents. No call is ever run.

    python -m benchmarks.starter FILE [--list]

Each line of FILE is JSON: {client, project, cwd, tool, input, label}. A label is routine or other.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, Any

import click

from toolpolicy.adapters.hooks.clients import call_in
from toolpolicy.formats.clients import CLIENTS
from toolpolicy.formats.starter import Starter
from toolpolicy.policy.decide.calls import CallVerdict, judge
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.edit.draft import Draft
from toolpolicy.policy.model.policy import Policy
from toolpolicy.policy.model.records import Profile
from toolpolicy.policy.rules.call import Call

HOME = "/home/dev"
LEFT_OUT = re.compile(r"(?:^|[\s;&|(])rtk\s")  # one author's own wrapper around other commands

Json = dict[str, Any]


def judged(rows: Iterable[Json]) -> Iterator[tuple[Json, CallVerdict]]:
    """As the hook would ask, but with no disk to look up links and globs on."""
    draft = Draft(Policy())
    for client in CLIENTS:
        Starter(client)(draft)
    policy = draft.finish()
    decisions = {client: Decision.of_profile(policy, policy.find(Profile, client)) for client in CLIENTS}
    for row in rows:
        event = {"tool_name": row["tool"], "tool_input": row["input"], "cwd": row["cwd"]}
        asked = call_in(event, row["client"])
        call = Call(asked["tool"], asked["arguments"], row["project"], asked["cwd"], asked["source"], HOME)
        yield row, judge(decisions[row["client"]], call)


@click.command(help=__doc__)
@click.argument("file", type=click.File(encoding="utf-8"))
@click.option("--list", "listing", is_flag=True, help="List routine calls that stop, and others that run.")
def main(file: IO[str], listing: bool) -> None:
    rows = (row for row in map(json.loads, file) if not LEFT_OUT.search(row["input"].get("command", "")))
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row, verdict in judged(rows):
        counts[row["client"], row["label"]][verdict.action] += 1
        if listing and (row["label"] == "routine") != (verdict.action == "direct"):
            why = [reason.message for reason in verdict.reasons]
            print(json.dumps(row | {"action": verdict.action, "why": why}))
    if not listing:
        print("| Client | Label | Calls | Run | Ask | Refused | Stopped |\n|---|---|--:|--:|--:|--:|--:|")
        for (client, label), count in sorted(counts.items(), reverse=True):
            actions = " | ".join(f"{count[action]:,}" for action in ("direct", "preview", "forbidden"))
            stopped = 1 - count["direct"] / count.total()
            print(f"| {client} | {label} | {count.total():,} | {actions} | {stopped:.1%} |")


if __name__ == "__main__":
    main()
