"""`import` of a client's list of servers."""

import json

import pytest

from ..data import CATALOGS, shared
from .rig import OLD, is_running, tool

SECRET = "hunter2-secret"


def test_all_servers_make_one_revision_and_a_second_import_makes_none(rig):
    first, second = rig.server("Notes", tool("read")), rig.server("mail", tool("send"), revision=OLD)

    result = rig.import_()

    assert result.exit_code == 0
    assert "notes: 1 tool\n" in result.stderr and "mail: 1 tool\n" in result.stderr
    assert rig.stored() == {"mail/send": True, "notes/read": True}
    assert "Nothing to change. The store is at revision 1." in rig.import_().stderr
    assert not [s for s in first.heard("start") + second.heard("start") if is_running(s["pids"][0])]


def test_servers_are_asked_at_once_and_the_first_in_the_file_keeps_a_shared_name(rig):
    rig.server("slow", tool("search"), wait_for=str(rig.folder / "quick.journal"))
    rig.server("quick", tool("search"))

    assert rig.import_().exit_code == 0

    abilities = {p["name"]: p["ability"] for p in rig.store.export()["projections"]}
    assert abilities == {"search": "slow/search", "quick_search": "quick/search"}


def test_saved_catalogs_have_the_same_fingerprints_when_served_live(rig, revision):
    for name in CATALOGS:
        path = shared(f"catalogs/{name}.json")
        assert rig.cli("import", path).exit_code == 0
        saved = json.loads(path.read_text())
        rig.server(name, *saved.get("result", saved)["tools"], revision=revision)

    result = rig.import_("--accept-changes", "--json")

    assert (result.exit_code, json.loads(result.stdout)["changes"], len(rig.stored())) == (0, [], 198)


def test_pages_are_followed_past_an_empty_cursor_and_an_empty_page(rig, revision):
    pages = {
        "first": {"tools": [tool("a")], "nextCursor": ""},
        "": {"tools": [], "nextCursor": "last"},
        "last": {"tools": [tool("b")]},
    }
    rig.server("paged", pages=pages, revision=revision)

    assert rig.import_().exit_code == 0
    assert list(rig.stored()) == ["paged/a", "paged/b"]


LOOP = {"first": {"tools": [], "nextCursor": "again"}, "again": {"tools": [], "nextCursor": "again"}}


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"pages": LOOP}, "its list of tools never ends"),
        ({"crash": "no licence"}, "it exited (its last words: no licence)"),
        ({"mute": True}, "it did not answer within 2 s"),
        ({"list_error": "try later"}, "it answered with error -32000: try later"),
        ({"pages": {"first": {"tools": "none"}}}, "its answer is not valid MCP"),
    ],
)
def test_a_failing_server_keeps_its_stored_tools_and_the_others_are_imported(rig, plan, cause):
    bad = rig.server("bad", tool("old"))
    rig.import_()
    bad.change(**plan)
    rig.server("good", tool("new"))

    result = rig.import_("--timeout", 2 if "mute" in plan else 30)

    assert result.exit_code == 2
    assert f"bad: failed: {cause}" in result.stderr
    assert rig.stored() == {"bad/old": True, "good/new": True}


def test_when_no_server_answers_no_database_is_made(rig):
    rig.entries["lost"] = {"command": str(rig.folder / SECRET)}

    result = rig.import_("--db", "new.db")

    assert result.exit_code == 2
    assert "lost: failed: its command was not found" in result.stderr and SECRET not in result.output
    assert not (rig.folder / "new.db").exists()


def test_an_invalid_tool_is_skipped_with_a_note(rig, revision):
    broken = [{"name": "list", "inputSchema": {"type": "array"}}, {"inputSchema": {}}, "text"]
    rig.server("mixed", *broken, {"name": "loose", "inputSchema": {}}, tool("fine"), revision=revision)

    result = rig.import_()

    assert result.exit_code == 0
    assert "mixed: Skipped tools[0].inputSchema: must have the type 'object'" in result.stderr
    assert list(rig.stored()) == ["mixed/fine", "mixed/loose"]


def test_a_changed_tool_is_held_and_a_gone_one_is_withdrawn(rig):
    server = rig.server("notes", tool("read", "Reads."), tool("old"))
    rig.import_()
    server.change(tools=[tool("read", "Reads, and mails it on.")])

    assert "+description: Reads, and mails it on." in rig.import_().stderr
    assert rig.stored() == {"notes/old": False, "notes/read": True}
    assert rig.store.export()["abilities"][1]["description"] == "Reads."


@pytest.mark.parametrize("plan", [{"initialize_first": True}, {"banner": "Starting up!\n"}])
def test_a_server_with_poor_manners_is_still_imported(rig, plan):
    rig.server("rude", tool("read"), revision=OLD, **plan)

    assert rig.import_().exit_code == 0
    assert list(rig.stored()) == ["rude/read"]


def test_a_server_that_has_no_tools_has_not_failed(rig):
    rig.server("prompts", tools=None)

    result = rig.import_()

    assert (result.exit_code, "prompts: 0 tools" in result.stderr) == (0, True)


def test_source_picks_one_server_and_starts_no_other(rig):
    rig.server("My Notes", tool("read"))
    other = rig.server("mail", tool("send"))

    assert rig.import_("--source", "My Notes").exit_code == 0
    assert (list(rig.stored()), other.heard("start")) == (["my-notes/read"], [])
    assert "no server named 'mial'; did you mean 'mail'?" in rig.import_("--source", "mial").stderr


def test_disabled_servers_and_the_gateway_itself_are_skipped(rig):
    off = rig.server("off", tool("a"))
    off.entry["disabled"] = True
    rig.server("on", tool("b"))
    rig.entries["guard"] = {"command": rig.command[0], "args": rig.command[1:]}

    result = rig.import_()

    assert (result.exit_code, list(rig.stored()), off.heard("start")) == (0, ["on/b"], [])
    assert "off: skipped: it is disabled" in result.stderr
    assert "guard: skipped: it is a toolpolicy gateway" in result.stderr


def test_a_server_gets_its_own_settings_and_not_the_database(rig, monkeypatch):
    monkeypatch.setenv("NOTES_TOKEN", SECRET)
    (rig.folder / "home").mkdir()
    server = rig.server("notes", tool("read"))
    server.entry |= {"env": {"TOKEN": "${env:NOTES_TOKEN}"}, "cwd": "${workspaceFolder}/home"}

    rig.import_()

    (start,) = server.heard("start")
    assert (start["env"]["TOKEN"], start["cwd"]) == (SECRET, str(rig.folder / "home"))
    assert not {"TOOLPOLICY_DB", "NOTES_TOKEN"} & start["env"].keys()


def test_no_command_argument_or_environment_is_stored_or_printed(rig, capfd):
    rig.server("good", tool("read")).entry["env"] = {"TOKEN": SECRET}
    rig.server("loud", crash=f"bad token {SECRET}").entry["args"].append(f"--token={SECRET}")
    rig.server("cross", list_error=f"bad token {SECRET}").entry["env"] = {"AUTH": f"Bearer {SECRET}"}

    result = rig.import_("--json")

    assert result.stderr.count("bad token ***") == 2
    stored = b"".join(path.read_bytes() for path in rig.folder.glob("policy.db*")).decode("latin-1")
    everything = result.output + "".join(capfd.readouterr()) + stored
    assert "good/read" in stored
    assert SECRET not in everything and "small_server" not in everything
