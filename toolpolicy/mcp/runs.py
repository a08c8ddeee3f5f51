"""Which run an MCP request belongs to."""

from typing import Any

from mcp.server import ServerRequestContext


def run_in_headers(context: ServerRequestContext[Any]) -> str | None:
    """The run that an HTTP client names, or else its session. From 2026-07-28 on there are no sessions."""
    headers = context.request.headers if context.request else {}
    return headers.get("toolpolicy-run") or headers.get("mcp-session-id") or None
