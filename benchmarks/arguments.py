"""What runtimes really call: checks with arguments, whole payloads, and contexts as Codebox sends them."""

import json
from collections.abc import Iterator
from itertools import count

from toolpolicy import ToolPolicyResolver

from .figures import Figures, Key, require_same
from .guarded import PROFILE, VALUES, Guarded
from .peers import Cedar, CedarWithPaths
from .timing import Call, in_turns
from .workload import Run, Workload


def measure(guarded: Guarded, url: str, rounds: int) -> Figures:
    size = guarded.workload.size
    with ToolPolicyResolver(url) as resolver:
        calls = [*_rules(guarded, resolver), *_payload(guarded.workload, resolver)]
        calls += _as_codebox_sends(guarded.workload, resolver)
        return in_turns({Key(work, contender, size): call for work, contender, call in calls}, rounds)


def _rules(guarded: Guarded, resolver: ToolPolicyResolver) -> Iterator[tuple[str, str, Call]]:
    cedar = CedarWithPaths(guarded)
    tool, path = guarded.tools["path"], VALUES["path"]
    contenders: dict[str, Call] = {
        "SQLite": lambda n: resolver.check(tool, profile=PROFILE, arguments={"path": path(n)}).allowed,
        "cedarpy": lambda n: cedar.allows(path(n)),
    }
    for contender, allows in contenders.items():
        guarded.require_right(Key("path rule", contender, guarded.workload.size), allows)
        yield "path rule", contender, allows


def _payload(workload: Workload, resolver: ToolPolicyResolver) -> Iterator[tuple[str, str, Call]]:
    run = workload.stored["broad"]
    text = json.dumps(resolver.resolve(profile=run.name).to("anthropic"), separators=(",", ":"))
    names = (tool["name"] for tool in resolver.resolve(profile=run.name).to("anthropic"))
    require_same(Key("payload", "SQLite", workload.size), names, workload.visible(run))
    yield "payload", "SQLite", lambda _: resolver.resolve(profile=run.name).to("anthropic")
    yield "payload", "json.loads", lambda _: json.loads(text)


def _as_codebox_sends(workload: Workload, resolver: ToolPolicyResolver) -> Iterator[tuple[str, str, Call]]:
    runs, cedar, modes = workload.runs["narrow"], Cedar(workload), map("run-{}".format, count())
    # The denied tools are not among those that are named, so Cedar need not even be told of them.
    denied = {run: [name for name in workload.names if name not in run.allow_only][:5] for run in runs}

    def resolve(run: Run) -> tuple[str, ...]:
        lists = {"tool_policy": {"mode": "allow", "tools": list(run.allow_only)}, "deny": denied[run]}
        return resolver.resolve(run.context(next(modes)) | lists).names

    for run in runs:
        require_same(Key("codebox", "SQLite", workload.size), resolve(run), workload.visible(run))
        require_same(Key("codebox", "cedarpy", workload.size), cedar.visible(run), workload.visible(run))
    yield "codebox", "SQLite", lambda number: resolve(runs[number % len(runs)])
    yield "codebox", "cedarpy", lambda number: cedar.visible(runs[number % len(runs)])
