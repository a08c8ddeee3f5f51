"""Calls that meet `db upgrade` on Postgres, where it locks tables and changes what statements return."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import event

from toolpolicy import ToolPolicyResolver
from toolpolicy.service.authenticate import by_token
from toolpolicy.service.service import Service
from toolpolicy.store.accounts.tokens import hash_of
from toolpolicy.store.sql import schema

from ..api.client import wait_until
from ..store.dumping import restore
from ..store.outside import connect, sql

ADD_TOKEN = f"INSERT INTO tokens (name, secret_hash, created_at) VALUES ('bot', '{hash_of('tp_x')}', now())"
WAITING = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
)


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
@pytest.mark.parametrize("version", ["0001", "0003"])
def test_a_call_waits_for_the_upgrade_and_neither_is_ended_as_a_deadlock(url, version):
    restore(url, version)
    sql(url, ADD_TOKEN)
    [(profile,)] = sql(url, "SELECT min(name) FROM profiles")
    patient = f"{url}?options=-clock_timeout%3D60s"  # this test makes the upgrade slow

    def load_the_policy():
        with ToolPolicyResolver(patient, timeout=60) as resolver:
            return resolver.resolve(profile=profile).names

    def check_a_token():
        return by_token(server, "Bearer tp_x", is_use=False).name

    with (
        closing(Service(url)) as upgrader,
        closing(Service(patient, timeout=60)) as server,
        connect(url) as observer,
        ThreadPoolExecutor(2) as threads,
    ):
        expected = {ask: ask() for ask in (load_the_policy, check_a_token)}
        calls = {ask: [threads.submit(ask)] for ask in expected}

        def each_is_done_or_waiting():
            return (
                sum(not made[-1].done() for made in calls.values()) == observer.execute(WAITING).fetchone()[0]
            )

        @event.listens_for(upgrader.database.engine, "after_cursor_execute")
        def call_again(connection, cursor, statement, *rest):
            if statement.startswith(("LOCK", "ALTER")):
                for ask, made in calls.items():
                    if made[-1].done():
                        made.append(threads.submit(ask))
                wait_until(each_is_done_or_waiting)

        schema.upgrade(upgrader.database)

        for ask, made in calls.items():
            assert {call.result() for call in made} == {expected[ask]} == {ask()}


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
@pytest.mark.parametrize("version", ["0001", "0003"])
def test_the_statement_that_a_busy_server_has_prepared_for_tokens_outlives_the_upgrade(url, version, cli):
    restore(url, version)
    sql(url, ADD_TOKEN)
    with closing(Service(url)) as server:
        with server.database.reading(), server.database.reading():
            pass  # its pool now has two connections, which it uses in turn

        def check_often():
            return {by_token(server, "Bearer tp_x", is_use=False).name for _ in range(20)}

        assert check_often() == {"bot"}
        assert cli("db", "upgrade").exit_code == 0
        assert check_often() == {"bot"}
