"""Requests a second over HTTP: server against server, under `wrk`."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from . import servers
from .figures import BenchmarkError, Figures, Key, require_same
from .servers import Server
from .workload import Run, Workload

CONNECTIONS = 16


def measure(workload: Workload, urls: Mapping[str, str], folder: Path, rounds: int) -> Figures:
    rates: dict[Key, list[float]] = defaultdict(list)
    with ExitStack() as stack:
        running = {database: stack.enter_context(servers.toolpolicy(url)) for database, url in urls.items()}
        running["OPA"] = stack.enter_context(servers.opa(workload, folder))
        loads = {
            Key(f"HTTP {shape}", contender, workload.size): (server, runs)
            for shape, runs in workload.runs.items()
            for contender, server in running.items()
        }
        for key, (server, runs) in loads.items():
            for run in runs:
                require_same(key, server.visible(run), workload.visible(run))
        for server in running.values():
            _rate(server, workload.runs["broad"], folder)  # every worker loads the policy
        for _ in range(rounds):
            for key, (server, runs) in loads.items():
                rates[key].append(_rate(server, runs, folder))
    return {key: median(found) for key, found in rates.items()}


def _rate(server: Server, runs: list[Run], folder: Path) -> float:
    bodies = folder / "bodies.jsonl"
    bodies.write_text("".join(json.dumps(server.question(run)) + "\n" for run in runs))
    url = f"http://{servers.HOST}:{server.port}{server.path}"
    headers = [f"--header={name}: {value}" for name, value in server.headers.items()]
    script = Path(__file__).with_name("requests.lua")
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", "-d1s", f"-s{script}", *headers, url, "--", str(bodies)]
    result = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    if result["failed"]:
        raise BenchmarkError(f"{result['failed']} requests to {url} failed.")
    return float(result["rate"])
