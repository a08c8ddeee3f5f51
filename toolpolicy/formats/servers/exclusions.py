"""The ways in which a client's file leaves out a whole server."""

from collections.abc import Sequence

from ...base.errors import invalid
from ...base.shapes import Json
from .values import at, matches, names, text, text_list

ALLOWED_SERVERS = ("mcp.allowed", "allowMCPServers", "allowedMcpServers")
EXCLUDED_SERVERS = (
    "mcp.excluded",
    "excludeMCPServers",
    "deniedMcpServers",
    "disabledMcpServers",
    "disabledMcpjsonServers",
    "disabledServers",
)
# Settings that leave out every server, each with the values that do so.
_SWITCHES = {
    "chat.mcp.access": ("none", "registry"),
    "chat.mcp.enabled": (False,),
    "admin.mcp.enabled": (False,),
}


def exclusion(data: Json, name: str, command: Sequence[str], url: str) -> str | None:
    """Why the file's own lists of servers leave this one out, if they do."""

    def lists(path: str, *, any_case: bool) -> bool:
        given = at(data, path)
        for index, entry in enumerate(given if isinstance(given, list) else names(given, path)):
            place = f"{path}[{index}]"
            match entry:
                case {"serverCommand": words}:
                    found = text_list(words, place) == tuple(command)
                case {"serverUrl": pattern}:
                    found = bool(url) and matches(url, text(pattern, place), any_case=any_case)
                case {"serverName": pattern} | (str() as pattern):
                    found = matches(name, text(pattern, place).strip(), any_case=any_case)
                case _:
                    raise invalid(
                        place, "must be a name, or have `serverName`, `serverCommand` or `serverUrl`"
                    )
            if found:
                return True
        return False

    for path, values in _SWITCHES.items():
        if at(data, path) in values:
            return f"`{path}` switches it off"
    for path in EXCLUDED_SERVERS:
        if lists(path, any_case=True):
            return f"it is in `{path}`"
    for path in ALLOWED_SERVERS:
        if at(data, path) is not None and not lists(path, any_case=False):
            return f"it is not in `{path}`"
    return None
