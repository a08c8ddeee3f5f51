"""How the hook reaches `admit`: on a database through the resolver, or on a server with one bare request."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ...client.server import NoSuchRouteError, PolicyServer, is_server
from ...client.waiting import new_key
from .clients import Json

Admit = Callable[[Json], Any]  # from a request's JSON to its answer's

# All that a server from before `admit` takes. It judges a path by its name alone.
_EARLIER_KEYS = ("profile", "source", "tool", "arguments", "base", "cwd", "run")


@contextmanager
def connect(target: str | None, seconds: float, record: bool) -> Iterator[Admit]:
    """For one call. `target` is what `--db` gave, if anything. Leaving it writes the activity."""
    # Other commands fall back on a file in the current folder, but here that folder is the agent's own.
    target = os.environ.get("TOOLPOLICY_DB") if target is None else target
    if not target:
        raise ValueError("it has no database; set TOOLPOLICY_DB in the client's environment, or give it --db")
    if is_server(target):
        yield partial(_admit_at, PolicyServer(target, None), seconds, record, new_key())
        return
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # or it would search every installed package for them
    from ...client.resolver import ToolPolicyResolver  # slow to import, and not needed for a server

    with ToolPolicyResolver(target, timeout=seconds, record=record, caller="hook") as resolver:
        yield lambda call: resolver.admit(**call).to_dict()


def _admit_at(server: PolicyServer, seconds: float, record: bool, key: str, call: Json) -> Any:
    from ...client.once import ask_once  # `http.client` is slow to import, and not needed for a database

    try:
        return ask_once(server, "admit", {"record": record} | call, seconds, key)
    except NoSuchRouteError:
        is_recorded = record and not (call.get("dry_run") or call.get("withheld"))
        asked = {name: call[name] for name in _EARLIER_KEYS}
        return ask_once(server, "check", asked | {"record": is_recorded}, seconds, key)
