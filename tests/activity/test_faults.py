"""Recording never changes, fails or waits on a decision."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from toolpolicy import DatabaseUnavailableError, ToolPolicyResolver
from toolpolicy.store.activity import buffer
from toolpolicy.store.sql import schema

from ..api.client import wait_until
from ..store.outside import FORK, PATIENCE, connect, sql

GUARDED = "guarded sandbox"
PATHS = [f"{'../' * (number % 3 == 0)}{number}" for number in range(300)]


def answers(resolver, paths=PATHS):
    return [resolver.check("workspace_read", profile=GUARDED, arguments={"path": path}) for path in paths]


def counts(url):
    [(recorded,)] = sql(url, "SELECT coalesce(sum(count), 0) FROM activity")
    [(dropped,)] = sql(url, "SELECT coalesce(sum(count), 0) FROM activity_totals WHERE outcome = 'dropped'")
    return recorded, dropped


@contextmanager
def locked(url):
    with connect(url) as holder:
        holder.execute("BEGIN IMMEDIATE" if url.startswith("sqlite") else "BEGIN; LOCK activity")
        yield
        holder.execute("ROLLBACK")


@contextmanager
def full(url):
    """Each insert fails, as it does on a full disk."""
    if url.startswith("sqlite"):
        sql(
            url,
            "CREATE TRIGGER full_ BEFORE INSERT ON activity BEGIN SELECT RAISE(ABORT, 'disk is full'); END",
        )
    else:
        sql(url, "ALTER TABLE activity ADD CONSTRAINT full_ CHECK (false) NOT VALID")
    yield
    sql(
        url,
        "DROP TRIGGER full_" if url.startswith("sqlite") else "ALTER TABLE activity DROP CONSTRAINT full_",
    )


@pytest.mark.parametrize("fault", [locked, full])
def test_answers_are_the_same_and_recorded_plus_dropped_is_asked(demo, url, resolver, fault, monkeypatch):
    monkeypatch.setattr(buffer, "MOST_BYTES", 200 * buffer.DECISION_BYTES)
    with ToolPolicyResolver(url, record=True) as recording, fault(url), ThreadPoolExecutor(3) as pool:
        assert list(pool.map(answers, [recording] * 3)) == [answers(resolver)] * 3

    recorded, dropped = counts(url)
    assert recorded + dropped == 3 * len(PATHS) and recorded and dropped


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_what_was_decided_before_the_database_went_away_is_written_when_it_is_back(
    demo, url, postgres, caplog
):
    name = url.rpartition("/")[2]
    with ToolPolicyResolver(url, record=True) as recording:
        answers(recording)
        sql(postgres.url(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        sql(
            postgres.url(),
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'",
        )
        with pytest.raises(DatabaseUnavailableError):
            answers(recording)
        wait_until(lambda: "not being recorded" in caplog.text)
        sql(postgres.url(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    assert counts(url) == (len(PATHS), 0)


def test_on_the_first_schema_it_says_once_that_it_is_not_recording(store, url, database, caplog):
    store.apply({"profiles": [{"name": "any"}]})
    with database.writing(since=None) as connection:
        schema.migrate(connection, "0001", down=True)

    with ToolPolicyResolver(url, record=True) as recording:
        for _ in range(3):
            assert recording.resolve(profile="any").revision == 1
            recording.close()  # which writes what it can, and leaves it usable
    [said] = [found.getMessage() for found in caplog.records if found.name == "toolpolicy.activity"]
    assert "not being recorded" in said and "db upgrade" in said


@pytest.mark.full
def test_a_kill_in_mid_recording_loses_at_most_the_buffer(demo, url, store):
    written = FORK.Event()

    def flood():
        recording = ToolPolicyResolver(url, record=True)
        answers(recording)
        recording.close()  # which writes what it can, and leaves it usable
        for number in range(1000):
            answers(recording, [f"{number}/{path}" for path in PATHS])
            if number == 30:
                written.set()

    process = FORK.Process(target=flood)
    process.start()
    assert written.wait(PATIENCE)
    assert store.apply({"agents": [{"name": "meanwhile"}]}).revision == 2
    os.kill(process.pid, signal.SIGKILL)
    process.join()

    assert counts(url)[0] >= len(PATHS)
    assert sql(url, "SELECT sum(count) FROM activity_totals") == [(sum(counts(url)),)]
    assert store.apply({"agents": [{"name": "after"}]}).revision == 3
