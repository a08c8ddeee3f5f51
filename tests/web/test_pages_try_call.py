import json

import pytest

BOX = "guarded sandbox"


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def tried(page, tool, arguments, **folders):
    return page.press("Try it", {"tool": tool, "arguments": json.dumps(arguments), **folders})


def action(page):
    return page.texts("#try-result [role=status] .tag")[0].split()[-1]


def calls(store, name=BOX):
    return next(p for p in store.export()["profiles"] if p["name"] == name).get("expect", {}).get("calls", [])


def test_a_guarded_tool_shows_its_rules_and_leads_to_a_call_to_fill_in(viewer):
    page = viewer.resolve(BOX, q="workspace_write")
    [row] = page.texts("#visible .rows > li")
    assert "◈ guarded" in row and "stay in the repo The argument 'path'" in row
    fields = page.follow("Try a call of workspace_write").fields("Try it")
    assert (fields["tool"], fields["arguments"]) == ("workspace_write", '{"path": ""}')


@pytest.mark.parametrize(
    ("tool", "arguments", "folders", "expected"),
    [
        ("workspace_write", {"path": "a.py"}, {}, "direct"),
        ("workspace_write", {"path": "a.py"}, {"cwd": "/etc"}, "forbidden"),
        ("workspace_write", {"path": "/repo/.env"}, {}, "forbidden"),
        ("shell", {"command": "make"}, {}, "preview"),
        ("web_search", {}, {}, "forbidden"),
        ("Shell", {"command": "npm test"}, {}, "forbidden"),
    ],
)
def test_a_call_gets_the_action_and_reasons_that_check_gives(
    viewer, resolver, tool, arguments, folders, expected
):
    page = tried(viewer.resolve(BOX), tool, arguments, **folders)
    check = resolver.check(tool, profile=BOX, arguments=arguments, **folders)
    assert action(page) == check.action == expected
    assert page.texts("#try-result .reasons li:not(.fix)") == [f"{r.message} {r.code}" for r in check.reasons]
    assert "Keep as a contract term" not in page.text


def test_each_rule_says_whether_the_call_passed_it(viewer):
    page = tried(viewer.resolve(BOX), "shell", {"command": "make"})
    assert page.texts("#try-result .rules li .tag") == ["✕ failed", "✓ passed"]


def test_a_watching_guardrail_is_shown_and_changes_no_answer(viewer, demo):
    demo.apply({"guardrails": [demo.export()["guardrails"][0] | {"enforce": False}]}, force=True, message="x")
    page = tried(viewer.resolve(BOX), "workspace_write", {"path": "/etc/passwd"})
    assert action(page) == "direct" and "a watching guardrail would step in" in page.text


@pytest.mark.parametrize("text", ['{"path": ', "[1]", '{"a": 1, "a": 2}', '{"a": "\\u0000"}'])
def test_arguments_that_cannot_be_read_are_named_and_kept(viewer, text):
    page = viewer.resolve(BOX).press("Try it", {"arguments": text})
    assert "arguments" in page.texts("#try-result [role=alert]")[0]
    assert page.fields("Try it")["arguments"] == text


def test_one_press_keeps_a_call_as_a_contract_term(editor, demo):
    before = calls(demo)
    page = tried(editor.resolve(BOX), "workspace_write", {"path": "x"}, cwd="/etc")
    assert "Saved as revision 2" in page.press("Keep as a contract term").text
    term = {"tool": "workspace_write", "arguments": {"path": "x"}, "cwd": "/etc", "action": "forbidden"}
    assert calls(demo) == [*before, term]
    assert "Nothing changed" in page.press("Keep as a contract term").text
    assert "The contract holds this call" in page.press("Try it").text


def test_a_call_whose_answer_has_changed_since_it_was_tried_is_not_kept(editor, demo):
    before = calls(demo)
    page = tried(editor.resolve(BOX), "workspace_write", {"path": "/srv/x"})
    demo.apply({"guardrails": [{"name": "stay in the repo"}]}, force=True, message="x")
    assert "would break a contract" in page.press("Keep as a contract term").text
    assert calls(demo) == before


def test_a_call_in_a_what_if_is_judged_by_it_and_kept_with_it(editor, demo, resolver):
    context = {"modes": ["chat"], "allow_only": ["workspace_read"], "guardrails": ["stay in the repo"]}
    what_if = editor.resolve("admin chat").press("Show the answer", {"pasted": json.dumps(context)})
    page = tried(what_if, "workspace_read", {"path": "/etc/passwd"})
    assert action(page) == "forbidden" and page.visible == what_if.visible

    page.press("Save the what-if and keep this call").confirm()
    assert [call["action"] for call in calls(demo, "admin chat")] == ["forbidden"]
    assert list(resolver.resolve(profile="admin chat").names) == what_if.visible


def test_home_and_real_paths_are_tried_kept_and_edited(editor, demo, cli):
    links, arguments = {"/repo/link": ["/repo/.env"]}, {"path": "link"}
    page = tried(
        editor.resolve(BOX), "workspace_read", arguments, home="/home/me", real_paths=json.dumps(links)
    )
    assert action(page) == "forbidden"

    page.press("Keep as a contract term")
    term = {"tool": "workspace_read", "arguments": arguments, "home": "/home/me", "real_paths": links}
    assert calls(demo)[-1] == term | {"action": "forbidden"}
    editor.edit("profile", BOX).press("Save", {"expect-calls-3-home": "/home/you"}).confirm()
    assert calls(demo)[-1] == term | {"action": "forbidden", "home": "/home/you"}

    check = ("check", "workspace_read", BOX, "--arguments", json.dumps(arguments), "--home", "/home/me")
    assert [cli(*check, *more).exit_code for more in ((), ("--real-path", "/repo/link", "/repo/.env"))] == [
        0,
        1,
    ]
    assert "not an absolute path" in tried(editor.resolve(BOX), "workspace_read", arguments, home="me").text
