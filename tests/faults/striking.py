"""Faults that strike at a chosen step of some work, with no help from the code under test."""

import ctypes
import os
import re
import select
import signal
import socket
import socketserver
import threading
from contextlib import suppress
from itertools import count

import pytest
from sqlalchemy import Engine, event

from ..store.outside import FORK, in_child

each_fault = pytest.mark.parametrize(
    ("url", "fault"),
    [("sqlite", "kill"), ("postgres", "kill"), ("postgres", "cut"), ("postgres", "crash")],
    indirect=True,
)


class Fault:
    """The work must reach its database by `url`. `struck` names the step at which it was last stopped."""

    def __init__(self, url):
        self.url = url
        self.only = ""  # a pattern; steps whose names do not match it are not counted
        self._steps_left = 0
        self._struck = FORK.Array(ctypes.c_char, 200, lock=False)  # a killed child can leave word here

    @property
    def struck(self):
        return self._struck.value.decode()

    def at_each_step(self, work, prepare):
        """Run the work once for each step, and last with no fault. Yields what it returned, if anything."""
        for step in count(1):
            prepare()
            self._steps_left, self._struck.value = step, b""
            result = self._run(work)
            self._steps_left = 0
            print(f"Step {step}: {self.struck or 'no fault'}")  # pytest shows it with a failure
            yield result
            if not self.struck:
                assert step > 1, "The fault never struck."
                return

    def _is_due(self, name):
        if not re.search(self.only, name):
            return False
        self._steps_left -= 1
        if self._steps_left == 0:
            self._struck.value = name.encode()[:200]
        return self._steps_left == 0

    def _run(self, work):
        return work()


class Kill(Fault):
    """The work runs in a forked process, which gets SIGKILL before an SQL statement or after a COMMIT."""

    def _run(self, work):
        try:
            return in_child(self._doomed, work)
        except EOFError:
            assert self.struck, "The process died of something else."

    def _doomed(self, work):
        def reach(name):
            # The threads that record activity and tokens' use keep their own time, so they are left out.
            if not threading.current_thread().name.startswith("toolpolicy-") and self._is_due(name):
                os.kill(os.getpid(), signal.SIGKILL)

        @event.listens_for(Engine, "before_cursor_execute")
        def before(connection, cursor, statement, *rest):
            reach(f"before {' '.join(statement.split())[:60]}")

        @event.listens_for(Engine, "after_cursor_execute")
        def after(connection, cursor, statement, *rest):
            if statement == "COMMIT":
                reach("after COMMIT")

        return work()


class Cut(Fault):
    """A proxy in front of Postgres, which hangs up in place of passing on one request or one reply."""

    def __init__(self, url, postgres):
        relay, self._postgres = self._relay, postgres

        class Relay(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError), socket.create_connection(("127.0.0.1", postgres.port)) as server:
                    relay(self.request, server)

        self._proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay)
        self._proxy.daemon_threads = True
        threading.Thread(target=self._proxy.serve_forever, args=(0.02,), daemon=True).start()
        super().__init__(url.replace(f":{postgres.port}/", f":{self._proxy.server_address[1]}/"))

    def _relay(self, client, server):
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            source = select.select([client, server], [], [])[0][0]
            if not (data := source.recv(1 << 20)):
                return None
            if self._is_due("request" if source is client else _name_of_reply(data)):
                return self._strike()
            (server if source is client else client).sendall(data)

    def _strike(self):
        pass

    def close(self):
        self._proxy.shutdown()
        self._proxy.server_close()


class Crash(Cut):
    """Postgres crashes and recovers before its reply to a write arrives, or just after the work is done."""

    def __init__(self, url, postgres):
        super().__init__(url, postgres)
        self.only = "INSERT|UPDATE|COMMIT"

    def _strike(self):
        self._postgres.stop("immediate")
        self._postgres.start()

    def _run(self, work):
        result = work()
        if not self.struck:
            self._strike()
        return result


def _name_of_reply(data):
    """A prepared statement's request has no text, but its reply says what kind it was."""
    kinds = re.findall(rb"C\0\0\0.([A-Z]+)[ \d]*\0", data, re.DOTALL)
    return f"reply {b' '.join(kinds).decode()}".strip()
