"""The usual API request skips Flask, and is never answered differently for that."""

import json

import pytest

from toolpolicy.store.accounts import tokens
from toolpolicy.web.api import fast_path
from toolpolicy.web.app import create_app

from ..store.outside import sql

SANDBOX = {"profile": "codebox sandbox"}


def asker(app, *profiles):
    secret = tokens.create(app.extensions["toolpolicy"].reader, "runtime", profiles)

    def ask(route, body, padding=0):
        data, headers = json.dumps(body) + " " * padding, {"Authorization": f"Bearer {secret}"}
        reply = app.test_client().post(f"/api/v1/{route}", data=data, headers=headers)
        return reply.status_code, sorted(reply.headers), reply.data

    return ask


@pytest.mark.parametrize("profiles", [(), ("codebox sandbox",)], ids=["free", "bound"])
def test_a_short_request_and_a_long_one_get_the_same_reply(app, url, profiles):
    ask, statuses = asker(create_app(url, proxies=1), *profiles), set()
    for route, body in [
        ("resolve", SANDBOX),
        ("resolve", {"context": {"modes": ["chat"]}, "format": "names"}),
        ("resolve", {"profile": "codebox sandbx"}),
        ("resolve", {**SANDBOX, "formt": "names"}),
        ("resolve", []),
        ("check", {**SANDBOX, "tool": "workspace_git_push"}),
        ("explain", SANDBOX),
    ]:
        short = ask(route, body)
        assert short == ask(route, body, padding=fast_path._LONGEST_BODY)
        statuses.add(short[0])
    assert statuses == {200, 400, 422, 403 if profiles else 404}


def test_only_the_long_one_goes_through_flask(app):
    reached = []
    app.before_request(lambda: reached.append(1))
    ask = asker(app)
    assert (ask("resolve", SANDBOX)[0], reached) == (200, [])
    assert (ask("resolve", SANDBOX, padding=fast_path._LONGEST_BODY)[0], reached) == (200, [1])


def test_the_next_request_sees_a_change_by_hand(app, url):
    ask = asker(app)
    assert json.loads(ask("resolve", SANDBOX)[2])["tools"]
    sql(url, "UPDATE projections SET enabled = false")
    assert json.loads(ask("resolve", SANDBOX)[2])["tools"] == []


@pytest.mark.parametrize("damage", ["DELETE FROM stamp", "UPDATE alembic_version SET version_num = '9999'"])
def test_a_loaded_policy_is_not_served_without_a_stamp_of_this_schema(app, url, damage):
    ask = asker(app)
    assert ask("resolve", SANDBOX)[0] == 200
    sql(url, damage)
    assert ask("resolve", SANDBOX)[0] == 503


def test_a_query_on_a_post_is_refused_rather_than_ignored(app):
    status, _, body = asker(app)("resolve?format=names", SANDBOX)
    assert (status, json.loads(body)["detail"]) == (
        400,
        "This route takes no query. Put 'format' in the body.",
    )


def test_a_body_that_is_cut_off_is_refused(app):
    headers = {"Authorization": f"Bearer {tokens.create(app.extensions['toolpolicy'].reader, 'runtime')}"}
    longer = {"CONTENT_LENGTH": "100"}
    reply = app.test_client().post("/api/v1/resolve", json=SANDBOX, headers=headers, environ_overrides=longer)
    assert reply.status_code == 400
