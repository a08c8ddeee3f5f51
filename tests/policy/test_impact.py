"""What a change does is known before it is stored."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.model.records import Agent

from ..properties import scaled
from .policies import applied, policy_of, profile, tools
from .strategies import documents

PROFILES = ("first", "second", "third")


def answers(store, resolver, **when):
    names = [record["name"] for record in store.export(**when).get("profiles", [])]
    return {name: list(resolver.resolve(profile=name, **when)) for name in names}


def definition(tool):
    return tool.description, tool.input_schema, tool.ability, tool.category, tool.details


def moves(old, new, field):
    sides = {name: (getattr(old[name], field), getattr(new[name], field)) for name in old.keys() & new.keys()}
    return [{"name": name, "before": a, "after": b} for name, (a, b) in sorted(sides.items()) if a != b]


def difference(before, after):
    for name in sorted(before | after):
        old, new = ({tool.name: tool for tool in side.get(name, [])} for side in (before, after))
        kept = sorted(old.keys() & new.keys())
        effect = {
            "gained": sorted(new.keys() - old.keys()),
            "lost": sorted(old.keys() - new.keys()),
            "redefined": [tool for tool in kept if definition(old[tool]) != definition(new[tool])],
            "actions": moves(old, new, "action"),
        }
        if moved := moves(old, new, "execution_location"):
            effect["locations"] = moved
        if any(effect.values()):
            yield {"profile": name, **effect}


@st.composite
def changes(draw):
    """A whole policy, then some records of another, then a rename, then a prune."""
    start, other = draw(documents(PROFILES)), draw(documents(PROFILES))
    part = {section: [r for r in records if draw(st.booleans())] for section, records in other.items()}
    old = draw(st.sampled_from(start["projections"]))
    renamed = {"projections": [old | {"name": "fs_renamed", "former_names": [old["name"]]}]}
    fewer = start | {"projections": start["projections"][1:], "profiles": start["profiles"][1:]}
    return [(start, True), (part, False), (renamed, False), (fewer, True)]


def test_the_predicted_impact_is_the_real_one_and_every_earlier_answer_comes_back(store, resolver):
    seen = {0: {}}

    @settings(max_examples=scaled(25))
    @given(changes())
    def holds(steps):
        for document, prune in steps:
            before = answers(store, resolver)
            predicted = store.apply(document, prune=prune, dry_run=True).to_dict()
            assert answers(store, resolver) == before
            change = store.apply(document, prune=prune)
            seen[change.revision] = answers(store, resolver)
            assert predicted["impact"] == list(difference(before, seen[change.revision]))
            assert change.to_dict() == predicted | {"revision": change.revision}

    holds()
    assert len(seen) > scaled(50)
    assert {revision: answers(store, resolver, at=revision) for revision in seen} == seen


def test_a_change_that_changes_nothing_makes_no_revision(demo):
    change = demo.apply(demo.export())

    assert change.to_dict() == {"revision": 1, "changes": [], "impact": [], "broken_contracts": []}


POLICY = policy_of(
    tools("used", "spare")
    | profile({"allow_only": ["used"]})
    | {"agents": [{"name": "bot"}]}
    | {"abilities": [{"name": "x/used"}, {"name": "x/spare"}]}
)


@pytest.mark.parametrize(
    ("document", "needed"),
    [
        ({"abilities": [{"name": "x/spare", "description": "No profile sees this."}]}, False),
        ({"abilities": [{"name": "x/used", "label": "An MCP client shows this"}]}, True),
        ({"abilities": [{"name": "x/spare", "label": "No profile sees this"}]}, False),
        ({"abilities": [{"name": "x/new"}]}, False),
        ({"agents": [{"name": "bot", "description": "A bot."}]}, False),
        ({"agents": [{"name": "new"}]}, False),
        (profile({"allow_only": ["used"]}, visible=["used"]), False),
        ({"abilities": [{"name": "x/used", "description": "A profile sees this."}]}, True),
        (profile({"allow_only": ["used"]}, visible=["spare"]), True),
        # No profile is affected by these, but a context that a runtime sends may be.
        ({"abilities": [{"name": "x/spare", "writes": True}]}, True),
        ({"abilities": [{"name": "x/spare", "category": "other"}]}, True),
        (tools(spare={"requires_opt_in": True}), True),
        (tools(spare={"former_names": ["older"]}), True),
        (tools("new"), True),
        ({"agents": [{"name": "bot", "tool_policy": {"mode": "deny", "tools": ["spare"]}}]}, True),
        ({"agents": [{"name": "bot", "action_policy": {"tools": {"spare": "preview"}}}]}, True),
        (profile({"allow_only": ["used"], "deny": ["spare"]}), True),
    ],
)
def test_a_change_needs_review_when_any_run_may_notice_it(document, needed):
    plan = applied(POLICY, document)

    assert plan.changes
    assert plan.needs_review is needed


def test_a_delete_needs_review():
    assert Plan(POLICY, lambda draft: draft.delete(Agent, "bot")).needs_review


def test_the_digest_changes_when_the_same_edit_would_have_another_impact():
    edit, widened = tools(spare={"enabled": False}), applied(POLICY, profile()).after

    assert applied(POLICY, edit).digest == applied(POLICY, edit).digest != applied(widened, edit).digest
