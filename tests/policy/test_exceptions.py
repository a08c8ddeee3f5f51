"""What an exception loosens, what a review and lint say of it, and how two edits to it merge."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy import ConflictError, InvalidInputError
from toolpolicy.policy.decide.lint import lint
from toolpolicy.policy.decide.request import CheckRequest, Request
from toolpolicy.policy.edit.change import Plan
from toolpolicy.policy.edit.exceptions import add_exception
from toolpolicy.policy.edit.threeway import three_way
from toolpolicy.policy.model.exceptions import GuardrailException
from toolpolicy.policy.model.records import Guardrail, Profile

from ..properties import scaled
from . import reference
from .policies import InMemory, applied, outcome, policy_of, tools
from .strategies import PATTERNS, TOOLS, documents, some_of
from .test_docs import example

PAST, NOW, SOON, LATER = (f"2031-01-0{day}T00:00:00Z" for day in "1234")
COMMAND = {"tools": ["shell"], "arguments": ["command"], "kind": "command"}
RULES = [
    {**COMMAND, "never": ["git push"]},
    {**COMMAND, "only": ["ls *"], "action": "preview"},
    {"tools": ["shell"], "arguments": ["folder"], "kind": "path", "only": ["/repo"], "optional": True},
    {"tools": ["copy"], "arguments": ["from", "to"], "kind": "path", "only": ["/repo"], "never": [".env"]},
    {"tools": ["post"], "arguments": ["url"], "kind": "url", "only": ["example.com"]},
    {"tools": ["post"], "arguments": ["tag"], "only": ["news"]},
]
DBT = {"tools": ["shell"], "also": ["dbt *"]}
RESTART = {"tools": ["restart"], "profiles": ["ops"]}


def guardrail(*exceptions):
    lists = {"deny": ["restart"], "preview": ["send"], "rules": RULES}
    given = [{"reason": "Why", **one} for one in exceptions]
    return {"guardrails": [{"name": "g", "always": True, **lists, "exceptions": given}]}


def policy(*exceptions, now=NOW, **expect):
    named = tools("shell", "copy", "send", "post", "free", restart={"former_names": ["reboot"]})
    profiles = {"profiles": [{"name": "ops", "expect": expect}, {"name": "other"}]}
    return policy_of(named | guardrail(*exceptions) | profiles).at(datetime.fromisoformat(now))


def check(found, tool, arguments, **run):
    request = {"tool": tool, "arguments": arguments, **(run or {"profile": "ops"})}
    return InMemory(found).check(CheckRequest.parse(request))


@pytest.mark.parametrize(
    ("exception", "tool", "arguments", "action"),
    [
        (RESTART, "restart", {}, "direct"),
        ({"tools": ["x/restart"]}, "restart", {}, "direct"),
        ({"tools": ["reboot"]}, "restart", {}, "forbidden"),
        ({"tools": ["restart"], "profiles": ["other"]}, "restart", {}, "forbidden"),
        ({"tools": ["restart"], "also": ["*"]}, "restart", {}, "forbidden"),
        ({"tools": ["restart"], "arguments": ["x"]}, "restart", {}, "forbidden"),
        (RESTART | {"until": SOON}, "restart", {}, "direct"),
        (RESTART | {"until": NOW}, "restart", {}, "forbidden"),
        ({"tools": ["send"]}, "send", {}, "direct"),
        ({"tools": ["shell"]}, "shell", {"command": "git push"}, "direct"),
        ({"tools": ["shell"]}, "shell", None, "direct"),
        (DBT, "shell", {"command": "dbt run && ls"}, "direct"),
        (DBT, "shell", {"command": "make"}, "preview"),
        (DBT | {"also": ["git *"]}, "shell", {"command": "git push"}, "forbidden"),
        (DBT | {"also": ["/opt/x"]}, "shell", {"command": "ls", "folder": "/opt/x"}, "forbidden"),
        (
            DBT | {"also": ["/opt/x"], "arguments": ["folder"]},
            "shell",
            {"command": "ls", "folder": "/opt/x"},
            "direct",
        ),
        ({"tools": ["copy"], "arguments": ["from"]}, "copy", {"from": "/a/.env", "to": "/repo/a"}, "direct"),
        ({"tools": ["copy"], "arguments": ["from"]}, "copy", {"from": "/repo/a", "to": "/a"}, "forbidden"),
        ({"tools": ["copy"], "arguments": ["from"], "also": ["/a"]}, "copy", {"from": "/a/b"}, "direct"),
        ({"tools": ["copy"], "arguments": ["from"], "also": ["/a"]}, "copy", {"to": "/a/b"}, "forbidden"),
        ({"tools": ["copy"], "arguments": ["from"], "also": ["/a"]}, "copy", {}, "forbidden"),
        (
            {"tools": ["post"], "also": ["a b"]},
            "post",
            {"url": "https://example.com", "tag": "a b"},
            "direct",
        ),
    ],
)
def test_an_exception_loosens_just_what_it_says(exception, tool, arguments, action):
    assert check(policy(exception), tool, arguments).action == action


def test_a_run_with_its_own_context_gets_only_the_exceptions_for_every_run():
    assert not check(policy(RESTART), "restart", {}, context={})
    assert check(policy({"tools": ["restart"]}), "restart", {}, context={})


def test_an_ability_reaches_an_opt_in_tool_and_does_not_opt_it_in():
    document = tools(restart={"requires_opt_in": True}) | guardrail({"tools": ["x/restart"]})

    assert check(policy_of(document), "restart", {}, context={"allow_only": ["restart"]})
    assert not check(policy_of(document), "restart", {}, context={})


def test_another_guardrail_still_holds():
    plan = applied(policy(RESTART), {"guardrails": [{"name": "h", "always": True, "deny": ["restart"]}]})

    assert "'h' denies" in check(plan.after, "restart", {}).reasons[0].message


def test_a_reason_gives_the_stored_rules_place_and_the_added_patterns():
    [reason] = check(policy(DBT), "shell", {"command": "make"}).reasons

    assert "rules[1].only of guardrail 'g'" in reason.fix and "dbt *" in reason.message


def test_a_tool_that_is_left_alone_is_not_guarded():
    found = InMemory(policy({"tools": ["shell"]}, {"tools": ["copy"], "arguments": ["to"]}))
    answer = found.resolve(Request(profile="ops"))

    assert (answer["shell"].guarded, answer["copy"].guarded) == (False, True)


def test_explain_says_which_exceptions_apply_and_until_when():
    found = InMemory(policy(RESTART | {"until": SOON}, DBT | {"tools": ["*"]}))
    because = {tool.name: " ".join(tool.because) for tool in found.explain(Request(profile="ops")).visible}

    assert "the guardrail 'g' does not apply until 2031-01-03 00:00 UTC (Why)." in because["restart"]
    assert "also allows 'dbt *' (Why)." in because["shell"]
    assert "exception" not in because["free"]


listed = st.lists(st.sampled_from([*TOOLS, *PATTERNS, "old_name", "fs/read"]), min_size=1, max_size=2)
values = st.lists(st.sampled_from("uvw"), min_size=1, max_size=2)
argument_names = st.lists(st.sampled_from("ab"), min_size=1, unique=True)
rules = st.builds(
    lambda fixed, test: fixed | test,
    st.fixed_dictionaries(
        {"tools": listed, "arguments": argument_names, "action": st.sampled_from(["preview", "forbidden"])}
    ),
    st.dictionaries(st.sampled_from(["only", "never"]), values, min_size=1),
)
exceptions = st.builds(
    lambda entries, more: {"tools": entries, "reason": "Why", **more},
    listed,
    some_of(
        3,
        profiles=st.sampled_from([["p"], ["q"]]),
        arguments=argument_names,
        also=values,
        until=st.sampled_from([NOW, SOON]),
    ),
)
guardrails = st.fixed_dictionaries(
    {
        "always": st.just(True),
        "rules": st.lists(rules, max_size=3),
        "exceptions": st.lists(exceptions, max_size=4),
    },
    optional={"deny": listed, "preview": listed},
)


@settings(max_examples=scaled(100))
@given(
    documents(), guardrails, guardrails, st.fixed_dictionaries(dict.fromkeys("ab", st.sampled_from("uvw")))
)
def test_exceptions_agree_with_a_plain_loop(document, one, other, arguments):
    for projection in document["projections"]:
        projection.pop("input_schema", None)
    document["guardrails"] = [{"name": "g", **one}, {"name": "h", **other}]
    document["profiles"] = [{"name": "p"}, {"name": "q"}]
    for now, profile in ((NOW, "p"), (SOON, "p"), (NOW, None)):
        found = policy_of(document).at(datetime.fromisoformat(now))
        run = {"profile": profile} if profile else {"context": {}}
        visible, hidden = outcome(InMemory(found).explain(Request.parse(run)))
        calls = {name: check(found, name, arguments, **run).action for name in visible}

        assert (visible, hidden) == reference.answer(document, {}, profile=profile, now=now)
        assert calls == reference.answer(document, {}, profile=profile, now=now, arguments=arguments)[0]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"profiles": []}, "profiles: is empty"),
        ({"profiles": ["opz"]}, "guardrails[0].exceptions[0].profiles[0]: there is no profile named 'opz'"),
        ({"tools": []}, "tools: is empty"),
        ({"arguments": []}, "arguments: is empty"),
        ({"also": []}, "has an empty also"),
        ({"also_files": [""]}, "also_files[0]: '' could never match"),
        ({"until": "2h"}, "until: '2h' is not a date or a time"),
        ({"until": 20310101}, "is not a date or a time"),
        ({"until": "9999-12-31T23:59:59-05:00"}, "is not a date or a time"),
        ({"reason": " "}, "reason: must not be empty"),
        ({"reason": None}, "reason: is required"),
    ],
)
def test_a_mistake_is_named(fields, said):
    with pytest.raises(InvalidInputError) as raised:
        policy(RESTART | fields)
    assert said in str(raised.value)


@pytest.mark.parametrize(
    "until", ["2031-01-03", "2031-01-03 00:00", "2031-01-03T02:00:00+02:00", datetime(2031, 1, 3)]
)
def test_an_end_is_stored_in_one_spelling(until):
    assert GuardrailException.parse({"tools": "a", "until": until, "reason": "Why"}).until == SOON


def test_a_named_profile_follows_a_rename_and_cannot_be_deleted():
    renamed = Plan(policy(RESTART), lambda draft: draft.rename(Profile, {"ops": "on call"}))
    assert check(renamed.after, "restart", {}, profile="on call") and not renamed.impact

    with pytest.raises(ConflictError, match="used by guardrail 'g'"):
        Plan(policy(RESTART), lambda draft: draft.delete(Profile, "ops"))


@pytest.mark.parametrize("end", [LATER, None])
def test_a_later_end_is_a_widening(end):
    def three(until):
        return [one | {"profiles": ["ops"], "until": until} for one in (RESTART, DBT, {"tools": ["send"]})]

    plan = applied(policy(*three(SOON)), guardrail(*three(end)))
    [effect] = plan.impact

    assert (effect.gained, effect.rules) == (("restart",), (("shell", "wider"),))
    assert effect.actions == (("send", "preview", "direct"),)
    assert "Its end was 2031-01-03 00:00 UTC." in plan.cautions[0]
    [back] = applied(plan.after, guardrail(*three(SOON))).impact
    assert (back.lost, back.rules) == (("restart",), (("shell", "narrower"),))


def test_an_exception_that_outlasts_its_twin_is_a_widening():
    old = RESTART | {"until": SOON}

    assert applied(policy(old), guardrail(old, RESTART | {"until": LATER})).impact[0].gained == ("restart",)


def test_removing_an_ended_exception_has_no_impact():
    assert applied(policy(RESTART | {"until": PAST}), guardrail()).impact == []


def test_a_temporary_exception_cannot_get_round_a_contract():
    assert applied(policy(hidden=["restart"]), guardrail(RESTART | {"until": SOON})).breaches


def test_a_contract_that_relies_on_an_exception_is_announced_once_and_linted():
    said = "The contract of 'ops' will break at 2031-01-03 00:00 UTC"
    plan = applied(policy(RESTART, visible=["restart"]), guardrail(RESTART | {"until": SOON}))

    assert said in " ".join(plan.cautions) and not plan.breaches
    assert said not in " ".join(applied(plan.after, guardrail(RESTART | {"until": SOON}, DBT)).cautions)
    assert [finding.code for finding in lint(plan.after)] == ["contract_will_break"]
    ended = plan.after.at(datetime.fromisoformat(SOON))
    assert [finding.code for finding in lint(ended)] == ["broken_contract", "exception_ended"]


@pytest.mark.parametrize(
    ("exception", "code", "field", "said"),
    [
        (RESTART | {"until": PAST}, "exception_ended", "until", "ended at 2031-01-01"),
        ({"tools": ["restrat"]}, "unmatched_entry", "tools", "'restart'"),
        ({"tools": ["free"]}, "exception_without_effect", "tools", "does not restrict free"),
        ({"tools": ["shell"], "arguments": ["cmd"]}, "exception_without_effect", "arguments", "'cmd'"),
        ({"tools": ["restart"], "also": ["x"]}, "exception_without_effect", "also", "'x'"),
        (DBT | {"also": ["dbt *", "git push *"]}, "exception_without_effect", "also", "'git push *'"),
        (DBT | {"also": ["dbt *", "a && b"]}, "exception_without_effect", "also", "'a && b'"),
        (DBT | {"also": ["ls -l"]}, "exception_without_effect", "also", "already"),
        (DBT | {"also_files": ["/data"]}, "exception_without_effect", "also_files", "'/data'"),
        (DBT | {"also": ["bash *"]}, "admits_any_program", "also", "'bash *'"),
        ({"tools": ["post"], "also": ["example.org"]}, "exception_on_several_kinds", "also", "url"),
    ],
)
def test_lint_and_the_review_name_a_slip(exception, code, field, said):
    plan = applied(policy(), guardrail(exception))
    [finding] = lint(plan.after)

    assert (finding.code, finding.place.field) == (code, f"exceptions[0].{field}")
    assert said in finding.message and said in " ".join(plan.cautions)


def test_lint_names_a_profile_that_does_not_have_the_guardrail():
    document = guardrail(RESTART)
    document["guardrails"][0]["always"] = False

    assert "does not apply to 'ops'" in " ".join(applied(policy(), document).cautions)


def test_the_docs_example_is_sound():
    known = tools("shell", "restart") | {"profiles": [{"name": "analytics"}, {"name": "on call"}]}
    after = applied(
        policy_of(known).at(datetime.fromisoformat(NOW)), example("guides/guardrails.md", -1)
    ).after

    assert lint(after) == [] and check(after, "shell", {"command": "dbt run"}, profile="analytics")


def merged(base, mine, theirs):
    return three_way(*(Guardrail.parse(guardrail(*side)["guardrails"][0]) for side in (base, mine, theirs)))


def test_edits_to_different_exceptions_are_merged():
    ending = RESTART | {"until": SOON}
    record, clashes = merged([RESTART], [RESTART, DBT], [ending])

    assert (record, clashes) == (Guardrail.parse(guardrail(ending, DBT)["guardrails"][0]), [])


@pytest.mark.parametrize("theirs", [[], [DBT | {"profiles": ["other"]}]])
def test_edits_to_one_exception_clash(theirs):
    base, mine = (DBT | {"profiles": names} for names in (["ops", "other"], ["ops"]))

    assert merged([base], [mine], theirs)[1] == ["exceptions[0]"]


def test_adding_an_exception_joins_its_like_and_repeats_nothing():
    def edit(draft):
        for fields in (DBT | {"also": ["make"]}, RESTART, RESTART, DBT, DBT | {"until": SOON}):
            add_exception(draft, "g", GuardrailException.parse({"reason": "Why", **fields}))

    after = Plan(policy(DBT), edit).after

    assert [one.also for one in after.find(Guardrail, "g").exceptions] == [("dbt *", "make"), (), ("dbt *",)]
    assert policy_of(after.to_document()).by_kind == after.by_kind
