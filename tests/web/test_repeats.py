"""A repeated request is answered from memory, and never differently for that."""

import pytest

from toolpolicy.store import tokens
from toolpolicy.web import repeats

from ..store.outside import sql

CHAT = {"context": {"modes": ["chat"]}, "format": "names"}


@pytest.fixture
def asker(app):
    def with_token(name, *profiles):
        secret = tokens.create(app.extensions["toolpolicy"], name, profiles)
        headers = {"Authorization": f"Bearer {secret}"}
        return lambda body: app.test_client().post("/api/v1/resolve", json=body, headers=headers)

    return with_token


@pytest.fixture
def views(app):
    """The requests that reach Flask."""
    reached = []
    app.before_request(lambda: reached.append(1))
    return reached


def test_a_repeat_gets_the_same_response_without_the_view(asker, views):
    ask = asker("runtime")
    first, second = ask(CHAT), ask(CHAT)
    assert (second.status_code, second.headers, second.data) == (200, first.headers, first.data)
    assert len(views) == 1


def test_a_repeat_sees_a_change_at_once(asker, url):
    ask = asker("runtime")
    assert ask(CHAT).json["tools"]
    sql(url, "UPDATE projections SET enabled = false")
    assert ask(CHAT).json["tools"] == []


def test_a_repeat_with_a_revoked_token_is_refused(asker, database):
    ask = asker("runtime")
    assert ask(CHAT).status_code == 200
    tokens.revoke(database, "runtime")
    assert ask(CHAT).status_code == 401


def test_a_bound_token_does_not_get_the_answer_of_a_free_one(asker):
    free, bound = asker("free"), asker("bound", "codebox sandbox")
    assert [free(CHAT).status_code, bound(CHAT).status_code] == [200, 403]


def test_a_repeat_fails_closed_without_the_stamp(asker, url):
    ask = asker("runtime")
    assert ask(CHAT).status_code == 200
    sql(url, "DELETE FROM stamp")
    assert ask(CHAT).status_code == 503


def test_answers_past_the_limit_are_forgotten(asker, views, monkeypatch):
    monkeypatch.setattr(repeats, "MOST_BYTES_KEPT", 1)
    ask = asker("runtime")
    assert ask(CHAT).data == ask(CHAT).data
    assert len(views) == 2
