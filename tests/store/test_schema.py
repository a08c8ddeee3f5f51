"""Setting up, migrating, and meeting a schema that is not this release's."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import event, inspect

from toolpolicy import DatabaseUnavailableError, Store
from toolpolicy.store.accounts import signins, tokens, users
from toolpolicy.store.sql import schema
from toolpolicy.store.sql.columns import metadata
from toolpolicy.store.sql.database import Database
from toolpolicy.store.sql.versions import FIRST_VERSION, SCHEMA_VERSION

from ..data import ROOT
from .dumping import DUMPS, restore
from .outside import FORK, PATIENCE, path_of, sql
from .policies import revisions, seen, tools


@pytest.fixture
def bare(url):
    """The database, not set up."""
    database = Database(url)
    yield database
    database.close()


def table_names(database):
    with database.reading(since=None) as connection:
        return set(inspect(connection).get_table_names())


def test_the_schema_version_is_the_newest_migration():
    assert ScriptDirectory(ROOT / "migrations").get_heads() == [SCHEMA_VERSION]


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_make_the_tables_of_the_models(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_make_the_constraints_of_the_models(url, database, tmp_path, request):
    def constraints(database):
        indexes = "sqlite_master WHERE type = 'index'"
        if not database.is_sqlite:
            indexes = "(SELECT indexname AS name FROM pg_indexes WHERE schemaname = 'public') AS i WHERE true"
        with database.reading(since=None) as connection:
            found = inspect(connection)
            return (
                {table: found.get_check_constraints(table) for table in metadata.tables},
                set(connection.exec_driver_sql(f"SELECT name FROM {indexes} AND substr(name, 1, 3) = 'uq_'")),
            )

    modelled = Database(
        ":memory:" if database.is_sqlite else request.getfixturevalue("postgres").new_database()
    )
    with modelled.writing(since=None) as connection:
        metadata.create_all(connection)

    assert constraints(database) == constraints(modelled)
    modelled.close()


def test_the_migrations_go_down_and_up_and_leave_the_triggers(url, store, database):
    store.apply(tools("a"))
    with database.writing(since=None) as connection:
        schema.migrate(connection, "base", down=True)
    assert table_names(database) == {"alembic_version"}

    schema.upgrade(database)

    store.apply(tools("a") | {"agents": [{"name": "a"}]})
    stamps = [database.stamp()]
    for table in ("profiles", "agents", "projections", "abilities"):
        sql(url, f"CREATE TABLE old_{table} AS SELECT * FROM {table}")
        for statement in ("UPDATE {} SET name = name", "DELETE FROM {}"):
            sql(url, statement.format(table))
            stamps.append(database.stamp())
    for table in ("abilities", "projections", "agents", "profiles"):
        sql(url, f"INSERT INTO {table} SELECT * FROM old_{table}")
        stamps.append(database.stamp())
    assert len(set(stamps)) == 13


def test_a_migration_that_fails_leaves_nothing(url, bare):
    sql(url, "CREATE VIEW secrets AS SELECT 1 AS one")  # in the way of the last table

    with pytest.raises(DatabaseUnavailableError, match="already exists"):
        schema.upgrade(bare)

    assert table_names(bare) == set()


@pytest.mark.parametrize(("version", "cause"), [("9999", "is newer than"), ("0000", "is too old")])
def test_another_releases_schema_is_an_error_even_under_a_running_resolver(
    url, store, resolver, database, version, cause
):
    store.apply(tools("a"))
    assert seen(resolver) == ("a",)

    sql(url, f"UPDATE alembic_version SET version_num = '{version}'")

    for call in (
        lambda: seen(resolver),
        lambda: store.apply(tools("b")),
        lambda: Store(url),
        lambda: users.list_all(database),
    ):
        with pytest.raises(DatabaseUnavailableError, match=cause):
            call()
    with pytest.raises(DatabaseUnavailableError, match=version):
        schema.upgrade(database)
    assert schema.current_version(database) == version

    sql(url, f"UPDATE alembic_version SET version_num = '{SCHEMA_VERSION}'")
    assert seen(resolver) == ("a",)


@pytest.mark.parametrize(
    "version", sorted({dump.stem for dump in DUMPS.glob("????.yaml")} | {SCHEMA_VERSION})
)
def test_a_dump_of_each_released_schema_opens_whole(url, bare, resolver, version):
    restore(url, version)

    schema.upgrade(bare)

    with Store(url) as store:
        policy = (DUMPS / f"{version}.yaml").read_bytes()
        assert store.apply(policy, prune=True).changes == ()
        assert store.export(at=1)["projections"][1]["name"] == "write"
        assert [(r.number, r.author) for r in revisions(bare, tool="write")] == [(2, "ci"), (1, "ci")]
        assert (seen(resolver), resolver.resolve(profile="chat").warnings) == (("read", "save"), ())
        assert signins.sign_in(bare, "admin", "a test password", "127.0.0.1")
        assert tokens.authenticate(bare, "tp_test").profiles == ["chat"]
        assert store.apply(tools("more")).revision == len(revisions(bare))
    sql(url, "UPDATE projections SET enabled = false")
    assert seen(resolver) == ()


@pytest.mark.parametrize("last", ["CREATE TABLE", "UPDATE alembic_version", "COMMIT"])
def test_a_kill_in_mid_upgrade_leaves_the_old_schema_whole(url, bare, resolver, last):
    restore(url, FIRST_VERSION)
    before = table_names(bare), seen(resolver)

    def upgrade_until_killed():
        database = Database(url)

        @event.listens_for(database.engine, "before_cursor_execute")
        def die(connection, cursor, statement, *_):
            if statement.strip().startswith(last) and "alembic_version SET" in "".join(run) + statement:
                os.kill(os.getpid(), signal.SIGKILL)
            run.append(statement)

        run = []
        schema.upgrade(database)

    process = FORK.Process(target=upgrade_until_killed)
    process.start()
    process.join(PATIENCE)

    assert process.exitcode == -signal.SIGKILL
    assert (schema.current_version(bare), table_names(bare), seen(resolver)) == (FIRST_VERSION, *before)
    schema.upgrade(bare)
    with Store(url) as store:
        assert store.apply((DUMPS / f"{FIRST_VERSION}.yaml").read_bytes(), prune=True).changes == ()
    assert seen(resolver) == before[1]


def test_a_new_file_is_private_and_in_wal_mode(sqlite_url):
    Store(sqlite_url).close()

    assert stat.S_IMODE(Path(path_of(sqlite_url)).stat().st_mode) == 0o600
    assert sql(sqlite_url, "PRAGMA journal_mode") == [("wal",)]


def test_readers_and_a_store_told_not_to_create_nothing(url, bare, resolver, tmp_path):
    for call in (lambda: resolver.resolve({}), lambda: Store(url, create=False)):
        with pytest.raises(DatabaseUnavailableError, match=r"does not exist|has no toolpolicy tables"):
            call()
    assert schema.is_empty(bare)
    assert list(tmp_path.iterdir()) == []

    Store(url).close()
    with Store(url, create=False) as store:
        assert store.export() == {"version": 1}
    assert resolver.resolve({}).revision == 0


@pytest.mark.parametrize("version", [None, "3f2a9c", SCHEMA_VERSION])
def test_another_programs_database_is_left_alone(url, bare, version):
    sql(url, "CREATE TABLE users (name TEXT, role TEXT)")
    if version:
        sql(url, f"CREATE TABLE alembic_version AS SELECT '{version}' AS version_num")
    before = table_names(bare)

    for call in (lambda: Store(url), lambda: schema.upgrade(bare), lambda: schema.current_version(bare)):
        with pytest.raises(DatabaseUnavailableError, match="another program's tables"):
            call()
    with pytest.raises(DatabaseUnavailableError):
        users.list_all(bare)

    assert table_names(bare) == before
    assert not bare.is_sqlite or sql(url, "PRAGMA journal_mode") == [("delete",)]


def test_alembic_starts_a_migration_in_a_checkout(tmp_path):
    shutil.copytree(ROOT / "migrations", tmp_path / "migrations")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    command = [sys.executable, "-m", "alembic", "revision", "--rev-id", "9999", "-m", "Add a field"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    assert (
        f'down_revision = "{SCHEMA_VERSION}"'
        in (tmp_path / "migrations/versions/9999_add_a_field.py").read_text()
    )
