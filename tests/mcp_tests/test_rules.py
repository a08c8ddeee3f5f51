"""The gateway judges each call by its arguments, and records what it decided."""

import json

import pytest
from mcp import types

from .rig import NEW, text_of, tool

pytestmark = pytest.mark.anyio


def guard(rig, **rule):
    rules = [{"tools": ["*"], "arguments": ["path"], "kind": "path", **rule}]
    rig.store.apply({"guardrails": [{"name": "here", "always": True, "rules": rules}]})


@pytest.mark.full
async def test_the_real_filesystem_server_never_hears_of_a_write_outside_the_folder(rig, node_modules):
    repo, heard = rig.folder / "repo", rig.folder / "heard"
    repo.mkdir()
    program = node_modules / "@modelcontextprotocol/server-filesystem/dist/index.js"
    rig.entries["files"] = {"command": "sh", "args": ["-c", f"tee -a {heard} | node {program} {rig.folder}"]}
    await rig.set_up(allow_only=["write_file"])
    guard(rig, only=[str(repo)], never=[".env"])

    async with rig.gateway_process(NEW) as agent:
        paths = [repo / "a.txt", rig.folder / "outside.txt", repo / "../outside.txt", repo / ".env"]
        results = [await agent.call("write_file", {"path": str(path), "content": "x"}) for path in paths]

    assert [result.is_error for result in results] == [False, True, True, True]
    assert "must not" in text_of(results[3]) and "'.env'" in text_of(results[3])
    assert [path.exists() for path in paths] == [True, False, False, False]
    assert heard.read_text().count("tools/call") == 1 and ".env" not in str(rig.log)


async def test_a_projections_own_schema_is_enforced_and_arguments_arrive_as_they_were_checked(rig):
    server = rig.server("s", tool("read"))
    await rig.set_up()
    rig.edit("projections", "read", input_schema={"type": "object", "properties": {"n": {"maximum": 5}}})

    async with rig.gateway() as agent:
        assert "do not fit the tool's schema at n" in text_of(await agent.call("read", {"n": 6}))
        await agent.call("read", {"n": 5.0, "more": [None]})
    assert json.dumps(server.calls) == '[["read", {"n": 5.0, "more": [null]}]]'


async def test_an_approval_names_its_rule_is_checked_again_and_is_recorded(rig, revision):
    server, questions = rig.server("s", tool("read")), []
    await rig.set_up()
    guard(rig, only=["/repo"], action="preview")

    async def person(context, params):
        questions.append(params.message)
        if "/late" in params.message:
            guard(rig, only=["/repo"])
        return types.ElicitResult(action="decline" if "/no" in params.message else "accept", content={})

    async with rig.gateway(revision, elicitation_callback=person) as agent:
        failed = [
            (await agent.call("read", {"path": path})).is_error
            for path in ("/repo/a", "/yes", "/no", "/late")
        ]

    assert failed == [False, False, True, True]
    assert [arguments["path"] for _, arguments in server.calls] == ["/repo/a", "/yes"]
    assert "rules[0].only of guardrail 'here'" in questions[0]
    rows = json.loads(rig.cli("activity", "--json", "--caller", "gateway").stdout)
    assert {row.get("approval") for row in rows} == {None, "approved", "declined"}
    assert sum(row["count"] for row in rows if "approval" not in row) == 5
    refused = [(row["count"], row["reasons"]) for row in rows if row["action"] == "forbidden"]
    assert refused == [(1, ["rule_failed"]), (1, ["declined"])]  # the first is the late one, again
