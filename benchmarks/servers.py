"""toolpolicy and OPA as servers on loopback, each stopped when its block ends."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from .figures import BenchmarkError
from .guarded import PROFILE, Guarded
from .workload import Workload

HOST = "127.0.0.1"
SECONDS_TO_START = 60


@dataclass(frozen=True)
class Server:
    port: int
    headers: dict[str, str]

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def token(self) -> str:
        return self.headers["Authorization"].removeprefix("Bearer ")

    def ask(self, path: str, body: object) -> Any:
        with closing(HTTPConnection(HOST, self.port, timeout=SECONDS_TO_START)) as connection:
            connection.request("POST", path, json.dumps(body), self.headers)
            response = connection.getresponse()
            if response.status != 200:
                raise BenchmarkError(f"{path} answered {response.status}: {response.read()!r}")
            return json.load(response)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def toolpolicy(url: str, *, record: bool) -> Iterator[Server]:
    program, port = [sys.executable, "-m", "toolpolicy"], _free_port()
    create = [*program, "token", "create", f"benchmark-{secrets.token_hex(4)}", "--db", url]
    token = subprocess.run(create, capture_output=True, text=True, check=True).stdout.strip()
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    options = ["--host", HOST, "--port", str(port), "--workers", str(cores()), "--db", url]
    with _running([*program, "serve", *options, *["--no-record"] * (not record)], port):
        yield Server(port, headers)


@contextmanager
def opa(guarded: Guarded, folder: Path, *, record: bool) -> Iterator[Server]:
    data, port = folder / "data.json", _free_port()
    profiles = {PROFILE: dict.fromkeys(guarded.workload.visible(guarded.run), True)}
    data.write_text(json.dumps(_indexed(guarded.workload) | {"profiles": profiles}))
    options = ["--skip-version-check", "--optimize-store-for-read-speed", "--log-level", "error"]
    options += ["--set", "decision_logs.console=true"] * record
    files = [str(Path(__file__).with_name("opa.rego")), str(data)]
    with _running(["opa", "run", "--server", "--addr", f"{HOST}:{port}", *options, *files], port):
        yield Server(port, {"Content-Type": "application/json"})


def _indexed(workload: Workload) -> dict[str, Any]:
    index: dict[str, dict[str, list[str]]] = {}
    for tool in workload.tools:
        for mode in () if tool.opt_in else tool.modes:
            index.setdefault(mode, {}).setdefault(tool.category, []).append(tool.name)
    return {
        "index": index,
        "modes_of": {tool.name: dict.fromkeys(tool.modes, True) for tool in workload.tools},
    }


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def _running(command: list[str], port: int) -> Iterator[None]:
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            if not _listens(process, port):
                log.seek(0)
                raise BenchmarkError(f"{' '.join(command)} did not start:\n{log.read().decode()}")
            yield
        finally:
            process.terminate()


def _listens(process: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((HOST, port)):
            return True
        time.sleep(0.05)
    return False
