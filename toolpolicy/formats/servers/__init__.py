"""An MCP client's list of servers. Its values may be secrets, so no message here quotes one."""

from .lists import has_servers, read_servers
from .server import ServerConfig, ServerList

__all__ = ["ServerConfig", "ServerList", "has_servers", "read_servers"]
