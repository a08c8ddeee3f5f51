"""A dry run asks the recorded questions again."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy import Store, ToolPolicyResolver
from toolpolicy.store.activity import evidence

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
