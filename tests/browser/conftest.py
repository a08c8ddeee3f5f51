import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from ..server import Server
from ..store.outside import connect
from .driving import find_chromium, launch, new_page, signed_in_page


# Not for the whole session: Playwright keeps an event loop running, which would get in other tests' way.
@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    """One server with the demo, the cookies of its admin, and a backup of its database after that sign-in."""
    url = f"sqlite:///{tmp_path_factory.mktemp('browser')}/policy.db"
    with Server(url, "--demo") as server, closing(sqlite3.connect(":memory:")) as backup:
        with closing(signed_in_page(browser, server).context) as context:
            server.url, server.cookies, server.backup = url, context.cookies(), backup
        with connect(url) as database:
            database.backup(backup)
        yield server


@pytest.fixture
def url(server):
    """The server's database, restored from the backup so that no test sees another's changes."""
    with connect(server.url) as database:
        server.backup.backup(database)
    return server.url


@pytest.fixture
def page(browser, server, url):
    """At home, as admin. The test fails on any console error, or any request to another host."""
    page, faults = new_page(browser, server), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda sent: sent.url.startswith(f"{server.address}/") or faults.append(sent.url))
    page.context.add_cookies(server.cookies)
    page.goto("/admin/")
    yield page
    page.context.close()
    assert faults == []
