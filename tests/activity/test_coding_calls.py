"""The activity keeps a call's commands and paths, and a replay answers as the call was answered."""

import json

import pytest

from toolpolicy.activity.masking.echoed_text import without_echoed_text

from ..policy.policies import tools

SCHEMA = {
    "type": "object",
    "required": ["command"],
    "properties": {"command": {"type": "string", "format": "shell"}, "content": {"writeOnly": True}},
}
RULE = {"tools": ["a"], "arguments": ["command"], "kind": "command"}
FILES = RULE | {"files": {"only": [".", "~/notes"], "never": [".env"]}}
PLACE = {"base": "/repo", "home": "/home/me"}


def policy(*rules, schema=SCHEMA):
    document = tools("a")
    document["projections"][0]["input_schema"] = schema
    return document | {
        "profiles": [{"name": "run", "record_arguments": True}],
        "guardrails": [{"name": "g", "always": True, "rules": rules}],
    }


def replayed(store, *rules, **more):
    found = store.apply(policy(*rules, **more), dry_run=True).to_dict()["replay"]
    return [row["after"] for row in found["changed"]] + ["unknown"] * found["unknown"]


def test_home_and_real_paths_are_kept_and_replayed(store, record, listed, cli):
    store.apply(policy(FILES))
    links = {"/repo/link": ["/repo/.env"]}
    calls = [("a", {"command": "cat link"}), ("a", {"command": "cat ~/notes/a"})]
    assert [one.action for one in record(calls, **PLACE, real_paths=links)] == ["forbidden", "direct"]

    assert [(row["home"], row["real_paths"]) for row in listed()] == [("/home/me", links)] * 2
    assert "/repo/.env" in cli("activity", "--format", "csv").stdout

    assert replayed(store) == ["direct"]
    assert replayed(store, RULE | {"files": {"only": ["."], "never": [".env"]}}) == ["forbidden"]


def test_real_paths_that_were_too_many_leave_a_rule_with_files_untested(store, record, listed):
    store.apply(policy())
    record(
        [("a", {"command": "cat *"})],
        **PLACE,
        real_paths={"/repo/*": [f"/repo/{n:x>90}" for n in range(200)]},
    )

    assert listed()[0]["real_paths"] == "[masked]"
    assert replayed(store, FILES) == ["unknown"]
    assert replayed(store, RULE | {"never": ["cat"]}) == ["forbidden"]


@pytest.mark.parametrize(
    ("command", "after"),
    [
        ("cat > /etc/x <<'EOF'\nprose $HOME\nEOF", "forbidden"),
        ("cat <<-A <<B\n\tprose\n\tA\nprose\nB\ncat .env", "forbidden"),
        ("cat > /etc/x <<'EOF'\n" + "prose\n" * 5000 + "EOF", "forbidden"),
        ("apply_patch /etc <<'EOF'\n*** Begin Patch\n+prose\n*** End Patch\nEOF", "forbidden"),
        ("cat > x <<EOF\nprose $(cat .env)\nEOF", "unknown"),
        ("cat > x <<EOF\nprose $SECRET\nEOF", "unknown"),
        ("cat \"$(cat <<'EOF'\nprose/.env\nEOF\n)\"", "unknown"),
        ("cat < \"$(cat <<'EOF'\nprose/.env\nEOF\n)\"", "unknown"),
        ("bash -c 'cat <<EOF\nprose\nEOF'", "unknown"),
        ("cat <<EOF\nprose", "unknown"),
        ("apply_patch '*** Begin Patch\n+prose\n*** End Patch'", "unknown"),
        ("@'\nprose\n'@ | Set-Content x", "unknown"),
    ],
    ids=lambda text: text[:30],
)
def test_a_body_is_left_out_and_a_rule_that_could_read_it_is_untested(store, record, listed, command, after):
    store.apply(policy())
    record([("a", {"command": command, "content": "prose"})], **PLACE)

    kept = listed()[0]["arguments"]
    assert "prose" not in json.dumps(kept) and kept["command"].startswith(command.partition("\n")[0])
    assert replayed(store, FILES) == [after]
    assert replayed(store, RULE | {"kind": "text", "never": ["*prose*"]}) == ["unknown"]


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("echo prose > /etc/x", "echo '[text not kept]' > /etc/x"),
        ('ls; echo -n "- prose\nprose">>/etc/x', "ls; echo -n '[text not kept]'>>/etc/x"),
        ("printf '%s' 'prose $x' > /etc/x", "printf '[text not kept]' '[text not kept]' > /etc/x"),
    ],
)
def test_echoed_text_is_left_out_and_only_a_rule_on_it_is_untested(store, record, listed, command, kept):
    store.apply(policy())
    record([("a", {"command": command})], **PLACE)

    assert listed()[0]["arguments"] == {"command": kept}
    assert replayed(store, FILES) == ["forbidden"]
    assert replayed(store, RULE | {"never": ["* --force", "git prose"]}) == []
    assert replayed(store, RULE | {"never": ["* *prose*"]}) == ["unknown"]
    assert replayed(store, RULE | {"kind": "text", "never": ["*prose*"]}) == ["unknown"]


@pytest.mark.parametrize(
    "command",
    [
        *("echo ls | sh", "echo ls > /dev/stdout | sh", "echo ls > >(sh)", "echo a >&2", "echo a; ls > x"),
        *("echo $(cat .env) > x", "echo .e* > x", "printf %n a > x", "git commit -m 'echo a > x'"),
    ],
)
def test_words_that_are_more_than_a_files_text_are_kept(command):
    assert without_echoed_text(command) == command


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ({"required": ["other"]}, "forbidden"),
        ({"properties": {"command": {"type": "integer"}}}, "forbidden"),
        ({"properties": {"command": {"maxLength": 20}}}, "unknown"),
        ({"properties": {"content": {"type": "string"}}}, "unknown"),
        ({"allOf": [{"properties": {"content": {"const": "prose"}}}]}, "unknown"),
    ],
)
def test_a_schema_is_tested_unless_it_tests_what_was_left_out(store, record, change, after):
    store.apply(policy())
    record([("a", {"command": "cat <<A\nb\nA", "content": "prose"})])

    assert replayed(store, schema=SCHEMA | change) == [after]
