"""The admin mounted under a prefix, inside a host's own app."""

import re
from urllib.parse import urljoin, urlsplit

import pytest
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from ..server import PASSWORD
from .pages import Visitor
from .test_every_page import crawl

PREFIX = "/ops/tool-policy"
ADDRESSES = ("href", "src", "action", "formaction", "data-suggest")


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def mounted(app):
    """It is mounted twice, and the other mount is used first, so that a cached address would show."""
    app.wsgi_app = DispatcherMiddleware(NotFound(), {PREFIX: app.wsgi_app, "/other": app.wsgi_app})
    sign_in(Visitor(app).get("/other/"))
    return app


def sign_in(page):
    return page.press("Sign in", {"username": "admin", "password": PASSWORD})


@pytest.mark.full
def test_every_link_form_and_file_of_every_page_stays_under_the_prefix(mounted):
    admin = sign_in(Visitor(mounted).get(f"{PREFIX}/")).visitor
    pages = dict(crawl(admin, f"{PREFIX}/admin/", most_alike=1))
    pages["review"] = admin.get(f"{PREFIX}/admin/projection/details/", id="web_search").press("Disable")
    pages["saved"] = pages["review"].confirm()
    assert len(pages) > 40

    files = set()
    for url, page in pages.items():
        assert page.status == 200, url
        for attribute in ADDRESSES:
            for element in page.soup.select(f"[{attribute}]"):
                path = urlsplit(urljoin(page.response.request.url, element[attribute])).path
                assert path.startswith(f"{PREFIX}/"), (url, str(element)[:200])
                if element.name in ("link", "script"):
                    files.add(path)
    assert f"{PREFIX}/static/app.js" in files
    for path in files:
        response = admin.client.get(path)
        assert response.status_code == 200 and not re.search(r"""["'`(]/(admin|static)/""", response.text), (
            path
        )


def test_a_shared_link_opens_after_signing_in_and_signing_out_comes_back(mounted):
    page = sign_in(Visitor(mounted).get(f"{PREFIX}/admin/resolve/", profile="admin chat"))
    assert page.texts("h1") == ["admin chat"]
    assert page.press("Sign out").response.request.url == f"http://localhost{PREFIX}/login"


def test_signing_in_never_leads_out_of_the_prefix(mounted):
    page = sign_in(Visitor(mounted).get(f"{PREFIX}/login", next="/admin/lint/"))
    assert page.response.request.url == f"http://localhost{PREFIX}/admin/"


def test_the_cookie_is_not_sent_to_the_rest_of_the_host(mounted):
    visitor = sign_in(Visitor(mounted).get(f"{PREFIX}/")).visitor
    assert visitor.client.get_cookie("toolpolicy", path=PREFIX)
    assert visitor.get("/other/admin/").texts("h1") == ["Sign in"]
