"""Input past a limit is refused by name, without the memory or the time that it asks for."""

import json
import subprocess
import sys

import pytest

from toolpolicy import InvalidInputError
from toolpolicy.base.text import dump_json, dump_yaml, load
from toolpolicy.policy.edit.document import Document
from toolpolicy.policy.model.context import Context

from ..data import ROOT

SIZE, DEPTH, ENTRIES = "size limit of 64 MiB", "limit of 64 levels", "limit of 10,000"
READING, STEPS = "limit of 200,000", "limit of 1,000,000 steps"
EXPECTED = {
    "a large file": SIZE,
    "a large catalog": SIZE,
    "a large mapping": SIZE,
    "an alias bomb": SIZE,
    "an alias bomb of text": SIZE,
    "an alias bomb of tiny values": SIZE,
    "an alias bomb in a catalog": SIZE,
    "a merge bomb": SIZE,
    "aliases just under the limit": "accepted",
    "aliased text just under the limit": "accepted",
    "aliased mistakes just under the limit": "runtime_tools[0]: has 150 keys",
    "aliased entries just under the limit": "tools[0]: a tool must be a mapping",
    "shared references": SIZE,
    "a reference shared by many records": SIZE,
    "shared references in a context": SIZE,
    "a cycle": DEPTH,
    "a cycle in a context": DEPTH,
    "a schema with very many mistakes": "is not a valid JSON Schema",
    "deep YAML": DEPTH,
    "deep block YAML": DEPTH,
    "deep JSON": DEPTH,
    "deep aliases": DEPTH,
    "a long list": ENTRIES,
    "an endless list": ENTRIES,
    "a pattern with many stars": "accepted",
    "a long path": "limit of 4,096",
    "a path that many stars nearly match": "must lie in",
    "a long URL": "limit of 16,384",
    "a text that many stars nearly match": "must match",
    "a long command": "limit of 100,000",
    "very many commands": "limit of 1,000",
    "deep substitutions": "limit of 16",
    "a command of syntax errors": "cannot be read",
    "very many values": ENTRIES,
    "deep JSON in a value": "limit of 32",
    "shared references in arguments": "limit of",
    "a cycle in arguments": "not a mapping",
    "a long pattern": "1,000",
    "a large permission file": "size limit of 1 MiB",
    "very many denies": "limit of 3,000",
    "a deny with very many choices": "limit of 1,000",
    "a deny of brackets": "limit of 1,000",
    "very many statements": "limit of 3,000",
    "a long prefix with choices": "limit of 1,000",
    "very many prefixes": ENTRIES,
    "tool names with many readings": ENTRIES,
    "a deep TOML key": DEPTH,
    "a command with many files": "accepted",
    "a long chain of commands": "accepted",
    "many commands with many files": READING,
    "a deep file with no home": "accepted",
    "a deep glob": "limit of",
    "very many globs": STEPS,
    "very many tasks": READING,
    "very many inner commands": "may then run or change anything",
    "a glob with many matches": "accepted",
    "many globs with many matches": STEPS,
    "very many real paths": ENTRIES,
    "a project with many names": "limit of 16 names",
    "many paths among many facts": "accepted",
    "many URLs among many facts": "accepted",
    "a very long fact": ENTRIES,
    "many limits and many amounts": "accepted",
    "very many limits": ENTRIES,
    "very many amounts": ENTRIES,
}


@pytest.mark.full
def test_each_bomb_is_dealt_with_under_a_cap_on_memory_and_time(tmp_path):
    code = "import sys; from tests.files.bombs import main; main(sys.argv[1])"
    command = [sys.executable, "-c", code, tmp_path / "policy.db"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=180)

    assert done.returncode == 0, done.stdout + done.stderr
    outcomes = dict(map(json.loads, done.stdout.splitlines()))
    assert outcomes.keys() == EXPECTED.keys()
    assert {name: outcome for name, outcome in outcomes.items() if EXPECTED[name] not in outcome} == {}


def nested(levels):
    """A policy that is `levels` deep in all."""
    schema = {}
    for _ in range(levels - 4):
        schema = {"not": schema}
    return {"version": 1, "abilities": [{"name": "a/b", "input_schema": schema}]}


@pytest.mark.parametrize("written", [dict, dump_yaml, dump_json])
def test_64_levels_are_read_and_65_are_not(written):
    assert Document(written(nested(64))).to_policy().to_document() == nested(64)
    with pytest.raises(InvalidInputError, match=DEPTH):
        Document(written(nested(65)))


def test_a_line_of_brackets_is_too_deep_even_where_the_parser_stops_first():
    with pytest.raises(InvalidInputError, match=f"line 2.*{DEPTH}"):
        load("a: 1\nb: " + "[" * 5000)


def test_10000_entries_are_read_and_10001_are_not():
    names = [f"tool_{n}" for n in range(10_001)]

    assert len(Context.parse({"deny": names[1:]}).deny) == 10_000
    with pytest.raises(InvalidInputError, match=f"deny: has 10,001 entries, over the {ENTRIES}"):
        Context.parse({"deny": names})
    with pytest.raises(InvalidInputError, match=ENTRIES):
        Context.parse({"host_tool_policy": {"tools": dict.fromkeys(names)}})


def test_a_file_of_exactly_64_mib_is_read():
    assert load(b'{"version": 1}'.ljust(64 * 2**20)) == {"version": 1}


def test_a_report_of_very_many_mistakes_is_cut_short():
    with pytest.raises(InvalidInputError) as caught:
        Document({"agents": [5] * 100_000}).to_policy()

    lines = str(caught.value).splitlines()
    assert len(lines) == 101 and lines[-1].endswith("more")


@pytest.mark.parametrize("start", ["profiles: [{name: a, context: {deny: [", "profiles: [", "["])
def test_a_long_yaml_list_is_refused_before_the_rest_is_read(start):
    with pytest.raises(InvalidInputError, match=ENTRIES):
        load(start + "a," * 20_000 + "\n\t: this is never reached, and is not YAML")


def test_a_schema_and_a_section_may_be_longer_than_other_lists():
    names = [f"x/a{number}" for number in range(10_001)]
    document = {"abilities": [{"name": name} for name in names]}
    document["abilities"][0]["input_schema"] = {"properties": {"one": {"enum": names}}}

    assert load(dump_yaml(document)) == document
