"""A gateway with an audited token records its client's calls, and not its own watching."""

import json

import pytest

from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader

from ..server import Server
from .rig import NEW, text_of, tool
from .test_service import client, service

pytestmark = [pytest.mark.anyio, pytest.mark.full]


@pytest.fixture
async def secret(rig, database):
    rig.server("s", tool("read"))
    await rig.set_up()
    return tokens.create(Reader(database), "laptop", ["agent"], audited=True)


def rows(rig):
    return json.loads(rig.cli("activity", "--caller", "laptop", "--json").stdout)


async def test_over_http(rig, secret):
    with service(rig) as url:
        async with client(f"{url}/agent", secret, NEW, {"Toolpolicy-Run": "r1"}) as agent:
            assert text_of(await agent.call("read")) == "read"

    assert [row["count"] for row in rows(rig) if row["tool"]] == [1]
    assert all(row["run"] for row in rows(rig))


async def test_on_standard_input(rig, secret):
    with Server(rig.url) as server:
        rig.url = server.address
        async with rig.gateway_process(NEW, TOOLPOLICY_TOKEN=secret) as agent:
            assert text_of(await agent.call("read")) == "read"

    assert [row["count"] for row in rows(rig) if row["tool"]] == [1]
    assert sum(row["count"] for row in rows(rig) if not row["run"]) == 1
