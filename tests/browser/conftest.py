import pytest
from playwright.sync_api import sync_playwright

from ..server import Server
from .driving import find_chromium, launch, signed_in_page


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


# Not for the whole session: Playwright keeps an event loop running, which would get in other tests' way.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def server(url):
    with Server(url, "--demo") as server:
        yield server


@pytest.fixture
def page(browser, server):
    """Signed in as admin. The test fails on any console error, or any request to another host."""
    page, faults = signed_in_page(browser, server), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda sent: sent.url.startswith(f"{server.address}/") or faults.append(sent.url))
    yield page
    page.context.close()
    assert faults == []
