"""What holds for every policy and every run."""

from fnmatch import fnmatchcase

from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.policy.decide.request import CheckRequest, Request
from toolpolicy.policy.model.bits import from_indexes, select

from ..properties import scaled
from . import reference
from .policies import InMemory, explain, outcome, policy_of, tools, visible
from .strategies import TOOLS, contexts, documents, entries

several_contexts = st.lists(contexts, min_size=3, max_size=3)


@settings(max_examples=scaled(300))
@given(documents(), several_contexts, st.none() | entries, st.just([]) | entries)
def test_the_compiled_resolver_agrees_with_a_plain_loop(document, runs, only, without):
    policy = policy_of(document)
    for context in runs:
        assert outcome(explain(policy, context)) == reference.answer(document, context)
        narrowed = explain(policy, context, only=only, without=without)
        assert outcome(narrowed) == reference.answer(document, context, only, without)


@given(documents(), contexts)
def test_deny_wins(document, context):
    policy = policy_of(document)
    for name in TOOLS:
        naming = {"allow_only": ["*", name], "tool_policy": {"mode": "allow", "tools": [name]}}
        for run in (context, context | naming):
            assert name not in visible(policy, run | {"deny": [*context.get("deny", []), name]})


@given(documents(), contexts)
def test_opt_in_needs_a_name(document, context):
    for projection in document["projections"]:
        projection["requires_opt_in"] = True
    agent = document["agents"][0] if "agent" in context else {}
    policies = [
        p for p in (context.get("tool_policy"), agent.get("tool_policy")) if p and p["mode"] == "allow"
    ]
    listed = [*context.get("allow_only", []), *(entry for policy in policies for entry in policy["tools"])]

    assert set(map(str.lower, visible(policy_of(document), context))) <= set(map(str.lower, listed))


@given(documents(), contexts)
def test_an_inert_mode_changes_nothing(document, context):
    policy, modes = policy_of(document), context.get("modes") or ["pipeline"]

    assert outcome(explain(policy, context | {"modes": ["inert", *modes]})) == outcome(
        explain(policy, context)
    )


@given(documents(), contexts, st.none() | entries, entries)
def test_narrowing_only_removes(document, context, only, without):
    policy = policy_of(document)

    assert visible(policy, context, only=only, without=without).items() <= visible(policy, context).items()


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(item) for key, item in reversed(value.items())}
    return [backwards(item) for item in reversed(value)] if isinstance(value, list) else value


@given(documents(), contexts)
def test_order_is_irrelevant(document, context):
    forward, backward = (explain(policy_of(turn(document)), turn(context)) for turn in (dict, backwards))

    assert [list(side.items()) for side in outcome(forward)] == [
        list(side.items()) for side in outcome(backward)
    ]
    assert forward.missing_required == backward.missing_required


@given(documents(), contexts, st.none() | entries)
def test_explain_check_and_resolve_agree(document, context, only):
    answerer, request = (
        InMemory(policy_of(document), 0),
        Request.parse({"context": context, "only": only}),
    )
    resolved, explained = answerer.resolve(request), answerer.explain(request)

    assert [(tool.name, tool.action) for tool in resolved] == [tool[:2] for tool in explained.visible]
    assert list(resolved.names) == sorted(tool.name for tool in resolved)
    assert (resolved.missing_required, resolved.warnings) == (explained.missing_required, explained.warnings)
    for tool in resolved:
        check = answerer.check(CheckRequest.parse({**dict(request), "tool": tool.name}))
        assert (check.action, bool(check), not check.reasons) == (tool.action, *[tool.action == "direct"] * 2)
    for name, reasons in explained.hidden:
        check = answerer.check(CheckRequest.parse({**dict(request), "tool": name}))
        assert (check.allowed, check.action, check.reasons) == (False, "forbidden", reasons)


@given(
    st.sets(st.text("ab_", min_size=1, max_size=5), max_size=20),
    st.lists(st.text("ab_*", min_size=1, max_size=6), max_size=10),
)
def test_a_star_matches_any_run_of_characters(names, patterns):
    policy = policy_of(tools(*names))
    for pattern in patterns:
        assert set(visible(policy, {}, only=[pattern])) == {n for n in names if fnmatchcase(n, pattern)}


@given(st.sets(st.integers(0, 999)))
def test_a_bit_set_gives_back_its_members_in_order(indexes):
    assert select(range(1000), from_indexes(list(indexes))) == sorted(indexes)
