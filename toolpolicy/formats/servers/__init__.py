"""An MCP client's list of servers. Its values may be secrets, so no message here quotes one."""

from .lists import has_servers, read_servers
from .server import Server, ServerList

__all__ = ["Server", "ServerList", "has_servers", "read_servers"]
