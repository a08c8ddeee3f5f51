"""URLs, paths, a caller's own engine, and the read-only role."""

import re
import traceback
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy import StaticPool, create_engine, event, text

from toolpolicy import DatabaseUnavailableError, InvalidInputError, Store, ToolPolicyError, ToolPolicyResolver
from toolpolicy.store.sql.columns import metadata

from ..data import ROOT
from .outside import sql
from .policies import seen, tools


@pytest.mark.parametrize("name", ["with space.db", "what?#%41.db", "naïve.db", "a@b:c@d.db"])
def test_a_path_means_exactly_that_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with Store(name) as store:
        monkeypatch.chdir(tmp_path.parent)
        store.apply(tools("a"))

    assert [file.name for file in tmp_path.iterdir()] == [name]
    with ToolPolicyResolver(tmp_path / name) as resolver:
        assert seen(resolver) == ("a",)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("", "is empty"),
        (None, "must be a URL"),
        ("a\0b", "NUL"),
        (".", "unable to open"),
        ("no/such/folder.db", "cannot be created"),
        ("~no-such-user/policy.db", "cannot be created"),
        ("sqlite:/policy.db", "is not a URL"),
        ("sqlite:///policy.db?timeout=soon", "cannot be used"),
        ("sqlite+nothing:///policy.db", "cannot be used"),
        ("mysql:///policy", "SQLite and Postgres"),
    ],
)
def test_a_bad_target_gets_a_clear_error(tmp_path, monkeypatch, target, cause):
    monkeypatch.chdir(tmp_path)

    with pytest.raises(ToolPolicyError, match=cause):
        Store(target)

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://nobody:{password}@{server}/postgres",
        "postgresql://postgres:{password}@{server}/absent",
        "postgresql://postgres@{server}/absent?password={password}",
        "postgresql://postgres:{password}@{server}/postgres?nonsense=1",
        "postgresql://postgres:{password}@{server}x/postgres",
        "postgresql://postgres:x@{password}@{server}/postgres",
        "postgresql:/postgres:{password}@{server}/postgres",
        "postgresql+nothing://postgres:{password}@{server}/postgres",
        "mysql://postgres:{password}@{server}/postgres",
        "sqlite://postgres:{password}@{server}/policy.db",
        "dbname=absent password={password}",
    ],
)
def test_no_error_holds_the_password(postgres, tmp_path, monkeypatch, template):
    monkeypatch.chdir(tmp_path)
    password = "SesameSeed"
    target = template.format(password=password, server=f"127.0.0.1:{postgres.port}")

    for call in (
        lambda: Store(target),
        lambda: seen(ToolPolicyResolver(target)),
        lambda: Store(target.encode()),
    ):
        with pytest.raises((InvalidInputError, DatabaseUnavailableError)) as caught:
            call()
        assert password not in "".join(traceback.format_exception(caught.value))


@pytest.fixture(params=["file", "memory", "postgres"])
def engine(request, sqlite_url):
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_database().replace("://", "+psycopg://")
        engine = create_engine(url, pool_size=1, max_overflow=0, isolation_level="REPEATABLE READ")
    else:
        engine = create_engine(sqlite_url if request.param == "file" else "sqlite://")
    yield engine
    engine.dispose()


def state_of(engine):
    setting = "PRAGMA foreign_keys" if engine.name == "sqlite" else "SHOW lock_timeout"
    with engine.connect() as connection:
        driver = connection.connection.driver_connection
        modes = [getattr(driver, name, None) for name in ("isolation_level", "autocommit")]
        return engine.pool, driver, modes, connection.scalar(text(setting))


def test_a_callers_engine_is_left_open_and_as_it_was(engine):
    before = state_of(engine)

    with Store(engine) as store, ToolPolicyResolver(engine) as resolver:
        store.apply(tools("a"))
        assert seen(resolver) == ("a",)
        with pytest.raises(InvalidInputError):
            store.apply({"projections": [{"name": "b", "ability": "no/such"}]})
        store.apply(tools("b"))
        assert seen(resolver) == ("a", "b")

    assert state_of(engine) == before
    with engine.connect() as connection:
        connection.execute(text("DELETE FROM projections"))
        connection.rollback()
        assert connection.scalar(text("SELECT count(*) FROM projections")) == 2


def test_a_failed_read_leaves_a_callers_pool_in_place(engine):
    pool = engine.pool

    with pytest.raises(DatabaseUnavailableError):
        seen(ToolPolicyResolver(engine))

    assert engine.pool is pool


def test_an_engine_that_begins_its_own_transactions_works():
    engine = create_engine("sqlite://", connect_args={"isolation_level": None})
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    Store(engine).apply(tools("a"))

    assert seen(ToolPolicyResolver(engine)) == ("a",)


def test_threads_share_a_database_in_memory():
    engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
    store, resolver = Store(engine), ToolPolicyResolver(engine)

    def add(number):
        store.apply(tools(f"tool_{number}"))
        return f"tool_{number}" in seen(resolver)

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(add, range(20)))
    assert resolver.resolve(profile="chat").revision == 20


def test_the_documented_read_only_role_resolves_and_does_nothing_else(postgres):
    url = postgres.new_database()
    with Store(url) as store:
        store.apply(tools("a"))
        store.apply(tools("b"))
    (grants,) = re.findall(
        r"```sql\n(CREATE.*?)```", (ROOT / "docs/running/deployment.md").read_text(), re.DOTALL
    )
    sql(url, grants)
    as_reader = url.replace("postgres@", "toolpolicy_reader@")

    with ToolPolicyResolver(as_reader) as resolver:
        assert seen(resolver) == ("a", "b")
        assert resolver.resolve(profile="chat", at=1).names == ("a",)
        assert resolver.check("a", profile="chat") and resolver.explain(profile="chat").hidden == ()
    with Store(as_reader) as store, pytest.raises(DatabaseUnavailableError, match="permission denied"):
        store.apply(tools("c"))
    for statement in (
        *(
            f"SELECT * FROM {table}"
            for table in ("users", "tokens", "sign_ins", "sign_in_failures", "secrets")
        ),
        *(f"DELETE FROM {table}" for table in (*metadata.tables, "alembic_version")),
        "UPDATE projections SET enabled = true",
        "INSERT INTO agents VALUES ('a', '', NULL, '{}')",
        "CREATE TABLE mine (id INTEGER)",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(as_reader, statement)
