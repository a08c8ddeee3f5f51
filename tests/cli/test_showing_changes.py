"""`apply` and `history` show what differs, however long the field is."""

import json

import pytest

from ..policy.policies import tools
from ..policy.test_memory_impact import after, limit
from ..service.remembering import policy

COMMANDS = [f"program{number} --with-a-long-option *" for number in range(9)]
SHELL = {"tools": ["shell"], "arguments": ["command"], "kind": "command", "only": COMMANDS}
PATH = {"tools": ["read"], "arguments": ["path"], "kind": "path", "only": ["/repo"]}
ESSAY = "It reads one file of the workspace, and gives its text. " * 8


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def shown(store, cli):
    """The lines about the fields of one guardrail, which `apply` and `history` must both print."""

    def shown(before, after):
        store.apply(tools("shell", "read") | {"guardrails": [{"name": "g", **before}]})
        printed = cli("apply", "-", input=json.dumps({"guardrails": [{"name": "g", **after}]})).stdout
        lines = [line.strip() for line in printed.partition("\n\n")[0].splitlines()[1:]]
        assert set(lines) <= set(map(str.strip, cli("history", "--limit", 1).stdout.splitlines()))
        return lines

    return shown


def test_a_pattern_that_is_added_to_a_rule(shown):
    wider = SHELL | {"only": [*COMMANDS, "curl *"], "action": "preview"}

    assert shown({"rules": [PATH, SHELL]}, {"rules": [PATH, wider]}) == [
        'rules[1].only: +"curl *"',
        'rules[1].action: "forbidden" -> "preview"',
    ]


def test_a_rule_that_goes_is_not_mistaken_for_the_one_that_is_edited(shown):
    lines = shown({"rules": [PATH, SHELL]}, {"rules": [SHELL | {"never": ["rm"]}]})

    assert lines[:3] == ["rules[0].never: +rm", "rules[0]: removed", 'tools: ["read"]']


def test_a_new_rule_is_shown_whole(shown):
    lines = shown({"rules": [PATH]}, {"rules": [PATH, SHELL]})

    assert lines[0] == "rules[1]: added" and all(command in lines[-1] for command in COMMANDS)


def test_the_words_that_differ_in_a_long_text_are_marked(shown):
    [line] = shown(
        {"description": f"{ESSAY}Never send it. {ESSAY}"}, {"description": f"{ESSAY}Always send it. {ESSAY}"}
    )

    assert "text. [-Never -]{+Always +}send it." in line and len(line) < 250


def test_a_new_order_is_shown_too(shown):
    [line] = shown({"rules": [SHELL]}, {"rules": [SHELL | {"only": [*COMMANDS[1:], COMMANDS[0]]}]})

    assert line.startswith("rules[0].only") and "[-" in line and "{+" in line


def test_a_rule_that_moves_is_not_shown_as_removed_and_added(shown):
    assert shown({"rules": [PATH, SHELL]}, {"rules": [SHELL, PATH]}) == ["rules[0] position: 1 -> 0"]


def test_a_rule_that_moves_and_is_edited_shows_the_edit(shown):
    lines = shown({"rules": [PATH, SHELL]}, {"rules": [SHELL | {"never": ["rm"]}, PATH]})

    assert lines == ["rules[0] position: 1 -> 0", "rules[0].never: +rm"]


@pytest.mark.parametrize("text", ["Reads.", ESSAY])
@pytest.mark.parametrize(
    ("unseen", "spelled"),
    [("\N{ZERO WIDTH SPACE}\U000e0041", "<U+200B><U+E0041>"), ("\N{VARIATION SELECTOR-17}", "<U+E0100>")],
)
def test_a_character_that_cannot_be_seen_is_spelled_out(shown, text, unseen, spelled):
    [line] = shown({"description": text}, {"description": unseen + text})

    assert f"{{+{spelled}+}}" in line


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"description": "a\u3164"}),
        ({"description": "a\u3164"}, {}),
        ({"rules": [PATH]}, {"rules": [PATH | {"never": ["a\u3164"]}]}),
        ({"rules": [PATH]}, {"rules": [PATH, SHELL | {"message": "a\u3164"}]}),
    ],
)
def test_it_is_also_spelled_out_in_a_value_that_comes_or_goes_whole(shown, before, after):
    assert "a<U+3164>" in "".join(shown(before, after))


def test_a_schema_whose_keys_only_move_says_so(store, cli):
    store.apply(tools(read={"input_schema": {"type": "object", "title": "Read"}}))
    moved = tools(read={"input_schema": {"title": "Read", "type": "object"}})

    assert "input_schema (only the order of its keys): " in cli("apply", "-", input=json.dumps(moved)).stdout


def test_a_null_that_a_schema_gains_is_shown(store, cli):
    def with_schema(**of_path):
        schema = {"type": "object", "properties": {"path": of_path}}
        return tools(read={"input_schema": schema})

    store.apply(with_schema())
    printed = cli("apply", "-", input=json.dumps(with_schema(const=None, title="Path"))).stdout

    assert "input_schema.properties.path.const is null: false -> true" in printed


def test_a_change_to_limits_and_after_is_told_kept_found_by_tool_and_reverted(store, cli):
    store.apply(policy(limit(), after()))
    edit = json.dumps(policy(limit(max=30), after(deny=["send_email"])))

    for printed in (cli("apply", "-", input=edit).stdout, cli("history", "--limit", 1).stdout):
        assert "support has WIDER limits on refund" in printed
        assert "support has narrower rules, depending on what a run has called, on send_email" in printed
    found = json.loads(cli("history", "--tool", "refund", "--json").stdout)[0]
    assert (found["revision"], found["impact"][0]["limits"]) == (2, [{"name": "refund", "change": "wider"}])
    assert "after" not in found["impact"][0]
    assert "support has narrower limits on refund" in cli("revert", 2).stdout
