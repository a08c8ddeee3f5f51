"""`approvers` in impact, lint and explanations."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.policy.decide.approvers import may_answer
from toolpolicy.policy.decide.calls import judge
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.decide.lint import lint
from toolpolicy.policy.decide.lint_approvers import lint_approvers
from toolpolicy.policy.model.records import Profile, Projection
from toolpolicy.policy.rules.call import Call

from ..properties import scaled
from .policies import applied, explain, policy_of, tools

LIMIT = {"tools": ["refund"], "max": 5, "per": "1h", "action": "preview"}
PEOPLE = {"ana": ["Finance"], "bo": ["legal"], "cy": ["finance", "ops"]}


def over(limit, argument="amount", **more):
    rule = {"tools": ["refund"], "arguments": [argument], "kind": "number", "max": limit}
    return rule | {"action": "preview"} | more


def document(own=(), *guardrails, action="preview", **context):
    named = [{"name": f"g{number}", "always": True} | one for number, one in enumerate(guardrails)]
    profiles = [{"name": "p", "context": {"approvers": list(own), **context}}]
    stored = tools("read", "refund")
    stored["projections"] = [
        p | {"action_policy": action} if p["name"] == "refund" else p for p in stored["projections"]
    ]
    return stored | {"guardrails": named, "profiles": profiles}


def asks(*names, **more):
    return {"approvers": list(names), **(more or {"preview": ["refund"]})}


def change(before, after):
    plan = applied(policy_of(before), after, prune=True)
    return dict(plan.impact[0].approvers).get("refund") if plan.impact else None


def decision(policy):
    return Decision.of_profile(policy, policy.find(Profile, "p"))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (document(["ana"]), document(["ana", "bo"]), "wider"),
        (document(["ana"]), document(), "wider"),
        (document(), document(["ana"]), "narrower"),
        (document(["ana"]), document(["bo"]), "changed"),
        (document(["ana", "bo"]), document(["Bo", "ana"]), None),
        (document(["ana"]), document(["ana"], asks("ana", "bo")), "wider"),
        (document(["ana"]), document(["ana"], asks("bo", rules=[over(5)])), "changed"),
        (document(["ana", "bo"]), document(["ana", "bo"], asks("bo")), "narrower"),
        (document([], asks("ana"), asks("bo")), document([], asks("ana")), "wider"),
        (document([], asks("ana")), document([], asks("ana") | {"enforce": False}), "wider"),
        (document(["ana"], asks("bo")), document(["cy"], asks("bo")), None),
        (document(["ana"], action="direct"), document(action="direct"), None),
        (document([], asks("ana")), document([], asks("ana") | {"name": "renamed"}), None),
        # A narrower rule sends more calls to the longer list.
        (
            document(["ana"], asks("ana", "bo", rules=[over(9)])),
            document(["ana"], asks("ana", "bo", rules=[over(5)])),
            "wider",
        ),
        (
            document([], asks("ana", rules=[over(5)])),
            document([], asks("ana", rules=[over(5, action="forbidden")])),
            None,
        ),
    ],
)
def test_impact_says_whether_more_people_can_approve(before, after, expected):
    assert change(before, after) == expected


def test_an_exception_that_lifts_a_guardrails_list_is_a_widening():
    lifted = asks("ana") | {"exceptions": [{"tools": ["refund"], "reason": "trial"}]}

    assert change(document([], asks("ana")), document([], lifted)) == "wider"


def test_a_list_follows_its_tool_through_a_rename():
    policy = policy_of(document([], asks("ana")))
    renamed = policy.find(Projection, "refund").to_document() | {"name": "pay", "former_names": ["refund"]}
    plan = applied(policy, {"projections": [renamed]})

    assert [effect.approvers for effect in plan.impact] == [()]
    assert judge(decision(plan.after), Call("pay", {})).approvers == (("ana",),)


lists = st.lists(st.sampled_from(["ana", "bo", "cy"]), unique=True, max_size=2)
rules = st.builds(over, st.sampled_from([1, 3]), st.sampled_from("ab"))
guardrails = st.fixed_dictionaries(
    {
        "approvers": lists,
        "preview": st.sampled_from([[], [], ["refund"]]),
        "rules": st.lists(rules, max_size=2),
    }
)


@st.composite
def edits(draw):
    own, some = draw(lists), draw(st.lists(guardrails, min_size=1, max_size=3))
    action, other = draw(st.sampled_from(["direct", "preview"])), draw(guardrails)
    key = draw(st.sampled_from(sorted(other)))
    edited = draw(st.sampled_from([[some[0] | {key: other[key]}, *some[1:]], some[1:], [*some, other]]))
    return document(own, *some, action=action), document(draw(st.just(own) | lists), *edited, action=action)


@settings(max_examples=scaled(150), deadline=None)
@given(edits())
def test_no_call_gains_an_approver_unless_the_impact_warns(edit):
    sides = [decision(policy_of(side)) for side in edit]
    warned = change(*edit) in ("wider", "changed")

    for a, b in product([0, 2, 4], repeat=2):
        was, now = (judge(side, Call("refund", {"a": a, "b": b})) for side in sides)
        if was.action == now.action == "preview" and was.approvers and not warned:
            assert now.approvers
            for user, groups in product(["ana", "bo", "cy"], [[], ["ana"], ["bo"]]):
                assert may_answer(was.approvers, user, groups, None) >= may_answer(
                    now.approvers, user, groups, None
                )


def findings(document):
    policy = policy_of(document)
    return list(lint_approvers(policy, [decision(policy)], PEOPLE))


@pytest.mark.parametrize(
    ("policy", "codes"),
    [
        (document(["owner"], asks("FINANCE", "gone")), []),
        (document(["gone"], asks("finanse"), asks("ana")), ["approvers_name_nobody"] * 2),
        (document([], asks("finance"), asks("ops")), []),
        (document([], asks("finance"), asks("legal")), ["no_common_approver"]),
        (document([], asks("finance"), asks("legal", rules=[over(5)])), ["no_common_approver"]),
        (document([], asks("finance"), asks("legal", rules=[over(5, action="forbidden")])), []),
        (document([], asks("finance"), asks("legal", preview=["read"])), []),
        (document([], asks("finance"), asks("legal") | {"enforce": False}), []),
        (document([], asks("finance"), asks("legal"), deny=["refund"]), []),
        (document(["legal"], asks("finance")), []),
        (document([], asks("finance"), asks("legal") | {"after": ["read"]}), ["no_common_approver"]),
        (document([], asks("finance"), asks("legal", limits=[LIMIT])), ["no_common_approver"]),
        (document([], asks("finance"), asks("legal", limits=[LIMIT | {"action": "forbidden"}])), []),
        (document([], asks("owner"), asks("finance")), ["no_common_approver"]),
        (document([], asks("owner"), asks("Owner", "finance")), []),
        (document([], asks("ana", "bo"), asks("bo", "cy"), asks("cy", "ana")), ["no_common_approver"]),
    ],
)
def test_lint_finds_lists_that_nobody_can_answer_for(policy, codes):
    assert [found.code for found in findings(policy)] == codes


def test_lint_names_the_likely_spelling_and_only_the_guardrails_that_clash():
    misspelt, clash = findings(document(["finanse"], asks("ana"), asks("ana", "bo"), asks("legal")))

    assert "did you mean 'finance'?" in misspelt.message
    assert str(misspelt.place) == "context.approvers of profile 'p'"
    assert "'g0', 'g2' can ask about the same call of 'refund'" in clash.message


def test_an_autonomous_run_that_has_approvers_has_someone_to_ask():
    def codes(*arguments):
        return [found.code for found in lint(policy_of(document(*arguments, required_tools=["refund"])))]

    assert codes([]) == codes([], asks("ana", rules=[over(5)])) == ["required_needs_approval"]
    assert codes(["ana"]) == codes([], asks("ana")) == []


def test_an_explanation_says_who_is_asked():
    policy = policy_of(document([], asks("finance", "ana", rules=[over(5)])))
    read, refund = explain(policy, {"approvers": ["owner"]}).visible

    assert "A call of it waits for the token's owner." in refund.because
    assert "A call that the guardrail 'g0' asks about waits for ana or finance." in refund.because
    assert "waits" not in " ".join(read.because)
