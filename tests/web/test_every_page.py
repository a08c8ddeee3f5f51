"""What must hold on every page, found by following links from the home page."""

from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from sqlalchemy import Engine, event

from toolpolicy.store.accounts import tokens, users
from toolpolicy.store.reader import Reader
from toolpolicy.web.app import create_app

from ..server import PASSWORD
from .pages import Visitor

MARKUP = """<blink>"'&amp;{{7*7}}</textarea> a/b//ü 名前?#%2F+"""


def crawl(visitor, home="/admin/", most_alike=3):
    """Some pages of each path and set of arguments."""
    queue, seen, alike = [home], {home}, {}
    for url in queue:
        page = visitor.get(url)
        yield url, page
        for link in page.soup.select("a[href]"):
            parts = urlsplit(urljoin(url, link["href"]))
            target = f"{parts.path}?{parts.query}".rstrip("?")
            shape = (parts.path, *sorted(parse_qs(parts.query)))
            if target not in seen and alike.setdefault(shape, 0) < most_alike:
                alike[shape] += 1
                seen.add(target)
                queue.append(target)


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.mark.full
def test_markup_in_any_name_description_or_reason_stays_text_and_every_link_works(admin, demo, database):
    schema = {"type": "object", "title": MARKUP}
    context = {
        "modes": [MARKUP, "chat"],
        "agent": MARKUP,
        "categories": [MARKUP, "a"],
        "required_tools": ["x"],
    }
    document = {
        "abilities": [
            {"name": "a/a", "category": "a", "label": MARKUP, "description": MARKUP, "input_schema": schema}
        ],
        "projections": [{"name": "a", "ability": "a/a"}],
        "agents": [{"name": MARKUP, "description": MARKUP}],
        "profiles": [
            {"name": MARKUP, "description": MARKUP, "context": context, "expect": {"visible": ["x"]}}
        ],
    }
    demo.apply(document, author=MARKUP, message=MARKUP, force=True)
    users.add(database, MARKUP, PASSWORD, "viewer")
    tokens.create(Reader(database), MARKUP, [MARKUP])
    pages = dict(crawl(admin))
    pages["review"] = admin.resolve(MARKUP).press("Hide a")
    pages["error"] = admin.get("/admin/history/2").press("Revert").confirm(MARKUP).visitor.resolve(MARKUP)

    assert sum(MARKUP in page.text for page in pages.values()) > 30
    for url, page in pages.items():
        assert page.status == (404 if url == "error" else 200), url
        if page.response.mimetype == "text/html":
            assert not page.soup.select("blink, [style], [onclick], script:not([src])"), url


@pytest.mark.full
def test_a_viewer_sees_no_control_that_they_cannot_use(viewer):
    pages = dict(crawl(viewer))
    assert len(pages) > 40
    for url, page in pages.items():
        assert page.status == 200, url
        for form in page.soup.select("form[method=post]"):
            action = urlsplit(urljoin(url, form.get("action", ""))).path
            assert action in ("/logout", "/admin/resolve/", "/admin/password/"), url


def test_an_empty_store_shows_how_to_begin_and_no_page_fails(url, database):
    users.add(database, "admin", PASSWORD, "admin")
    admin = Visitor(create_app(url), "admin")
    assert "How to begin" in admin.get("/admin/").text
    assert {page.status for _, page in crawl(admin)} == {200}


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("/", "page"),
        ("/projection/", "page sort desc page_size search flt0_category_is flt_ _method endpoint"),
        ("/projection/details/", "id page"),
        ("/projection/new/", "ability"),
        ("/profile/new/", "duplicate"),
        ("/resolve/", "profile at what_if hidden_page q reason"),
        ("/resolve/payload", "format at"),
        ("/matrix/", "profile page profiles_page category"),
        ("/history/", "page kind name tool"),
        ("/history/1", "page"),
        ("/suggest/", "source q"),
        ("/users/edit", "name"),
        ("/run/", "id page"),
        ("/audit/", "about name since until before"),
        ("/audit/export", "about name since until before"),
    ],
)
def test_nonsense_in_the_query_never_causes_a_server_error(admin, path, keys):
    for key in keys.split():
        for value in ("-1", "9" * 30, "x", "\0", "[]", "²"):
            response = admin.client.get(f"/admin{path}", query_string={"profile": "admin chat", key: value})
            assert response.status_code < 500, (key, value)


def large_policy(tools, profiles):
    return {
        "abilities": [
            {"name": f"s/a{n}", "category": f"c{n % 40}", "writes": n % 3 == 0} for n in range(tools)
        ],
        "projections": [{"name": f"t{n}", "ability": f"s/a{n}", "modes": ["pipeline"]} for n in range(tools)],
        "agents": [{"name": "a"}],
        "profiles": [
            {"name": f"p{n}", "context": {"agent": "a", "deny": [f"t{n}"]}} for n in range(profiles)
        ],
    }


PAGES = [
    *("/", "/lint/", "/suggest/", "/tokens/", "/users/", "/import/", "/run/", "/run/?id=r1"),
    *("/resolve/", "/resolve/?profile=p1", "/resolve/payload?profile=p1"),
    *("/matrix/", "/matrix/?differ=1&profile=p0&profile=p1"),
    *("/history/", "/history/?tool=t1", "/history/2", "/history/3", "/audit/"),
    *(
        f"/{kind}/{page}"
        for kind, name in (("ability", "s/a1"), ("projection", "t1"), ("agent", "a"), ("profile", "p1"))
        for page in ("", f"details/?id={name}", f"edit/?id={name}")
    ),
]


@pytest.mark.full
@pytest.mark.parametrize("size", [(1000, 20), pytest.param((10_000, 200), marks=pytest.mark.full)], ids=str)
def test_with_many_tools_and_profiles_pages_stay_bounded_and_make_no_more_statements(admin, demo, size):
    statements = []

    def count(connection, cursor, statement, *rest):
        statements.append(statement)

    def measure():
        admin.get("/admin/")  # loads the new revision
        for path in PAGES:
            statements.clear()
            response = admin.client.get(f"/admin{path}")
            assert response.status_code == 200 and len(response.data) < 600_000, (path, len(response.data))
            yield path, len(statements)

    demo.apply(large_policy(3, 2), prune=True)
    demo.apply(large_policy(4, 2))
    event.listen(Engine, "before_cursor_execute", count)
    try:
        small = dict(measure())
        demo.apply(large_policy(*size))
        assert dict(measure()) == small and min(small.values()) > 0
    finally:
        event.remove(Engine, "before_cursor_execute", count)

    assert len(admin.client.get("/admin/history/4").data) < 600_000
    review = admin.get("/admin/history/4").press("Revert")
    assert "Review this change" in review.text and len(review.response.data) < 600_000
