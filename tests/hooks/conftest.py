import shutil
from functools import cache

import pytest
from click.testing import CliRunner

from toolpolicy.adapters.hooks.clients import EVENTS
from toolpolicy.cli import main

from ..data import ROOT


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture(scope="session")
def database_after(original, tmp_path_factory):
    @cache
    def database_after(commands):
        path = shutil.copy(original("sqlite", False), tmp_path_factory.mktemp("hooks"))
        for command in commands:
            assert CliRunner().invoke(main, [*command, "--db", path]).exit_code == 0
        return path

    return database_after


@pytest.fixture
def start_from(database_after, url):
    """Makes the test's database a copy of one in which these commands have run. Each runs only once."""
    return lambda *commands: shutil.copy(database_after(commands), url.removeprefix("sqlite:///"))


@pytest.fixture
def starters(start_from):
    """All three clients' tools and starter policies, in one database."""
    commands = []
    for client in EVENTS:
        commands += [("import", "--client", client), ("apply", str(ROOT / f"examples/{client}.yaml"))]
    start_from(*commands)
