"""A dry run asks the recorded questions again."""

import json
import tracemalloc
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.activity.replay import changes, replaying
from toolpolicy.policy.model.records import Agent, Guardrail, Profile, Projection
from toolpolicy.store.activity import evidence
from toolpolicy.store.reader import Reader
from toolpolicy.store.write import WriteOptions, write

from ..policy.policies import tools
from ..properties import scaled
from ..rules.strategies import calls, guardrails
from ..store.outside import sql

RULE = {"tools": ["a"], "arguments": ["x"], "only": ["ok"]}


def policy(*rules, keeps=True, **context):
    profile = {"name": "run", "context": context, "record_arguments": keeps}
    return tools("a", "b") | {
        "profiles": [profile],
        "guardrails": [{"name": "g", "always": True, "rules": rules}],
    }


def replay(store, document):
    return store.apply(document, dry_run=True).to_dict().get("replay")


@pytest.mark.full
@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_changed_is_the_difference_between_really_asking_before_and_after(url):
    contexts = st.fixed_dictionaries({}, optional={"deny": st.lists(st.sampled_from("ab"), max_size=1)})
    traffic = st.lists(st.tuples(calls, st.none() | contexts), min_size=1, max_size=12)
    seen = Counter()

    @settings(max_examples=scaled(60))
    @given(guardrails, guardrails, contexts, traffic, st.booleans())
    def check(old, new, context, traffic, keeps):
        def document(guardrail, **context):
            agents = [{"name": "bot", "record_arguments": keeps}]
            return policy(keeps=keeps, **context) | {
                "guardrails": [{"name": "g", "always": True, **guardrail}],
                "agents": agents,
            }

        def ask(resolver):
            runs = (
                {"profile": "run"} if run is None else {"context": run | {"agent": "bot"}}
                for _, run in traffic
            )
            return [
                resolver.check(t, arguments=a, **run).action
                for ((t, a), _), run in zip(traffic, runs, strict=True)
            ]

        store.apply(document(old))
        sql(url, "DELETE FROM activity")
        with ToolPolicyResolver(url, record=True) as resolver:
            before = ask(resolver)
        said = replay(store, document(new, **context)) or {"changed": [], "unknown": 0}
        store.apply(document(new, **context))
        with ToolPolicyResolver(url) as resolver:
            moves = zip((call for call, _ in traffic), before, ask(resolver), strict=True)
        really = Counter(
            (t, json.dumps(a if keeps else None), was, now) for (t, a), was, now in moves if was != now
        )
        replayed = Counter()
        for row in said["changed"]:
            replayed[row["tool"], json.dumps(row["arguments"]), row["before"], row["after"]] += row["count"]

        assert replayed <= really and (really - replayed).total() <= said["unknown"]
        assert not (keeps and said["unknown"])
        seen.update(changed=bool(replayed), unknown=bool(said["unknown"]))

    with Store(url) as store:
        check()
    assert seen["changed"] > scaled(10) and seen["unknown"] > 0


def test_a_profiles_format_changes_no_calls_answer_and_so_no_replay(store, record):
    before, after = policy(), policy(RULE)
    for document in (before, after):
        document["profiles"][0]["format"] = "codebox"
    calls = [("a", {"x": "ok"}), ("a", {"x": "no"})]
    store.apply(before)
    record(calls)

    change = store.apply(after, dry_run=True)
    assert [row["arguments"] for row in change.replay["changed"]] == [{"x": "no"}]
    store.apply(after)
    assert [check.action for check in record(calls)] == ["direct", "forbidden"]
    assert any("will not be able to use a" in caution for caution in change.cautions)


def test_a_watching_guardrail_that_is_enforced_shows_what_it_will_refuse(store, record, cli, listed):
    enforced = policy(RULE)
    store.apply(enforced | {"guardrails": [enforced["guardrails"][0] | {"enforce": False}]})
    assert all(record([("a", {"x": "ok"}), ("a", {"x": "no"}), ("a", {"x": "no"}), ("b", {})]))

    said = replay(store, enforced)
    [row] = said["changed"]
    assert (said["calls"], said["complete"], row["count"], row["arguments"]) == (4, True, 2, {"x": "no"})
    assert sum(row["count"] for row in listed() if row["watched"] == ["rule_failed"]) == 2
    assert (
        "2 of 4 calls would now be refused"
        in cli("apply", "-", "--dry-run", input=json.dumps(enforced)).stdout
    )


@pytest.mark.parametrize(("keeps", "value"), [(False, "ok"), (True, "password=hunter2")])
def test_a_value_that_was_not_kept_is_unknown_only_where_the_change_reads_it(store, record, keeps, value):
    store.apply(policy(keeps=keeps))
    record([("a", {"x": value, "y": "ok"}), ("b", {"x": value})])

    assert replay(store, policy(RULE, keeps=keeps))["unknown"] == 1
    assert replay(store, policy(RULE | {"arguments": ["y"]}, keeps=keeps))["unknown"] == (not keeps)
    assert [row["tool"] for row in replay(store, policy(keeps=keeps, deny=["b"]))["changed"]] == ["b"]


def test_a_context_that_no_profile_holds_is_replayed_too(store, url):
    store.apply(tools("a"))
    assert replay(store, tools("b")) is None
    with ToolPolicyResolver(url, record=True) as resolver:
        resolver.resolve({"modes": ["chat"]})

    [row] = replay(store, tools("b", a={"enabled": False}))["contexts"]
    assert (row["context"], row["count"], row["gained"], row["lost"]) == (
        {"modes": ["chat"]},
        1,
        ["b"],
        ["a"],
    )


def test_it_says_when_the_bound_cut_it_short(store, record, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_ROWS_READ", 3)
    store.apply(policy())
    record([("a", {"x": number}) for number in range(10)])

    assert replay(store, policy(RULE))["complete"] is False


@pytest.fixture
def rename(database):
    return lambda model, names: write(
        Reader(database), lambda draft: draft.rename(model, names), WriteOptions()
    )


def moves(said):
    return sorted((row["profile"], row["tool"], row["after"], row["count"]) for row in said["changed"])


def test_a_change_that_renames_a_profile_refuses_the_calls_under_its_old_name(store, record):
    store.apply(policy())
    record([("a", {})] * 3)

    said = store.apply(policy() | {"profiles": [{"name": "new"}]}, prune=True, dry_run=True).replay
    assert moves(said) == [("run", "a", "forbidden", 3)]


def test_calls_follow_the_renames_of_their_profile_and_their_tool(store, record, rename):
    store.apply(policy())
    record([("a", {"x": "no"})] * 2)
    rename(Profile, {"run": "second"})
    record([("a", {"x": "no"})], profile="second")
    rename(Profile, {"second": "third"})
    rename(Projection, {"a": "c"})
    record([("a", {"x": "no"})], profile="third")  # it has not caught up, and is refused either way

    said = replay(store, {"guardrails": [{"name": "g", "always": True, "rules": [RULE | {"tools": ["c"]}]}]})
    assert (moves(said), said["calls"], said["unknown"]) == ([("third", "c", "forbidden", 3)], 4, 0)


def test_a_profile_that_takes_over_a_name_does_not_take_over_its_calls(store, record, rename):
    store.apply(policy())
    record([("a", {})] * 2)
    rename(Profile, {"run": "old"})
    store.apply(policy())
    record([("a", {})])

    assert moves(replay(store, policy(deny=["a"]))) == [("run", "a", "forbidden", 1)]


def test_a_recorded_context_follows_renames_too(store, url, rename):
    store.apply(tools("a", "b") | {"agents": [{"name": "bot"}], "guardrails": [{"name": "g"}]})
    with ToolPolicyResolver(url, record=True) as resolver:
        assert resolver.check("a", {"agent": "bot", "guardrails": ["g"], "allow_only": ["a"]}, only=["a"])
    for model, names in ((Agent, {"bot": "robot"}), (Guardrail, {"g": "h"}), (Projection, {"a": "c"})):
        rename(model, names)

    said = replay(store, {"guardrails": [{"name": "h", "deny": ["c"]}]})
    assert moves(said) == [(None, "c", "forbidden", 1)] and said["contexts"][0]["lost"] == ["c"]


def test_the_calls_of_a_profile_that_a_file_has_replaced_are_unknown(store, record):
    store.apply(policy())
    record([("a", {})] * 3)
    store.apply(policy() | {"profiles": [{"name": "new"}]}, prune=True)

    assert replay(store, {"profiles": [{"name": "new", "context": {"deny": ["a"]}}]})["unknown"] == 3


@pytest.mark.parametrize(
    "masking",
    [
        "UPDATE activity SET tool = '[masked]'",
        """UPDATE activity_requests SET request = '{"context":{"allow_only":["masked"]}}'""",
        """UPDATE activity_requests SET request = '{"context":{"agent":"masked"}}'""",
        """UPDATE activity_requests SET request = '{"context":{},"without":["masked"]}'""",
        """UPDATE activity_requests SET request = '{"context":{},"source":"x","tool":"[masked]"}'""",
        """UPDATE activity_requests SET request = '{"context":{},"source":"[masked]","tool":"a"}'""",
    ],
)
def test_a_call_in_which_a_name_was_masked_is_unknown(store, url, masking):
    store.apply(tools("a"))
    with ToolPolicyResolver(url, record=True) as resolver:
        resolver.check("a", {"allow_only": ["a"]})
    sql(url, masking)

    said = replay(store, tools(a={"enabled": False}))
    assert (said["unknown"], said["changed"]) == (1, [])


def test_the_tools_of_a_context_in_which_a_name_was_masked_are_unknown(store, url, cli):
    store.apply(tools("a"))
    with ToolPolicyResolver(url, record=True) as resolver:
        resolver.resolve({"allow_only": ["a"]})
    sql(url, """UPDATE activity_requests SET request = '{"context":{"allow_only":["masked"]}}'""")
    change = tools(a={"enabled": False})

    assert replay(store, change)["unknown_contexts"] == 1
    said = cli("apply", "-", "--dry-run", input=json.dumps(change)).stdout
    assert "the answer is unknown" in said and "None of" not in said


def test_runs_that_differ_only_in_their_folder_count_as_one(store, url, monkeypatch):
    monkeypatch.setattr(replaying, "MOST_RUNS", 2)
    store.apply(policy())
    with ToolPolicyResolver(url, record=True) as resolver:
        for number in range(10):
            resolver.check("a", profile="run", arguments={"x": "no"}, base=f"/{number}", cwd=f"/{number}/a")

    said = replay(store, policy(RULE))
    assert said["complete"] and moves(said) == [("run", "a", "forbidden", 10)]


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_it_holds_few_of_the_arguments_at_once_and_still_counts_every_call(store, record, url, monkeypatch):
    monkeypatch.setattr(changes, "MOST_LISTED", 50_000)
    monkeypatch.setattr(evidence, "PAGE", 20)
    store.apply(policy())
    record([("a", {"x": number}) for number in range(500)])
    sql(url, f"""UPDATE activity SET arguments = '{{"x":' || id || ',"y":"{"y" * 16_000}"}}'""")
    replay(store, policy(deny=["b"]))  # so that nothing is imported while it is measured

    tracemalloc.start()
    try:
        said = replay(store, policy(RULE))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 500 * 16_000 / 3
    assert [(row["count"], bool(row["arguments"])) for row in said["changed"]] == [
        (497, False),
        *[(1, True)] * 3,
    ]
