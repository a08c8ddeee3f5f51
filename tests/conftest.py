import gc
import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from werkzeug.routing import Rule

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.cli import main
from toolpolicy.store.sql.database import Database

from .data import ABSENT, DEMO, ROOT
from .postgres import Postgres, find_bindir
from .properties import choose_examples
from .releases import unpack
from .store.outside import sql


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="Add the tests marked `full`, and all examples.")
    parser.addoption("--no-skips", action="store_true", help="Fail any test that would be skipped.")


def pytest_configure(config):
    choose_examples(config.getoption("--full"))


def needs_postgres(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return "postgres" in item.fixturenames or any(isinstance(p, str) and p == "postgres" for p in parameters)


@pytest.hookimpl(tryfirst=True)  # so that `-m full` sees the marks
def pytest_collection_modifyitems(config, items):
    for item in filter(needs_postgres, items):
        item.add_marker("full")
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_collection_finish():
    # The imported frameworks are a great many objects, which the collector would walk again and again.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    excused = any(lack in str(report.longrepr) for lack in ABSENT) if report.skipped else True
    if not excused and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Skips are not allowed: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("TOOLPOLICY_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def postgres():
    if not find_bindir():
        pytest.skip("the Postgres server is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def tree_of(tmp_path_factory):
    """Gives a release's files. `Server(url, PYTHONPATH=str(tree_of("170732e")))` serves with its code."""

    @cache
    def tree_of(release):
        if not unpack(release, tree := tmp_path_factory.mktemp(release)):
            pytest.skip(ABSENT[1])
        return tree

    return tree_of


@pytest.fixture(scope="session", autouse=True)
def templates_compiled_once(tmp_path_factory):
    Flask.jinja_options = {"bytecode_cache": FileSystemBytecodeCache(str(tmp_path_factory.mktemp("jinja")))}


@pytest.fixture(scope="session", autouse=True)
def url_builders_compiled_on_first_use():
    """Werkzeug compiles two for each route, which is most of the time that it takes to make an app."""
    compile_now = Rule._compile_builder

    def compile_later(rule, append_unknown):
        compiled = cache(lambda: compile_now(rule, append_unknown))
        return lambda *arguments, **values: compiled()(*arguments, **values)

    Rule._compile_builder = compile_later


@pytest.fixture(scope="session")
def original(request, tmp_path_factory):
    """Gives a database to copy, which is quicker than running the migrations and applying the demo."""

    @cache
    def original(kind, with_demo):
        if kind == "sqlite":
            target = tmp_path_factory.mktemp("original") / "policy.db"
        else:
            target = request.getfixturevalue("postgres").new_database()
        with Store(target) as store:
            if with_demo:
                store.apply(DEMO, author="demo")
        return target

    return original


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/policy.db"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, sqlite_url, original):
    """An empty database of each kind."""
    if request.param == "sqlite":
        yield sqlite_url
        return
    server = request.getfixturevalue("postgres")
    has_store, has_demo = (name in request.fixturenames for name in ("store", "demo"))
    url = server.new_database(original("postgres", has_demo) if has_store else None)
    yield url
    server.drop_database(url)


@pytest.fixture
def store(request, url, original):
    if url.startswith("sqlite:///") and not (path := Path(url.removeprefix("sqlite:///"))).exists():
        shutil.copy(original("sqlite", "demo" in request.fixturenames), path)
    with Store(url) as store:
        yield store


@pytest.fixture
def demo(url, store):
    """The store, with the demo as revision 1."""
    if sql(url, "SELECT revision FROM stamp") == [(0,)]:  # it is not a copy
        store.apply(DEMO, author="demo")
    return store


@pytest.fixture
def resolver(url):
    with ToolPolicyResolver(url) as resolver:
        yield resolver


@pytest.fixture
def database(url, store):
    database = Database(url)
    yield database
    database.close()


@pytest.fixture
def cli(url, tmp_path, monkeypatch):
    """Runs a command on the test's database. The result has `exit_code`, `stdout` and `stderr`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, input=None):
        env = {"TOOLPOLICY_DB": url}
        return CliRunner().invoke(main, list(map(str, arguments)), input, env, catch_exceptions=False)

    return run


@pytest.fixture
def node_modules():
    folder = ROOT / "tests/node/node_modules"
    if not folder.exists():
        pytest.skip("the npm packages are not installed; `make test` installs them")
    return folder
