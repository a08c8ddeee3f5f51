"""What only a resolver over HTTP can meet: tokens, and servers that answer badly or not at all."""

import asyncio
import json
import socket
import subprocess
import sys
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import pytest

from toolpolicy import (
    AccessDeniedError,
    AsyncToolPolicyResolver,
    DatabaseUnavailableError,
    InvalidInputError,
    Store,
    ToolPolicyResolver,
)
from toolpolicy.client import server as client
from toolpolicy.client.once import ask_once

from ..api.client import SANDBOX, new_token
from ..postgres import free_port
from ..server import Server

TOKEN = "tp_planted-secret"
ALLOWED = {"revision": 1, "tool": "a", "allowed": True, "action": "direct", "reasons": []}


def reply(body, status=200, media_type="application/json", more=""):
    text = body if isinstance(body, str) else json.dumps(body)
    head = f"HTTP/1.1 {status} X\r\nContent-Type: {media_type}\r\nContent-Length: {len(text)}\r\n{more}"
    return f"{head}\r\n{text}".encode()


@contextmanager
def scripted(*replies, pause=0):
    """A server that takes one connection, and sends these replies to its requests. It yields its URL."""
    done = Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            listener.close()
            for data in replies:
                while (received := connection.recv(65536)) and not received.endswith(b"}"):
                    pass
                for piece in [data[i : i + 1] for i in range(len(data))] if pause else [data]:
                    done.wait(pause)
                    connection.sendall(piece)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        thread = Thread(target=serve)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            done.set()
            thread.join()


def failure(url, kind=DatabaseUnavailableError, **settings):
    with ToolPolicyResolver(url, token=TOKEN, **settings) as resolver, pytest.raises(kind) as raised:
        resolver.check("a", profile="p")
    assert TOKEN not in "".join(traceback.format_exception(raised.value)) + repr(raised.value) + repr(
        resolver
    )
    return str(raised.value)


def test_one_connection_serves_many_calls_and_unknown_keys_are_passed_over():
    with (
        scripted(reply(ALLOWED), reply(ALLOWED | {"later": 1})) as url,
        ToolPolicyResolver(url, token=TOKEN) as r,
    ):
        assert r.check("a", profile="p") and r.check("a", profile="p")


BAD_REPLIES = {
    "a redirect": (reply(ALLOWED, 307, more="Location: /elsewhere\r\n"), "redirects"),
    "a sign-in page": (reply("<html>Sign in</html>", media_type="text/html"), "is not toolpolicy's"),
    "a proxy's error": (reply(f"<html>{TOKEN}</html>", 502, "text/html"), "(502) is not toolpolicy's"),
    "a proxy's refusal": (reply({"message": "no"}, 403), "(403) is not toolpolicy's"),
    "a yes with an error's status": (reply(ALLOWED, 500), "is not toolpolicy's"),
    "an empty problem": (reply([], 404, "application/problem+json"), "is not toolpolicy's"),
    "an echo": (reply({"detail": TOKEN}, 500, "application/problem+json"), "it answered 500"),
    "a cut body": (reply(ALLOWED)[:-1], "cut short"),
    "an endless length": (b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999999\r\n\r\n{", "cut short"),
    "deep JSON": (reply("[" * 100_000), "is not toolpolicy's"),
    "no HTTP": (f"{TOKEN}\r\n\r\n".encode(), "not valid HTTP"),
    "a hang-up": (b"", "Connection re"),
    "another shape": (reply({"allowed": True}), "not understood"),
    "null": (reply("null"), "not understood"),
    "text for a flag": (reply(ALLOWED | {"allowed": "false"}), "not understood"),
    "an unknown action": (reply(ALLOWED | {"action": "later"}), "not understood"),
    "a contradiction": (reply(ALLOWED | {"allowed": False}), "not understood"),
    "another tool": (reply(ALLOWED | {"tool": "b"}), "about another tool"),
}


@pytest.mark.parametrize("case", BAD_REPLIES)
def test_a_reply_that_is_not_an_answer_is_an_error(case):
    data, cause = BAD_REPLIES[case]
    with scripted(data) as url:
        assert cause in failure(url)


@pytest.mark.parametrize("case", [case for case in BAD_REPLIES if "under" not in BAD_REPLIES[case][1]][:-1])
def test_a_single_request_meets_bad_replies_in_the_same_way(case):
    with scripted(BAD_REPLIES[case][0]) as url, pytest.raises(DatabaseUnavailableError) as raised:
        ask_once(client.PolicyServer(url, TOKEN), "check", {}, 5, "key")

    assert TOKEN not in "".join(traceback.format_exception(raised.value))


def test_a_single_request_needs_only_the_standard_library(live):
    program = (
        "import sys; before = set(sys.modules); from toolpolicy.client import once, server;"
        "asked = {'profile': 'admin chat', 'tool': 'web_search'};"
        "assert once.ask_once(server.PolicyServer(*sys.argv[1:]), 'check', asked, 30, 'k')['allowed'];"
        "print({name.partition('.')[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )
    command = [sys.executable, "-c", program, live.server.address, live.token]

    assert subprocess.run(command, capture_output=True, text=True).stdout == "{'toolpolicy'}\n"


@pytest.mark.parametrize("pause", [60, 0.05], ids=["silence", "a slow drip"])
def test_the_timeout_covers_the_whole_reply(pause):
    with scripted(reply(ALLOWED), pause=pause) as url:
        assert "no answer within 0.3 seconds" in failure(url, timeout=0.3)


def test_a_server_that_is_away_is_named():
    url = f"http://127.0.0.1:{free_port()}"

    assert failure(url) == f"The server {url} cannot be used: Connection refused."


def test_the_loop_runs_on_while_calls_wait_and_each_ends_at_its_timeout():
    async def main(url):
        async with AsyncToolPolicyResolver(url, token=TOKEN, timeout=0.5) as resolver:
            calls = asyncio.gather(
                *(resolver.check("a", profile="p") for _ in range(50)), return_exceptions=True
            )
            await asyncio.to_thread(int)
            assert not calls.done()
            return await calls

    with socket.create_server(("127.0.0.1", 0)) as silent:
        errors = asyncio.run(main(f"http://127.0.0.1:{silent.getsockname()[1]}"))

    assert {type(error) for error in errors} == {DatabaseUnavailableError}


def test_a_wrong_token_or_path_is_told_apart(live):
    assert "unknown, expired or revoked" in failure(live.server.address, AccessDeniedError)
    assert "(404) is not toolpolicy's" in failure(f"{live.server.address}/elsewhere")


def test_a_bound_token_keeps_its_bounds_and_may_come_from_the_environment(live, monkeypatch):
    monkeypatch.setenv("TOOLPOLICY_TOKEN", new_token(live.server.url, "from the environment", SANDBOX) + "\n")
    with ToolPolicyResolver(live.server.address + "/") as resolver:
        assert "workspace_write" in resolver.resolve(profile=SANDBOX)
        assert resolver.check("workspace_git_push", profile=SANDBOX).reasons[0].code == "unknown_tool"
        with pytest.raises(AccessDeniedError):
            resolver.resolve(profile="admin chat")


@pytest.mark.parametrize(
    ("url", "token", "place"),
    [
        ("https://127.0.0.1", None, "token"),
        ("https://127.0.0.1", f"{TOKEN}\r\nX: y", "token"),
        ("https://127.0.0.1", TOKEN.encode(), "token"),
        (f"https://me:{TOKEN}@127.0.0.1", TOKEN, "server"),
        (f"https://127.0.0.1/?token={TOKEN}", TOKEN, "server"),
        ("https://", TOKEN, "server"),
        ("https://127.0.0.1:port", TOKEN, "server"),
        ("https://a b", TOKEN, "server"),
    ],
)
def test_a_bad_url_or_token_is_refused_without_being_quoted(url, token, place):
    with pytest.raises(InvalidInputError) as raised:
        ToolPolicyResolver(url, token=token)

    assert raised.value.problems[0].place == place and TOKEN not in str(raised.value)


def test_only_plain_http_beyond_loopback_earns_a_warning(recwarn):
    # Making a resolver connects to nothing.
    for url in ("https://policy.example", "http://localhost:1", "http://127.0.0.2", "http://[::1]:8000"):
        ToolPolicyResolver(url, token=TOKEN)
    assert not recwarn

    with pytest.warns(UserWarning, match="plain http"):
        ToolPolicyResolver("http://127.0.0.1.example", token=TOKEN)


@pytest.mark.parametrize(
    ("value", "cause"), [(Path("a"), "PosixPath"), ("x" * 2**20, "1 MiB")], ids=["type", "size"]
)
def test_arguments_that_cannot_be_sent_are_an_error(live, value, cause):
    resolver = ToolPolicyResolver(live.server.address, token=live.token)
    with pytest.raises(InvalidInputError, match=cause):
        resolver.check("workspace_write", profile=SANDBOX, arguments={"path": value})


def test_asking_a_server_imports_no_database_or_web_library(live):
    program = (
        "import sys, toolpolicy; resolver = toolpolicy.ToolPolicyResolver(sys.argv[1], token=sys.argv[2]);"
        "assert resolver.resolve(profile='admin chat').to('mcp');"
        "print({'sqlalchemy', 'flask', 'werkzeug', 'asyncio'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", program, live.server.address, live.token]

    assert subprocess.run(command, capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.full
def test_a_restarted_server_costs_no_call_and_leaves_no_stale_answer(sqlite_url):
    server = Server(sqlite_url, "--demo")
    with server:
        resolver = ToolPolicyResolver(server.address, token=new_token(sqlite_url, "runtime"))
        assert resolver.check("web_search", profile="admin chat")
    with Store(sqlite_url) as store:
        store.apply({"profiles": [{"name": "admin chat", "context": {"deny": ["web_search"]}}]})
    with server:
        assert not resolver.check("web_search", profile="admin chat")  # its connection was the old server's
        assert resolver.check("workspace_write", profile=SANDBOX)
    with resolver, pytest.raises(DatabaseUnavailableError):
        resolver.check("workspace_write", profile=SANDBOX)
