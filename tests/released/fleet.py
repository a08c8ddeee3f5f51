"""Real servers, runtimes, hooks and gateways of any release, with calls going on all the time."""

import json
import os
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from functools import partial

import httpx2

from ..hooks.test_hook import READ
from ..mcp_tests.test_process import HELLO
from ..postgres import free_port

PATIENCE = 120  # seconds; reached only by a test that fails
RUNTIME = """
import json, sys, functools, toolpolicy
options = json.loads(sys.argv[1])
resolver_of = functools.cache(lambda target: toolpolicy.ToolPolicyResolver(target, **options))
for target in sys.stdin:
    resolver = resolver_of(target.strip())
    try:
        print(getattr(resolver, "admit", resolver.check)("look", profile="agent").action, flush=True)
    except toolpolicy.ToolPolicyError as error:
        print(error, flush=True)
"""


def _options(tree, **settings):
    environment = os.environ | {"PYTHONPATH": str(tree), **settings}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process would compile the release again
    return {"cwd": tree, "env": environment, "text": True}


@contextmanager
def _conversation(tree, *arguments):
    """Gives a function that sends a line to a program, and returns the line that answers it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *arguments], **pipes, **_options(tree)) as process:

        def say(line):
            print(line, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield say


def _message(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _outcome(reply):
    """The small server's result is the tool's name."""
    return "direct" if '"text":"look"' in reply else reply


# Each of these gives a function that makes one call, and returns "direct" or else what went wrong.


@contextmanager
def runtime(tree, target, **options):
    """`target` is a function, since the server that it should use changes."""
    with _conversation(tree, "-c", RUNTIME, json.dumps(options)) as say:
        yield lambda: say(target())


@contextmanager
def hook(tree, target, token):
    def call():
        command = [sys.executable, "-m", "toolpolicy", "hook", "claude-code", "agent", "--timeout", "60"]
        event = json.dumps(READ)
        options = _options(tree, TOOLPOLICY_DB=target(), TOOLPOLICY_TOKEN=token)
        done = subprocess.run(command, input=event, capture_output=True, **options)
        return "direct" if done.returncode == 0 and "deny" not in done.stdout else done.stdout + done.stderr

    yield call


@contextmanager
def stdio_gateway(tree, url, servers):
    with _conversation(
        tree, "-m", "toolpolicy", "gateway", "agent", "--servers", servers, "--db", url
    ) as say:
        say(json.dumps(_message("initialize", **HELLO)))
        yield lambda: _outcome(say(json.dumps(_message("tools/call", name="look"))))


@contextmanager
def http_gateway(tree, url, servers, token):
    """Its function can be given another token."""
    port = str(free_port())
    command = [sys.executable, "-m", "toolpolicy", "gateway", "--http", "--port", port, "--servers", servers]

    def call(token=token):
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        post = partial(http.post, f"http://127.0.0.1:{port}/mcp/agent")
        hello = post(json=_message("initialize", **HELLO), headers=headers)
        if hello.is_error:
            return hello.text
        headers["Mcp-Session-Id"] = hello.headers["Mcp-Session-Id"]
        reply = post(json=_message("tools/call", name="look"), headers=headers)
        http.delete(hello.url, headers=headers)
        return _outcome(reply.text)

    with (
        subprocess.Popen([*command, "--db", url], stderr=subprocess.PIPE, **_options(tree)) as process,
        httpx2.Client(timeout=PATIENCE, trust_env=False) as http,
    ):
        try:
            next(line for line in process.stderr if "the gateway is at" in line)
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield call
        finally:
            process.terminate()


class Traffic:
    """A thread for each of `callers` calls again and again. The dictionary may be changed meanwhile."""

    def __init__(self, callers):
        self.callers = callers
        self.outcomes = {name: Counter() for name in callers}
        self._progress, self._is_over = threading.Condition(), threading.Event()
        self._threads = [threading.Thread(target=self._keep_calling, args=(name,)) for name in callers]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self._is_over.set()
        for thread in self._threads:
            thread.join()

    def _keep_calling(self, name):
        while not self._is_over.wait(0.1):
            try:
                outcome = self.callers[name]()
            except Exception as error:
                outcome = repr(error)
            with self._progress:
                self.outcomes[name][outcome] += 1
                self._progress.notify_all()

    def go_round(self):
        """Wait until each caller has begun and finished a new call. None so far may have failed."""
        with self._progress:
            goals = [(counts, counts.total() + 2) for counts in self.outcomes.values()]
            assert self._progress.wait_for(lambda: all(one.total() >= n for one, n in goals), PATIENCE)
            self.require_no_failure()

    def require_no_failure(self):
        failed = {name: list(one) for name, one in self.outcomes.items() if set(one) != {"direct"}}
        assert not failed, failed
