"""Runs one server, and ends it and all that it started once the parent has gone, even by SIGKILL.

A script: `supervisor.py PARENT_PID COMMAND...`, started as the leader of a new process group. It imports
nothing of toolpolicy's, so that it starts quickly. The server's input and output do not pass through it.
"""

import os
import signal
import subprocess
import sys
import threading

LOOK_EVERY = 0.1  # seconds
GRACE = 1.0  # seconds between SIGTERM and SIGKILL


def supervise(parent: int, command: list[str]) -> None:
    told_to_stop: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: told_to_stop.append(number))
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        sys.exit(f"it cannot be run: {error.strerror}")
    # The pipes must close when the server does.
    os.close(0)
    os.close(1)
    running = threading.Thread(target=server.wait, daemon=True)
    running.start()
    while running.is_alive() and os.getppid() == parent and not told_to_stop:
        running.join(LOOK_EVERY)
    os.killpg(os.getpid(), signal.SIGTERM)
    running.join(GRACE)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    supervise(int(sys.argv[1]), sys.argv[2:])
