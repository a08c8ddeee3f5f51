"""What holds for any guardrail, and for any change to one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.base.fields import ACTIONS
from toolpolicy.policy.decide.calls import judge
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.model.records import Profile
from toolpolicy.policy.rules.call import Call

from ..policy.policies import applied, policy_of, profile, tools
from ..properties import scaled
from .making import rule as rule_of
from .strategies import TOOLS, VALUES, calls, guardrails, rules

BASE = tools("a", b={"action_policy": "preview"}) | profile()


def having(listed):
    return {"guardrails": [{"name": f"g{n}", "always": True, **fields} for n, fields in enumerate(listed)]}


def strictness(policy, tool, arguments):
    decision = Decision.of_profile(policy, policy.find(Profile, "run"))
    return ACTIONS.index(judge(decision, Call(tool, arguments, "/repo")).action)


def under(listed, call):
    return strictness(policy_of(BASE | having(listed)), *call)


@settings(max_examples=scaled(200))
@given(st.lists(guardrails, max_size=2), guardrails, calls)
def test_adding_a_guardrail_never_allows_more(listed, extra, call):
    assert under([*listed, extra], call) >= under(listed, call)


@settings(max_examples=scaled(200))
@given(st.lists(guardrails, min_size=2, max_size=3), calls)
def test_order_is_irrelevant(listed, call):
    backwards = [fields | {"rules": fields["rules"][::-1]} for fields in listed[::-1]]

    assert under(backwards, call) == under(listed, call)


@settings(max_examples=scaled(200))
@given(st.lists(guardrails, max_size=2), guardrails, calls)
def test_a_watching_guardrail_changes_no_answer(listed, extra, call):
    plan = applied(policy_of(BASE | having(listed)), having([*listed, extra | {"enforce": False}]))

    assert plan.impact == []
    assert strictness(plan.after, *call) == strictness(plan.before, *call)


@st.composite
def edited_rules(draw):
    kind = draw(st.sampled_from(list(VALUES)))
    before, other = draw(rules(kind)), draw(rules(kind))
    fields = draw(st.lists(st.sampled_from(sorted(other)), min_size=1, max_size=2))
    return kind, before, before | {field: other[field] for field in fields}


@settings(max_examples=scaled(400))
@given(edited_rules())
def test_only_a_change_that_is_called_wider_or_changed_lets_a_new_call_through(edit):
    kind, before, after = edit
    plan = applied(policy_of(BASE | having([{"rules": [before]}])), having([{"rules": [after]}]))
    said = {rule.name: rule.change for effect in plan.impact for rule in effect.rules}
    tried = [None, {}, *({name: value} for name in "xyX" for value in VALUES[kind])]

    for tool in TOOLS:
        moves = {strictness(plan.after, tool, a) - strictness(plan.before, tool, a) for a in tried}
        assert min(moves) >= 0 or said[tool] in ("wider", "changed")
        assert max(moves) <= 0 or said[tool] in ("narrower", "changed")


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        ({"only": ["/repo/src"]}, "narrower"),
        ({"never": [".env"]}, "narrower"),
        ({"only": ["/"]}, "wider"),
        ({"action": "preview"}, "wider"),
        ({"optional": True}, "wider"),
        ({"tools": ["b"]}, "wider"),
        ({"arguments": ["X"]}, "changed"),
        ({"arguments": ["x", "X"]}, "wider"),
        ({"only": ["/other"]}, "changed"),
        ({"message": "Stay here."}, None),
    ],
)
def test_a_change_to_a_rule_is_called_what_it_is_and_history_keeps_that(store, cli, edit, change):
    rule = {"tools": ["a"], "arguments": ["x"], "kind": "path", "only": ["/repo"]}
    store.apply(BASE | having([{"rules": [rule]}]))
    impact = store.apply(having([{"rules": [rule | edit]}])).to_dict()["impact"]

    assert [effect["rules"][0] for effect in impact] == ([{"name": "a", "change": change}] if change else [])
    assert (f'"change": "{change}"' in cli("history", "--tool", "a", "--json").stdout) == bool(change)


@pytest.mark.parametrize(
    ("never", "other", "is_as_strict"),
    [
        (["TRUE"], [True], True),
        (["*"], [1], True),
        (["t*"], [True, "x"], False),
        (["1*"], [1], False),
        ([True, "main"], [True], False),
    ],
)
def test_a_pattern_covers_a_flag_or_a_number_only_with_its_other_spellings(never, other, is_as_strict):
    assert rule_of(never=never).at_least_as_strict_as(rule_of(never=other)) == is_as_strict
