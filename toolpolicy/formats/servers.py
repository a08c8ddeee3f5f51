"""An MCP client's list of servers. Its values may be secrets, so no message here quotes one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..base.errors import InvalidInputError, Problem, invalid, no_such
from ..base.words import quoted, slug

_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_VARIABLE = re.compile(r"\$\{(?:(env|input):)?([A-Za-z_][\w.-]*)(?::-([^}]*))?\}")
_SHORTEST_SECRET = 4


@dataclass(frozen=True, repr=False)
class Server:
    """How to start or reach one server. `source` is the name that its tools are filed under."""

    source: str
    transport: str  # stdio, http or sse
    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    fault: str = ""  # why it cannot be started, although its entry is well formed
    variables: tuple[str, ...] = ()  # the values that were put in for ${...}

    def __repr__(self) -> str:
        return f"Server({self.source!r})"

    def redact(self, text: str) -> str:
        """What a server or a library said, without anything that came from this server's entry."""
        values = [self.command, *self.args, self.cwd, self.url, *self.env.values(), *self.headers.values()]
        pieces = [piece for value in values for piece in re.split(r"[\s=:@?&,;\"']+", value)]
        secrets = {*values, *pieces, *self.url.split("/"), *self.variables}
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***")
        return text


@dataclass
class ServerList:
    servers: list[Server] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # a source, and why

    def only(self, name: str) -> "ServerList":
        source = slug(name)
        if chosen := [server for server in self.servers if server.source == source]:
            return ServerList(chosen)
        if source in self.skipped:
            raise invalid("", f"the server {quoted(name)} is skipped: {self.skipped[source]}")
        raise InvalidInputError(no_such("server", name, [server.source for server in self.servers]))


def read_servers(data: object, variables: Mapping[str, str]) -> ServerList:
    """Read a parsed `mcpServers` or `servers` file. Keys that only a client understands are ignored."""
    if not isinstance(data, dict) or not (keys := [key for key in ("mcpServers", "servers") if key in data]):
        raise invalid("", "this is not a list of servers; expected the key `mcpServers` or `servers`")
    found = ServerList()
    problems: list[Problem] = []
    places: dict[str, str] = {}
    for key in keys:
        if not isinstance(data[key], dict):
            raise invalid(key, "must be a mapping from each server's name to its settings")
        for name, entry in data[key].items():
            place, source = f"{key}.{name}", slug(str(name))
            try:
                if isinstance(entry, dict) and _is_disabled(entry, place):
                    found.skipped[source or str(name)] = "it is disabled"
                elif _is_gateway(server := _server(source, entry, place)):
                    found.skipped[source] = "it is a toolpolicy gateway"
                elif (first := places.setdefault(source, place)) != place:
                    raise invalid(place, f"would share the source {source!r} with {first}; rename one")
                else:
                    found.servers.append(_filled(server, variables))
            except InvalidInputError as error:
                problems += error.problems
    if problems:
        raise InvalidInputError(*problems)
    if not found.servers:
        skipped = (Problem("", f"{source} is skipped: {why}") for source, why in found.skipped.items())
        raise InvalidInputError(Problem(keys[0], "there is no server to use"), *skipped)
    return found


def _is_disabled(entry: dict[str, Any], place: str) -> bool:
    for key in ("disabled", "enabled"):
        if not isinstance(entry.get(key), bool | None):
            raise invalid(f"{place}.{key}", "must be true or false")
    return entry.get("disabled") is True or entry.get("enabled") is False


def _is_gateway(server: Server) -> bool:
    words = (server.command, *server.args)
    names_servers = any(word.partition("=")[0] == "--servers" for word in words)
    return names_servers and "gateway" in words and any("toolpolicy" in word for word in words)


def _server(source: str, entry: object, place: str) -> Server:
    if not source:
        raise invalid(place, "its name needs a letter from a to z or a digit")
    if not isinstance(entry, dict):
        raise invalid(place, "must be a mapping with a `command` or a `url`")
    url_key = next((key for key in _URL_KEYS if entry.get(key)), "url")
    command, url, cwd, kind = (
        _text(entry.get(key), f"{place}.{key}") for key in ("command", url_key, "cwd", "type")
    )
    if bool(command) == bool(url):
        raise invalid(place, "needs a `command` or a `url`" + (", not both" if url else ""))
    usual = "stdio" if command else "sse" if url.partition("?")[0].rstrip("/").endswith("/sse") else "http"
    transport = _TRANSPORTS.get(re.sub("[-_]", "", kind.lower()) or usual)
    if transport is None or (transport == "stdio") != bool(command):
        raise invalid(f"{place}.type", "must be stdio with a `command`, or http or sse with a `url`")
    if url:
        return Server(source, transport, url=url, headers=_texts(entry.get("headers"), f"{place}.headers"))
    if not isinstance(entry.get("args"), list | None):
        raise invalid(f"{place}.args", "must be a list")
    args = tuple(_text(arg, f"{place}.args[{i}]") for i, arg in enumerate(entry.get("args") or ()))
    return Server(source, transport, command, args, _texts(entry.get("env"), f"{place}.env"), cwd)


def _text(value: object, place: str) -> str:
    if isinstance(value, int | float):
        return str(value).lower()
    if not isinstance(value, str | None):
        raise invalid(place, "must be text")
    if value and re.search("[\0\ud800-\udfff]", value):
        raise invalid(place, "holds a character that cannot be passed on")
    return value or ""


def _texts(given: object, place: str) -> dict[str, str]:
    if not isinstance(given, dict | None):
        raise invalid(place, "must be a mapping from names to text")
    pairs = (given or {}).items()
    return {str(key): _text(value, f"{place}.{key}") for key, value in pairs if value is not None}


def _filled(server: Server, variables: Mapping[str, str]) -> Server:
    """With `${NAME}`, `${env:NAME}` and `${NAME:-default}` replaced, as clients do."""
    faults, used = [], []

    def fill(text: str, own: Mapping[str, str] | None = None) -> str:
        def value(found: re.Match[str]) -> str:
            kind, name, default = found.groups()
            if kind == "input":
                faults.append(f"only its client can ask for the input {name!r}; use ${{env:NAME}} instead")
            elif variables.get(name) or (name in variables and default is None):
                used.append(variables[name])
                return variables[name]
            elif default is not None:
                used.append(default)
                return default
            elif kind or name not in (own or ()):  # some servers fill in their own arguments from `env`
                faults.append(f"its entry uses the variable {name}, which is not set")
            return found[0]

        return _VARIABLE.sub(value, text)

    server = replace(
        server,
        command=fill(server.command),
        args=tuple(fill(arg, server.env) for arg in server.args),
        env={key: fill(text) for key, text in server.env.items()},
        cwd=fill(server.cwd),
        url=fill(server.url),
        headers={key: fill(text) for key, text in server.headers.items()},
    )
    if server.transport != "stdio" and not re.match(r"https?://[^/\s]", server.url, re.IGNORECASE):
        faults.append("its URL does not start with http:// or https:// and a host")
    if not all(text.isascii() and text.isprintable() for pair in server.headers.items() for text in pair):
        faults.append("one of its headers is not a single line of ASCII text")
    return replace(server, fault=faults[0] if faults else "", variables=tuple(used))
