"""What `admit` costs: with nothing to count, under a limit, and for real commands under the starter."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from statistics import median, quantiles
from time import thread_time

from sqlalchemy import create_engine, select

from tests.data import OUTSIDE
from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.adapters.hooks.clients import call_in
from toolpolicy.store.runs.tables import spending
from toolpolicy.store.sql.database import Database
from toolpolicy.store.sql.engine import url_of

from .figures import BenchmarkError, Figures, Key
from .guarded import Guarded
from .starter import HOME
from .timing import Call, in_turns

WINDOWS = (1_000, 100_000)  # the calls that a limit has counted already
RECORDED_CALLS = OUTSIDE / "traffic/coding.jsonl"


def measure(guarded: Guarded, databases: Mapping[str, Callable[[], str]], rounds: int) -> Figures:
    """Each of `databases` gives the URL of a new one that holds the guarded profile."""
    size = guarded.workload.size
    with ExitStack() as stack:
        plain = stack.enter_context(ToolPolicyResolver(databases["SQLite"]()))
        calls: dict[Key, Call] = {
            Key("admit", "SQLite", size): lambda n: plain.admit(**guarded.call(n), run="one"),
            Key("admit", "check", size): lambda n: plain.check(**guarded.call(n), run="one"),
        }
        for key, allows in calls.items():
            guarded.require_right(key, allows)
        for kind, new in databases.items():
            calls[Key("commit", kind, size)] = stack.enter_context(_bare_commit(new()))
            for window in WINDOWS:
                calls[Key("limited", kind, window)] = stack.enter_context(_limited(guarded, new(), window))
        return in_turns(calls, rounds)


@contextmanager
def _limited(guarded: Guarded, url: str, window: int) -> Iterator[Call]:
    limit = {"tools": ["*"], "max": 10**9, "per": "1d"}
    with Store(url) as store:
        store.apply({"guardrails": [{"name": "budget", "always": True, "limits": [limit]}]})
    with ToolPolicyResolver(url) as resolver:

        def admit(number: int) -> None:
            if not resolver.admit(**guarded.call(8 * number), run="one"):  # a value that passes the rule
                raise BenchmarkError("A call under the limit was refused.")

        admit(0)
        with closing(Database(url)) as database, database.writing() as connection:
            first = connection.execute(select(spending)).one()._asdict()
            rows = [first | {"number": number, "total": str(number)} for number in range(2, window + 1)]
            connection.execute(spending.insert(), rows)
        yield admit


@contextmanager
def _bare_commit(url: str) -> Iterator[Call]:
    """One row inserted and committed, on the driver's own connection, which stays open."""
    engine = create_engine(url_of(url))
    with closing(engine.raw_connection()) as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE bare (number INTEGER)")

        def commit(_: int) -> None:
            cursor.execute("INSERT INTO bare VALUES (1)")
            connection.commit()

        yield commit
    engine.dispose()


def real_commands(url: str, size: int) -> Figures:
    """The CPU time of `admit` for each recorded shell command, under the starter. None is run."""
    rows = map(json.loads, RECORDED_CALLS.read_text("utf-8").splitlines())
    times = []
    with ToolPolicyResolver(url) as resolver:
        for row in (row for row in rows if row["tool"] == "Bash"):
            event = {"tool_name": row["tool"], "tool_input": row["input"], "cwd": row["cwd"]}
            call = call_in(event, row["client"])
            start = thread_time()
            answer = resolver.admit(**call, profile=row["client"], base=row["project"], home=HOME)
            times.append(thread_time() - start)
            if any(reason.code == "unknown_tool" for reason in answer.reasons):
                raise BenchmarkError(f"The starter does not know the shell of {row['client']}.")
    return {
        Key("command", "median", size): median(times),
        Key("command", "99th percentile", size): quantiles(times, n=100)[-1],
    }
