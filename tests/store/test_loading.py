"""Each change is loaded once, and slow work on a change holds up nobody else."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from toolpolicy import DatabaseUnavailableError, Store
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.model import catalog
from toolpolicy.store import rows
from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader
from toolpolicy.store.write import WriteOptions, write

from ..policy.policies import applied, policy_of
from .outside import PATIENCE, connect, in_child, sql
from .policies import CHAT, numbered, seen, tools


def counting(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **more: calls.append(1) or real(*given, **more))
    return calls


def test_an_invalid_row_is_read_once_however_often_it_is_asked_about(url, store, resolver, monkeypatch):
    store.apply(tools("a"))
    sql(url, "UPDATE projections SET modes = '[]'")
    loads = counting(monkeypatch, rows, "load_policy")

    for _ in range(5):
        with pytest.raises(DatabaseUnavailableError, match="needs at least one mode"):
            seen(resolver)
    assert len(loads) == 1


def test_sixteen_threads_that_ask_after_a_write_compile_the_catalog_once(store, resolver, monkeypatch):
    store.apply(numbered(1000))
    compiled, start = counting(monkeypatch, catalog.Catalog, "__init__"), threading.Barrier(16)

    with ThreadPoolExecutor(16) as pool:
        counts = set(pool.map(lambda _: (start.wait(), len(seen(resolver)))[1], range(16)))
    assert (counts, len(compiled)) == ({1000}, 1)


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_a_fork_while_a_store_waits_for_the_lock_stalls_no_resolver(url, store, resolver):
    store.apply(tools("a"))
    with ThreadPoolExecutor(1) as pool, connect(url) as holder:
        holder.execute("BEGIN IMMEDIATE")
        waiting = pool.submit(store.apply, tools("b"))

        assert [in_child(lambda: "forked") for _ in range(5)] == ["forked"] * 5
        assert seen(resolver) == ("a",) and not waiting.done()
        holder.execute("ROLLBACK")
        assert waiting.result(PATIENCE).revision == 2


def test_a_token_is_revoked_while_a_large_change_is_being_worked_out(url, database):
    secret = tokens.create(Reader(database), "leaked")

    def edit(draft):
        with Store(url) as other:
            tokens.revoke(other._service.database, "leaked")

    write(Reader(database), edit, WriteOptions())
    assert tokens.authenticate(database, secret) is None


def test_new_descriptions_are_not_compared_tool_by_tool_for_each_profile(monkeypatch):
    profiles = {"profiles": [{"name": f"p{number}", "context": CHAT} for number in range(20)]}
    before = policy_of(numbered(200) | profiles)
    looks = counting(monkeypatch, Decision, "verdict")

    plan = applied(before, {"abilities": numbered(200, description="New.")["abilities"]})
    assert ([len(effect.redefined) for effect in plan.impact], looks) == ([200] * 20, [])
