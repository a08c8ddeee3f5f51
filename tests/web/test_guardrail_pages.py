"""Guardrails in the record pages and forms."""

import pytest

from .test_forms import EVERYTHING, stored

RULE = {
    "rules-0-tools": "web_fetch",
    "rules-0-arguments": "url",
    "rules-0-kind": "url",
    "rules-0-only": "*.example.com\r\nexample.org/docs",
}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def fetches(resolver, address):
    return resolver.check("web_fetch", profile="admin chat", arguments={"url": address}).allowed


def test_a_guardrail_is_made_in_fields_attached_and_enforced(editor, demo, resolver):
    page = editor.get("/admin/guardrail/new/").press("Save", {"name": "known hosts", "enforce": None, **RULE})
    page = page.confirm() if page.soup.select(".review") else page
    assert stored(demo, "guardrails", "known hosts")["rules"] == [
        {
            "tools": ["web_fetch"],
            "arguments": ["url"],
            "kind": "url",
            "only": ["*.example.com", "example.org/docs"],
        }
    ]
    assert "It only watches." in page.text and "The argument 'url' must" in page.text

    editor.edit("profile", "admin chat").press("Save", {"context-guardrails": "Known Hosts"}).confirm()
    assert fetches(resolver, "https://other.test")
    page = editor.get("/admin/guardrail/details/", id="known hosts")
    assert "admin chat" in page.texts(".rows a")
    assert page.press("Enforce").confirm().texts("h1") == ["Guardrail known hosts"]
    assert fetches(resolver, "https://a.example.com") and not fetches(resolver, "https://other.test")


@pytest.mark.parametrize(
    ("changes", "control", "cause"),
    [
        ({"rules-0-only": ""}, "rules-0", "tests nothing"),
        ({"rules-0-arguments": ""}, "rules-0-arguments", "is empty"),
        ({"rules-0-only": "ftp://example.com"}, "rules-0-only", "could never match"),
        ({"rules-0-kind": "number", "rules-0-max": "ten"}, "rules-0-max", "must be a number"),
    ],
)
def test_a_mistake_in_a_rule_is_marked_at_its_control_and_what_was_typed_stays(
    editor, changes, control, cause
):
    page = editor.get("/admin/guardrail/new/").press("Save", {"name": "g", **RULE, **changes})
    assert cause in page.texts(f"#field-{control} .problem")[0]
    assert (RULE | changes).items() <= page.fields("Save").to_dict().items()


def test_editing_one_rule_leaves_the_patterns_that_a_form_cannot_show_as_they_are(editor, demo):
    demo.apply(EVERYTHING)
    first, second, third = stored(demo, "guardrails", "odd, guard")["rules"]
    for changes in ({"rules-1-max": "2"}, {"rules-0-action": "preview"}):
        editor.edit("guardrail", "odd, guard").press("Save", changes).confirm()
    assert stored(demo, "guardrails", "odd, guard")["rules"] == [
        first | {"action": "preview"},
        second | {"max": 2},
        third,
    ]


def test_the_form_offers_the_chosen_tools_arguments_and_says_the_rule_back(viewer, demo):
    files = {"type": "array", "items": {"type": "object", "properties": {"path": {"type": "string"}}}}
    schema = {"type": "object", "properties": {"files": files, "force": True}}
    demo.apply({"abilities": [{"name": "web/fetch", "input_schema": schema}]})

    def ask(path, **query):
        return viewer.client.get(f"/admin/suggest/{path}", query_string=query).json

    assert ask("", source="arguments", tools="web_f*")["names"] == ["files", "files.path", "force"]
    rule = {"tools": "web_fetch", "arguments": "n", "kind": "number", "action": "preview"}
    assert ask("rule", **rule)["sentence"] == "Not a rule yet: tests nothing: give it min or max."
    assert ask("rule", **rule, min="0")["sentence"] == (
        "For web_fetch: The argument 'n' must be at least 0. Otherwise the call needs approval."
    )


def test_a_tools_page_shows_the_rules_on_it(viewer):
    assert "Guardrails on it stay in the repo" in viewer.get("/admin/projection/details/", id="shell").text
    assert "Guardrails on it" not in viewer.get("/admin/projection/details/", id="web_search").text


def test_pinned_calls_abilities_and_recording_are_edited_on_the_profile_form(editor, demo):
    call = {"tool": "web_fetch", "arguments": '{"url": "a"}', "action": "direct"}
    changes = {f"expect-calls-0-{name}": value for name, value in call.items()}
    page = editor.edit("profile", "admin chat").press(
        "Save", {**changes, "expect-abilities": "web_fetch web/fetch", "record_arguments": "y"}
    )
    assert "needs a name on each side" in page.texts("#field-expect-abilities .problem")[0]
    page.press("Save", {"expect-abilities": "web_fetch = web/fetch"}).confirm()

    profile = stored(demo, "profiles", "admin chat")
    assert profile["record_arguments"] and profile["expect"]["abilities"] == {"web_fetch": "web/fetch"}
    assert profile["expect"]["calls"] == [call | {"arguments": {"url": "a"}}]
