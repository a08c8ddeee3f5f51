"""A server, and the servers of one file, whichever client wrote it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...base.errors import InvalidInputError, invalid, no_such
from ...base.words import quoted, slug
from .filters import ToolFilter

_SHORTEST_SECRET = 4


@dataclass(frozen=True, repr=False)
class ServerConfig:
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
    filters: tuple[ToolFilter, ...] = ()

    def __repr__(self) -> str:
        return f"ServerConfig({self.source!r})"

    def allows(self, tool: str) -> bool:
        """Whether the client's file lets this tool through. `tool` is the server's own name for it."""
        return all(one.allows(tool) for one in self.filters)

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
    servers: list[ServerConfig] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # a source, and why
    notes: list[str] = field(default_factory=list)  # what the file says, and toolpolicy does not follow

    def only(self, name: str) -> "ServerList":
        source = slug(name)
        if chosen := [server for server in self.servers if server.source == source]:
            return ServerList(chosen, notes=self.notes)
        if source in self.skipped:
            raise invalid("", f"the server {quoted(name)} is skipped: {self.skipped[source]}")
        raise InvalidInputError(no_such("server", name, [server.source for server in self.servers]))
