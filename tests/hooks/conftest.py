import pytest

from toolpolicy.adapters.hooks.clients import EVENTS

from ..data import ROOT


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def starters(cli, store):
    """All three clients' tools and starter policies, in one database."""
    for client in EVENTS:
        assert cli("import", "--client", client).exit_code == 0
        assert cli("apply", ROOT / f"examples/{client}.yaml").exit_code == 0
