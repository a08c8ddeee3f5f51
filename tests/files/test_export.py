"""An export can be kept in git: it is stable, and it reads back as the same policy."""

import json

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from toolpolicy import Store
from toolpolicy.base.text import dump_json, dump_yaml, load

from ..data import DEMO

AWKWARD_TEXT = [
    *("", " ", "on", "no", "null", "NULL", "~", "True", "1", "007", "1e3", "+.5", ".inf", "0x1F", "1_000"),
    *("2024-01-02", "12:30", "<<", "=", "*", "*a", "&a", "!a", "- a", "a: b", "a #b", "---", "...", "%a"),
    *("a\n", "a\nb", "a\nb\n", "a\nb\n\n", "\na\nb", " a\nb", "a \nb", "a\r\nb", "a\n\tb", "a\n---\nb"),
    *("\x85", "\u2028", "\ufeffa", "\xa0", "\x1b[0m", "é😀", '"', "'", "\\", "// a", "x " * 200),
]
AWKWARD_NUMBERS = [0, -0.0, 1.0, 1e17, 1e-7, 5e-324, 1.7976931348623157e308, 2**63, -(10**30)]
AWKWARD = {
    "abilities": [
        {
            "name": "a/b",
            "description": "".join(AWKWARD_TEXT),
            "input_schema": {
                "properties": {key: {"const": key} for key in AWKWARD_TEXT},
                "examples": [*AWKWARD_NUMBERS, True, None, {}, []],
                "type": "object",
            },
        }
    ],
    "projections": [{"name": "on", "ability": "a/b", "modes": ["1e3", "null"], "description": ""}],
    "agents": [{"name": "ß" * 200, "tool_policy": {"mode": "allow"}}],
    "profiles": [
        {"name": "007", "context": {"allow_only": [], "allow_only_explicit": True, "deny": ["*"]}},
        {
            "name": "host",
            "context": {"agent": "ß" * 200, "host_tool_policy": {"default_location": "disabled"}},
        },
    ],
}

texts = st.one_of(
    st.text(st.characters(codec="utf-8", exclude_characters="\0")),
    st.lists(st.sampled_from(AWKWARD_TEXT), max_size=3).map("".join),
)
scalars = texts | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=12)


@given(st.dictionaries(texts, values, max_size=4))
@example(AWKWARD)
def test_any_json_value_reads_back_with_its_types_and_key_order(data):
    for written in (dump_yaml(data), dump_json(data)):
        assert json.dumps(load(written.encode())) == json.dumps(data)


def test_a_yaml_1_1_reader_sees_the_same_values():
    assert json.dumps(yaml.safe_load(dump_yaml(AWKWARD))) == json.dumps(AWKWARD)


@pytest.mark.parametrize("document", [DEMO, AWKWARD], ids=["demo", "awkward"])
@pytest.mark.parametrize("dump", [dump_yaml, dump_json])
def test_an_export_applied_to_an_empty_database_exports_the_same_bytes(store, tmp_path, document, dump):
    with Store(tmp_path / "first.db") as first:
        first.apply(document)
        exported = dump(first.export())
    store.apply(exported.encode())

    assert dump(store.export()) == exported
    assert store.apply(exported).changes == ()


def test_a_schema_keeps_its_key_order_and_its_numbers(url, store):
    store.apply(AWKWARD)

    with Store(url) as reopened:
        schema = reopened.export()["abilities"][0]["input_schema"]
    assert json.dumps(schema) == json.dumps(AWKWARD["abilities"][0]["input_schema"])


def test_an_export_is_sorted_has_one_value_on_a_line_and_omits_defaults(store):
    store.apply(
        """
        agents: [name: b, {name: C, description: "Two\\nlines"}]
        projections: [{modes: [pipeline, chat], enabled: true, ability: a/b, name: t}]
        abilities: [{category: general, name: a/b, input_schema: {type: object}}]
        """
    )

    assert dump_yaml(store.export()).splitlines() == [
        "version: 1",
        "abilities:",
        "- name: a/b",
        "projections:",
        "- name: t",
        "  ability: a/b",
        "  modes:",
        "  - pipeline",
        "  - chat",
        "agents:",
        "- name: C",
        "  description: |-",
        "    Two",
        "    lines",
        "- name: b",
    ]
