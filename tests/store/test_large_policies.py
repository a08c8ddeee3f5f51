"""What keeps a large policy cheap, and leaves no trace."""

import gc
import threading

import pytest

from toolpolicy import InvalidInputError, Store
from toolpolicy.store.collector import collector_paused

from .outside import connect, in_child, sql
from .policies import seen, tools


def test_a_large_write_leaves_postgres_readers_one_page_of_stamp_to_read(postgres):
    url = postgres.new_database()
    with Store(url) as store:
        store.apply(tools(*(f"tool_{number}" for number in range(300))))
    assert sql(url, "SELECT pg_relation_size('stamp') = current_setting('block_size')::int") == [(True,)]


def test_each_transaction_by_hand_on_one_connection_takes_effect(url, store, resolver):
    store.apply(tools("a", "b", "c"))
    with connect(url) as connection:
        connection.execute("DELETE FROM projections WHERE name = 'a'")
        assert seen(resolver) == ("b", "c")
        for statement in ("BEGIN", "SAVEPOINT s", "DELETE FROM projections", "ROLLBACK TO s"):
            connection.execute(statement)
        connection.execute("DELETE FROM projections WHERE name = 'b'")
        connection.execute("COMMIT")
        assert seen(resolver) == ("c",)


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_the_program_had_it(store, resolver, enabled):
    gc.enable() if enabled else gc.disable()
    try:
        store.apply(tools("a"))
        store.export()
        seen(resolver)
        with pytest.raises(InvalidInputError):
            store.apply({"projections": [{"name": "b", "ability": "no/such"}]})
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


def test_a_child_that_is_forked_during_a_pause_collects_its_garbage():
    paused, forked = threading.Event(), threading.Event()

    def pause():
        with collector_paused():
            paused.set()
            forked.wait()

    thread = threading.Thread(target=pause)
    thread.start()
    paused.wait()
    try:
        assert in_child(gc.isenabled)
    finally:
        forked.set()
        thread.join()
