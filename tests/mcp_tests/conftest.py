import pytest

from .rig import NEW, OLD, Rig


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def url(request, sqlite_url):
    """SQLite, but for the tests that ask for Postgres: servers are slow to start."""
    on_postgres = getattr(request, "param", None) == "postgres"
    return request.getfixturevalue("postgres").new_database() if on_postgres else sqlite_url


@pytest.fixture
def rig(tmp_path, url, store, cli):
    return Rig(tmp_path, url, store, cli)


@pytest.fixture(params=[OLD, NEW])
def revision(request):
    return request.param
