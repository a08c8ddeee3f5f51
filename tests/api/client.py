"""Calling the API, in this process and on a real server."""

import json
import re
import socket
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import quote

import pytest
import werkzeug
from werkzeug import Response

from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader
from toolpolicy.store.sql.database import Database

from ..data import ROOT

SANDBOX = "codebox sandbox"
# For behaviour that the database has no part in.
sqlite_only = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


class Client:
    def __init__(self, app, token):
        self.client, self.token = app.test_client(), token

    def send(self, method, path, body=None, headers=None):
        return self.client.open(path, method=method, data=body, headers=self.headers(headers))

    def headers(self, more):
        return {**({"Authorization": f"Bearer {self.token}"} if self.token else {}), **(more or {})}

    def post(self, route, **arguments):
        return self.send("POST", f"/api/v1/{route}", json.dumps(arguments))

    def tools(self, profile, query="", headers=None):
        return self.send("GET", f"/api/v1/profiles/{quote(profile, safe='')}/tools{query}", headers=headers)


class Remote(Client):
    """Sends each path exactly as it is given."""

    def __init__(self, server, token=None):
        self.server, self.token = server, token

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.server.port, timeout=60))

    def send(self, method, path, body=None, headers=None):
        with self.connect() as connection:
            with suppress(BrokenPipeError, ConnectionResetError):  # a refusal may not wait for the whole body
                connection.request(method, path, body, self.headers(headers))
            reply = connection.getresponse()
            return Response(reply.read(), reply.status, reply.getheaders())


class Balancer:
    """Stands where a `Visitor` expects the app, and passes each request on to the server whose turn it is."""

    def __init__(self, turn):
        self.turn = turn

    def test_client(self):
        return werkzeug.Client(werkzeug.Request.application(self.forward))

    def forward(self, request):
        path = request.full_path
        return type(self.turn)(self.turn.server).send(
            request.method, path, request.get_data(), dict(request.headers)
        )


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def new_token(url, name, *profiles):
    with closing(Database(url)) as database:
        return tokens.create(Reader(database), name, profiles)


def problem(response, status):
    """The body, which must be problem details in text that any JSON parser takes."""
    assert (response.status_code, response.content_type) == (status, "application/problem+json")
    body = response.json
    assert (body["type"], body["status"]) == ("about:blank", status)
    assert body["title"] and body["detail"]
    assert b"\0" not in json.dumps(body, ensure_ascii=False).encode()
    return body


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.02)
