"""When a token was last used."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from toolpolicy.base.errors import NotWritableError
from toolpolicy.service.authenticate import by_token
from toolpolicy.service.service import Service
from toolpolicy.store.accounts import members, tokens, users

from ..store.outside import sql

START = datetime(2031, 1, 1, tzinfo=UTC)


@pytest.fixture
def clock():
    return [START]


@pytest.fixture
def service(url, store, clock):
    with closing(Service(url, clock=lambda: clock[0])) as service:
        yield service


def seen(service):
    service.last_seen.close()
    return tokens.list_all(service.database)[0].last_seen_at


def test_it_is_written_every_five_minutes_at_most_and_belongs_to_the_token(service, clock, cli):
    header, stamp = f"Bearer {tokens.create(service.reader, 'ci')}", service.database.stamp()
    by_token(service, header, is_use=False)
    assert seen(service) is None
    for minutes, written in ((0, 0), (4, 0), (5, 5)):
        clock[0] = START + timedelta(minutes=minutes)
        by_token(service, header)
        assert seen(service) == START + timedelta(minutes=written)
    assert "last seen 2031-01-01 00:05 UTC" in cli("token", "list").stdout
    assert service.database.stamp() == stamp

    tokens.revoke(service.database, "ci")
    header = f"Bearer {tokens.create(service.reader, 'ci')}"
    assert seen(service) is None
    by_token(service, header)
    assert seen(service) == clock[0]


def test_a_request_does_not_wait_for_the_write_lock(service, database):
    header = f"Bearer {tokens.create(service.reader, 'ci')}"
    with database.writing():
        assert by_token(service, header).name == "ci"
    assert seen(service) == START


def test_a_database_that_cannot_be_written_is_tried_once_and_fails_nothing(service, monkeypatch):
    header, tries = f"Bearer {tokens.create(service.reader, 'ci')}", []

    def refuse(*arguments):
        tries.append(arguments)
        raise NotWritableError("read-only")

    monkeypatch.setattr(tokens, "note_seen", refuse)
    for _ in range(3):
        assert by_token(service, header).name == "ci" and seen(service) is None
    assert len(tries) == 1


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_gateways_role_needs_two_columns_of_the_users_and_may_write_one_of_the_tokens(url, store, service):
    users.add(service.database, "ana", "long enough", "member")
    store.apply({"profiles": [{"name": "coding", "members": ["ana"]}]})
    header = f"Bearer {members.create_token(service.reader, 'ana', 'coding', 'laptop')[1]}"
    tables = "abilities, projections, guardrails, agents, profiles, stamp, alembic_version, tokens"
    sql(url, f"CREATE ROLE seeing LOGIN; GRANT SELECT ON {tables} TO seeing")
    for grant, written in (
        ("SELECT (name, groups) ON users", None),
        ("UPDATE (last_seen_at) ON tokens", START),
    ):
        sql(url, f"GRANT {grant} TO seeing")
        with closing(Service(url.replace("postgres@", "seeing@"), clock=service.now)) as gateway:
            assert by_token(gateway, header).name == "ana/laptop"
        assert seen(service) == written
