"""Whatever the readers are given, they accept it or raise ToolPolicyError with a printable message."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy import ToolPolicyError
from toolpolicy.base.jsondata import walk
from toolpolicy.base.text import dump_yaml, load
from toolpolicy.formats.importing import Import
from toolpolicy.formats.incoming import read_catalog
from toolpolicy.policy.decide.request import Request
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.edit.document import Document
from toolpolicy.policy.model.policy import Policy

from ..policy.policies import InMemory
from ..properties import scaled

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
CONTEXT = {
    "modes": ["chat"],
    "agent": "bot",
    "access_level": "editor",
    "allow_only": ["t", "*"],
    "tool_policy": {"mode": "deny", "tools": ["a/*"], "categories": ["c"]},
    "host_tool_policy": {"default_location": "runner", "tools": {"t": {"execution_location": "runner"}}},
    "runtime_tools": [{"name": "r", "input_schema": SCHEMA}],
    "required_tools": ["t"],
}
POLICY = {
    "version": 1,
    "abilities": [
        {"name": "a/b", "input_schema": SCHEMA, "annotations": {}, "origin": {"source": "s", "name": "t"}}
    ],
    "projections": [
        {"name": "t", "ability": "a/b", "former_names": ["u"], "action_policy_by_mode": {"chat": "preview"}}
    ],
    "agents": [{"name": "bot", "action_policy": {"tools": {"t": "direct"}, "categories": {"c": "direct"}}}],
    "profiles": [{"name": "p", "context": CONTEXT, "expect": {"visible": ["t"], "exact": True}}],
}
TOOLS = [
    {
        "name": "t",
        "title": "T",
        "inputSchema": SCHEMA,
        "outputSchema": {},
        "annotations": {"readOnlyHint": 1},
    },
    {"type": "function", "function": {"name": "u", "description": "", "parameters": SCHEMA}},
    {"type": "custom", "name": "v", "input_schema": SCHEMA},
    {"name": "w/x", "category": "c", "input_schema": SCHEMA, "meta": {"annotations": {"readonly": True}}},
]
CATALOG = {"jsonrpc": "2.0", "result": {"tools": TOOLS, "nextCursor": None}}
STORED = Document(POLICY).to_policy()

words = st.sampled_from(
    [
        *(
            "",
            " ",
            "*",
            "/",
            "a/b",
            "t",
            "T",
            "\0",
            "\ud800",
            "İ" * 150,
            "x" * 300,
            "a/" * 120,
            "null",
            "object",
        ),
        *(
            "name",
            "type",
            "mode",
            "tools",
            "properties",
            "required",
            "items",
            "anyOf",
            "$ref",
            "$schema",
            "$id",
        ),
    ]
)
texts = words | st.text(st.characters(), max_size=8)
scalars = texts | st.none() | st.booleans() | st.integers() | st.floats()
junk = st.recursive(scalars, lambda x: st.lists(x, max_size=3) | st.dictionaries(texts, x), max_leaves=5)
python_junk = junk | st.sampled_from([b"a", {1: 2}, {None: None}, {"a"}, (), object(), 10**5000, 1j])


@st.composite
def damaged(draw, document, junk=junk):
    """A valid document with a value or two replaced, or with keys added."""
    document = json.loads(json.dumps(document))
    paths = [path for path, _ in walk(document) if path]
    for path in sorted(draw(st.sets(st.sampled_from(paths), min_size=1, max_size=2)), key=len, reverse=True):
        parent = document
        for step in path[:-1]:
            parent = parent[step]
        adds = isinstance(parent, dict) and draw(st.integers(0, 3)) == 0
        parent[draw(texts) if adds else path[-1]] = copy.copy(draw(junk))
    return document


@st.composite
def damaged_text(draw, document):
    text = draw(st.sampled_from([dump_yaml(document), json.dumps(document)]))
    marks = st.sampled_from([*"[]{}:,-#&*!|>?%\"'\\\n\t ", "<<: ", "*a ", "&a ", "---\n", "//", "/*", "\\u"])
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(marks | texts) + text[at + draw(st.integers(0, 3)) :]
    return text


def outcome(read, given):
    """What was read, or None if it was refused."""
    try:
        return read(given)
    except ToolPolicyError as error:
        assert str(error).encode()
        return None


def assert_exports_and_reads_back(policy):
    exported = dump_yaml(policy.to_document())
    assert dump_yaml(Document(exported.encode()).to_policy().to_document()) == exported


@settings(max_examples=scaled(300))
@given(damaged(POLICY, python_junk) | damaged_text(POLICY) | python_junk | st.binary())
def test_a_policy_is_refused_or_can_be_exported_and_read_back(source):
    if plan := outcome(lambda source: Plan(STORED, Document(source).apply_to), source):
        assert_exports_and_reads_back(plan.after)


@settings(max_examples=scaled(300))
@given(damaged(CONTEXT, python_junk) | python_junk)
def test_a_context_is_refused_or_gets_an_answer(context):
    answerer = InMemory(STORED, 1)
    if answer := outcome(lambda context: answerer.explain(Request.parse({"context": context})), context):
        assert json.dumps(answer.to_dict(), allow_nan=False, ensure_ascii=False).encode()


@settings(max_examples=scaled(300))
@given(
    damaged(CATALOG).map(json.dumps) | damaged_text(CATALOG) | st.binary(),
    texts | st.just("s"),
    st.booleans(),
)
def test_a_catalog_is_refused_or_imports_as_a_valid_policy_only_once(text, source, prefix):
    if listing := outcome(lambda text: read_catalog(load(text), source), text):
        edit = Import([listing], prefix=prefix, accept_changes=True)
        after = Plan(STORED, edit).after
        assert_exports_and_reads_back(after)
        assert Plan(after, edit).changes == ()


def test_the_undamaged_inputs_are_valid():
    assert InMemory(STORED, 1).explain(Request.parse({"context": CONTEXT})).hidden
    assert len(Plan(Policy(), Import([read_catalog(CATALOG, "s")])).changes) == 8
