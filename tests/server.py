"""A real `toolpolicy serve` on loopback."""

import os
import re
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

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

    def kill(self):
        """As a power cut would: no request in flight is finished."""
        tasks = Path(f"/proc/{self.process.pid}/task")
        workers = [int(pid) for task in tasks.iterdir() for pid in (task / "children").read_text().split()]
        for pid in (self.process.pid, *workers):
            os.kill(pid, signal.SIGKILL)


@contextmanager
def losing_first_replies(port):
    """The address of a proxy that hangs up, once the server has answered, on each key's first request."""
    keys = set()

    def message(source):
        data = b""
        while not data.endswith(b"}") and (more := source.recv(65536)):
            data += more
        return data

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server:
                while request := message(self.request):
                    server.sendall(request)
                    reply, key = message(server), re.search(rb"Idempotency-Key: (\w+)", request)[1]
                    if key not in keys:
                        keys.add(key)
                        return
                    self.request.sendall(reply)

    class Proxy(socketserver.ThreadingTCPServer):
        request_queue_size = 100

    with Proxy(("127.0.0.1", 0), Relay) as proxy:
        Thread(target=proxy.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()
