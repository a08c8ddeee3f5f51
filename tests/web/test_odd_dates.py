"""Spans and dates, and a sweep of odd ones through every place where one can be typed."""

from datetime import UTC, datetime

import pytest

from toolpolicy import InvalidInputError, ToolPolicyResolver
from toolpolicy.base.times import moment, span_in_words
from toolpolicy.cli import main
from toolpolicy.service.operations import OPERATIONS
from toolpolicy.store.accounts import tokens

NOW = datetime(2028, 3, 31, 12, tzinfo=UTC)
READABLE = [
    *("0001-01-01", "0999-12-31T23:59", "1969-12-31", "9999-12-31T23:59:59.999999", "2026-W01-1"),
    *("0s", "6m", "1y", "6 Months", "2000y", "700000d", "\u0663d", "2026-01-01T00:00+23:59"),
]
UNREADABLE = [
    *("0000-01-01", "0001-01-01T00:00+05:00", "9999-12-31T23:59-05:00", "2026-02-30", "2026-01-01T25:00"),
    *("10000y", "9" * 20 + "d", "9" * 20 + "mo", "9" * 5000 + "s", "-1d", "1.5h", "1e3d", "7", "nan", "%s"),
]
TIME_FIELDS = ("since", "until")


@pytest.mark.parametrize(
    ("text", "back", "ahead"),
    [
        ("6m", "2028-03-31 11:54", "2028-03-31 12:06"),
        ("6 MIN", "2028-03-31 11:54", "2028-03-31 12:06"),
        ("1mo", "2028-02-29 12:00", "2028-04-30 12:00"),
        ("9 months", "2027-06-30 12:00", "2028-12-31 12:00"),
        ("1y", "2027-03-31 12:00", "2029-03-31 12:00"),
        ("100 years", "1970-01-01 00:00", "2128-03-31 12:00"),
    ],
)
def test_a_span_counts_back_or_ahead_by_the_calendar(text, back, ahead):
    assert [f"{moment(text, '', NOW, ahead=way):%Y-%m-%d %H:%M}" for way in (False, True)] == [back, ahead]


def test_a_span_is_said_back_and_minutes_with_the_spelling_for_months():
    assert (
        span_in_words("6M", NOW)
        == "6M is read as 6 minutes ago, 2028-03-31 11:54 UTC. For months, write 6mo."
    )
    assert span_in_words("1y", NOW, ahead=True) == "1y is read as 1 year from now, 2029-03-31 12:00 UTC."
    assert not any(span_in_words(text, NOW) for text in ("2028-01-01", *UNREADABLE))


def test_a_time_past_the_calendars_end_is_refused_as_that():
    with pytest.raises(InvalidInputError, match="expires: '9000y' is outside the years 1 to 9999"):
        moment("9000y", "expires", NOW, ahead=True)


def test_a_tokens_expiry_is_said_back_beside_the_secret(cli, demo):
    made = cli("token", "create", "ci", "--expires", "6m")
    assert "--expires 6m is read as 6 minutes from now" in made.stderr and len(made.stdout.split()) == 1


@pytest.fixture
def recorded(url, demo):
    with ToolPolicyResolver(url, record=True) as resolver:
        resolver.check("web_search", profile="admin chat")


@pytest.mark.parametrize("path", ["/admin/activity/", "/admin/activity/export"])
@pytest.mark.parametrize("field", TIME_FIELDS)
def test_pages_read_a_time_or_name_the_filter(recorded, viewer, path, field):
    for text in READABLE + UNREADABLE:
        for more in ({}, {"tool": "web_search"}):  # the chart then reads another table
            page = viewer.get(path, **{field: text}, **more)
            assert page.status == 200 if text in READABLE else f"{field}: " in page.text, text
            assert page.status < 500, text


def test_the_api_reads_a_time_or_names_the_parameter(recorded, app):
    secret = tokens.create(app.extensions["toolpolicy"].reader, "ci", role="editor")
    client = app.test_client()
    places = [
        (name, f) for name, one in OPERATIONS.items() for f in TIME_FIELDS if f in one.request.model_fields
    ]
    assert len(places) >= 3
    for name, field in places:
        for text in READABLE + UNREADABLE:
            query = {"profile": "admin chat", field: text}
            reply = client.get(f"/api/v1/{name}", query_string=query, headers=_bearer(secret))
            assert reply.status_code == (200 if text in READABLE else 422), (name, text)
            assert text in READABLE or field in reply.text


def _bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def _time_options(command=main, words=()):
    yield from ((words, option.opts[0]) for option in command.params if option.metavar == "WHEN")
    for name, inner in getattr(command, "commands", {}).items():
        yield from _time_options(inner, (*words, name))


@pytest.mark.parametrize(("words", "flag"), list(_time_options()), ids=str)
def test_commands_read_a_time_or_name_the_option(recorded, cli, words, flag):
    for number, text in enumerate(READABLE + UNREADABLE):
        arguments = {("suggest",): ["admin chat"], ("token", "create"): [f"t{number}"]}.get(words, [])
        done = cli(*words, *arguments, f"{flag}={text}")
        if text in UNREADABLE:
            assert done.exit_code == 2 and f"{flag[2:]}: " in done.stderr, text
        else:
            assert done.exit_code < 2 or "is not in the future" in done.stderr, text


def test_any_expiry_that_the_page_takes_gives_a_token_that_works_and_is_listed(admin, database, cli):
    form, made = admin.get("/admin/tokens/"), 0
    for number, text in enumerate(READABLE + UNREADABLE):
        page = form.press("Make token", {"name": f"t{number}", "expires": text})
        if secret := page.texts("#secret"):
            assert text in READABLE and tokens.authenticate(database, secret[0])
            made += 1
        else:
            assert page.status < 500 and page.soup.select("[name=expires][aria-invalid]"), text
    assert len(cli("token", "list").stdout.splitlines()) == made >= 7


def test_pages_and_commands_say_what_a_span_was_read_as(recorded, admin, cli):
    said = [admin.get("/admin/activity/", **{field: "6m"}).text for field in TIME_FIELDS]
    said += [admin.get("/admin/tokens/").press("Make token", {"name": "a", "expires": "6m"}).text]
    for words, flag in _time_options():
        arguments = {("suggest",): ["admin chat"], ("token", "create"): ["b"]}.get(words, [])
        said.append(cli(*words, *arguments, flag, "6m").stderr)
    assert all("6m is read as 6 minutes" in text and "write 6mo" in text for text in said)


def test_an_empty_time_erases_nothing(recorded, cli):
    assert "until: is empty" in cli("activity", "erase", "--until", "").stderr
    assert "web_search" in cli("activity").stdout
