import pytest

from toolpolicy.store.accounts import users
from toolpolicy.store.accounts.tables import ROLES
from toolpolicy.web.app import create_app

from ..server import PASSWORD
from .pages import Visitor


@pytest.fixture
def app(url, demo, database):
    """The demo, with a user named after each role."""
    for role in ROLES:
        users.add(database, role, PASSWORD, role)
    app = create_app(url)
    app.testing = True
    yield app
    app.extensions["toolpolicy"].last_seen.close()
    app.extensions["toolpolicy"].database.close()


@pytest.fixture(autouse=True)
def cheap_password_hashes(monkeypatch):
    real = users.generate_password_hash
    monkeypatch.setattr(users, "generate_password_hash", lambda password: real(password, "pbkdf2:sha256:1"))


@pytest.fixture
def viewer(app):
    return Visitor(app, "viewer")


@pytest.fixture
def editor(app):
    return Visitor(app, "editor")


@pytest.fixture
def admin(app):
    return Visitor(app, "admin")
