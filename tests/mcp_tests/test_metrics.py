"""`/metrics` on the HTTP gateway."""

import json

import httpx2
import pytest
from mcp import MCPError

from toolpolicy.store.accounts import tokens
from toolpolicy.store.reader import Reader

from ..scraping import counted, samples
from .rig import NEW, PATIENCE, tool
from .test_service import client, service

pytestmark = pytest.mark.anyio


@pytest.mark.full
async def test_it_counts_what_clients_ask_and_not_its_own_readings(rig, database):
    rig.server("s", tool("read"))
    await rig.set_up()
    runtime = tokens.create(Reader(database), "ana", audited=True)
    viewer = tokens.create(Reader(database), "prometheus", role="viewer")

    with service(rig) as url:

        def scrape(token):
            headers = {"Authorization": f"Bearer {token}"}
            return httpx2.get(url.replace("/mcp", "/metrics"), headers=headers, timeout=PATIENCE)

        async with client(f"{url}/agent", runtime, NEW) as agent:
            assert await agent.names() == ["read"]
            await agent.call("read")
            with pytest.raises(MCPError):
                await agent.call("hidden")
        found = samples(scrape(viewer).text)
        assert [scrape(token).status_code for token in ("unknown", runtime)] == [401, 403]

    assert counted(found) == {
        "decisions_total resolve none": 1,
        "decisions_total admit direct": 1,
        "decisions_total admit forbidden": 1,
    }
    assert (found["decision_duration_seconds_count resolve"], found["revision"]) == (1, 2)
    assert found["decision_duration_seconds_count admit"] == 2
    assert sum(row["count"] for row in json.loads(rig.cli("activity", "--json").stdout)) == 3
