"""Both kinds of suggestion, for a profile that `init` made."""

import json

import pytest

from toolpolicy.policy.rules.program_advice import runs_others

from ..data import shared

PLACE = {"profile": "claude-code", "source": "claude-code", "base": "/work/shop", "home": "/home/dev"}


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


@pytest.fixture
def act(cli, record):
    assert cli("init", "claude-code").exit_code == 0
    return lambda calls, **more: [check.action for check in record(calls, **PLACE | more)]


def bash(*commands):
    return [("Bash", {"command": command}) for command in commands]


def test_a_plain_suggestion_closes_unused_mcp_tools_and_changes_no_answer_of_the_starter(act, cli, store):
    profile = store.export()["profiles"][0]
    profile["context"]["allow_only"].append("tracker_search")
    tool = {"name": "tracker_search", "ability": "tracker/search", "modes": ["chat"]}
    store.apply({"abilities": [{"name": "tracker/search"}], "projections": [tool], "profiles": [profile]})
    act([*bash("ls src", "git status"), ("Read", {"file_path": "/work/shop/a.py"})] * 6)
    tomorrow = [
        *bash("pytest > /tmp/out", "dbt run"),
        ("Read", {"file_path": "/tmp/out"}),
        ("ExitPlanMode", {}),
    ]

    document = json.loads(cli("suggest", "claude-code", "--json").stdout)
    assert "guardrails" not in document
    assert "claude-code/*" in document["profiles"][0]["context"]["allow_only"]
    assert [list(effect.lost) for effect in store.apply(document).impact] == [["tracker_search"]]
    assert act(tomorrow) == ["direct", "preview", "direct", "direct"]


def test_a_commit_counts_though_its_message_was_not_kept_and_the_offer_outlives_init(act, cli, store):
    commits = bash(*(f"git commit -m \"$(cat <<'EOF'\nMend part {number}\nEOF\n)\"" for number in range(3)))
    assert set(act([*commits, *bash("git push", "rm -r build", "bash x.sh", "npx cowsay") * 5])) == {
        "preview"
    }
    act(bash(*["dbt run \"$(cat <<'EOF'\n.env\nEOF\n)\""] * 2))  # here the text may be a file's name
    [offer] = json.loads(cli("suggest", "--asked", "--json").stdout)["offers"]
    assert (offer["patterns"], offer["saved"]) == (["git commit *"], 3)

    store.apply(offer["document"])
    assert cli("init", "claude-code").exit_code == 0
    assert set(act(commits)) == {"direct"}


@pytest.mark.full
def test_on_real_sessions_each_figure_is_what_the_review_replays(act, cli, store):
    calls = map(json.loads, shared("traffic/coding.jsonl").read_text().splitlines())
    by_folder = {}
    for call in calls:
        # A here-document's text is not kept, so to a replay such a call is unknown.
        if (call["client"], call["tool"]) == ("claude-code", "Bash") and "<<" not in call["input"]["command"]:
            by_folder.setdefault((call["project"], call["cwd"]), []).append(("Bash", call["input"]))
    for (base, cwd), commands in by_folder.items():
        act(commands, base=base, cwd=cwd)

    offers = json.loads(cli("suggest", "--asked", "--json").stdout)["offers"]
    assert offers and not any(runs_others(pattern) for offer in offers for pattern in offer["patterns"])
    for offer in offers[:2]:
        replay = store.apply(offer["document"], dry_run=True).replay
        assert sum(row["count"] for row in replay["changed"]) == offer["saved"]
