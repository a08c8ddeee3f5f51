"""Requests a second over HTTP: server against server, under `wrk`."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from . import servers
from .figures import BenchmarkError, Figures, Key, require_same
from .guarded import Guarded
from .servers import Server
from .workload import Run

CONNECTIONS = 16
SERIAL = "SERIAL-NUMBER"  # requests.lua makes it different each time


class Load(NamedTuple):
    server: Server
    path: str
    bodies: list[Any]


def measure(guarded: Guarded, urls: Mapping[str, str], folder: Path, rounds: int) -> Figures:
    """Resolves are compared with nobody keeping a record, and admits with everybody keeping one."""
    rates: dict[Key, list[float]] = defaultdict(list)
    for record, make_loads in ((False, _resolves), (True, _admits)):
        with ExitStack() as stack:
            running = {
                kind: stack.enter_context(servers.toolpolicy(urls[kind], record=record)) for kind in urls
            }
            running["OPA"] = stack.enter_context(servers.opa(guarded, folder, record=record))
            loads = dict(load for item in running.items() for load in make_loads(guarded, *item))
            for load in loads.values():
                _rate(load, folder)  # every worker loads the policy
            for _ in range(rounds):
                for key, load in loads.items():
                    rates[key].append(_rate(load, folder))
    return {key: median(found) for key, found in rates.items()}


def _resolves(guarded: Guarded, contender: str, server: Server) -> Iterator[tuple[Key, Load]]:
    def body(run: Run) -> object:
        if contender != "OPA":
            return {"context": run.context(SERIAL), "format": "names"}
        lists = {"allow_only": run.allow_only, "denied_categories": run.denied_categories}
        return {"input": {"mode": run.mode} | {key: value for key, value in lists.items() if value}}

    path, answer = ("/v1/data/tools/names", "result") if contender == "OPA" else ("/api/v1/resolve", "tools")
    for shape, runs in guarded.workload.runs.items():
        key = Key(f"HTTP {shape}", contender, guarded.workload.size)
        for run in runs:
            require_same(key, server.ask(path, body(run))[answer], guarded.workload.visible(run))
        yield key, Load(server, path, list(map(body, runs)))


def _admits(guarded: Guarded, contender: str, server: Server) -> Iterator[tuple[Key, Load]]:
    def body(number: int) -> object:
        call = guarded.call(number)
        call["arguments"]["path"] = call["arguments"]["path"].replace("_", f"_{SERIAL}")
        return {"input": call} if contender == "OPA" else call

    path, answer = (
        ("/v1/data/tools/allowed", "result") if contender == "OPA" else ("/api/v1/admit", "allowed")
    )
    key = Key("HTTP admit", contender, guarded.workload.size)
    guarded.require_right(key, lambda number: server.ask(path, body(number))[answer])
    yield key, Load(server, path, list(map(body, range(8))))


def _rate(load: Load, folder: Path) -> float:
    server, bodies = load.server, folder / "bodies.jsonl"
    bodies.write_text("".join(json.dumps(body) + "\n" for body in load.bodies))
    url = server.address + load.path
    headers = [f"--header={name}: {value}" for name, value in server.headers.items()]
    script = Path(__file__).with_name("requests.lua")
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", "-d1s", f"-s{script}", *headers, url, "--", str(bodies)]
    result = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    if result["failed"]:
        raise BenchmarkError(f"{result['failed']} requests to {url} failed.")
    return float(result["rate"])
