"""Postgres as it is deployed: behind a pooler, frozen, with a standby, and in another locale."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from toolpolicy import DatabaseUnavailableError, Store, ToolPolicyResolver, create_app
from toolpolicy.store.sql.database import Database

from ..postgres import free_port
from .outside import sql
from .policies import revisions, seen, tools

pytestmark = pytest.mark.parametrize("url", ["postgres"], indirect=True)


def test_no_write_is_lost_behind_pgbouncer(url, postgres):
    with (
        postgres.behind_pgbouncer(url, connections=1) as pooled,
        Store(pooled) as one,
        Store(pooled) as other,
        ToolPolicyResolver(pooled) as resolver,
    ):
        for number in range(1, 31):
            document = tools("a", description=str(number))
            document["projections"][0]["enabled"] = enabled = number % 2 == 0

            assert (one, other)[number % 3 == 0].apply(document).revision == number
            assert sql(url, "SELECT revision FROM stamp") == [(number,)]
            assert bool(resolver.check("a", profile="chat")) == enabled


@contextmanager
def frozen(url):
    """Stops the server's processes for this database. Their connections stay open."""
    others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
    processes = [pid for (pid,) in sql(url, others)]
    for pid in processes:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in processes:
            os.kill(pid, signal.SIGCONT)


def test_a_frozen_server_is_an_error_after_the_timeout_and_health_does_not_wait_for_it(url, store):
    store.apply(tools("a"))
    app = create_app(url)
    with ToolPolicyResolver(url, timeout=0.3) as resolver:
        assert seen(resolver) == ("a",) and app.test_client().get("/readyz").status_code == 200
        with frozen(url):
            with pytest.raises(DatabaseUnavailableError, match=r"did not answer within 0\.3 s"):
                seen(resolver)
            assert app.test_client().get("/healthz").status_code == 200
        assert seen(resolver) == ("a",)
    app.extensions["toolpolicy"].database.close()


def test_a_server_that_accepts_and_never_speaks_is_an_error_for_every_thread(url):
    with socket.create_server(("127.0.0.1", 0)) as mute, ThreadPoolExecutor(4) as pool:
        resolver = ToolPolicyResolver(f"postgresql://u@127.0.0.1:{mute.getsockname()[1]}/d", timeout=1)
        errors = [asked.exception(30) for asked in [pool.submit(seen, resolver) for _ in range(4)]]

    assert {type(error) for error in errors} == {DatabaseUnavailableError}


def test_a_url_with_several_hosts_uses_the_one_that_answers(url, store):
    store.apply(tools("a"))

    with ToolPolicyResolver(url.replace("@", f"@127.0.0.1:{free_port()},")) as resolver:
        assert seen(resolver) == ("a",)


def test_history_finds_names_with_an_i_in_a_turkish_locale(url, postgres):
    sql(url, "CREATE DATABASE turkish TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'tr-TR'")
    turkish = postgres.url("turkish")
    assert sql(turkish, "SELECT lower('I')") == [("\N{LATIN SMALL LETTER DOTLESS I}",)]
    with Store(turkish) as store:
        store.apply(tools("List_Issues"))
        store.apply({"profiles": [{"name": "chat", "context": {"modes": ["system"]}}]})

    database = Database(turkish)
    assert [found.number for found in revisions(database, tool="list_issues")] == [2, 1]
    assert [found.number for found in revisions(database, name="LIST_ISSUES")] == [1]
    database.close()
    postgres.drop_database(turkish)
