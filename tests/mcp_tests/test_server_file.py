"""Reading a client's list of servers."""

import pytest

from toolpolicy.base.errors import InvalidInputError
from toolpolicy.formats.servers import read_servers

URL = "https://tools.example"


def read(entry, **variables):
    (server,) = read_servers({"mcpServers": {"one": entry}}, variables).servers
    return server


@pytest.mark.parametrize(
    ("entry", "transport"),
    [
        ({"command": "run", "type": "stdio", "autoApprove": [], "args": None}, "stdio"),
        ({"url": f"{URL}/mcp"}, "http"),
        ({"serverUrl": f"{URL}/sse", "type": "streamable-http"}, "http"),
        ({"httpUrl": URL, "type": "streamableHttp"}, "http"),
        ({"url": URL, "type": "sse"}, "sse"),
        ({"url": f"{URL}/sse?key=1"}, "sse"),
    ],
)
def test_the_clients_ways_of_writing_a_server_are_understood(entry, transport):
    assert (read(entry).transport, read(entry).fault) == (transport, "")
    assert read_servers({"servers": {"one": entry}, "inputs": []}, {}).servers == [read(entry)]


@pytest.mark.parametrize(
    ("servers", "message"),
    [
        (["secret"], "mcpServers: must be a mapping"),
        ({}, "mcpServers: there is no server to use"),
        ({"a": {"command": "secret", "enabled": False}}, "a is skipped: it is disabled"),
        ({"a": "secret"}, "mcpServers.a: must be a mapping"),
        ({"a": {"args": ["secret"]}}, "mcpServers.a: needs a `command` or a `url`"),
        ({"a": {"command": "secret", "url": "secret"}}, "not both"),
        ({"a": {"command": [["secret"]]}}, "mcpServers.a.command[0]: must be text"),
        ({"a": {"command": "x", "args": "secret"}}, "mcpServers.a.args: must be a list"),
        ({"a": {"command": "x", "args": ["secret\0"]}}, "mcpServers.a.args[0]: holds a character"),
        ({"a": {"command": "x", "env": ["K=secret"]}}, "mcpServers.a.env: must be a mapping"),
        ({"a": {"url": URL, "headers": {"K": ["secret"]}}}, "mcpServers.a.headers.K: must be text"),
        ({"a": {"url": URL, "type": "stdio"}}, "mcpServers.a.type: must be"),
        ({"a": {"command": "x", "disabled": "yes"}}, "mcpServers.a.disabled: must be true or false"),
        ({"!": {"command": "x"}}, "its name needs a letter"),
        ({"My Git": {"command": "x"}, "my-git": {"command": "y"}}, "would share the source 'my-git' with"),
    ],
)
def test_a_mistake_names_its_place_and_quotes_no_value(servers, message):
    with pytest.raises(InvalidInputError) as caught:
        read_servers({"mcpServers": servers}, {})

    assert message in str(caught.value) and "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        '{"mcpServers": {"a": {"env": {"K": "secret" "L": 1}}}}',
        "mcpServers:\n  a: {env: {K: secret}}}",
        "mcpServers:\n  a: {command: x, env: {K: 'secret}}",
    ],
)
def test_a_file_that_cannot_be_parsed_is_not_quoted(cli, text):
    result = cli("import", "-", input=text)

    assert result.exit_code == 2 and "line" in result.stderr and "secret" not in result.stderr


def test_variables_are_filled_in_and_numbers_become_text():
    arguments = ["${A}", "${env:A}/x", "${B:-usual}", "${EMPTY:-usual}", "${OWN}", "$A", 80]

    server = read({"command": "run", "args": arguments, "env": {"OWN": True, "NO": None}}, A="1", EMPTY="")

    assert server.args == ("1", "1/x", "usual", "usual", "${OWN}", "1", "80")
    assert (server.env, server.fault) == ({"OWN": "true"}, "")


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        ({"command": "run", "env": {"KEY": "${KEY}"}}, "uses the variable KEY, which is not set"),
        ({"url": URL, "headers": {"Key": "${input:key}"}}, "only its client can ask for the input 'key'"),
        ({"url": "file:///notes"}, "does not start with http"),
        ({"url": URL, "headers": {"Key": "a\nb"}}, "not a single line"),
    ],
)
def test_an_entry_that_cannot_be_used_is_a_fault_of_that_server_alone(entry, fault):
    assert fault in read(entry).fault


def test_a_servers_settings_are_taken_out_of_what_it_says():
    entry = {"url": f"{URL}/path-key/mcp?k=query-key", "headers": {"Authorization": "Token x${KEY}"}}
    server = read(entry, KEY="header-key")

    assert server.redact("no path-key, query-key or header-key") == "no ***, *** or ***"
    assert repr(server) == "ServerConfig('one')"
