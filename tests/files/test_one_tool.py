"""A file that is one tool, with no list around it."""

import json

import pytest

from toolpolicy import InvalidInputError
from toolpolicy.formats.incoming import read_catalog

SCHEMA = {"type": "object", "properties": {"q": {"type": "string"}}}


@pytest.mark.parametrize(
    "tool",
    [
        {"name": "find", "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True}},
        {"name": "find", "input_schema": SCHEMA},
        {"name": "find", "parameters": SCHEMA},
        {"name": "find", "parametersJsonSchema": SCHEMA},
        {"name": "find", "type": "function"},
        {"type": "function", "function": {"name": "find", "parameters": SCHEMA}},
        {"toolSpec": {"name": "find", "inputSchema": {"json": SCHEMA}}},
        {"name": "site/find", "label": "Find", "category": "site"},
    ],
)
def test_it_is_read_as_it_would_be_in_a_list(tool):
    listed = read_catalog([tool], "s").offers
    for data in (tool, {"tools": tool}, {"jsonrpc": "2.0", "result": tool}):
        listing = read_catalog(data, "s")
        assert listing.offers == listed != [] and listing.partial


def test_it_withdraws_none_of_its_sources_other_tools(cli):
    tools = [{"name": name, "inputSchema": SCHEMA} for name in ("a", "b", "c")]
    cli("import", "-", "--source", "s", input=json.dumps(tools[:2]))

    done = cli("import", "-", "--source", "s", input=json.dumps(tools[0]))
    assert "no other tool is withdrawn" in done.stderr and "Nothing to change" in done.stderr


@pytest.mark.parametrize(
    ("data", "why"),
    [
        ({"name": "find", "description": "Finds."}, "nor plainly one tool: it has no schema"),
        ({"name": "build", "parameters": [{"name": "os"}]}, "nor plainly one tool: it has no schema"),
        ({"name": "web_search", "type": "web_search_20250305"}, "its type is 'web_search_20250305'"),
        ({"tools": {"find": {"inputSchema": SCHEMA}}}, "^tools: .* a mapping with the keys 'find'"),
        ({"name": "find", "inputSchema": {"type": "dict"}}, "^inputSchema: is not a valid JSON Schema"),
    ],
)
def test_what_is_not_plainly_one_valid_tool_is_refused_with_the_cause(data, why):
    with pytest.raises(InvalidInputError, match=why):
        read_catalog(data, "s")
