from concurrent.futures import ThreadPoolExecutor

import pytest

from toolpolicy import Store, ToolPolicyResolver

from .pages import Visitor

EVERYTHING = {
    "abilities": [
        {
            "name": "odd/one",
            "label": "two\nlines",
            "description": "\n starts blank\r\nand ends in space ",
            "input_schema": {"type": "object", "properties": {"z": {"default": 0}, "a": {"default": False}}},
            "output_schema": {"type": "object"},
            "annotations": {"readOnlyHint": True},
            "origin": {"source": "odd", "name": "one", "fingerprint": "f"},
            "former_names": ["odd/older"],
        }
    ],
    "projections": [
        {
            "name": "odd_one",
            "ability": "odd/one",
            "modes": ["system", "zeta", "chat"],
            "description": "",
            "input_schema": {},
            "action_policy_by_mode": {"zeta": "forbidden", "chat": "preview"},
        }
    ],
    "guardrails": [
        {
            "name": "odd, guard",
            "enforce": False,
            "deny": ["web_*"],
            "rules": [
                {"tools": ["odd_one"], "arguments": ["z"], "only": [" padded ", "two\nlines", ""]},
                {"tools": ["odd_one"], "arguments": ["a, b"], "kind": "number", "min": 0, "max": 1.5},
                {"tools": ["odd_one"], "arguments": ["n"], "kind": "number", "only_facts": ["a, b"]},
            ],
            "after": ["odd/one", "web_*"],
            "limits": [
                {"tools": ["odd_one"], "max": 0, "each": "run"},
                {"tools": ["*"], "sum": "a, b", "max": 0.1, "per": "2 Hours", "action": "preview"},
            ],
        }
    ],
    "agents": [
        {
            "name": "busy",
            "guardrails": ["odd, guard"],
            "record_arguments": True,
            "tool_policy": {"mode": "deny", "tools": [f"tool_{n}{'*' * (n % 2)}" for n in range(300)]},
            "action_policy": {"tools": {"odd_one": "direct"}, "categories": {"git": "preview"}},
        }
    ],
    "profiles": [
        {
            "name": "odd",
            "context": {
                "modes": ["a, b", "chat"],
                "agent": "busy",
                "allow_only": [],
                "access_level": "public",
                "autonomous": False,
                "host_tool_policy": {
                    "default_location": "runner",
                    "tools": {"x": {"execution_location": "disabled"}},
                },
                "runtime_tools": [
                    {"name": "ask"},
                    {"name": "pick", "input_schema": {"type": "object", "title": "t"}},
                ],
            },
            "expect": {
                "actions": {"odd_one": "direct"},
                "abilities": {"odd_one": "odd/one"},
                "calls": [
                    {"tool": "odd_one", "arguments": {"z": 1, "a": False}, "base": "/a", "action": "direct"},
                    {
                        "tool": "odd_one",
                        "after": ["odd_one"],
                        "facts": {"a, b": [1, True]},
                        "action": "direct",
                    },
                ],
            },
        }
    ],
}


def stored(store, section, name):
    return next(record for record in store.export()[section] if record["name"] == name)


@pytest.mark.parametrize(
    ("kind", "section", "name"),
    [
        ("ability", "abilities", "odd/one"),
        ("projection", "projections", "odd_one"),
        ("guardrail", "guardrails", "odd, guard"),
        ("agent", "agents", "busy"),
        ("profile", "profiles", "odd"),
    ],
)
def test_a_form_changes_only_the_field_that_was_edited(editor, demo, kind, section, name):
    demo.apply(EVERYTHING)
    before = stored(demo, section, name)
    assert "Nothing changed." in editor.edit(kind, name).press("Save").text

    page = editor.edit(kind, name).press("Save", {"description": "New\r\nwords"})
    page = page.confirm() if kind == "projection" else page  # it redefines a tool that a profile sees
    assert "Saved as revision 3." in page.text
    assert stored(demo, section, name) == {**before, "description": "New\nwords"}


def test_each_kind_is_created_through_its_form(editor, demo, resolver):
    page = editor.get("/admin/ability/new/").press(
        "Save", {"name": "db/query", "category": "Data", "writes": "y"}
    )
    page.follow("New projection").press("Save", {"name": "query", "modes": ["chat", " Batch, x"]}).confirm()
    policy = {
        "tool_policy-mode": "allow",
        "tool_policy-tools": "query",
        "action_policy-tools-preview": "query",
    }
    editor.get("/admin/agent/new/").press("Save", {"name": "analyst", **policy}).confirm()
    context = {"context-modes": ["batch"], "context-agent": "analyst", "context-runtime_tools-0-name": "ask"}
    page = editor.get("/admin/profile/new/").press("Save", {"name": "reports", **context}).confirm()

    assert page.visible == ["query"]
    assert resolver.resolve(profile="reports")["query"].action == "preview"
    assert stored(demo, "abilities", "db/query") == {"name": "db/query", "category": "data", "writes": True}
    assert stored(demo, "projections", "query") == {
        "name": "query",
        "ability": "db/query",
        "modes": ["chat", "batch", "x"],
        "requires_opt_in": True,
    }
    assert stored(demo, "profiles", "reports")["context"] == {
        "modes": ["batch"],
        "agent": "analyst",
        "runtime_tools": [{"name": "ask"}],
    }


@pytest.mark.parametrize("name", ["admin chat", "nightly pipeline"])
def test_only_these_tools_with_none_chosen_allows_no_optional_tool(editor, demo, resolver, tmp_path, name):
    page = editor.edit("profile", name).press(
        "Save", {"context-allow_list": "only", "context-allow_only": ""}
    )
    assert page.confirm().visible == ["report_progress"]
    assert resolver.resolve(profile=name).names == ("report_progress",)
    with Store(tmp_path / "copy.db") as copy, ToolPolicyResolver(tmp_path / "copy.db") as other:
        copy.apply(demo.export())
        assert other.resolve(profile=name).names == ("report_progress",)

    editor.edit("profile", name).press("Save", {"context-allow_list": ""}).confirm()
    assert "workspace_read" in resolver.resolve(profile=name)


@pytest.mark.parametrize(
    ("kind", "name", "control", "typed", "cause"),
    [
        ("ability", "web/search", "name", "no-slash", "2 to 4 segments"),
        ("ability", "web/search", "name", "WEB/fetch", "already has this name"),
        ("ability", "web/search", "name", "", "is required"),
        ("ability", "web/search", "input_schema", '{"type": ', "line 1, column 10"),
        ("ability", "web/search", "input_schema", '{"required": 1}', "not a valid JSON Schema"),
        ("ability", "web/search", "label", "a\0b", "NUL"),
        ("projection", "web_search", "ability", "web/serch", "did you mean 'web/search'"),
        ("projection", "web_search", "modes", [], "at least one mode"),
        ("agent", "coder", "tool_policy-tools", "a, b", "could never match"),
        ("agent", "reviewer", "action_policy-tools-forbidden", "github_comment", "keep one"),
        ("profile", "admin chat", "context-required_tools", "web_*", "is not a tool's name"),
        ("profile", "admin chat", "context-runtime_tools-0-name", "a b", "is not a tool's name"),
    ],
)
def test_a_rejected_form_keeps_what_was_typed_and_marks_the_field(
    editor, demo, kind, name, control, typed, cause
):
    before = demo.export()
    page = editor.edit(kind, name).press("Save", {control: typed, "description": "Kept"})

    assert cause in page.texts(f"#field-{control} .problem")[0]
    assert page.fields("Save")[control] == (typed or "") and page.fields("Save")["description"] == "Kept"
    assert demo.export() == before


def test_a_form_for_a_deleted_record_says_so(editor):
    form = editor.edit("agent", "coder")
    editor.get("/admin/agent/details/", id="coder").press("Delete").confirm()
    page = form.press("Save", {"description": "Mine"})
    assert page.status == 409 and "has since been deleted (revision 2, by editor)" in page.text


def race(app, names):
    forms = [Visitor(app, "editor").edit("ability", name) for name in names]
    with ThreadPoolExecutor(len(forms)) as pool:
        return list(pool.map(lambda n: forms[n].press("Save", {"label": f"Writer {n}"}), range(len(forms))))


def test_of_eight_forms_racing_on_one_record_one_wins_and_the_others_are_told(app, demo):
    pages = race(app, ["ops/traffic-report"] * 8)
    [winner] = [n for n, page in enumerate(pages) if "Saved as revision 2." in page.text]
    assert sum("someone else changed this ability" in page.text for page in pages) == 7
    assert stored(demo, "abilities", "ops/traffic-report")["label"] == f"Writer {winner}"


def test_forms_for_different_records_all_succeed_each_with_its_own_revision(app, demo):
    names = [f"spare/n{n}" for n in range(8)]
    demo.apply({"abilities": [{"name": name} for name in names]})
    pages = race(app, names)
    assert {page.texts("[role=status]")[0] for page in pages} == {
        f"Saved as revision {n}." for n in range(3, 11)
    }


def test_an_agent_with_only_a_name_is_said_to_restrict_nothing(editor):
    assert "restricts nothing" in editor.get("/admin/agent/new/").press("Save", {"name": "bare"}).text
    assert "Restricts nothing" in editor.get("/admin/agent/").text
    assert "unrestricted_agent" in editor.get("/admin/lint/").text


def test_a_profile_is_duplicated_with_its_context_and_contract(editor, demo):
    editor.resolve("codebox sandbox").follow("Duplicate").press("Save").confirm()
    copy = stored(demo, "profiles", "codebox sandbox (copy)")
    assert copy == {**stored(demo, "profiles", "codebox sandbox"), "name": "codebox sandbox (copy)"}


def test_lists_search_filter_and_sort(viewer):
    page = viewer.get("/admin/projection/")
    assert page.press("Filter", {"search": "GIT commit"}).texts("tbody th")[0] == "workspace_git_commit"
    found = page.press("Filter", {"flt0_category_is": "git", "flt3_optin_is": "yes"})
    assert found.texts("tbody th") == ["workspace_git_commit", "workspace_git_push"]
    assert found.follow("Name").follow("Name").texts("tbody th") == [
        "workspace_git_push",
        "workspace_git_commit",
    ]
    assert "Nothing matches" in page.press("Filter", {"search": "%"}).text


def test_pickers_search_on_the_server_and_count_what_a_pattern_matches(viewer):
    def suggest(source, typed):
        return viewer.client.get("/admin/suggest/", query_string={"source": source, "q": typed}).json

    assert suggest("entries", "PUSH")["names"] == ["workspace_git_push"]
    assert suggest("entries", "web/")["names"] == ["web/fetch", "web/search"]
    assert suggest("entries", "web_*")["note"] == "This pattern matches 2 of today's tools."
    assert len(suggest("tools", "")["names"]) == 20
