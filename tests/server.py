"""A real `toolpolicy serve` on loopback."""

import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from .postgres import free_port

PASSWORD = "correct horse"


class Server:
    def __init__(self, url, *arguments, program=(sys.executable, "-m", "toolpolicy"), **settings):
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.command = [*program, "serve", "--db", url, "--port", str(self.port), *arguments]
        self.environment = {**os.environ, "TOOLPOLICY_ADMIN_PASSWORD": PASSWORD, **settings}

    @property
    def log(self):
        return (Path(self.folder.name) / "log").read_text()

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        with (Path(self.folder.name) / "log").open("w") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder.name, env=self.environment, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urllib.request.urlopen(f"{self.address}/readyz", timeout=30):
                return self
            time.sleep(0.1)
        log = self.log
        self.__exit__()
        raise AssertionError(f"The server did not start:\n{log}")

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait(60)
        self.folder.cleanup()
