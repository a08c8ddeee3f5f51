"""What keeps a large policy cheap, and leaves no trace."""

import gc
import sys

from toolpolicy import Store

from .outside import connect, sql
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


def test_the_hosts_cycle_collector_is_never_paused(url, store, resolver):
    states = set()
    sys.setprofile(lambda *_: states.add(gc.isenabled()))
    try:
        store.apply(tools("a"))
        store.export()
        seen(resolver)
    finally:
        sys.setprofile(None)

    assert states == {True}
