"""Which run an MCP request belongs to, and what is known of that run."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from mcp.server.session import ServerSession

from ..base.errors import InvalidInputError, invalid
from ..base.read_json import load_json
from ..policy.decide.request import checked_facts

Facts = Mapping[str, Any]


class RequestContext(Protocol):
    """What the MCP SDK and FastMCP both tell of a request, each in a class of its own."""

    @property
    def session(self) -> ServerSession: ...
    @property
    def request(self) -> Any: ...  # the HTTP request, if there is one
    @property
    def request_id(self) -> str | int | None: ...
    @property
    def protocol_version(self) -> str: ...


class Run(NamedTuple):
    id: str | None
    facts: Facts


def run_in_headers(context: RequestContext) -> str | None:
    """The run that an HTTP client names, or else its session. From 2026-07-28 on there are no sessions."""
    headers = context.request.headers if context.request else {}
    return headers.get("toolpolicy-run") or headers.get("mcp-session-id") or None


def facts_in_headers(context: RequestContext) -> Facts:
    """Only a header will do, since a model can write a call's arguments and perhaps its `_meta`."""
    given = context.request.headers.getlist("toolpolicy-facts") if context.request else []
    if not given:
        return {}
    try:
        if len(given) > 1:
            raise invalid("", "it is given twice")
        facts = load_json(given[0].encode("latin-1").decode())  # which undoes the server's reading
        if not isinstance(facts, dict):
            raise invalid("", "it is another kind of value")
        return checked_facts(facts)
    except (InvalidInputError, UnicodeError) as error:
        form = 'one JSON object in UTF-8, such as {"customer": "c42"}'
        raise invalid("", f"The header Toolpolicy-Facts must be {form}: {error}") from None
