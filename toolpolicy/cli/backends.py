"""Where a command does its work: on a database, or on a server. A command does not know which."""

import getpass
import json
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlencode

import click

from ..client.backend import Backend, open_backend
from ..client.resolver import ToolPolicyResolver
from ..client.server import PolicyServer, is_server
from ..client.transport import ServerConnections
from ..service.caller import Caller
from ..service.operations import OPERATIONS
from .options import database_target, open_service
from .output import say

C = TypeVar("C", ServerConnections, ToolPolicyResolver, Backend)

SERVER_TIMEOUT = 120  # seconds; a large change takes a while


def open_resolver(**settings: Any) -> ToolPolicyResolver:
    return _opened(partial(ToolPolicyResolver, database_target(), **settings))


def open_runtime_backend(caller: str, *, record: bool) -> Backend:
    return _opened(partial(open_backend, database_target(), caller=caller, record=record))


def operate(name: str, /, **arguments: Any) -> Any:
    """Run one of the `OPERATIONS`, and return its JSON."""
    operation, target = OPERATIONS[name], database_target()
    given = {key: value for key, value in arguments.items() if value is not None}
    if not is_server(target):
        return operation.run(open_service(), owner(), given)
    server = _opened(lambda: ServerConnections(PolicyServer(target, None), SERVER_TIMEOUT))
    if operation.method == "GET":
        operation.request.parse(given)  # text that is not valid may have no place in a URL
        return server.send(f"{name}?{urlencode(given)}")
    return server.send(name, json.dumps(given).encode(), repeatable=False)


def _opened(make: Callable[[], C]) -> C:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        connected = make()
    for warning in caught:
        say(f"Warning: {warning.message}", fg="yellow")
    click.get_current_context().call_on_close(connected.close)
    return connected


def owner() -> Caller:
    """Whoever runs a command on the database itself."""
    try:
        return Caller(getpass.getuser(), "owner")
    except (KeyError, OSError):  # a container's user may have no name
        return Caller("unknown", "owner")
