"""Contracts, merges, reverts and the history know of limits, facts and `after`."""

import pytest

from toolpolicy.policy.decide.contracts import all_breaches
from toolpolicy.policy.edit.grants import amended
from toolpolicy.policy.edit.showing import parts
from toolpolicy.policy.edit.threeway import three_way
from toolpolicy.policy.model.records import Guardrail, Profile

from ..service.remembering import policy
from .policies import applied, policy_of, profile
from .test_memory_impact import after, limit, rule


def expecting(guardrail, **call):
    return policy_of(policy(guardrail) | profile(calls=[{"tool": "send_email", **call}]))


def test_a_broken_term_says_its_facts_and_what_the_run_has_called():
    call = {"arguments": {"to": "b"}, "facts": {"email": "a"}, "after": ["web_fetch"], "action": "direct"}
    (breach,) = all_breaches(expecting(after(**rule(only_facts=["email"])), **call))

    assert breach.term == (
        'must have the action direct for send_email with {"to":"b"}, given the facts {"email":"a"},'
        " in a run that has called web_fetch"
    )
    assert "Since this run has called 'web_fetch', the guardrail 'g0' refuses" in str(breach)
    assert (breach.to_dict()["facts"], breach.to_dict()["after"]) == ({"email": "a"}, ["web_fetch"])


def test_a_term_that_wakes_no_guardrail_is_told_what_would():
    (breach,) = all_breaches(expecting(after(), after=["read"], action="preview"))

    assert "Once a run has called web_fetch, the guardrail 'g0' applies, but not yet." in str(breach)
    assert "facts" not in breach.to_dict()


def test_amending_a_contract_judges_a_call_with_its_past():
    stored = expecting(after(), after=["web_fetch"], action="forbidden")

    assert amended(stored, stored.find(Profile, "run"), "send_email").expect.calls[0].action == "preview"


def test_a_changed_limit_is_shown_by_its_parts_with_their_defaults():
    (change,) = applied(policy_of(policy(limit())), policy(limit(max=30, each="run"))).changes

    assert parts(*change.fields) == [("limits[0].max", 20, 30), ("limits[0].each", "all", "run")]


def test_a_summed_argument_that_is_renamed_is_a_caution():
    def taking(name):
        schema = {"type": "object", "properties": {name: {"type": "number"}}}
        return {"abilities": [{"name": "x/refund", "input_schema": schema}]}

    stored = applied(policy_of(policy(limit(sum="amount"))), taking("amount")).after

    assert applied(stored, taking("cents")).cautions == (
        "A limit adds up an argument of 'refund', which gains cents and loses amount. Check the limit.",
    )
    misspelt = applied(stored, {"guardrails": policy(limit(sum="amuont"))["guardrails"]})
    assert "did you mean 'amount'?" in " ".join(misspelt.cautions)


NEVER = {"never": ["x"]}


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "expected"),
    [
        (limit(), limit(max=5), limit(action="preview"), limit(max=5, action="preview")),
        (limit(), limit(max=5), limit(tools=["refund", "read"]), limit(max=5, tools=["refund", "read"])),
        (limit(), limit(max=5), limit(max=6), "limits[0]"),
        (limit(), limit(max=40), limit(per="30min"), "limits[0]"),
        (limit(), {}, limit(max=5), "limits[0]"),
        (after("a"), after("a", "b"), after("a", "c"), after("a", "c", "b")),
        (after("a", "b"), after("a"), after("b"), "after"),
        (after("a"), {"preview": ["send_email"]}, after("a", "b"), "after"),
        (
            rule(only_facts=["a"]),
            rule(only_facts=["a", "B"]),
            rule(only_facts=["a", "b"]),
            rule(only_facts=["a", "b", "B"]),
        ),
        (
            rule(only_facts=["a", "b"], **NEVER),
            rule(only_facts=["a"], **NEVER),
            rule(only_facts=["b"], **NEVER),
            "rules[0].only_facts",
        ),
        (
            rule(only=["a"], only_facts=["b"], **NEVER),
            rule(only=["a"], **NEVER),
            rule(only_facts=["b"], **NEVER),
            "rules[0].only_facts",
        ),
    ],
)
def test_two_edits_merge_unless_together_they_allow_what_neither_chose(base, mine, theirs, expected):
    def guardrail(fields):
        return Guardrail.parse({"name": "g"} | fields)

    merged = three_way(*map(guardrail, (base, mine, theirs)))

    assert merged == (
        (guardrail(mine), [expected]) if isinstance(expected, str) else (guardrail(expected), [])
    )
