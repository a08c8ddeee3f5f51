"""100 calls race for a limit of 20, through real servers and processes."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from toolpolicy import ToolPolicyError, ToolPolicyResolver

from ..api.client import new_token, sqlite_only
from ..server import Server, losing_first_replies
from ..store.outside import sql
from .remembering import policy

on_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)
EXACTLY_20 = {"admitted": 20, "limit_reached": 80}


@pytest.fixture(autouse=True)
def budgets(store):
    """The second has room to spare, so it shows whether a refused call spent anything."""
    calls = {"tools": ["refund"], "max": 20, "per": "1h"}
    money = {"tools": ["refund"], "sum": "amount", "max": 1000, "per": "1d"}
    store.apply(policy({"limits": [calls]}, {"limits": [money]}))


def refund(resolver):
    try:
        answer = resolver.admit("refund", profile="support", arguments={"amount": 0.1})
    except ToolPolicyError:
        return "error"
    return "admitted" if answer else answer.reasons[0].code


def race(url, addresses, after_each=lambda outcome: None):
    def call(resolver):
        outcome = refund(resolver)
        after_each(outcome)
        return outcome

    token = new_token(url, "app")
    with ExitStack() as stack, ThreadPoolExecutor(25) as threads:
        clients = [stack.enter_context(ToolPolicyResolver(one, token=token, timeout=60)) for one in addresses]
        return Counter(threads.map(call, clients * (100 // len(clients))))


def spent(url):
    """The calls and the money, as the two limits have them."""
    return [total for (total,) in sql(url, "SELECT total FROM spending WHERE number >= 20 ORDER BY amount")]


@on_postgres
def test_two_servers_admit_exactly_20(url):
    with Server(url, "--workers", "2") as one, Server(url) as two:
        assert race(url, [one.address, two.address]) == EXACTLY_20
    assert spent(url) == ["20", "2"]


@on_postgres
def test_two_servers_behind_pgbouncer_admit_exactly_20(url, postgres):
    with (
        postgres.behind_pgbouncer(url, connections=3) as pooled,
        Server(pooled) as one,
        Server(pooled) as two,
    ):
        assert race(url, [one.address, two.address]) == EXACTLY_20
    assert spent(url) == ["20", "2"]


@pytest.mark.full
def test_when_every_first_reply_is_lost_exactly_20_are_admitted(url):
    with Server(url) as server, losing_first_replies(server.port) as proxy:
        assert race(url, [proxy]) == EXACTLY_20
    assert spent(url) == ["20", "2"]


@pytest.mark.full
def test_with_a_server_killed_in_the_race_no_more_than_20_are_admitted(url):
    admitted = iter(range(1, 101))

    def kill_at_the_fifth(outcome):
        if outcome == "admitted" and next(admitted) == 5:
            doomed.kill()

    with Server(url) as doomed, Server(url) as other:
        outcomes = race(url, [doomed.address, other.address], kill_at_the_fifth)

    assert 5 <= outcomes["admitted"] <= 20 and outcomes["error"] and outcomes["limit_reached"]
    assert spent(url) == ["20", "2"]


def refunds_in_a_process(url, start):
    with ToolPolicyResolver(url) as resolver, ThreadPoolExecutor(5) as threads:
        resolver.resolve(profile="support")
        start.wait(60)
        return Counter(threads.map(refund, [resolver] * 25))


@sqlite_only
@pytest.mark.full
def test_four_processes_on_sqlite_admit_exactly_20(url):
    spawning = multiprocessing.get_context("spawn")
    with spawning.Manager() as manager, ProcessPoolExecutor(4, spawning) as processes:
        outcomes = list(processes.map(refunds_in_a_process, [url] * 4, [manager.Barrier(4)] * 4))

    assert sum(outcomes, Counter()) == EXACTLY_20
    assert spent(url) == ["20", "2"]


def test_threads_admit_exactly_20(url, resolver):
    with ThreadPoolExecutor(10) as threads:
        assert Counter(threads.map(refund, [resolver] * 100)) == EXACTLY_20
    assert spent(url) == ["20", "2"]
