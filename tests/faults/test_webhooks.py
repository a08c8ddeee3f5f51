"""A sender or its database fails at each step of claiming, posting and noting a webhook."""

from contextlib import closing, suppress

import pytest

from toolpolicy import DatabaseUnavailableError
from toolpolicy.service import posting, webhooks
from toolpolicy.service.service import Service
from toolpolicy.settings import Settings

from ..api.client import sqlite_only
from ..receiver import Receiver
from ..server import Server
from ..service.test_webhooks_served import until_delivered
from ..store.outside import sql
from ..store.policies import tools
from .striking import each_fault

pytestmark = pytest.mark.full


def let_the_turn_run_out(url):
    sql(url, "UPDATE webhook_sender SET busy_until = '2020-01-01 00:00:00'")


@each_fault
def test_a_message_arrives_with_one_id_and_twice_only_if_its_delivery_was_not_noted(url, store, fault):
    with Receiver() as receiver, closing(Service(fault.url)) as service:
        poster = posting.Receiver(Settings(receiver.settings))
        webhooks.turn_on(service)
        store.apply(tools("a"))
        [(id,)] = sql(url, "SELECT id FROM webhook_messages")

        def make_it_due():
            sql(url, "UPDATE webhook_messages SET due_at = created_at, tries = 0")
            service.database.stamp()  # it connects

        def send():
            with suppress(DatabaseUnavailableError):
                return webhooks.send_next(service, poster)

        outcomes = set()
        for was_sent in fault.at_each_step(send, make_it_due):
            first = receiver.rest()
            is_noted = sql(url, "SELECT due_at FROM webhook_messages") == [(None,)]
            let_the_turn_run_out(url)
            assert [send(), send()] == [not is_noted, False]

            arrived = first + receiver.rest()
            assert [message["id"] for message in arrived] in ([id], [id, id])
            assert is_noted or not was_sent
            outcomes.add((len(first), len(arrived)))

    assert outcomes == {(0, 1), (1, 2), (1, 1)}


@sqlite_only
def test_a_server_that_is_killed_while_it_posts_leaves_the_message_to_the_next(url, store):
    with Receiver() as receiver:
        with Server(url, **receiver.settings) as doomed:
            receiver.answer = lambda reply: doomed.kill()
            store.apply(tools("a"))
            first = receiver.next()
            doomed.process.wait(60)

        receiver.answer = 200
        let_the_turn_run_out(url)
        with Server(url, **receiver.settings):
            until_delivered(url)

    assert [message["id"] for message in receiver.rest()] == [first["id"]]
