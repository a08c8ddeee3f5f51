"""The cost of one `resolve` or `check` in the caller's process, beside the peers and the floors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Protocol

from sqlalchemy import QueuePool, create_engine

from toolpolicy import ToolPolicyResolver
from toolpolicy.store.sql.database import STAMP_QUERY
from toolpolicy.store.sql.engine import url_of

from .figures import Figures, Key, require_same
from .timing import Call, in_turns
from .workload import USUAL_SIZE, Run, Workload

STALE = "SQLite, max_staleness=1"


class Peer(Protocol):
    name: str

    def visible(self, run: Run) -> list[str]: ...
    def allows(self, run: Run, tool: str) -> bool: ...


def measure(
    stores: Mapping[Workload, Mapping[str, str]], peers: Sequence[Callable[[Workload], Peer]], rounds: int
) -> Figures:
    """`stores` has, for each workload, the URL of each database that holds it."""
    calls: dict[Key, Call] = {}
    with ExitStack() as stack:
        for workload, urls in stores.items():
            for database, url in urls.items():
                resolver = stack.enter_context(ToolPolicyResolver(url))
                calls.update(_new_contexts(workload, database, resolver))
                calls.update(_stored_profiles(workload, database, resolver))
                calls[Key("stamp", database, workload.size)] = stack.enter_context(_stamp_read(url))
            resolver = stack.enter_context(ToolPolicyResolver(urls["SQLite"], max_staleness=1))
            calls.update(_stored_profiles(workload, STALE, resolver))
            for peer in (make(workload) for make in peers if workload.size == USUAL_SIZE):
                calls.update(_resolves(workload, peer.name, peer.visible))
                calls.update(_checks(workload, peer.name, peer.allows))
        return in_turns(calls, rounds)


def _resolves(
    workload: Workload, contender: str, visible: Callable[[Run], Sequence[str]]
) -> Iterator[tuple[Key, Call]]:
    def rotating(runs: list[Run]) -> Call:
        return lambda number: visible(runs[number % len(runs)])

    for shape, runs in workload.runs.items():
        key = Key(shape, contender, workload.size)
        for run in runs:
            require_same(key, visible(run), workload.visible(run))
        yield key, rotating(runs)


def _checks(
    workload: Workload, contender: str, allows: Callable[[Run, str], bool]
) -> Iterator[tuple[Key, Call]]:
    key, run = Key("check", contender, workload.size), workload.stored["narrow"]
    tools = run.allow_only
    require_same(key, (tool for tool in tools if allows(run, tool)), workload.visible(run))
    yield key, lambda number: allows(run, tools[number % len(tools)])


def _new_contexts(
    workload: Workload, contender: str, resolver: ToolPolicyResolver
) -> Iterator[tuple[Key, Call]]:
    # A mode that no tool lists changes no answer, and makes each context one that was never seen before.
    modes = map("run-{}".format, count())
    return _resolves(workload, contender, lambda run: resolver.resolve(run.context(next(modes))).names)


def _stored_profiles(
    workload: Workload, contender: str, resolver: ToolPolicyResolver
) -> Iterator[tuple[Key, Call]]:
    key, broad = Key("stored broad", contender, workload.size), workload.stored["broad"]
    require_same(key, resolver.resolve(profile=broad.name).names, workload.visible(broad))
    yield key, lambda _: resolver.resolve(profile=broad.name).names
    yield from _checks(workload, contender, lambda run, tool: resolver.check(tool, profile=run.name).allowed)


@contextmanager
def _stamp_read(url: str) -> Iterator[Call]:
    # An engine of its own, so that the floor stays where it is however the resolver comes to connect.
    engine = create_engine(
        url_of(url), poolclass=QueuePool, isolation_level="AUTOCOMMIT", pool_reset_on_return=None
    )

    def read(_: int) -> object:
        connection = engine.raw_connection()
        cursor = connection.cursor()
        cursor.execute(STAMP_QUERY)
        rows = cursor.fetchall()
        connection.close()
        return rows

    yield read
    engine.dispose()
