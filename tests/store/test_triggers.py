"""A change by hand reaches a running resolver even where triggers would not fire. Or it is an error."""

import shutil

import pytest

from toolpolicy import DatabaseUnavailableError, create_app
from toolpolicy.base.errors import UpgradeNeededError

from .outside import FORK, PATIENCE, child, connect, path_of, sql
from .policies import revisions, seen, tools

DISABLE = "UPDATE projections SET enabled = false WHERE name = 'a'"


def only(kind):
    return pytest.mark.parametrize("url", [kind], indirect=True)


@pytest.fixture
def running(store, resolver):
    store.apply(tools("a", "b"))
    assert seen(resolver) == ("a", "b")
    return resolver


def lose_the_triggers(url):
    if not url.startswith("sqlite"):
        return sql(url, "ALTER TABLE projections DISABLE TRIGGER stamp_projections")
    [(create,)] = sql(url, "SELECT sql FROM sqlite_master WHERE name = 'projections'")
    with connect(url) as connection:  # as database browsers rebuild a table
        return connection.executescript(
            f"{create.replace('projections', 'rebuilt', 1)}; INSERT INTO rebuilt SELECT * FROM projections;"
            " DROP TABLE projections; ALTER TABLE rebuilt RENAME TO projections"
        )


def test_missing_triggers_are_an_error_everywhere_until_db_upgrade_mends_them(url, running, cli, database):
    app = create_app(url)
    lose_the_triggers(url)
    sql(url, DISABLE)

    with pytest.raises(UpgradeNeededError, match=r"triggers on projections.*toolpolicy db upgrade"):
        seen(running)
    assert (cli("db", "current").exit_code, app.test_client().get("/readyz").status_code) == (2, 503)

    assert "Put back the triggers on projections" in cli("db", "upgrade").stderr
    assert (cli("db", "current").exit_code, app.test_client().get("/readyz").status_code) == (0, 200)
    assert seen(running) == ("b",)
    sql(url, "UPDATE projections SET enabled = false")
    assert seen(running) == ()
    cli("apply", "-", input="agents: [{name: any}]")
    assert revisions(database)[1].author == "(direct SQL)"
    app.extensions["toolpolicy"].database.close()


@only("postgres")
def test_a_session_that_acts_as_a_replica_still_renews_the_stamp(url, running):
    sql(url, f"SET session_replication_role = replica; {DISABLE}")

    assert seen(running) == ("b",)


@only("sqlite")
def test_a_copy_of_the_file_by_the_resolvers_own_process_leaves_it_fresh(url, running, tmp_path):
    steps = FORK.Barrier(2)

    def edit_and_stay():
        steps.wait(PATIENCE)
        steps.wait(PATIENCE)
        with connect(url) as connection:
            connection.execute(DISABLE)
            steps.wait(PATIENCE)
            steps.wait(PATIENCE)

    def look():
        steps.wait(PATIENCE)
        sql(url, "SELECT * FROM stamp")
        steps.wait(PATIENCE)

    with child(lambda: (look(), edit_and_stay())):  # forked first, since a fork closes the connections
        seen(running)
        shutil.copy(path_of(url), tmp_path / "copy")
        for _ in range(5):
            steps.wait(PATIENCE)
        assert seen(running) == ("b",)
        steps.wait(PATIENCE)


def test_a_key_that_is_given_twice_by_sql_is_an_invalid_row(url, running):
    sql(url, """UPDATE profiles SET context = '{"modes": ["chat"], "deny": ["a"], "deny": []}'""")

    with pytest.raises(DatabaseUnavailableError, match=r"'chat'.*deny: this key is given twice"):
        seen(running)
