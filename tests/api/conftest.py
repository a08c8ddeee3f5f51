import pytest

from toolpolicy import Store
from toolpolicy.store.accounts import tokens
from toolpolicy.web.app import create_app

from ..data import DEMO
from ..server import Server
from .client import Client, Remote, new_token


@pytest.fixture
def app(url, demo):
    app = create_app(url)
    app.testing = True
    yield app
    app.extensions["toolpolicy"].database.close()


@pytest.fixture
def reader(app):
    return app.extensions["toolpolicy"].reader


@pytest.fixture
def api(app, reader):
    return Client(app, tokens.create(reader, "runtime"))


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """A real server with the demo, shared by the tests that do not stop it."""
    url = f"sqlite:///{tmp_path_factory.mktemp('live')}/policy.db"
    with Store(url) as store:
        store.apply(DEMO)
        with Server(url, TOOLPOLICY_TRUSTED_PROXIES="0") as server:
            server.url, server.store = url, store
            yield Remote(server, new_token(url, "runtime"))
