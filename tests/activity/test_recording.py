"""What is recorded, by whom, and how it is found and erased."""

import csv
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from toolpolicy import ToolPolicyResolver, create_app
from toolpolicy.policy.decide.request import Request
from toolpolicy.service.asking import resolve
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service
from toolpolicy.settings import Settings
from toolpolicy.store.accounts import tokens
from toolpolicy.store.activity import reading
from toolpolicy.store.reader import Reader

from ..api.client import Remote, new_token
from ..server import Server
from ..store.outside import in_child, path_of, sql

SANDBOX, GUARDED, RULES = "codebox sandbox", "guarded sandbox", "stay in the repo"


def test_a_row_says_who_asked_what_and_why_it_was_refused(demo, record, listed, url):
    stamp = sql(url, "SELECT * FROM stamp")
    record([("workspace_write", {"path": ".env"})], GUARDED, run="night-1")

    [row] = listed()
    assert row | {"time": 0} == {
        **{"time": 0, "count": 1, "kind": "check", "caller": "test", "run": "night-1", "profile": GUARDED},
        **{"context": None, "tool": "workspace_write", "action": "forbidden", "reasons": ["rule_failed"]},
        **{"watched": [], "revision": 1, "arguments": {"path": ".env"}},
        "guardrails": [{"name": RULES, "rule": "rules[0].never", "code": "rule_failed", "enforce": True}],
    }
    assert sql(url, "SELECT * FROM stamp") == stamp


def test_values_are_kept_only_where_the_profile_says_so(demo, record, listed):
    record([("workspace_read", {"path": "a"})], SANDBOX)

    assert [row["arguments"] for row in listed()] == [None]


def test_only_a_runtimes_questions_are_recorded(demo, url, resolver, cli, listed):
    resolver.resolve(profile=SANDBOX)
    cli("check", "web_search", SANDBOX)
    with ToolPolicyResolver(url, record=True) as recording:
        recording.explain(profile=SANDBOX)
        recording.resolve(profile=SANDBOX, at=1)
        recording.resolve({"modes": ["chat"]})

    assert [(row["kind"], row["context"]) for row in listed()] == [("resolve", {"modes": ["chat"]})]


def test_a_bound_token_is_told_unknown_and_the_record_has_the_truth(demo, url, database, listed):
    app, secret = create_app(url), tokens.create(Reader(database), "box", [SANDBOX])
    asked = {
        "json": {"tool": "web_search", "profile": SANDBOX},
        "headers": {"Authorization": f"Bearer {secret}"},
    }
    told = app.test_client().post("/api/v1/check", **asked).json
    app.extensions["toolpolicy"].close()

    assert [reason["code"] for reason in told["reasons"]] == ["unknown_tool"]
    assert [(row["caller"], row["reasons"]) for row in listed()] == [("box", ["run_policy", "allow_only"])]


@pytest.mark.full
@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("flags", [(), ("--no-record",)])
def test_a_server_writes_what_it_holds_as_it_stops_and_can_log_lines(demo, url, listed, tmp_path, flags):
    with Server(url, "--log-decisions", str(tmp_path / "log"), *flags) as server:
        Remote(server, new_token(url, "fleet")).post("check", tool="web_search", profile=SANDBOX)

    [line] = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert (line["caller"], line["action"], len(listed())) == ("fleet", "forbidden", 0 if flags else 1)


def test_a_fork_records_its_own_decisions_and_not_its_parents(demo, url, listed):
    def ask(run):
        resolver.resolve(profile=SANDBOX, run=run)

    with ToolPolicyResolver(url, record=True) as resolver:
        ask("parent")
        in_child(lambda: [ask("child"), resolver.close()])

    assert sorted((row["run"], row["count"]) for row in listed()) == [("child", 1), ("parent", 1)]


def test_filters_pages_and_exports(demo, record, listed, cli, monkeypatch):
    monkeypatch.setattr("toolpolicy.cli.activity.MOST_ROWS", 2)
    record([("workspace_read", {"path": name}) for name in ("a", "b", "c", "../d")], GUARDED, run="=1+1")
    record([("web_search", None)], SANDBOX)

    assert [row["tool"] for row in listed()] == ["web_search", *["workspace_read"] * 4]
    counts = {"--refused": 2, "--profile=GUARDED sandbox": 4, "--tool=web_search": 1, "--run==1+1": 4}
    counts |= {"--limit=3": 3, "--since=1h": 5, "--until=1h": 0, "--caller=other": 0}
    assert {flag: len(listed(flag)) for flag in counts} == counts
    assert '"\'=1+1"' in cli("activity", "--format", "csv").stdout
    assert list(map(json.loads, cli("activity", "--format", "jsonl").stdout.splitlines())) == listed()
    assert "since: 'lately' is not a span" in cli("activity", "--since", "lately").stderr


def test_erasing_needs_to_be_told_what(demo, record, listed, cli):
    record([("web_search", None)], SANDBOX, run="a")
    record([("web_search", None)], SANDBOX, run="b")

    assert [cli("activity", *words).exit_code for words in (["erase"], ["--run=a", "erase", "--all"])] == [
        2,
        2,
    ]
    cli("activity", "erase", "--run", "a")
    assert [row["run"] for row in listed()] == ["b"]
    cli("activity", "erase", "--all")
    assert listed() == []


def test_a_tool_whose_calls_were_erased_is_not_taken_for_never_called(demo, record, cli, database):
    def used():
        with database.reading() as connection:
            return set(reading.last_used(connection))

    record([("workspace_read", {"path": f"{number}.md"}) for number in range(10)], GUARDED)
    record([("workspace_write", {"path": "a.md"})], GUARDED, run="leak")
    record([("workspace_grep", None)], SANDBOX)

    cli("activity", "erase", "--run", "leak")
    [profile] = json.loads(cli("suggest", GUARDED, "--json").stdout)["profiles"]
    assert "workspace_write" in profile["context"]["allow_only"]
    cli("activity", "erase", "--profile", GUARDED)
    assert used() == {"workspace_grep"}
    cli("activity", "erase", "--all")
    assert used() == set()


def test_exports_name_the_guardrail_the_rule_and_the_folders(demo, record, listed, cli):
    demo.apply({"guardrails": [{"name": "a; b", "always": True, "enforce": False, "deny": ["workspace_*"]}]})
    record([("workspace_write", {"path": ".env"})], GUARDED, base="/repo", cwd="/repo/src")

    [row] = listed()
    [cells] = csv.DictReader(cli("activity", "--format", "csv").stdout.splitlines())
    assert row["guardrails"][1] == {"name": "a; b", "rule": "deny", "code": "guardrail", "enforce": False}
    assert cells["guardrails"] == f"{RULES}: rules[0].never; a; b: deny (watching)"
    assert [(found["base"], found["cwd"]) for found in (row, cells)] == [("/repo", "/repo/src")] * 2
    assert f"{RULES}: rules[0].never" in cli("activity").stdout


def test_a_runs_steps_keep_their_order_across_processes(demo, url, listed):
    with ToolPolicyResolver(url, record=True) as one, ToolPolicyResolver(url, record=True) as other:
        steps = [(one, "a"), (one, "b"), (one, "a"), (other, "c"), (one, "a")]
        for resolver, tool in steps:
            resolver.check(tool, profile=SANDBOX, run="r")

    assert [row["tool"] for row in reversed(listed("--run", "r"))] == [tool for _, tool in steps]


def test_a_table_shows_all_of_a_run_and_says_when_it_stops_short(demo, record, cli):
    record([("web_search", None)] * 51, SANDBOX, run="r")

    def shown(*flags):
        done = cli("activity", *flags)
        return len(done.stdout.splitlines()) - 1, "Older rows match too" in done.stderr

    assert [shown("--run=r"), shown(), shown("--limit=51")] == [(51, False), (50, True), (51, False)]


def test_the_cap_counts_what_watching_guardrails_add_to_a_row(demo, url, monkeypatch):
    monkeypatch.setenv("TOOLPOLICY_ACTIVITY_MB", "0.25")
    watching = {"always": True, "enforce": False, "deny": ["workspace_read"]}
    demo.apply({"guardrails": [{"name": f"{'監視' * 10} {number}", **watching} for number in range(50)]})
    files = [Path(path_of(url))] if url.startswith("sqlite") else []
    before = sum(file.stat().st_size for file in files)
    with ToolPolicyResolver(url, record=True) as resolver:
        for _ in range(2):  # the second batch comes before a trim is due by the clock
            for number in range(200):
                resolver.check("workspace_read", profile=SANDBOX, run=str(number))
            resolver.close()

    held = sum(len(watched.encode()) for (watched,) in sql(url, "SELECT watched FROM activity"))
    assert 0.5 < held / 2**18 < 1.25
    assert (sum(file.stat().st_size for file in files) - before) / 2**18 < 2


@pytest.mark.parametrize(("days_later", "rows_left"), [(1, 1), (3, 0)])
def test_old_rows_go(demo, url, record, listed, days_later, rows_left):
    record([("web_search", None)], SANDBOX, run="old")
    later = datetime.now(UTC) + timedelta(days=days_later)
    settings = Settings({"TOOLPOLICY_ACTIVITY_DAYS": "2"})

    with closing(Service(url, record=True, settings=settings, clock=lambda: later)) as service:
        resolve(service, Caller("test"), Request(profile=SANDBOX))

    assert len(listed("--run", "old", "--tool", "web_search")) == rows_left


def test_past_the_cap_a_flood_loses_its_own_rows_and_that_is_said(
    demo, url, record, cli, listed, monkeypatch
):
    monkeypatch.setenv("TOOLPOLICY_ACTIVITY_MB", "0.05")
    with ToolPolicyResolver(url, record=True, caller="quiet") as quiet:
        quiet.resolve(profile=SANDBOX)
    record([("workspace_read", {"path": str(number)}) for number in range(500)], GUARDED)

    kept = len(listed("--caller", "test"))
    assert len(listed("--caller", "quiet")) == 1 and kept < 250
    assert f"{500 - kept} decisions" in cli("activity").stderr
