"""A private Postgres server on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import psycopg

# A port that the system picks can be given to any outgoing connection while its server is down, which then
# cannot start again. So each process has a block of its own, below the range that the system picks from.
_FIRST_PORT = 10_000 + os.getpid() % 40 * 500
_PORTS = cycle(range(_FIRST_PORT, _FIRST_PORT + 500))


def free_port():
    for port in islice(_PORTS, 500):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


def find_bindir():
    """The folder of Postgres's server programs, if they are installed."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if shutil.which("pg_config"):
        found = subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True).stdout.strip()
        folders.insert(0, Path(found))
    if initdb := shutil.which("initdb"):
        folders.append(Path(initdb).parent)
    return next((folder for folder in folders if (folder / "initdb").exists()), None)


class Postgres:
    def __init__(self, durable=False):
        self.fsync = "on" if durable else "off"
        self.bindir = find_bindir()
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="toolpolicy-postgres-"))
        self.as_root = os.geteuid() == 0  # Postgres refuses to run as root
        if self.as_root:
            shutil.chown(self.folder, "postgres")

    def run(self, program, *arguments):
        user = ["runuser", "-u", "postgres", "--"] if self.as_root else []
        command = [*user, self.bindir / program, *arguments]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def __enter__(self):
        self.run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "-N")
        self.start()
        return self

    def start(self):
        settings = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c fsync={self.fsync}"
        self.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", settings)

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash: nothing more is written, and the next start has to recover."""
        self.run("pg_ctl", "stop", "-w", "-D", "data", "-m", mode)

    def __exit__(self, *error):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def new_database(self, copy_of=None):
        """The URL of a new database, which is empty unless it is a copy."""
        template = copy_of.rpartition("/")[2] if copy_of else "template1"
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop_database(self, url):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    @contextmanager
    def behind_pgbouncer(self, url, connections):
        """The URL through PgBouncer in transaction mode, where all clients share so many connections."""
        import pytest  # the benchmark uses this module without it

        program, port = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), free_port()
        if not program:
            pytest.skip("pgbouncer is not installed")
        settings = self.folder / f"pgbouncer-{port}.ini"
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=postgres\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {connections}\n"
            "log_connections = 0\nlog_disconnections = 0\nlog_stats = 0\n"
        )
        command = [program, *(["-u", "postgres"] if self.as_root else []), settings]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                next(line for line in process.stderr if "process up" in line)
                yield url.replace(f":{self.port}/", f":{port}/")
            finally:
                process.kill()
