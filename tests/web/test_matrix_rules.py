"""The matrix tells runs apart by their rules, on the page and in its CSV."""

import csv
import io

import pytest

RULE = {"tools": ["workspace_write", "own"], "arguments": ["path"], "kind": "path", "only": ["/a", "/b"]}
CONTEXT = {
    "modes": ["chat", "pipeline"],
    "allow_only": ["workspace_write", "own"],
    "runtime_tools": [{"name": "own"}],
}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def compare(demo, **other):
    """Two profiles, each with a guardrail of its own name."""
    guardrails = [{"name": "left", "rules": [RULE]}, {"name": "right", "rules": [RULE], **other}]
    profiles = [{"name": name, "context": CONTEXT | {"guardrails": [name]}} for name in ("left", "right")]
    demo.apply({"guardrails": guardrails, "profiles": profiles})
    return {"profile": ["left", "right"], "differ": 1}


def exported(visitor, query):
    text = visitor.client.get("/admin/matrix/export.csv", query_string=query).data.decode("utf-8-sig")
    return {row["tool"]: (row["left"], row["right"]) for row in csv.DictReader(io.StringIO(text))}


@pytest.mark.parametrize(
    "change", [{"only": ["/a"]}, {"never": [".env"]}, {"action": "preview"}, {"optional": True}]
)
def test_different_rules_are_a_difference_and_the_cells_say_whose(viewer, demo, change):
    query = compare(demo, rules=[RULE | change])

    cells = viewer.get("/admin/matrix/", **query).texts(".matrix td")
    assert cells == ["✓ direct ◈ guarded by left", "✓ direct ◈ guarded by right"] * 2
    both = ("direct (guarded by left)", "direct (guarded by right)")
    assert exported(viewer, query) == {"workspace_write": both, "own": both}


def test_the_same_rules_in_another_guardrail_are_no_difference(viewer, demo):
    alike = [RULE | {"tools": [name], "only": ["/b", "/a"], "message": "No."} for name in RULE["tools"]]
    assert exported(viewer, compare(demo, rules=alike)) == {}


def test_a_guardrail_that_only_watches_guards_nothing(viewer, demo):
    assert exported(viewer, compare(demo, enforce=False))["own"] == ("direct (guarded by left)", "direct")
