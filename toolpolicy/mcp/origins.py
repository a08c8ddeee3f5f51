"""Which web pages' scripts may use the HTTP gateway, and the CORS headers that let them.

Starlette's middleware would pass on a request from any other origin, which MCP says must be refused.
"""

from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import Message, Send


def is_trusted(origin: str, named: Collection[str]) -> bool:
    """Pages on loopback always are. The Host header proves nothing, since DNS can be rebound."""
    if any(origin.lower() == one.lower().rstrip("/") for one in named):
        return True
    with suppress(ValueError):
        return urlsplit(origin).hostname in ("localhost", "127.0.0.1", "::1")
    return False


def preflight(asked: Headers) -> Response:
    """A browser asks this before it sends a page's request, and never with the token.

    Any header is allowed, since a tool's schema can name its own (`Mcp-Param-...`).
    """
    allowed = {
        "Access-Control-Allow-Methods": "GET, POST, DELETE",
        "Access-Control-Allow-Headers": asked.get("access-control-request-headers", ""),
        "Access-Control-Allow-Private-Network": "true",  # the page may be public, and the gateway not
        "Access-Control-Max-Age": "600",
    }
    return Response(status_code=204, headers=allowed)


def readable_by(origin: str, send: Send) -> Send:
    """Without these headers a browser keeps a reply, a refusal too, from the page's script."""

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(raw=list(message.get("headers", ())))
            headers["Access-Control-Allow-Origin"] = origin
            headers["Access-Control-Expose-Headers"] = (
                "Mcp-Session-Id, Mcp-Protocol-Version, WWW-Authenticate"
            )
            headers.add_vary_header("Origin")
            message = {**message, "headers": headers.raw}
        await send(message)

    return sending
