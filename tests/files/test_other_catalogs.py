"""Gemini, Bedrock and Data Machine, each format that we write, and files that are something else."""

import json
from pathlib import Path

import pytest

from toolpolicy import InvalidInputError
from toolpolicy.base.targets import FORMATS
from toolpolicy.formats.incoming import read_catalog

INPUTS = Path(__file__).parent / "inputs"
SITE = json.loads((INPUTS / "data-machine.json").read_text())
SANDBOX = {"modes": ["sandbox", "chat"], "interactive": True}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.mark.parametrize(("name", "kind"), [("gemini", ["string", "null"]), ("bedrock", "string")])
def test_a_providers_catalog_gives_a_standard_schema(cli, store, name, kind):
    assert cli("import", INPUTS / f"{name}-catalog.json").exit_code == 0

    [ability] = store.export()["abilities"]
    assert ability["input_schema"] == {"type": "object", "properties": {"city": {"type": kind}}}


def test_wrappers_snake_case_and_built_in_tools_are_understood():
    spec = {"toolSpec": {"name": "a", "inputSchema": {"json": {"type": "object"}}}}
    counted = {"type": "OBJECT", "properties": {"type": {"type": "ARRAY", "max_items": "3"}}}
    gemini = [{"function_declarations": [{"name": "a", "parameters": counted}]}, {"googleSearch": {}}]

    for catalog in (
        {"toolConfig": {"tools": [spec, {"cachePoint": {}}]}},
        {"tools": gemini, "toolConfig": {}},
    ):
        listing = read_catalog(catalog, "any")
        assert ([offer.name for offer in listing.offers], len(listing.notes)) == (["a"], 1)
    assert listing.offers[0].input_schema.value["properties"] == {"type": {"type": "array", "maxItems": 3}}


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_that_we_write_is_read(demo, resolver, format):
    tools = resolver.resolve(profile="codebox sandbox")

    for written in (tools.to(format), tools.to_dict(format), tools.to_dict()):
        assert tuple(offer.name for offer in read_catalog(written, "again").offers) == tools.names


def test_an_openapi_document_is_refused_as_one(cli):
    refused = cli("import", INPUTS / "openapi.json")

    assert refused.exit_code == 2 and "this is an OpenAPI document" in refused.stderr


def test_what_a_provider_will_refuse_is_said_by_the_import_and_by_lint(cli):
    odd = {"name": "n" * 60, "inputSchema": {"type": "object", "anyOf": [{}]}}
    said = cli("import", "-", "--source", "odd", input=json.dumps([odd])).stderr

    for text in (said, cli("lint").stdout):
        assert "openai is known to refuse the schema" in text and "over 64 characters" in text


def test_a_tool_that_is_not_for_a_model_is_stored_switched_off(cli, resolver):
    marks = {
        "app": {"_meta": {"ui": {"visibility": ["app"]}}},
        "task": {"execution": {"taskSupport": "required"}},
    }
    catalog = [{"name": name, **mark} for name, mark in (marks | {"plain": {}}).items()]

    assert cli("import", "-", "--source", "s", input=json.dumps(catalog)).stderr.count("switched off") == 2
    assert resolver.resolve({"allow_only": ["app", "task", "plain"]}).names == ("plain",)


def test_a_data_machine_site_needs_no_editing(cli, resolver, store):
    assert cli("import", INPUTS / "data-machine.json").exit_code == 0
    named = {
        "allow_only": ["workspace_write"],
        "tool_policy": {"mode": "allow", "tools": ["workspace_write"]},
    }

    assert resolver.resolve(SANDBOX).names == ("workspace_read",)
    assert resolver.resolve(SANDBOX | named).names == ("workspace_write",)
    assert resolver.resolve(SANDBOX | {"access_level": "editor"})["list_issues"].action == "preview"
    assert [len(store.export()[section]) for section in ("abilities", "projections")] == [4, 3]
    assert "Nothing to change" in cli("import", INPUTS / "data-machine.json").stderr


def test_a_second_import_of_a_site_adds_new_tools_and_names_what_it_does_not_take(cli, resolver):
    cli("import", INPUTS / "data-machine.json")
    tools = SITE["tool_projections"] | {
        "workspace_read": {
            "ability": "site-code/workspace-read",
            "modes": ["chat", "pipeline"],
            "requires_opt_in": True,
        },
        "clean": {
            "ability": "site-code/housekeeping",
            "parameters": {"days": {"type": "integer", "required": True}},
        },
        "many": {"ability": "site-code/housekeeping", "ability_map": {"a": "site-code/list-issues"}},
        "lost": {"ability": "site-code/absent"},
    }
    said = cli(
        "import", "-", "--source", "data-machine", input=json.dumps(SITE | {"tool_projections": tools})
    ).stderr

    for note in (
        "'many': its ability_map",
        "no ability 'site-code/absent'",
        "keeps its stored requires_opt_in",
    ):
        assert note in said
    assert resolver.resolve(SANDBOX | {"autonomous": False})["clean"].input_schema["required"] == ["days"]


def test_a_mistake_in_a_declaration_is_named():
    tools = {"t": {"ability": "site-code/housekeeping", "access_level": "owner"}}

    with pytest.raises(InvalidInputError, match=r"tool_projections\.t\.access_level: 'owner' is not one of"):
        read_catalog(SITE | {"tool_projections": tools}, "site")


def test_mcp_tools_in_the_python_sdks_own_spelling_keep_their_hints():
    entry = {"name": "a", "input_schema": {"type": "object"}, "annotations": {"read_only_hint": True}}
    listing = read_catalog([entry | {"meta": {"ui": {"visibility": ["app"]}}}], "s")

    assert listing.offers[0].read_only and "a" in listing.not_for_models


def test_a_tool_that_a_site_no_longer_declares_is_named(cli):
    site = json.loads((INPUTS / "data-machine.json").read_text())
    cli("import", "-", "--source", "site", input=json.dumps(site))
    del site["tool_projections"]["list_issues"]

    said = cli("import", "-", "--source", "site", input=json.dumps(site)).stderr
    assert "'list_issues' is not among the source's tools" in said


def test_a_policy_file_is_refused_as_one(cli):
    assert (
        "use `toolpolicy apply`" in cli("import", "-", "--source", "s", input="profiles: [{name: a}]").stderr
    )
