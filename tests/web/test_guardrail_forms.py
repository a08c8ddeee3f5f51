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


SHELL = {"tools": ["workspace_delete"], "arguments": ["command"], "kind": "command"}
MANY = [f"program{number} *" for number in range(200)]
FILES = {"only": ["."], "never": [".env*", "~/.ssh"], "read_only": [".git"], "unless": [".env.example"]}
LATER_RULES = [
    SHELL | {"only": MANY, "files": FILES, "base": "/repo", "if_unsure": "preview"},
    SHELL | {"files": {"never": [".env"]}},
    SHELL | {"arguments": ["path"], "kind": "path", "never": [".env*"], "unless": [".env.example"]},
]


def test_an_edit_to_each_rule_keeps_its_files_unless_and_if_unsure(editor, demo):
    demo.apply({"guardrails": [{"name": "g", "rules": LATER_RULES}]})
    assert "Nothing changed" in editor.edit("guardrail", "g").press("Save").text

    editor.edit("guardrail", "g").press("Save", {f"rules-{n}-message": "No." for n in range(3)}).confirm()
    assert stored(demo, "guardrails", "g")["rules"] == [rule | {"message": "No."} for rule in LATER_RULES]
    assert "program199 *" in editor.get("/admin/guardrail/details/", id="g").texts(".demands code")


def test_files_make_a_command_rule_and_a_mistake_in_them_is_shown_at_its_control(editor, demo):
    typed = {"rules-0-only": "", "rules-0-files-never": ".env", "rules-0-if_unsure": "preview"}
    page = saved(editor, typed | {"rules-0-files-only": "a/../../*/.."})
    assert page.texts("#field-rules-0-files-only .problem")

    saved(editor, typed).confirm()
    [rule] = stored(demo, "guardrails", "g")["rules"]
    assert (rule["kind"], rule["files"], rule["if_unsure"]) == ("command", {"never": [".env"]}, "preview")
