"""Each format is what its target takes, by that target's own SDK."""

import json

import pytest
from pydantic import TypeAdapter, ValidationError

from toolpolicy import InvalidInputError
from toolpolicy.formats.importing import Import
from toolpolicy.formats.incoming import read_catalog
from toolpolicy.policy.decide.request import Request
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.edit.document import Document
from toolpolicy.policy.model.policy import Policy

from ..data import CATALOGS, shared
from ..policy.policies import InMemory

PROVIDERS = ("mcp", "openai", "openai-responses", "anthropic", "gemini")
SCHEMA_KEYS = dict(
    zip(
        PROVIDERS,
        ("inputSchema", "parameters", "parameters", "input_schema", "parametersJsonSchema"),
        strict=True,
    )
)


def resolve(policy, **context):
    return InMemory(policy, 1).resolve(Request.parse({"context": {"modes": "chat", **context}}))


def tools(projections, context=None, **ability):
    """A run that sees these projections of one ability."""
    listed = [{"name": name, "ability": "a/b", **fields} for name, fields in projections.items()]
    policy = Document({"abilities": [{"name": "a/b", **ability}], "projections": listed}).to_policy()
    return resolve(policy, **context or {})


def warnings(answer, format):
    return [(warning["code"], warning["message"]) for warning in answer.to_dict(format)["warnings"]]


def functions(format, value):
    if format == "gemini":
        return value[0]["functionDeclarations"]
    return [tool["function"] for tool in value] if format == "openai" else value


@pytest.fixture(scope="module")
def real():
    """Every tool of the real catalogs in one run, and each tool as its server sent it, by ability."""
    sent = {name: json.loads(shared(f"catalogs/{name}.json").read_text()) for name in CATALOGS}
    policy = Plan(Policy(), Import([read_catalog(catalog, name) for name, catalog in sent.items()])).after
    answer = resolve(policy, allow_only=[tool["name"] for tool in policy.to_document()["projections"]])
    return answer, {f"{name}/{tool['name']}": tool for name in sent for tool in sent[name]["tools"]}


def as_the_sdk_reads(format, value):
    """What is left of the value after the SDK's types have validated it."""
    if format == "mcp":
        from mcp.types import Tool
    elif format == "gemini":
        from google.genai.types import Tool
    elif format == "openai":
        from openai.types.chat import ChatCompletionFunctionToolParam as Tool
    elif format == "openai-responses":
        from openai.types.responses import FunctionToolParam as Tool
    else:
        from anthropic.types import ToolParam as Tool
    adapter = TypeAdapter(list[Tool])
    # Dumping consumes the iterables that pydantic validates lazily, and drops keys that the SDK lacks.
    return adapter.dump_python(adapter.validate_python(value), mode="json", by_alias=True, exclude_unset=True)


@pytest.mark.parametrize("format", PROVIDERS)
def test_every_real_tool_is_valid_for_the_sdk(real, format):
    value = real[0].to(format)
    read = as_the_sdk_reads(format, value)

    assert len(functions(format, value)) == 197  # one is only for its server's own app
    if format == "anthropic":  # its type for a schema names only a few keywords
        read, value = ([tool | {"input_schema": None} for tool in side] for side in (read, value))
    assert read == value


@pytest.mark.parametrize("format", PROVIDERS)
def test_the_sdk_check_notices_a_wrong_type_and_an_unknown_key(real, format):
    value = real[0].to(format)
    last = functions(format, value)[-1]

    last["description"] = 5
    with pytest.raises(ValidationError):
        as_the_sdk_reads(format, value)
    last |= {"description": "", "unheard_of": 1}
    try:
        assert "unheard_of" not in functions(format, as_the_sdk_reads(format, value))[-1]
    except ValidationError as error:
        assert "unheard_of" in str(error)


@pytest.mark.parametrize("wrong", [{"allowed_callers": [5]}, {"input_examples": [5]}])
def test_the_sdk_check_looks_inside_lists(wrong):
    with pytest.raises(ValueError, match="validation error"):
        as_the_sdk_reads("anthropic", [tools({"t": {}}).to("anthropic")[0] | wrong])


@pytest.mark.parametrize("format", PROVIDERS)
def test_real_schemas_and_descriptions_pass_through_unchanged(real, format):
    answer, sent = real

    for function in functions(format, answer.to(format)):
        original = sent[answer[function["name"]].ability]
        assert json.dumps(function[SCHEMA_KEYS[format]]) == json.dumps(original["inputSchema"])
        assert function["description"] == original["description"]


@pytest.mark.parametrize("format", PROVIDERS[:4])
def test_what_a_format_writes_can_be_imported(real, format):
    assert [offer.name for offer in read_catalog(real[0].to(format), "again").offers] == list(real[0].names)


@pytest.mark.parametrize("format", PROVIDERS)
def test_a_forbidden_tool_is_left_out_with_a_warning(format):
    answer = tools({"asks": {"action_policy": "preview"}, "never": {"action_policy": "forbidden"}})

    assert [function["name"] for function in functions(format, answer.to(format))] == ["asks"]
    assert warnings(answer, format) == [
        ("forbidden_left_out", f"'never' is forbidden, so the {format} format leaves it out.")
    ]
    assert (answer.to("names"), warnings(answer, "names")) == (["asks", "never"], [])


@pytest.mark.parametrize("format", PROVIDERS)
def test_no_tools_is_an_empty_list(format):
    assert tools({}).to(format) == []


@pytest.mark.parametrize(
    ("schema", "refusing", "cause"),
    [
        ({"type": "object", "oneOf": [{}]}, {"openai", "openai-responses", "anthropic"}, "oneOf at its root"),
        ({"type": "object", "anyOf": [{}]}, {"openai", "openai-responses", "anthropic"}, "anyOf at its root"),
        ({"type": "object", "allOf": [{}]}, {"openai", "openai-responses", "anthropic"}, "allOf at its root"),
        ({"type": "object", "properties": {"$filter": {}}}, {"anthropic"}, "'$filter'"),
        (
            {"type": "object", "properties": {}, "not": {"required": ["a"]}},
            {"openai", "openai-responses"},
            "not at",
        ),
        ({"type": "object", "properties": {"a": {"items": [{}]}}}, {"anthropic"}, "2020-12"),
        ({"type": "object", "properties": {"a": {"oneOf": [{}]}}}, set(), ""),
    ],
)
def test_a_schema_that_a_target_refuses_earns_a_warning_naming_the_tool(schema, refusing, cause):
    answer = tools({"odd": {"input_schema": schema}, "plain": {}})

    assert {format for format in PROVIDERS if warnings(answer, format)} == refusing
    for format in refusing:
        [(code, message)] = warnings(answer, format)
        assert code == "schema_refused" and "'odd'" in message and cause in message
        assert functions(format, answer.to(format))[0][SCHEMA_KEYS[format]] == schema


@pytest.mark.parametrize(("format", "most"), [("openai", 128), ("gemini", 512)])
def test_too_many_tools_earn_a_warning(format, most):
    def run_of(count):
        return tools({f"t{n:03}": {} for n in range(count)})

    assert warnings(run_of(most), format) == []
    [(code, message)] = warnings(run_of(most + 1), format)
    assert code == "too_many_tools" and f"t{most}" in message


@pytest.mark.parametrize(
    ("given", "writes", "hints"),
    [
        (None, False, {"readOnlyHint": True}),
        ({"readOnlyHint": True}, True, {"readOnlyHint": False}),
        ({"idempotentHint": True}, False, {"idempotentHint": True, "readOnlyHint": True}),
        ({"readOnlyHint": "yes", "title": 5}, True, {"readOnlyHint": False}),
    ],
)
def test_mcp_hints_follow_the_operators_flag_and_have_the_right_types(given, writes, hints):
    [tool] = tools({"t": {}}, {"autonomous": False}, annotations=given, writes=writes).to("mcp")

    assert tool["annotations"] == hints


def test_a_codebox_snapshot_allows_only_direct_tools_and_says_where_each_runs():
    host = {"default_location": "runner", "tools": {"remote": {"execution_location": "control_plane"}}}
    projections = {
        "asks": {"action_policy": "preview"},
        "local": {},
        "never": {"action_policy": "forbidden"},
        "remote": {},
    }
    answer = tools(projections, {"host_tool_policy": host, "allow_only": ["*", "remote"]})

    def entry(name, allowed, place, scope):
        where = {"execution_location": place, "transport_visibility": place}
        runtime = {"environment": scope, "capability_scope": scope}
        return {"id": name, "runtime_tool_id": name, "allowed": allowed, **where, "runtime": runtime}

    assert answer.to("codebox") == {
        "schema": "wp-codebox/sandbox-tool-policy/v1",
        "version": 1,
        "metadata": {},
        "tools": [
            entry("asks", False, "sandbox", "runtime_local"),
            entry("local", True, "sandbox", "runtime_local"),
            entry("remote", True, "parent", "control_plane"),
        ],
    }
    assert [code for code, _ in warnings(answer, "codebox")] == ["forbidden_left_out", "approval_unsupported"]


@pytest.mark.parametrize("projections", [{}, {"asks": {"action_policy": "preview"}}])
def test_a_codebox_snapshot_with_no_allowed_sandbox_tool_is_an_error(projections):
    with pytest.raises(InvalidInputError, match="no restriction at all"):
        tools(projections).to("codebox")


def test_an_unknown_format_is_an_error_with_the_nearest():
    with pytest.raises(InvalidInputError, match="did you mean 'anthropic'"):
        tools({}).to("antropic")


@pytest.mark.parametrize("format", ["mcp", "openai", "openai-responses"])
@pytest.mark.parametrize(
    ("given", "properties"),
    [
        ({}, {}),
        ({"properties": {"a": True}}, {"a": {}}),
        ({"properties": {"a": {"type": "array"}}}, {"a": {"type": "array", "items": {}}}),
    ],
)
def test_what_is_safe_to_mend_is_mended(format, given, properties):
    answer = tools({"odd": {"input_schema": given}})

    assert functions(format, answer.to(format))[0][SCHEMA_KEYS[format]] == {
        "type": "object",
        "properties": properties,
    }
    assert warnings(answer, format) == []


@pytest.mark.parametrize("part", [{"$ref": "#/nowhere"}, {"pattern": "a\\_"}, {"pattern": "(?i)a"}])
def test_an_output_schema_that_a_client_cannot_compile_is_left_out(part):
    def offered(part):
        return tools({"t": {}}, output_schema={"type": "object", "properties": {"a": part}}).to("mcp")[0]

    assert "outputSchema" not in offered(part) and "outputSchema" in offered({"pattern": r"^[\w.-]+\.txt$"})


def test_codebox_gets_each_alias_that_means_one_tool():
    [alone] = tools({"new": {"former_names": ["old"]}}).to("codebox")["tools"]
    two = tools({"new": {"former_names": ["old"]}, "old": {}}).to("codebox")["tools"]

    assert (alone["aliases"], [tool.get("aliases") for tool in two]) == (["a/b", "old"], [None, None])
