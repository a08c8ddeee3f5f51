"""A database that is away, locked, read-only, full, corrupt or restored."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from toolpolicy import DatabaseUnavailableError, Store, ToolPolicyResolver
from toolpolicy.base.errors import NotWritableError, UpgradeNeededError
from toolpolicy.store.sql.database import Database

from ..postgres import Postgres
from .outside import FORK, PATIENCE, child, connect, in_child, path_of, sql
from .policies import CHAT, numbered, seen, tools

on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)


def assert_fails_closed(resolver, cause):
    for ask in (
        lambda: resolver.resolve(profile="chat"),
        lambda: resolver.resolve(CHAT),
        lambda: resolver.check("a", profile="chat"),
        lambda: resolver.explain(profile="chat", at=1),
    ):
        with pytest.raises(DatabaseUnavailableError, match=cause):
            ask()


@pytest.fixture
def running(store, resolver):
    """A resolver that has an answer in its cache."""
    store.apply(tools("a"))
    assert seen(resolver) == ("a",)
    return resolver


@on_sqlite
def test_a_removed_file_is_an_error_until_it_is_put_back(url, store, running, tmp_path):
    file = Path(path_of(url))
    away = file.rename(tmp_path / "away")

    assert_fails_closed(running, "does not exist")
    with pytest.raises(DatabaseUnavailableError, match="does not exist"):
        store.apply(tools("b"))
    assert not file.exists()

    away.rename(file)
    assert seen(running) == ("a",)
    assert store.apply(tools("b")).revision == 2


@pytest.mark.usefixtures("postgres")  # for its skip
def test_a_stopped_postgres_is_an_error_until_it_is_started_again():
    with Postgres() as server, Store(server.url()) as store, ToolPolicyResolver(server.url()) as resolver:
        store.apply(tools("a"))
        with ToolPolicyResolver(server.url()) as idle:
            assert seen(resolver) == seen(idle) == ("a",)

            server.stop()
            assert_fails_closed(resolver, "cannot be used: connection")
            server.start()

            # These two made no call meanwhile, so they still hold dead connections.
            assert store.apply(tools("b")).revision == 2
            assert seen(idle) == seen(resolver) == ("a", "b")


def test_a_writer_gives_up_on_a_held_lock_while_readers_carry_on(url, database, running, monkeypatch):
    monkeypatch.setattr("toolpolicy.store.sql.database.LOCK_TIMEOUT", 0.2)
    with Store(url) as impatient:
        with database.writing():
            with pytest.raises(DatabaseUnavailableError, match=r"database is locked|lock timeout"):
                impatient.apply(tools("b"))
            assert seen(running) == ("a",)

        assert impatient.apply(tools("c")).revision == 2
    assert seen(running) == ("a", "c")


def test_a_file_locked_against_readers_is_an_error(sqlite_url):
    with Store(sqlite_url) as store:
        store.apply(tools("a"))
    with ToolPolicyResolver(f"{sqlite_url}?timeout=0.05") as resolver:
        with connect(sqlite_url) as connection:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            assert_fails_closed(resolver, "database is locked")
        assert seen(resolver) == ("a",)


def test_a_read_only_file_resolves_and_refuses_writes():
    def as_an_ordinary_user(file):
        if os.geteuid() == 0:  # root may write to anything
            os.setuid(65534)
        assert seen(ToolPolicyResolver(file)) == ("a",)
        Store(file).apply(tools("b"))

    with tempfile.TemporaryDirectory() as folder:  # only its owner can enter pytest's own
        file = Path(folder) / "policy.db"
        with Store(file) as store:
            store.apply(tools("a"))
        content = file.read_bytes()
        file.chmod(0o444)
        if os.geteuid() == 0:
            os.chown(folder, 65534, -1)

        with pytest.raises(NotWritableError, match="readonly database; check the modes"):
            in_child(as_an_ordinary_user, file)
        assert file.read_bytes() == content


@on_postgres
@pytest.mark.parametrize("setting", ["default_transaction_read_only%3Don", "role%3Dpg_read_all_data"])
def test_a_read_only_session_or_role_resolves_and_is_not_writable(url, running, setting):
    with Store(f"{url}?options=-c{setting}") as store:
        assert store.export()["projections"]
        with pytest.raises(NotWritableError, match=r"read-only transaction|permission denied"):
            store.apply(tools("b"))


def test_only_a_missing_stamp_table_asks_for_an_upgrade(url, database):
    with pytest.raises(DatabaseUnavailableError, match="absent") as raised:
        database.stamp_and_row("SELECT 1 FROM absent")
    assert not isinstance(raised.value, NotWritableError)

    sql(url, "DROP TABLE stamp")

    for read in (database.stamp, lambda: database.stamp_and_row("SELECT 1"), database.reading().__enter__):
        with pytest.raises(UpgradeNeededError, match="it has no toolpolicy tables"):
            read()


@on_sqlite
def test_a_write_that_runs_out_of_room_loses_nothing(url, store, running):
    def with_little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
        store.apply(numbered(100, description="x" * 20_000))

    with pytest.raises(DatabaseUnavailableError, match="disk"):
        in_child(with_little_room)

    assert seen(running) == ("a",)
    assert sql(url, "PRAGMA integrity_check") == [("ok",)]
    assert store.apply(tools("b")).revision == 2


def copy(source, target):
    """By another process: closing a file would drop the locks that this one holds on it."""
    subprocess.run(["cp", source, target], check=True)


@on_sqlite
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"This is not a database.\n" * 100,
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096] + b"\xff" * (len(content) - 4096),
        lambda content: content.replace(b"CREATE TABLE stamp", b"CREATE \xff\xfe\xff\xfe\xff stamp"),
    ],
    ids=["text", "cut short", "pages overwritten", "schema overwritten"],
)
def test_a_corrupt_file_is_an_error_and_is_left_as_it_is(url, running, damage, tmp_path):
    file, good, bad = Path(path_of(url)), tmp_path / "good", tmp_path / "bad"
    copy(file, good)
    bad.write_bytes(damage(good.read_bytes()))
    copy(bad, file)

    assert_fails_closed(running, "not a database|malformed")
    with pytest.raises(DatabaseUnavailableError, match=r"not a database|malformed"):
        Store(url)
    assert file.read_bytes() == bad.read_bytes()

    copy(good, file)
    assert seen(running) == ("a",)


def test_a_missing_stamp_is_an_error_for_readers_and_writers(url, store, running):
    sql(url, "DELETE FROM stamp")

    assert_fails_closed(running, "restore it from a backup")
    with pytest.raises(DatabaseUnavailableError, match="restore it from a backup"):
        store.apply(tools("b"))


def by_backup_api(source, target):
    with connect(f"sqlite:///{source}") as reading, connect(f"sqlite:///{target}") as writing:
        reading.backup(writing)


@on_sqlite
@pytest.mark.parametrize("restore", [shutil.move, copy, by_backup_api])
def test_a_restored_file_replaces_the_cached_policy(url, store, running, restore, tmp_path):
    by_backup_api(path_of(url), tmp_path / "backup")
    store.apply(tools("b"))
    store.apply(tools("c"))
    assert running.resolve(profile="chat", at=2).names == ("a", "b")

    restore(tmp_path / "backup", path_of(url))

    assert seen(running) == ("a",)
    assert [store.apply(tools(name)).revision for name in "xy"] == [2, 3]
    assert seen(running) == ("a", "x", "y")
    assert running.resolve(profile="chat", at=2).names == ("a", "x")
    assert sql(url, "PRAGMA integrity_check") == [("ok",)]


@contextmanager
def idle_resolver_elsewhere(url):
    """A process that holds the database open. Gives a function that makes it answer once more."""
    turn = FORK.Barrier(2)

    def run():
        resolver = ToolPolicyResolver(url)
        seen(resolver)
        turn.wait(PATIENCE)
        turn.wait(PATIENCE)
        return seen(resolver)

    def ask():
        turn.wait(PATIENCE)
        return result()

    with child(run) as result:
        turn.wait(PATIENCE)
        yield ask


@on_sqlite
@pytest.mark.parametrize("restore", [shutil.move, copy, by_backup_api])
def test_a_larger_backup_with_the_same_revision_reaches_every_process(
    url, store, resolver, restore, tmp_path
):
    with Store(tmp_path / "backup") as other:
        other.apply(tools("a"))
        other.apply(tools("z", description="z" * 100_000))
    store.apply(tools("a"))

    with idle_resolver_elsewhere(url) as ask_elsewhere:
        store.apply(tools("b"))
        assert seen(resolver) == ("a", "b")
        restore(tmp_path / "backup", path_of(url))

        # SQLite may refuse a file that was swapped in, until the other process has let go of the old one.
        with suppress(*([] if restore is by_backup_api else [DatabaseUnavailableError])):
            assert seen(resolver) == ("a", "z")
        assert ask_elsewhere() == seen(resolver) == ("a", "z")


@on_postgres
def test_pg_restore_replaces_the_cached_policy(url, postgres, store, running):
    postgres.run("pg_dump", "--format", "custom", "--file", "backup.dump", url)
    store.apply(tools("b"))
    for _ in range(10):  # enough for the driver to prepare its statement
        assert seen(running) == ("a", "b")

    postgres.run(
        "pg_restore", "--clean", "--if-exists", "--single-transaction", "--dbname", url, "backup.dump"
    )

    assert seen(running) == ("a",)
    assert store.apply(tools("x")).revision == 2
    sql(url, "UPDATE projections SET enabled = false WHERE name = 'a'")
    assert seen(running) == ("x",)


def test_a_failure_inside_a_transaction_undoes_it_and_frees_the_lock(url, store, running):
    database = Database(url)
    with pytest.raises(KeyboardInterrupt), database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM projections")
        raise KeyboardInterrupt

    assert store.apply(tools("b")).revision == 2
    assert seen(running) == ("a", "b")
    database.close()


@on_postgres
def test_a_reader_gives_up_on_a_locked_postgres_table_and_recovers(demo, database, resolver):
    before = resolver.resolve(profile="admin chat").names
    with database.writing() as connection:
        connection.exec_driver_sql("LOCK TABLE stamp")
        with pytest.raises(DatabaseUnavailableError, match="lock timeout"):
            resolver.resolve(profile="admin chat")
    assert resolver.resolve(profile="admin chat").names == before
