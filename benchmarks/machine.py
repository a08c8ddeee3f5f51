"""The hardware and the versions that a run's figures belong to."""

import os
import platform
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import psycopg

from .servers import cores


def has_http_peers() -> bool:
    """Fetches those that are missing from conda-forge, into this Python's folder, if it has the means."""
    folder = Path(sys.prefix, "peers")
    os.environ["PATH"] += f"{os.pathsep}{folder / 'opa/bin'}{os.pathsep}{folder / 'wrk/bin'}"
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    for program in ("opa", "wrk"):
        if conda and not shutil.which(program):
            options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
            subprocess.run(
                [conda, "create", *options, "--prefix", folder / program, program], stdout=sys.stderr
            )
    return bool(shutil.which("opa") and shutil.which("wrk"))


def describe(urls: Mapping[str, str], with_opa: bool) -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = [f"Python {platform.python_version()}", f"SQLite {sqlite3.sqlite_version}"]
    if "Postgres" in urls:
        with psycopg.connect(urls["Postgres"]) as connection:
            versions.append("Postgres {}.{}".format(*divmod(connection.info.server_version, 10_000)))
    versions += [f"{package} {version(package)}" for package in ("granian", "cedarpy", "pycasbin")]
    if with_opa:
        versions.append(f"OPA {subprocess.check_output(['opa', 'version'], text=True).split()[1]}")
    hardware = f"{cores()} cores of {_processor()}, {memory:.0f} GiB of memory, {platform.system()}"
    return f"Measured on {hardware}.\n{', '.join(versions)}."


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.processor() or platform.machine()
