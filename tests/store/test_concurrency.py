"""Killed writers, racing writers, readers among writes, and forks."""

import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import Engine, event

from toolpolicy import ConflictError, Store, ToolPolicyResolver

from ..properties import scaled
from .outside import FORK, PATIENCE, child, in_child, sql
from .policies import numbered, revisions, seen, tools

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def apply_and_die(url, document, statement, delay):
    """Dies `delay` seconds after a statement starts, and before the commit unless that is the statement."""
    killer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))

    @event.listens_for(Engine, "before_cursor_execute")
    def watch(connection, cursor, text, *rest):
        if text.startswith(statement) and not killer.ident:
            killer.start()
        if text == "COMMIT" != statement and killer.ident:
            killer.join()

    Store(url, create=False).apply(document, prune=True)
    killer.join()


def test_a_killed_writer_leaves_all_of_its_change_or_none(url, store, resolver, database):
    # Large enough to overflow SQLite's page cache, so that uncommitted pages reach the disk.
    documents = [numbered(100, prefix, description=prefix * 10_000) for prefix in "ab"]
    exports = []
    for document in documents:
        revision = store.apply(document, prune=True).revision
        exports.append(store.export())
    steps = [
        "DELETE FROM",
        "INSERT INTO projections",
        "INSERT INTO revision_changes",
        "UPDATE stamp",
        "COMMIT",
    ]
    chance = random.Random(1)

    for statement in steps * scaled(4):
        delay = chance.uniform(0, 0.02)
        writer = FORK.Process(target=apply_and_die, args=(url, documents[revision % 2], statement, delay))
        writer.start()
        writer.join(PATIENCE)
        assert writer.exitcode == -signal.SIGKILL

        with database.writing():  # waits for a commit that the server had already been sent
            pass
        before, revision = revision, resolver.resolve(profile="chat").revision
        assert revision in ((before, before + 1) if statement == "COMMIT" else (before,))
        with Store(url) as fresh:
            assert fresh.export() == exports[(revision - 1) % 2]
        assert [found.number for found in revisions(database, rows=range(0))] == [*range(revision, 0, -1)]
        assert sql(url, "SELECT count(*) FROM revision_changes") == [(201 + 400 * (revision - 1),)]
        assert resolver.resolve(profile="chat").warnings == ()

    store.apply(tools("last"))
    assert store.export(at=revision) == exports[(revision - 1) % 2]


def test_readers_get_a_committed_answer_no_older_than_the_last_write(store, resolver):
    last, returned, start = 25, FORK.RawValue("i", 1), FORK.Barrier(6)
    store.apply(numbered(5, "r1"))

    def read():
        start.wait(PATIENCE)
        revision, deadline = 0, time.monotonic() + PATIENCE
        while revision < last and time.monotonic() < deadline:
            floor = max(returned.value, revision)
            answer = resolver.resolve(profile="chat")
            revision = answer.revision
            assert revision >= floor
            assert answer.names == tuple(f"r{revision}_{number}" for number in range(5))
            time.sleep(0.001)
        return revision

    with ExitStack() as stack:
        results = [stack.enter_context(child(read)) for _ in range(2)]
        threads = stack.enter_context(ThreadPoolExecutor(3))
        results += [threads.submit(read).result for _ in range(3)]
        start.wait(PATIENCE)
        for revision in range(2, last + 1):
            returned.value = store.apply(numbered(5, f"r{revision}"), prune=True).revision

        assert [result() for result in results] == [last] * 5


def test_six_processes_start_at_once_on_an_empty_database(url):
    start = FORK.Barrier(6)

    def set_up(number):
        start.wait(PATIENCE)
        with Store(url) as store:
            return store.apply(tools(f"tool_{number}")).revision

    with ExitStack() as stack:
        results = [stack.enter_context(child(set_up, number)) for number in range(6)]

        assert sorted(result() for result in results) == [1, 2, 3, 4, 5, 6]


def test_threads_set_up_different_databases_at_once(tmp_path):
    def set_up(number):
        with Store(tmp_path / f"{number}.db") as store:
            return store.apply(tools("read")).revision

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(set_up, range(4))) == [1] * 4


def race(url, write):
    start = threading.Barrier(8)

    def run(number):
        with Store(url) as store:
            start.wait(PATIENCE)
            try:
                return write(store, number).revision
            except ConflictError as error:
                return str(error)

    with ThreadPoolExecutor(8) as threads:
        return list(threads.map(run, range(8)))


def test_of_eight_writers_with_if_revision_one_wins_and_the_others_are_told(url, store):
    store.apply(tools("read"))

    results = race(url, lambda own, n: own.apply(tools("read", description=f"by {n}"), if_revision=1))

    assert results.count("The change was meant for revision 1, but the store is at revision 2.") == 7
    assert store.export()["abilities"][0]["description"] == f"by {results.index(2)}"


def test_eight_writers_of_different_records_each_get_a_revision(url, store, resolver):
    results = race(url, lambda own, number: own.apply(tools(f"tool_{number}")))

    assert sorted(results) == [*range(1, 9)]
    assert len(seen(resolver)) == 8


def test_a_forked_child_uses_the_store_and_resolver_without_harming_its_parent(store, resolver):
    store.apply(tools("a"))
    assert seen(resolver) == ("a",)

    def work():
        store.apply(tools("b"))
        with store, resolver:
            return seen(resolver)

    assert in_child(work) == seen(resolver) == ("a", "b")
    assert store.apply(tools("c")).revision == 3


def test_a_fork_while_other_threads_read_and_write_gives_a_working_child(url, store, resolver):
    store.apply(tools("a"))
    stop = threading.Event()

    def repeat(action):
        while not stop.wait(0.001):
            action()

    def work(number):
        store.apply(tools(f"child_{number}"))
        return seen(resolver)

    actions = [lambda: seen(resolver), lambda: store.apply(tools("a", description=str(time.monotonic())))]
    with ThreadPoolExecutor(2) as threads:
        running = [threads.submit(repeat, action) for action in actions]
        try:
            for number in range(5):
                assert f"child_{number}" in in_child(work, number)
        finally:
            stop.set()
    assert [thread.exception() for thread in running] == [None, None]
    with ToolPolicyResolver(url) as fresh:
        assert len(seen(fresh)) == 6
