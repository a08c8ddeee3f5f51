"""`apply`, `export`, `import`, `revert` and `history`."""

import json

import pytest

from toolpolicy.base.text import load

from ..data import DEMO

BREAKING = "projections: [{name: workspace_write, ability: code/workspace-write, modes: [pipeline]}]"
HARMLESS = "projections: [{name: workspace_grep, ability: code/workspace-grep, enabled: false}]"
READ = {"name": "read", "description": "Reads.", "inputSchema": {}, "annotations": {"readOnlyHint": True}}


def revisions(cli, *filters):
    return [revision["revision"] for revision in json.loads(cli("history", "--json", *filters).stdout)]


def test_apply_sets_up_the_database_and_applying_again_changes_nothing(cli, file):
    first, second = cli("apply", file("policy.yaml", DEMO)), cli("apply", "-", input=DEMO)

    assert (first.exit_code, second.exit_code) == (0, 0)
    assert "codebox sandbox gains" in first.stdout and first.stderr.endswith("as revision 1.\n")
    assert (second.stdout, second.stderr) == ("", "Nothing to change. The store is at revision 1.\n")


def test_a_dry_run_prints_the_change_and_its_impact_and_writes_nothing(cli, demo):
    result = cli("apply", "-", "--dry-run", input=HARMLESS)

    assert result.exit_code == 0
    assert (
        "enabled: true -> false" in result.stdout and "codebox sandbox loses workspace_grep" in result.stdout
    )
    assert revisions(cli) == [1]


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (DEMO, [], 0),
        (HARMLESS, [], 1),
        (HARMLESS, ["--force", "-m", "why", "--json"], 1),
        ("profiles: []", [], 0),
        ("profiles: []", ["--prune=profiles"], 1),
        ("profiles: [{nmae: a}]", [], 2),
    ],
    ids=["same", "edited", "forced", "more stored", "more stored and pruned", "invalid"],
)
def test_check_says_whether_the_store_has_drifted_and_stores_nothing(cli, demo, text, flags, status):
    assert cli("apply", "-", "--check", *flags, input=text).exit_code == status
    assert revisions(cli) == [1]


def test_json_is_the_librarys_change(cli, demo):
    expected = demo.apply(HARMLESS, dry_run=True).to_dict()

    assert json.loads(cli("apply", "-", "--json", "--dry-run", input=HARMLESS).stdout) == expected
    assert json.loads(cli("apply", "-", "--json", input=HARMLESS).stdout) == expected | {"revision": 2}


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_change_that_breaks_a_contract_exits_with_1(cli, demo, flags):
    result = cli("apply", "-", "--json", *flags, input=BREAKING)

    assert result.exit_code == 1
    assert json.loads(result.stdout)["broken_contracts"][0]["tool"] == "workspace_write"
    assert "codebox sandbox" in result.stderr
    assert revisions(cli) == [1]


def test_forcing_needs_a_reason_which_the_history_keeps(cli, demo):
    assert cli("apply", "-", "--force", input=BREAKING).exit_code == 2
    assert cli("apply", "-", "--force", "-m", "Incident 7", input=BREAKING).exit_code == 0

    latest = cli("history", "--limit", 1).stdout
    assert latest.startswith("Revision 2") and "Incident 7" in latest and "broke a contract" in latest


def test_prune_deletes_the_records_that_the_file_lacks(cli, demo):
    assert cli("apply", "-", "--prune", input="agents: [name: only]").exit_code == 0
    assert demo.export() == {"version": 1, "agents": [{"name": "only"}]}


def test_if_revision_refuses_when_the_store_has_moved_on(cli, demo):
    stale = cli("apply", "-", "--if-revision", 0, input=HARMLESS)

    assert stale.exit_code == 2 and "is at revision 1" in stale.stderr
    assert cli("apply", "-", "--if-revision", 1, input=HARMLESS).exit_code == 0


def test_each_mistake_is_reported_with_the_files_name(cli, demo, file):
    result = cli("apply", file("bad.yaml", "agents: [{}]\nprojections: [{name: t, ability: zz/zz}]"))

    assert (result.exit_code, result.stdout) == (2, "")
    first, second = result.stderr.splitlines()
    assert first == "Error: bad.yaml: agents[0].name: is required"
    assert second.startswith("bad.yaml: projections[0].ability: there is no ability named 'zz/zz'")


def test_export_prints_yaml_or_json_now_or_as_of_a_revision(cli, demo):
    before = demo.export()
    demo.apply(HARMLESS)

    assert load(cli("export").stdout) == json.loads(cli("export", "--json").stdout) == demo.export()
    assert load(cli("export", "--at", 1).stdout) == before


def test_revert_undoes_a_revision_as_a_new_one(cli, demo):
    before = demo.export()
    demo.apply(HARMLESS)

    assert "codebox sandbox gains workspace_grep" in cli("revert", 2, "--dry-run").stdout
    assert json.loads(cli("revert", 2, "--json").stdout)["revision"] == 3
    assert demo.export() == before
    assert "Revert revision 2" in cli("history").stdout
    missing = cli("revert", 9)
    assert missing.exit_code == 2 and "there is no revision 9" in missing.stderr


@pytest.mark.parametrize("flags", [["-m", "Wrong tool"], ["--force"]])
def test_a_revert_always_says_that_it_is_one(cli, demo, flags):
    demo.apply(HARMLESS)
    cli("revert", 2, "--author", "the night shift", *flags)

    heading, second, *_ = cli("history").stdout.splitlines()
    assert "the night shift" in heading and second == "  Reverts revision 2."


def test_a_revert_that_is_forced_past_a_contract_needs_a_reason_of_its_own(cli, demo):
    demo.apply({"profiles": [{"name": "p", "context": {"deny": ["web_search"]}}]})
    demo.apply({"profiles": [{"name": "p"}]})
    demo.apply({"profiles": [{"name": "p", "expect": {"visible": ["web_search"]}}]})

    assert [cli("revert", 3, *flags).exit_code for flags in ([], ["--force"])] == [1, 2]
    assert cli("revert", 3, "--force", "-m", "Incident 7").exit_code == 0


def test_history_is_filtered_by_record_and_by_tool(cli, demo):
    demo.apply(HARMLESS)
    demo.apply("agents: [name: extra]\nabilities: [name: extra/one]")

    assert revisions(cli) == [3, 2, 1]
    assert revisions(cli, "--limit", 2) == [3, 2]
    assert revisions(cli, "--agent", "Extra") == revisions(cli, "--ability", "extra/one") == [3]
    assert revisions(cli, "--projection", "workspace_grep") == [2, 1]
    assert revisions(cli, "--profile", "codebox sandbox", "--tool", "workspace_grep") == [2, 1]
    assert revisions(cli, "--profile", "codebox sandbox", "--tool", "workspace_write") == [1]
    assert "Did you mean 'extra'?" in cli("history", "--agent", "extar").stderr
    nothing = cli("history", "--tool", "zzz")
    assert (nothing.exit_code, nothing.stdout, nothing.stderr) == (0, "", "No revision matches.\n")
    assert cli("history", "--agent", "a", "--profile", "p").exit_code == 2


def test_import_files_tools_under_the_files_name_and_takes_its_flags(cli, store, file):
    catalog = file("My Files.json", json.dumps({"tools": [READ]}))

    assert cli("import", catalog, "--prefix", "--modes", "chat, review", "--all-opt-in").exit_code == 0
    assert store.export()["projections"] == [
        {
            "name": "my-files_read",
            "ability": "my-files/read",
            "modes": ["chat", "review"],
            "requires_opt_in": True,
        }
    ]
    assert "Import my-files" in cli("history").stdout


def test_import_from_standard_input_needs_a_source(cli):
    nameless = cli("import", "-", input=json.dumps([READ]))
    named = cli("import", "-", "--source", "files", "--json", input=json.dumps([READ]))

    assert nameless.exit_code == 2 and "--source" in nameless.stderr
    assert [change["name"] for change in json.loads(named.stdout)["changes"]] == ["files/read", "read"]


def test_import_shows_a_changed_description_and_holds_it_until_accepted(cli, file, resolver):
    cli("import", file("files.json", json.dumps([READ])))
    catalog = file("files.json", json.dumps([READ | {"description": "Reads, and more."}]))

    held = cli("import", catalog)
    assert held.exit_code == 0
    assert "+description: Reads, and more." in held.stderr and "--accept-changes" in held.stderr
    assert resolver.resolve({})["read"].description == "Reads."
    cli("import", catalog, "--accept-changes")
    assert resolver.resolve({})["read"].description == "Reads, and more."


def test_apply_cautions_about_a_looser_contract_and_a_lost_profile_even_beside_a_rename(cli, demo):
    document = json.loads(json.dumps(demo.export()).replace('"workspace_edit"', '"workspace_patch"'))
    renamed = next(tool for tool in document["projections"] if tool["name"] == "workspace_patch")
    renamed["former_names"] = ["workspace_edit"]
    profiles = {profile["name"]: profile for profile in document["profiles"]}
    del profiles["admin chat"], profiles["codebox sandbox"]["expect"]["hidden"]
    document["profiles"] = list(profiles.values())

    assert cli("apply", "-", "--prune", input=json.dumps(document)).stderr.splitlines()[:-1] == [
        "A runtime that asks for the profile 'admin chat' will get an error.",
        "The contract of 'codebox sandbox' will no longer say that it must never see workspace_git_push.",
    ]


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_export_escapes_what_would_steer_a_terminal(cli, store, flags):
    store.apply({"abilities": [{"name": "a/b", "category": "c", "description": "\x1b\x9b\u202e é"}]})
    printed = cli("export", *flags).stdout

    assert printed.replace("\n", "").isprintable() and load(printed) == store.export()
