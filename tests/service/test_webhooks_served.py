"""Webhooks from real servers."""

import json
import time

import pytest

from toolpolicy import ToolPolicyResolver

from ..receiver import SECRET, Receiver
from ..server import Server
from ..store.outside import sql
from ..store.policies import tools
from .approving import CALL, SHOP


def until_delivered(url):
    deadline = time.monotonic() + 60
    while sql(url, "SELECT 1 FROM webhook_messages WHERE due_at IS NOT NULL"):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.full
def test_a_server_posts_what_other_processes_did_even_while_it_was_down(url, store):
    store.apply(SHOP)  # before webhooks were on
    with Receiver() as receiver, ToolPolicyResolver(url) as resolver:
        settings = receiver.settings | {"TOOLPOLICY_PUBLIC_URL": "https://policy.example.com/in/"}
        with Server(url, **settings):
            asked = resolver.admit("refund", **CALL).approval
            message = receiver.next()
            until_delivered(url)
        assert message["type"] == "approval.requested" and message["data"]["id"] == asked.id
        assert message["url"] == f"https://policy.example.com/in/admin/approvals/{asked.id}"

        store.apply(tools("more"))
        receiver.answer = 500
        with Server(url, **receiver.settings) as server:
            first = receiver.next()
            receiver.answer = 200
            assert receiver.next() == first
            until_delivered(url)
            log = server.log
        assert first["url"] == f"{server.address}/admin/history/2" and not receiver.rest()
        assert f"{first['id']} (policy.changed) was not delivered: the receiver answered 500" in log
        kept = json.dumps(sql(url, "SELECT content, error FROM webhook_messages")) + log
        assert "hidden" not in kept and SECRET[6:] not in kept


@pytest.mark.full
def test_two_servers_with_two_workers_each_send_every_message_once_and_in_order(url, store):
    with (
        Receiver() as receiver,
        Server(url, "--workers", "2", **receiver.settings),
        Server(url, "--workers", "2", **receiver.settings),
    ):
        for number in range(40):
            store.apply(tools(f"t{number}"))
        until_delivered(url)

    assert [message["data"]["revision"] for message in receiver.rest()] == list(range(1, 41))
