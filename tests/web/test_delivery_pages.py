"""The pages show what a profile's runtime really gets, and what a change changes."""

import json

import pytest

from toolpolicy.store.sql import schema

from ..policy.policies import tools
from ..policy.test_delivery import EVERYWHERE


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def test_the_preview_says_which_tools_the_format_does_not_allow(editor, demo):
    demo.apply(EVERYWHERE, force=True, message="An emergency")

    text = editor.get("/admin/resolve/?profile=codebox sandbox").text

    assert (
        "As codebox, its runtime cannot use 3 of them" in text and text.count("not allowed as codebox") == 3
    )
    assert "The guardrail 'everywhere' has one on this tool" in text


def test_the_matrix_gives_the_action_that_the_runtime_gets(editor, demo):
    demo.apply(EVERYWHERE, force=True, message="An emergency")

    table = editor.get("/admin/matrix/export.csv?profile=codebox sandbox&profile=admin chat").text

    assert '"workspace_read","forbidden (guarded by everywhere)","direct (guarded by everywhere)"' in table


def test_a_tried_call_gets_the_action_that_the_contract_would_hold_it_to(editor, demo):
    demo.apply(EVERYWHERE, force=True, message="An emergency")
    call = {"tool": "workspace_read", "arguments": '{"path": "/repo/a"}'}

    page = editor.get("/admin/resolve/?profile=codebox sandbox").press("Try it", call)

    assert "The call is refused." in page.text and "cannot enforce a rule" in page.texts("#try-result")[0]


def test_the_preview_says_where_a_tool_runs_and_that_a_clients_tool_may_write(editor, demo):
    host = {"default_location": "runner", "tools": {"web_search": {"execution_location": "control_plane"}}}
    context = {"modes": ["chat"], "allow_only": ["web_search", "own"], "runtime_tools": [{"name": "own"}]}
    demo.apply({"profiles": [{"name": "run", "context": context | {"host_tool_policy": host}}]})

    text = editor.get("/admin/resolve/?profile=run").text

    assert "at the control plane" in text and "The client runs 1 tool itself, which may write" in text
    assert "none can write" not in text


def test_a_revision_shows_a_rule_by_field_and_marks_the_words_that_differ(editor, demo):
    [guardrail] = (found for found in demo.export()["guardrails"] if found["name"] == "stay in the repo")
    rule = next(rule for rule in guardrail["rules"] if rule["kind"] == "command")
    rule["only"].append("curl *")
    guardrail["description"] += " It <b>may</b> fetch pages, which is more than enough to make this long."
    demo.apply({"guardrails": [guardrail]}, force=True, message="Wider")

    page = editor.get("/admin/history/2")

    assert "].only adds curl *" in page.text
    assert "<b>may</b> fetch pages" in page.soup.select_one("ins").text


def test_a_what_if_in_the_matrix_has_the_format_of_the_profile_that_it_started_from(editor, demo):
    demo.apply(EVERYWHERE, force=True, message="An emergency")
    [sandbox] = (one for one in demo.export()["profiles"] if one["name"] == "codebox sandbox")
    same = {"profile": sandbox["name"], "base": sandbox["name"], "context": json.dumps(sandbox["context"])}

    assert "No tool matches" in editor.get("/admin/matrix/", differ=1, **same).text


@pytest.mark.parametrize("tool", ["web_search", "own"])
def test_where_a_tool_runs_is_a_difference_in_the_matrix(editor, demo, tool):
    host = {"default_location": "runner", "tools": {tool: {"execution_location": "control_plane"}}}
    context = {"modes": ["chat"], "allow_only": ["web_search", "own"], "runtime_tools": [{"name": "own"}]}
    moved = context | {"host_tool_policy": host}
    demo.apply({"profiles": [{"name": "here", "context": context}, {"name": "there", "context": moved}]})
    query = "?profile=here&profile=there&differ=1"

    cells = editor.get(f"/admin/matrix/{query}").texts(".matrix td")
    assert cells == ["✓ direct", "✓ direct at the control plane"]
    assert (
        f'"{tool}","direct","direct at control_plane"' in editor.get(f"/admin/matrix/export.csv{query}").text
    )


def test_an_exact_contract_says_when_it_pins_no_location(editor, demo):
    expect = {"visible": ["report_progress"], "exact": True}
    context = {"modes": ["chat"], "allow_only": ["report_progress"]}
    demo.apply({"profiles": [{"name": "run", "context": context, "expect": expect}]})

    assert "does not pin where tools run" in editor.get("/admin/resolve/?profile=run").text


def test_a_revision_spells_out_what_cannot_be_seen_in_a_new_record_and_a_new_value(editor, store):
    for fields in ({"label": "<i>\u3164"}, {"label": "<i>\u3164", "description": "a\U000e0100"}):
        store.apply({"abilities": [{"name": "a/b", **fields}]})

    assert "<i><U+3164>" in editor.get("/admin/history/2").texts(".diff td")
    assert "a<U+E0100>" in editor.get("/admin/history/3").texts(".diff td")


def test_a_revision_shows_a_schemas_values_as_json(editor, store):
    for of_path in ({}, {"const": None, "default": ""}):
        store.apply(tools(read={"input_schema": {"type": "object", "properties": {"path": of_path}}}))

    assert editor.get("/admin/history/3").texts(".diff td") == ["false", "true", "none", '""']


def test_a_what_if_that_is_saved_as_a_new_profile_keeps_the_format(editor, demo):
    page = editor.get("/admin/resolve/", profile="codebox sandbox", context='{"modes": ["chat"]}')

    page.press("Save as new", {"new_name": "copy"}).press("Confirm and save")

    assert [one["format"] for one in demo.export()["profiles"] if one["name"] == "copy"] == ["codebox"]


def test_an_answer_can_be_locked_before_the_database_is_upgraded(editor, demo, database):
    with database.writing(since=None) as connection:
        schema.migrate(connection, "0003", down=True)

    editor.get("/admin/resolve/?profile=admin chat").press("Lock this answer").press("Confirm and save")

    [expect] = (one["expect"] for one in demo.export()["profiles"] if one["name"] == "admin chat")
    assert expect["exact"] and "locations" not in expect
