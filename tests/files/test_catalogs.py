"""Recognising each kind of catalog, and naming its tools."""

import re

import pytest

from toolpolicy import InvalidInputError
from toolpolicy.formats.importing import Import
from toolpolicy.formats.incoming import read_catalog
from toolpolicy.formats.servers import has_servers
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.edit.document import Document
from toolpolicy.policy.model.policy import Policy

SCHEMA = {"type": "object", "properties": {"z": {"type": "string"}, "a": {"type": "integer"}}}
HEAD = {"name": "search", "description": "Finds things."}
MCP = {**HEAD, "inputSchema": SCHEMA}
CHAT = {"type": "function", "function": {**HEAD, "parameters": SCHEMA}}


def imported(catalog, before=None, source="docs", **options):
    """The policy after an import, and the import's notes."""
    edit = Import([read_catalog(catalog, source)], **options)
    return Plan(Document(before).to_policy() if before else Policy(), edit).after.to_document(), edit.notes


def names(policy):
    """The tool's name for each name at the source."""
    origins = {ability["name"]: ability.get("origin", {}).get("name") for ability in policy["abilities"]}
    return {origins[projection["ability"]]: projection["name"] for projection in policy["projections"]}


def offer(tool):
    [found] = read_catalog([tool], "docs").offers
    return found.to_document()


@pytest.mark.parametrize(
    "catalog",
    [
        pytest.param({"tools": [MCP]}, id="MCP"),
        pytest.param([{**MCP, "annotations": None, "_meta": {}, "icons": []}], id="MCP, bare"),
        pytest.param({"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}}, id="JSON-RPC"),
        pytest.param([CHAT], id="OpenAI Chat"),
        pytest.param([{**CHAT, "type": " Function"}], id="OpenAI Chat, typed by hand"),
        pytest.param({"model": "any", "tools": [CHAT]}, id="a whole request"),
        pytest.param([{"type": "function", **HEAD, "parameters": SCHEMA, "strict": True}], id="Responses"),
        pytest.param([{**HEAD, "input_schema": SCHEMA}], id="Anthropic"),
        pytest.param([{"type": "custom", **HEAD, "input_schema": SCHEMA}], id="Anthropic, typed"),
    ],
)
def test_every_format_gives_the_same_records(catalog):
    policy, notes = imported(catalog)

    [ability], [projection] = policy["abilities"], policy["projections"]
    assert ability.pop("origin").items() >= {"source": "docs", "name": "search"}.items()
    assert ability == {
        **HEAD,
        "name": "docs/search",
        "category": "docs",
        "writes": True,
        "input_schema": SCHEMA,
    }
    assert list(ability["input_schema"]["properties"]) == ["z", "a"]
    assert projection == {
        "name": "search",
        "ability": "docs/search",
        "modes": ["chat", "pipeline"],
        "requires_opt_in": True,
    }
    assert notes == []


@pytest.mark.parametrize(
    ("hint", "all_opt_in", "trusted"),
    [
        (True, False, True),
        (True, True, False),
        (False, False, False),
        (None, False, False),
        ("no", False, False),
    ],
)
def test_only_a_tool_marked_read_only_needs_no_opt_in(hint, all_opt_in, trusted):
    policy, _ = imported([{**MCP, "annotations": {"readOnlyHint": hint}}], all_opt_in=all_opt_in)

    assert policy["abilities"][0].get("writes", False) is not trusted
    assert policy["projections"][0].get("requires_opt_in", False) is not trusted


def test_an_mcp_tool_keeps_its_title_output_schema_and_hints():
    hints = {"title": "Search", "readOnlyHint": True}

    assert offer({**MCP, "outputSchema": SCHEMA, "annotations": {**hints, "openWorldHint": None}}) == {
        **HEAD,
        "label": "Search",
        "input_schema": SCHEMA,
        "output_schema": SCHEMA,
        "annotations": hints,
    }


def test_entries_that_are_not_functions_are_skipped_and_reported():
    others = [
        {"type": "web_search"},
        {"type": "custom", "name": "c"},
        {"type": "bash_20250124", "name": "bash"},
    ]
    policy, notes = imported([*others, CHAT])

    assert names(policy) == {"search": "search"}
    assert notes == [
        f"docs: Skipped [{index}]: its type is '{other['type']}', not a function."
        for index, other in enumerate(others)
    ]


@pytest.mark.parametrize(
    ("cursor", "partial"),
    [
        ({"nextCursor": "2"}, True),
        ({"nextCursor": ""}, True),
        ({"next_cursor": "2"}, True),
        ({"nextCursor": None}, False),
    ],
)
def test_a_cursor_marks_a_page_as_partial(cursor, partial):
    listing = read_catalog({"result": {"tools": [MCP], **cursor}}, "docs")

    assert listing.partial is partial
    assert any("not the whole catalog" in note for note in listing.notes) is partial


def test_a_list_of_servers_is_told_from_a_catalog():
    assert has_servers({"mcpServers": {}}) and has_servers({"servers": {}})
    assert not has_servers({"tools": [], "servers": []}) and not has_servers([])


def wordpress(**fields):
    return {"name": "core/get-site-info", "label": "Site", "category": "site", "meta": [], **fields}


def test_a_wordpress_ability_keeps_its_name_and_category():
    meta = {"annotations": {"readonly": True, "destructive": False, "idempotent": None}}
    policy, _ = imported([wordpress(input_schema=[], output_schema=[], meta=meta)])

    [ability] = policy["abilities"]
    del ability["origin"]
    assert ability == {
        "name": "core/get-site-info",
        "label": "Site",
        "category": "site",
        "annotations": {"readOnlyHint": True, "destructiveHint": False},
    }
    assert policy["projections"][0]["name"] == "core_get-site-info"


@pytest.mark.parametrize(
    ("given", "mended"),
    [
        ({"properties": [], "default": [], "$defs": []}, {"properties": {}, "default": {}, "$defs": {}}),
        (
            {"properties": {"id": {"required": True}, "required": {"required": False}, "any": []}},
            {"properties": {"id": {}, "required": {}, "any": {}}, "required": ["id"]},
        ),
        (
            {"properties": {"rows": {"items": {"properties": {"a": {"required": True}}, "required": ["b"]}}}},
            {"properties": {"rows": {"items": {"properties": {"a": {}}, "required": ["b", "a"]}}}},
        ),
    ],
)
def test_phps_slips_become_standard_json_schema_in_any_format(given, mended):
    given, mended = {"type": "object", **given}, {"type": "object", **mended}

    assert offer(wordpress(input_schema=given))["input_schema"] == mended
    assert offer({**MCP, "inputSchema": given})["input_schema"] == mended


@pytest.mark.parametrize("kind", ["string", ["integer", "string"]])
def test_a_wordpress_ability_that_takes_a_bare_value_gets_it_as_input(kind):
    listing = read_catalog([wordpress(input_schema={"type": kind})], "site")

    assert listing.offers[0].input_schema.value["properties"] == {"input": {"type": kind}}
    assert "takes one bare value" in listing.notes[0]


def test_a_wordpress_ability_that_takes_null_has_no_arguments():
    assert "input_schema" not in offer(wordpress(input_schema={"type": "null"}))


def test_all_the_mistakes_in_a_catalog_are_reported_at_the_sources_own_keys():
    tools = [MCP, MCP, "x", {"name": ""}, {"function": {"name": "f", "parameters": {"type": "dict"}}}]

    with pytest.raises(InvalidInputError) as caught:
        read_catalog({"result": {"tools": tools}}, "docs")
    assert str(caught.value).splitlines() == [
        "result.tools[1].name: 'search' is also the name of result.tools[0]",
        "result.tools[2]: a tool must be a mapping, not 'x'",
        "result.tools[3].name: must not be empty",
        "result.tools[4].function.parameters: is not a valid JSON Schema: type cannot be 'dict'",
    ]


@pytest.mark.parametrize(
    ("catalog", "source", "message"),
    [
        ({"jsonrpc": "2.0", "error": {"code": -32601}}, "docs", "this is a JSON-RPC error"),
        ({"version": 1, "abilities": []}, "docs", "this is a toolpolicy policy"),
        ({"tools": None}, "docs", "tools: this is not a list of tools"),
        ([MCP], "???", "give the source a name"),
    ],
)
def test_what_is_not_a_catalog_is_refused(catalog, source, message):
    with pytest.raises(InvalidInputError, match=message):
        read_catalog(catalog, source)


def test_two_lists_cannot_share_a_source():
    listings = [read_catalog([MCP], "My Docs"), read_catalog([], "my-docs")]

    with pytest.raises(InvalidInputError, match="would be filed under 'my-docs'"):
        Plan(Policy(), Import(listings))


def test_a_name_with_dots_and_100_characters_becomes_legal_stable_and_unique():
    long = [f"{'reports.quarterly.' * 5}generate_{n}" for n in (1, 2)]
    policy, notes = imported([{"name": name} for name in long])

    given = names(policy)
    assert {len(name) for name in given} == {100}
    assert len(set(given.values())) == 2
    assert all(re.fullmatch(r"reports_quarterly_\w{34}", name) for name in given.values())
    assert names(imported([{"name": long[1]}])[0]) == {long[1]: given[long[1]]}
    assert notes == [f"docs: The name {n!r} is too long, so the tool is called {given[n]!r}." for n in long]


def test_a_mended_name_never_displaces_a_legal_one():
    tools = [{"name": name} for name in ("a.b", "a_b", "3d view", "Get", "get")]
    policy, notes = imported(tools)

    assert names(policy) == {
        "a_b": "a_b",
        "a.b": "docs_a_b",
        "3d view": "_3d_view",
        "Get": "Get",
        "get": "docs_get",
    }
    assert imported(tools[::-1])[0] == policy
    assert "docs: The name 'a.b' is not legal, so the tool is called 'docs_a_b'." in notes
    assert "docs: The name 'get' is taken, so the tool is called 'docs_get'." in notes


def test_an_import_takes_neither_an_operators_name_nor_a_former_one():
    ability, projection = (
        {"name": "docs/search"},
        {"name": "find", "ability": "docs/search", "former_names": ["search"]},
    )
    policy, _ = imported([MCP], {"abilities": [ability], "projections": [projection]})

    assert ability in policy["abilities"] and projection in policy["projections"]
    assert names(policy)["search"] == "docs_search"


def test_a_prefix_and_modes_apply_to_each_new_tool():
    policy, notes = imported([MCP, {"name": "x" * 60}], source="My Docs", prefix=True, modes=(" Review",))

    assert names(policy)["search"] == "my-docs_search"
    assert [projection["modes"] for projection in policy["projections"]] == [["review"], ["review"]]
    [note] = notes
    assert f"'my-docs_{'x' * 60}' is too long" in note
