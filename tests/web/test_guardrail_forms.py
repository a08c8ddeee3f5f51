"""The form picks a rule's kind from its argument, and the review names what looks safe and is not."""

import pytest

from .test_forms import stored

# No contract in the demo needs this tool, so a rule on it can be saved.
RULE = {"rules-0-tools": "workspace_delete", "rules-0-arguments": "path", "rules-0-only": "/repo/*"}
PROPERTIES = {
    "filePath": {"type": "string"},
    "file_names": {"type": "array", "items": {"type": "string"}},
    "source": {"type": "string", "description": "The file to copy."},
    "where": {"anyOf": [{"type": "string", "format": "uri"}, {"type": "null"}]},
    "cmd": {"type": "string"},
    "command": {"enum": ["view", "create"]},
    "to": {"type": "string"},
    "profile": {"type": "string"},
    "files": {"type": "integer"},
}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def saved(editor, changes):
    return editor.get("/admin/guardrail/new/").press(
        "Save", {"name": "g", "always": "y", "enforce": "y", **RULE, **changes}
    )


def test_a_rule_on_a_path_is_a_path_rule_unless_another_kind_is_chosen(editor, demo):
    saved(editor, {}).confirm()

    assert stored(demo, "guardrails", "g")["rules"][0]["kind"] == "path"


def test_a_kind_that_was_chosen_is_kept_and_cautioned_once(editor, demo):
    review = saved(editor, {"rules-0-kind": "text"})
    assert "which looks like a path" in review.text
    review.confirm()

    review = editor.edit("guardrail", "g").press("Save", {"rules-0-action": "preview"})
    assert "which looks like a path" not in review.text
    review.confirm()
    assert "kind" not in stored(demo, "guardrails", "g")["rules"][0]


def test_the_review_names_each_trap(editor):
    changes = {"rules-0-only": "/srv/${customer}", "rules-0-never": ".env, .git", "rules-0-base": "/repo "}
    text = saved(editor, changes).text

    assert "nothing is filled in for ${customer}" in text and "is one pattern and not a list" in text
    assert "in base has a space" in text


def test_the_kind_is_picked_from_the_arguments_name_and_schema(viewer, demo):
    demo.apply({"abilities": [{"name": "web/fetch", "input_schema": {"properties": PROPERTIES}}]})
    cases = [
        ("filePath", {"only": "src"}, "path"),
        ("file_names", {"only": "src"}, "path"),
        ("source", {"only": "src"}, "path"),
        ("unlisted_dir\nprofile", {"only": "src"}, "path"),
        ("profile", {"only": "src", "base": "/repo"}, "path"),
        ("where", {"only": "example.com"}, "url"),
        ("cmd", {"only": "ls *"}, "command"),
        ("command", {"only": "view"}, "text"),
        ("to", {"only": "*@example.com"}, "email"),
        ("to", {"only": "fr"}, "text"),
        ("profile", {"only": "dev"}, "text"),
        ("files", {}, "number"),
        ("files", {"only": "1"}, "text"),
        ("profile", {"max": "0"}, "number"),
    ]

    def picked(name, fields):
        query = {"tools": "web_fetch", "arguments": name, "action": "forbidden", **fields}
        said = viewer.client.get("/admin/suggest/rule", query_string=query).json["sentence"]
        return said.rpartition("Kind picked: ")[2].rstrip(".")

    assert [(name, fields, picked(name, fields)) for name, fields, _ in cases] == cases
