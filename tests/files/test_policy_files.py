"""Policy files as people really save them, and what is said about the ones that are wrong."""

import json
from types import MappingProxyType

import pytest

from toolpolicy import InvalidInputError
from toolpolicy.base.text import load
from toolpolicy.policy.edit.document import Document
from toolpolicy.policy.model.context import Context

YAML = """\
version: 1
abilities:
  - name: code/write
    description: |
      Écrit un fichier.
      Twice.
    writes: true
projections:
  - name: write
    ability: code/write
    modes: [chat, pipeline]
agents:
  - name: reviewer
    tool_policy: {mode: allow, tools: [write]}
"""
CLEAN = {
    "version": 1,
    "abilities": [{"name": "code/write", "description": "Écrit un fichier.\nTwice.\n", "writes": True}],
    "projections": [{"name": "write", "ability": "code/write", "modes": ["chat", "pipeline"]}],
    "agents": [{"name": "reviewer", "tool_policy": {"mode": "allow", "tools": ["write"]}}],
}
JSON = json.dumps(CLEAN, indent=2, ensure_ascii=False)


def read(source):
    return Document(source).to_policy().to_document()


def problems(source):
    with pytest.raises(InvalidInputError) as caught:
        read(source)
    return [str(problem) for problem in caught.value.problems]


@pytest.mark.parametrize("text", [YAML, JSON], ids=["yaml", "json"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings_and_line_endings_make_no_difference(text, newline, encoding):
    assert read(text.replace("\n", newline).encode(encoding)) == CLEAN


def test_text_that_still_has_its_byte_order_mark_is_read():
    assert read(f"\ufeff{JSON}") == CLEAN
    assert Document.of_files({"a.json": f"\ufeff{JSON}"}).to_policy().to_document() == CLEAN


SAME = {
    "comments": "# ours\n" + YAML.replace("writes: true", "writes: true  # careful"),
    "document markers": f"---\n{YAML}...\n",
    "an empty document after it": f"{YAML}---\n# nothing yet\n",
    "stray spaces": YAML.replace("[write]", "[' write ']").replace("name: write", "name:   'write '  "),
    "letter case": YAML.replace("allow", "Allow").replace("chat", "Chat").replace("y: code/w", "y: Code/W"),
    "yes for true": YAML.replace("true", "yes"),
    "an empty section": f"{YAML}profiles:\n",
    "PHP's empty section": f"{YAML}profiles: {{}}\n",
    "null for not given": YAML.replace("writes: true", "writes: true\n    label: ~"),
    "one string for a list": YAML.replace("[write]", "write"),
    "a repeated mode": YAML.replace("[chat,", "[chat, chat,"),
    "no version": YAML.replace("version: 1\n", ""),
    "anchors": YAML.replace("name: code/write", "name: &a code/write").replace("y: code/write", "y: *a"),
    "anchors kept under x-": "x-both: &both {modes: [chat, pipeline], name: overridden}\n"
    + YAML.replace("modes: [chat, pipeline]", "<<: *both"),
    "JSON with comments": "// ours\n" + JSON.replace('"writes": true', '"writes": true /* careful */'),
    "JSON with trailing commas": JSON.replace('"writes": true', '"writes": true,'),
    "JSON indented with tabs": json.dumps(CLEAN, indent="\t"),
    "YAML that opens like JSON": JSON.replace('"projections"', "projections").replace('"chat"', "chat"),
    "JSON with a YAML comment": JSON.replace('"writes": true', '"writes": true  # careful'),
    "a read-only mapping": MappingProxyType(CLEAN),
}


@pytest.mark.parametrize("name", SAME)
def test_it_gives_the_same_policy_as_the_clean_file(name):
    assert read(SAME[name]) == CLEAN


@pytest.mark.parametrize("name", ["on", "off", "no", "Yes", "y", "NaN", "e3"])
def test_a_tool_may_have_a_name_that_older_yaml_reads_as_something_else(name):
    agent = f"{{name: a, action_policy: {{tools: {{{name}: preview}}}}}}"
    policy = read(f"abilities: [name: a/b]\nprojections: [{{name: {name}, ability: a/b}}]\nagents: [{agent}]")

    assert policy["projections"][0]["name"] == name
    assert policy["agents"][0]["action_policy"]["tools"] == {name: "preview"}


def test_dates_and_times_stay_text():
    assert load("[2024-01-02, 12:30:00, 1_000, 1e3, -7]") == ["2024-01-02", "12:30:00", "1_000", 1000.0, -7]


def test_comment_marks_inside_json_strings_are_text():
    assert load('{"a": "http://x/*y*/,]", } // end') == {"a": "http://x/*y*/,]"}


def test_yaml_may_quote_its_first_key_and_no_other():
    assert load('{"version": 1, profiles: []}') == {"version": 1, "profiles": []}
    assert load('{"a": 1, url: http://x/*, b: "// c"}') == {"a": 1, "url": "http://x/*", "b": "// c"}


@pytest.mark.parametrize(
    "text",
    [
        r'{"command": "D:\env\bin"}',
        '{"a": true "b":2}',
        '{"deny": }',
        '{"a": "one\ntwo"}',
        '{"a": b, "args": ["c", // why\n "d"]}',
    ],
)
def test_broken_json_is_refused_where_yaml_would_misread_it(text):
    with pytest.raises(InvalidInputError, match=r"line 1, column \d+: not valid JSON"):
        load(text)


def test_merged_keys_stand_where_the_merge_does_and_written_keys_win():
    merged = load("base: &base {b: 1, c: 1, a: 1}\nmerged: {a: 2, <<: *base, z: 2, c: 2}")["merged"]

    assert list(merged.items()) == [("a", 2), ("b", 1), ("c", 2), ("z", 2)]


def test_any_mapping_is_read_as_a_dict_is():
    assert Context.parse(MappingProxyType({"mode": "chat", "deny": None})).modes == ("chat",)


def test_a_duplicate_yaml_key_is_an_error_with_its_line():
    assert problems(f"{YAML}agents: []\n") == ["line 15: the key 'agents' is given twice"]
    assert problems("x-a: &a {}\nx-b:\n  <<: *a\n  <<: *a") == ["line 4: the key '<<' is given twice"]


def test_each_duplicate_json_key_is_an_error_with_its_place():
    assert problems('{"agents": [{"name": "a", "description": "", "name": "b", "description": ""}]}') == [
        "agents[0].name: this key is given twice",
        "agents[0].description: this key is given twice",
    ]


def test_names_that_differ_only_in_case_or_spaces_are_duplicates():
    assert problems("agents: [name: Bot, name: other, name: ' bot']") == [
        "agents[2].name: 'bot' is also the name of agents[0]"
    ]
    assert problems("agents: [{name: a, action_policy: {tools: {push: forbidden, Push: direct}}}]") == [
        "agents[0].action_policy.tools: 'Push' and 'push' are the same name"
    ]


def test_all_the_errors_in_a_file_are_reported_together():
    text = """\
version: 2
abilities:
  - {name: code/write, writes: maybe, writes: true}
projections:
  - {name: write, ability: code/write, modes: [], require_opt_in: true}
  - {name: read, ability: code/writ}
agent: []
profiles:
  - {name: p, context: {agent: nobody, tool_policy: {mode: alow}}}
"""

    assert problems(text) == [
        "line 3: the key 'writes' is given twice",
        "version: this release reads version 1, not 2",
        "abilities[0].writes: must be true or false, not 'maybe'",
        "projections[0].modes: needs at least one mode, such as chat or pipeline",
        "projections[0].require_opt_in: is not a known key; did you mean 'requires_opt_in'?",
        "agent: is not a known section; did you mean 'agents'?",
        "profiles[0].context.tool_policy.mode: 'alow' is not one of allow, deny; did you mean 'allow'?",
        "projections[1].ability: there is no ability named 'code/writ'; did you mean 'code/write'?",
        "profiles[0].context.agent: there is no agent named 'nobody'",
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("# only a comment\n", "the file is empty"),
        (
            "- name: a",
            "a policy is a mapping of abilities, projections, guardrails, agents, profiles, not a list",
        ),
        (YAML.encode("cp1252"), "line 5: is not UTF-8 or UTF-16 text; save the file as UTF-8"),
        (b"\xef\xbb\xbfagents:\n\xff", "line 2: is not UTF-8"),
        ("agents:\n\t- name: a", "indent with spaces, not tabs"),
        (YAML.replace("version: 1", "version:\xa01"), "replace the no-break spaces"),
        (f"```yaml\n{YAML}```", "remove the Markdown code fence"),
        (YAML.replace("[write]", "[*]"), "put a pattern that starts with * in quotes"),
        (YAML.replace("[write]", "[*_write]"), "line 14: *_write is read as an alias"),
        (YAML.replace("[write]", "[!write ]"), "line 14: '!write' is read as a YAML tag"),
        ("agents: !!python/tuple []", "is read as a YAML tag"),
        (f"{YAML}---\n{YAML}", "line 15: a second YAML document starts here"),
        ('{"agents": [\n{"name": "a"}\n{"name": "b"}]}', "line 3, column 1: not valid JSON"),
        ("agents: [name: 2024]", "agents[0].name: must be text, not 2024; put it in quotes"),
        ("agents:\n  -\n", "agents[0]: must be a mapping, not null"),
        ("agents: {name: a}", "agents: must be a list, not a mapping"),
        (YAML.replace("[write]", "['a, b']"), "tools[0]: 'a, b' could never match a tool"),
        ("abilities: [{name: a/b, input_schema: {type: text}}]", "not a valid JSON Schema: type cannot be"),
        ("abilities: [{name: a/b, input_schema: {type: string}}]", "must have the type 'object'"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(source, message):
    [problem] = problems(source)

    assert message in problem


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"title": "", "anyOf": [{}, {}, {"minimum": "1"}, 5]}, "anyOf[2].minimum cannot be '1'"),
        ({"properties": {"a": {}, "b": {"type": ["string", "text"]}}}, "properties.b.type cannot be a list"),
        ({"properties": [{"name": "a"}]}, "properties cannot be a list"),
        ({"required": ["a", "b", "a"]}, "required cannot be a list"),
        ({"oneOf": []}, "oneOf cannot be a list"),
        (
            {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{}], "title": 5},
            "title cannot be 5",
        ),
    ],
)
def test_the_first_mistake_in_a_schema_is_named(schema, message):
    assert problems({"abilities": [{"name": "a/b", "input_schema": schema}]}) == [
        f"abilities[0].input_schema: is not a valid JSON Schema: {message}"
    ]


def test_an_omitted_origin_and_former_names_are_kept_and_other_fields_are_not(store):
    kept = {"name": "a/b", "former_names": ["a/old"], "origin": {"source": "a", "name": "b"}}
    store.apply({"abilities": [{**kept, "writes": True}]})
    store.apply({"abilities": [{"name": "a/b"}]})

    assert store.export()["abilities"] == [kept]


def test_pruning_refuses_to_delete_what_the_file_refers_to(store):
    store.apply(CLEAN)

    with pytest.raises(InvalidInputError, match="'code/write' is not in the file, so pruning would delete"):
        store.apply({"projections": CLEAN["projections"]}, prune=True)
    assert store.export() == CLEAN
