"""The messages to and from one server, with two faults of the SDK put right.

It would wait for ever on a reply that it cannot parse, and send a cancellation that some servers die of.
"""

import json
import re
from contextlib import suppress
from typing import Any, Self

from mcp import types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

# A reply's own id, in JSON that does not parse: before any nested object, or after the last.
_ID = re.compile(r'^\s*\{[^{]*?"id"\s*:\s*(\d+)|"id"\s*:\s*(\d+)[^}]*\}\s*$')


class Wire:
    """Stands in for the stream that requests are written to, and so knows which await an answer."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._waiting: dict[str, types.JSONRPCRequest] = {}

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        if isinstance(message, types.JSONRPCRequest):
            self._waiting[str(message.id)] = message
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            request = self._waiting.pop(str((message.params or {}).get("requestId")), None)
            if request and request.method == "tools/list":
                return  # a server on the Python SDK 1.x dies of it
        await self._stream.send(item)

    def received(self, item: SessionMessage | Exception) -> SessionMessage | Exception:
        """A reply that cannot be parsed becomes an error for its request, which would otherwise never end."""
        if isinstance(item, SessionMessage):
            if not isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                return item
            if self._waiting.pop(str(item.message.id), None) or item.message.id is not None:
                return item
        calls = [key for key, request in self._waiting.items() if request.method == "tools/call"]
        # An error with no id can only be about the call, when there is just one.
        only_call = calls[0] if len(calls) == 1 else None
        key = _id_in(item) if isinstance(item, Exception) else only_call
        if (request := self._waiting.pop(str(key), None)) is None:
            return item
        error = types.ErrorData(code=types.PARSE_ERROR, message="The reply is not valid JSON-RPC.")
        return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=request.id, error=error))

    async def aclose(self) -> None:
        await self._stream.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()


def _id_in(error: Exception) -> object:
    """The id of the reply that could not be read, from the input that the error quotes."""
    for given in (found["input"] for found in error.errors()) if isinstance(error, ValidationError) else ():
        if isinstance(given, str) and '"jsonrpc"' in given:
            with suppress(ValueError, RecursionError):
                given = json.loads(given, strict=False)
            if isinstance(given, str) and (found := _ID.search(given[:200] + given[200:][-200:])):
                return found[1] or found[2]
        if isinstance(given, dict) and "id" in given and "method" not in given:
            return given["id"]
    return None
