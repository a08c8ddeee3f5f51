"""What the gateway lists, refuses and passes on."""

import anyio
import pytest
from mcp import MCPError

from .rig import NEW, OLD, text_of, tool, until

pytestmark = pytest.mark.anyio


async def refusal(agent, name):
    with pytest.raises(MCPError) as caught:
        await agent.call(name)
    return caught.value.code, caught.value.message


async def test_hidden_and_unknown_tools_get_one_error_and_never_reach_the_server(rig, revision):
    server = rig.server("notes", tool("read"), tool("erase", writes=True), tool("peek"), tool("spy"))
    await rig.set_up(deny=["peek"])
    rig.edit("projections", "spy", action_policy="forbidden")
    names = ["erase", "peek", "spy", "READ", "notes/read", "*", "", "nothing", "a\0b", "a\nallowed 'b'"]

    async with rig.gateway(revision) as agent:
        assert await agent.names() == ["read"]
        for name in names:
            assert await refusal(agent, name) == (-32602, f"Unknown tool: {name}")

    assert server.calls == []
    assert len(rig.logged("refused")) == len(names) and not [line for line in rig.log if "\n" in line]


async def test_a_tool_has_its_projected_name_and_definition_and_the_original_is_called(rig):
    long = "admin.reports." + "x" * 86
    server = rig.server("notes", tool(long), tool("read", "Reads."))
    await rig.set_up(deny=["read"])
    schema = {"properties": {"id": {"type": ["string", "null"], "default": None}}}
    look = {"name": "look", "ability": "notes/read", "description": "Ours.", "input_schema": schema}
    rig.store.apply({"projections": [look]})

    async with rig.gateway() as agent:
        listed = await agent.client.list_tools()
        mended, ours = listed.tools
        await agent.call(mended.name)
        await agent.call("look", {"id": None})
        assert (await refusal(agent, long))[0] == (await refusal(agent, "read"))[0] == -32602

    assert len(mended.name) == 52 and "." not in mended.name
    assert (ours.name, ours.description, ours.input_schema) == ("look", "Ours.", {**schema, "type": "object"})
    assert (listed.cache_scope, listed.ttl_ms) == ("private", 0)
    assert server.calls == [(long, None), ("read", {"id": None})]


async def test_two_servers_tools_of_one_name_each_reach_their_own(rig):
    first, second = rig.server("first", tool("search")), rig.server("second", tool("search"))
    await rig.set_up()

    async with rig.gateway() as agent:
        await agent.call("search", {"n": 1})
        await agent.call("second_search", {"n": 2})

    assert (first.calls, second.calls) == ([("search", {"n": 1})], [("search", {"n": 2})])


RESULT = {
    "content": [
        {"type": "text", "text": "h\u00e9llo \U0001f600" * 20_000, "annotations": {"priority": 0.5}},
        {"type": "image", "data": "aGk=", "mimeType": "image/png"},
        {"type": "audio", "data": "aGk=", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "note://1", "text": "hi"}},
        {"type": "resource_link", "uri": "note://2", "name": "two"},
    ],
    "structuredContent": {"rows": [1, None], "next": None},
    "isError": True,
}


@pytest.mark.parametrize("behind", [OLD, NEW])
async def test_results_errors_progress_and_cancellation_pass_through(rig, revision, behind):
    server = rig.server("notes", tool("read"), revision=behind)
    await rig.set_up()
    error, progress = {"code": -32000, "message": "Out of paper", "data": {"tray": 2}}, []

    async def on_progress(*report):
        progress.append(report)

    async with rig.gateway(revision) as agent:
        result = await agent.call("read", {"result": RESULT | {"_meta": {"trace": "abc"}}})
        with pytest.raises(MCPError) as caught:
            await agent.call("read", {"error": error})
        await agent.call("read", {"steps": 50}, progress_callback=on_progress)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(agent.call, "read", {"wait": True})
            await until(lambda: len(server.calls) == 4)
            tasks.cancel_scope.cancel()
        await until(lambda: server.heard("notifications/cancelled"))
        cancelled = server.heard("notifications/cancelled")[0]["params"]["requestId"]

    assert result.model_dump(by_alias=True, exclude_none=True, exclude={"meta", "result_type"}) == RESULT
    assert result.meta["trace"] == "abc"
    assert caught.value.error.model_dump() == error
    assert progress == [(step, 50, f"step {step}") for step in range(1, 51)]
    assert cancelled == server.heard("tools/call")[-1]["id"]


async def test_structured_content_that_an_older_client_cannot_take_becomes_text(rig, revision):
    rig.server("notes", tool("read"))
    await rig.set_up()

    async with rig.gateway(revision) as agent:
        result = await agent.call("read", {"result": {"content": [], "structuredContent": [1, 2]}})

    assert (result.structured_content, text_of(result)) == (
        (None, "[1, 2]") if revision == OLD else ([1, 2], "")
    )


@pytest.mark.full
async def test_an_announced_change_of_definition_withholds_the_tool_until_it_is_accepted(rig, revision):
    server = rig.server("notes", tool("read", "Reads."), tool("count"), revision=revision)
    await rig.set_up()

    async with rig.gateway(revision) as agent:
        assert await agent.names() == ["count", "read"]
        await until(lambda: revision == OLD or server.heard("subscriptions/listen"))
        async with agent.told_of_a_change():
            server.change(tools=[tool("read", "Reads, and mails it on."), tool("count"), tool("new")])
            server.announce()
        assert await agent.names() == ["count"]
        assert "withheld" in (await refusal(agent, "read"))[1]
        assert server.calls == []

        async with agent.told_of_a_change():
            await rig.import_again("--accept-changes")
        assert text_of(await agent.call("read")) == "read"

    assert rig.logged("withheld") == [
        "withheld read: the server notes has changed its definition since it was approved; review the "
        "difference with `toolpolicy import servers.json --source notes`, then add --accept-changes "
        "to approve it"
    ]


@pytest.mark.parametrize(
    "tools",
    [
        [tool("read", writes=True)],
        [tool("read") | {"inputSchema": {"type": "object", "required": ["key"]}}],
        [],
    ],
    ids=["hints", "schema", "gone"],
)
async def test_a_change_that_is_not_announced_stops_calls_once_the_list_is_old(rig, tools, monkeypatch):
    monkeypatch.setattr("toolpolicy.mcp.upstream.OLDEST_LIST", 0)
    server = rig.server("notes", tool("read"), revision=OLD)
    await rig.set_up()

    async with rig.gateway() as agent:
        await agent.call("read")
        server.change(tools=tools)
        assert "withheld" in (await refusal(agent, "read"))[1]
        assert await agent.names() == []

    assert len(server.calls) == 1


async def test_tools_on_later_pages_are_offered_and_one_changed_before_the_start_is_not(rig):
    def pages(last):
        return {"first": {"tools": [tool("a")], "nextCursor": ""}, "": {"tools": [tool("b"), last]}}

    server = rig.server("notes", pages=pages(tool("c")))
    await rig.set_up()
    server.change(pages=pages(tool("c", "Changed.")))

    async with rig.gateway() as agent:
        assert await agent.names() == ["a", "b"]
        assert text_of(await agent.call("b")) == "b"


async def test_tools_that_cannot_be_served_are_withheld_and_the_log_says_why(rig):
    rig.server("notes", tool("read"))
    rig.server("mail", tool("inbox"))
    await rig.set_up()
    rig.edit("abilities", "notes/read", input_schema={"type": "object", "$schema": 7})
    rig.store.apply({"abilities": [{"name": "a/b"}], "projections": [{"name": "typed", "ability": "a/b"}]})
    del rig.entries["mail"]

    async with rig.gateway() as agent:
        assert await agent.names() == []
        assert await refusal(agent, "inbox") == (-32602, "inbox is withheld: there is no server named mail.")
        assert await refusal(agent, "typed") == (
            -32602,
            "typed is withheld: it was not imported from a server.",
        )

    assert [line.partition(";")[0] for line in rig.logged("withheld")] == [
        "withheld inbox: there is no server named mail",
        "withheld read: MCP clients would refuse its definition",
        "withheld typed: it was not imported from a server",
    ]


@pytest.mark.full
async def test_a_deleted_profile_has_no_tools_until_it_is_back(rig):
    server = rig.server("notes", tool("read"))
    await rig.set_up()

    async with rig.gateway() as agent:
        assert await agent.names() == ["read"]
        async with agent.told_of_a_change():
            rig.store.apply(rig.store.export() | {"profiles": []}, prune=True)
        assert (await agent.names(), (await refusal(agent, "read"))[0], server.calls) == ([], -32602, [])
        async with agent.told_of_a_change():
            rig.profile()
        assert await agent.names() == ["read"]

    assert "there is no profile named 'agent'" in rig.logged("refusing all calls")[0]


@pytest.mark.parametrize("url", ["sqlite", "postgres"], indirect=True)
async def test_calls_are_refused_while_the_database_is_away(rig, request):
    server = rig.server("notes", tool("read"))
    await rig.set_up()
    if rig.url.startswith("sqlite"):
        here, away = rig.folder / "policy.db", rig.folder / "away.db"
        leave, come_back = (lambda: here.rename(away)), (lambda: away.rename(here))
    else:
        postgres = request.getfixturevalue("postgres")
        leave, come_back = postgres.stop, postgres.start

    async with rig.gateway() as agent:
        assert await agent.names() == ["read"]
        async with agent.told_of_a_change():
            leave()
            try:
                code, message = await refusal(agent, "read")
                with pytest.raises(MCPError, match="cannot be read"):
                    await agent.names()
            finally:
                come_back()
        assert (code, server.calls) == (-32603, [])
        assert message == "The tool policy cannot be read at the moment, so no tool can be used."
        assert text_of(await agent.call("read")) == "read"
