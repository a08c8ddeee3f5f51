"""The hardware and the versions that a run's figures belong to."""

import os
import platform
import re
import sqlite3
import subprocess
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import psycopg

from .servers import cores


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
