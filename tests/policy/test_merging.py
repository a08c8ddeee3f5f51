"""Two edits to one record, and a revert after later edits, both go through one three-way merge."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from toolpolicy import ConflictError, Store
from toolpolicy.policy.edit.merge import MergeConflictError, merge_into
from toolpolicy.policy.edit.threeway import three_way
from toolpolicy.policy.model.records import Agent, Guardrail, Profile, Projection
from toolpolicy.store.write import WriteOptions, reverting, write

from ..properties import scaled
from .policies import policy_of, tools, visible

NAMES = ["a", "b", "c", "d"]
CATALOG = tools("a", "b", c={"requires_opt_in": True}, d={"modes": ["system"]})
for ability, category in zip(CATALOG["abilities"], "xxyz", strict=True):
    ability["category"] = category
POLICY = policy_of(CATALOG)

names = st.lists(st.sampled_from(NAMES), unique=True)
FIELDS = {
    "allow_only": st.lists(st.sampled_from([*NAMES, "*"]), unique=True),
    "deny": names,
    "categories": st.lists(st.sampled_from("xyz"), unique=True),
    "modes": st.lists(st.sampled_from(["chat", "pipeline", "system"]), unique=True),
    "tool_policy": st.none()
    | st.fixed_dictionaries({"mode": st.sampled_from(["allow", "deny"]), "tools": names}),
}
contexts = st.fixed_dictionaries({}, optional=FIELDS)


def run(context):
    return Profile.parse({"name": "run", "context": context})


def sees(profile):
    return set(visible(POLICY, profile.context))


@st.composite
def two_edits_of_one_field(draw):
    base, field = draw(contexts), draw(st.sampled_from(list(FIELDS)))
    return [run(context) for context in (base, *(base | {field: draw(FIELDS[field])} for _ in "12"))]


@settings(max_examples=scaled(1500))
@given(two_edits_of_one_field())
def test_a_merge_grants_nothing_that_neither_side_has(sides):
    merged, clashes = three_way(*sides)

    assert clashes or sees(merged) <= sees(sides[1]) | sees(sides[2])


@settings(max_examples=scaled(500))
@given(contexts, contexts, contexts)
def test_a_merge_keeps_every_entry_that_a_side_added_and_none_that_one_removed(base, mine, theirs):
    sides = [run(context) for context in (base, base | mine, base | theirs)]
    merged, clashes = three_way(*sides)

    for field in {"allow_only", "deny", "categories"} - {place.split(".")[1] for place in clashes}:
        was, *edited, now = (set(getattr(side.context, field) or ()) - {"*"} for side in (*sides, merged))
        assert all(side - was <= now and not (was - side) & now for side in edited)


class Session:
    """A store in memory, and the edits that operators make to it."""

    def __init__(self, document):
        self.store = Store("sqlite://")
        self.store.apply(document)

    def edit(self, edit, author="ana"):
        return write(self.store._service.reader, edit, WriteOptions(author=author)).revision

    def put(self, record, author="ana"):
        return self.edit(lambda draft: draft.put(record), author)

    def rename(self, old, new, model=Projection):
        self.edit(lambda draft: draft.rename(model, {old: new}))

    def save(self, opened, edited):
        """As a form that was opened at revision 1."""
        return self.edit(lambda draft: merge_into(draft, opened, edited, 1))

    def revert(self, number):
        self.edit(reverting(self.store._service.reader, number))

    @property
    def policy(self):
        return self.store._service.reader.current().policy

    def sees(self, profile="run"):
        return {name.removeprefix("new_") for name in visible(self.policy, profile=profile)}


def starting(context):
    return Session(CATALOG | {"profiles": [{"name": "run", "context": context}]})


@settings(max_examples=scaled(25))
@given(two_edits_of_one_field(), st.sampled_from(NAMES))
def test_renames_in_between_change_neither_a_merge_nor_a_revert(sides, renamed):
    base, mine, theirs = sides
    assume(base != mine != theirs != base)

    form, merged = starting(base.context.to_document()), three_way(base, mine, theirs)
    form.put(theirs)
    form.rename(renamed, f"new_{renamed}")
    form.rename("run", "job", Profile)
    if merged[1]:
        with pytest.raises(MergeConflictError, match="by ana"):
            form.save(base, mine)
    else:
        form.save(base, mine)
        assert form.sees("job") == sees(merged[0])

    undo, merged = starting(mine.context.to_document()), three_way(base, mine, theirs)
    undo.put(base)
    undo.put(theirs)
    undo.rename(renamed, f"new_{renamed}")
    if merged[1]:
        with pytest.raises(ConflictError, match="by ana"):
            undo.revert(2)
    else:
        undo.revert(2)
        assert undo.sees() == sees(merged[0])


def test_reverting_one_of_two_hides_brings_back_only_that_tool():
    session = starting({})
    session.put(run({"deny": ["a"]}))
    session.put(run({"deny": ["a", "b"]}))
    session.revert(2)

    assert session.sees() == {"a"}


def test_a_reverted_approval_step_comes_back_under_the_tools_new_name():
    session = Session(CATALOG | {"agents": [{"name": "bot", "action_policy": {"tools": {"a": "preview"}}}]})
    session.put(Agent(name="bot"))
    session.rename("a", "renamed")
    session.revert(2)

    assert visible(session.policy, {"agent": "bot"})["renamed"] == "preview"


def test_a_true_conflict_names_the_revision_that_caused_it_and_its_author():
    session, tool = starting({}), POLICY.find(Projection, "a")
    session.put(tool.but(action_policy="preview"))
    session.put(tool.but(action_policy="forbidden"), author="bo")
    session.put(tool.but(action_policy="forbidden", mandatory=True))

    with pytest.raises(ConflictError, match=r"changed in action_policy \(revision 3, by bo\)"):
        session.revert(2)


def test_two_edits_that_empty_an_allow_list_leave_no_optional_tool():
    merged, clashes = three_way(*(run({"allow_only": listed}) for listed in (["a", "b"], ["a"], ["b"])))

    assert (sees(merged), clashes) == (set(), [])


@pytest.mark.parametrize(("field", "one", "other"), [("categories", "x", "y"), ("modes", "chat", "system")])
def test_two_edits_that_would_empty_a_list_which_cannot_be_empty_clash(field, one, other):
    _, clashes = three_way(*(run({field: listed}) for listed in ([one, other], [one], [other])))

    assert clashes == [f"context.{field}"]


def test_two_edits_to_one_rule_are_both_kept():
    rule = {"tools": ["a"], "arguments": ["x"], "only": ["1", "2"]}
    sides = (rule, rule | {"only": ["1"]}, rule | {"never": ["3"]})
    merged, clashes = three_way(*(Guardrail.parse({"name": "g", "rules": [side]}) for side in sides))

    assert (merged.to_document()["rules"], clashes) == ([rule | {"only": ["1"], "never": ["3"]}], [])


@pytest.mark.parametrize(
    ("lists", "expected", "clashes"),
    [
        ((["ana", "bo"], ["ana"], ["bo"]), ("ana",), ["approvers"]),
        ((["ana", "bo"], [], ["bo"]), (), []),
        (([], ["ana"], ["bo"]), ("bo", "ana"), []),
    ],
)
def test_a_merge_leaves_no_approvers_only_if_a_side_chose_that(lists, expected, clashes):
    merged = three_way(*(Guardrail.parse({"name": "g", "approvers": names}) for names in lists))

    assert (merged[0].approvers, merged[1]) == (expected, clashes)


def test_a_change_of_letter_case_in_a_rules_files_survives_a_merge():
    def guardrail(*folders):
        rule = {"tools": ["a"], "arguments": ["x"], "kind": "command", "files": {"only": folders}}
        return Guardrail.parse({"name": "g", "rules": [rule]})

    assert three_way(guardrail("src"), guardrail("src", "lib"), guardrail("Src")) == (
        guardrail("Src", "lib"),
        [],
    )
