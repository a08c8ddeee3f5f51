"""What a change does to limits, `after` and `only_facts` is known before it is stored."""

import random
from collections import defaultdict
from copy import deepcopy
from fractions import Fraction

import pytest

from toolpolicy.base.fields import ACTIONS
from toolpolicy.policy.decide.approvers import may_answer
from toolpolicy.policy.decide.calls import judge
from toolpolicy.policy.decide.decision import Decision
from toolpolicy.policy.decide.past import Past
from toolpolicy.policy.model.records import Profile
from toolpolicy.policy.rules.call import Call

from ..properties import scaled
from ..service.remembering import START, policy
from .policies import applied, policy_of

WIDER, NARROWER, CHANGED = "wider", "narrower", "changed"


def limit(**fields):
    return {"limits": [{"tools": ["refund"], "max": 20, "per": "1h"} | fields]}


def after(*tools, **fields):
    return {"after": list(tools or ["web_fetch"]), **(fields or {"preview": ["send_email"]})}


def rule(**fields):
    return {"rules": [{"tools": ["send_email"], "arguments": ["to"]} | fields]}


def sparing(tool, **more):
    return {"exceptions": [{"tools": [tool], "reason": "trial"} | more]}


def effect(plan, name="support"):
    found = next((one for one in plan.impact if one.profile == name), None)
    return {field: dict(changes) for field, changes in found.directions.items() if changes} if found else {}


def change(before, now):
    sides = [policy(*(side if isinstance(side, list) else [side])) for side in (before, now)]
    return applied(policy_of(sides[0]).at(START), sides[1], prune=True)


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ({}, limit(), NARROWER),
        (limit(), [], WIDER),
        (limit(), limit(max=21), WIDER),
        (limit(), limit(max=19), NARROWER),
        (limit(), limit(action="preview"), WIDER),
        (limit(action="preview"), limit(), NARROWER),
        (limit(action="preview"), limit(max=21), CHANGED),
        (limit(), limit(per="60min"), None),
        (limit(), limit(tools=["x/refund"]), None),
        (limit(), limit(per="30min"), WIDER),
        (limit(), limit(each="run"), WIDER),
        (limit(each="run"), limit(each="run", per=None), CHANGED),
        (limit(each="caller"), limit(each="profile"), CHANGED),
        (limit(), limit(sum="amount"), CHANGED),
        (limit(sum="amount"), limit(sum="amount", max=19.5), NARROWER),
        # These would be narrower, or the same, if the count did not start again.
        (limit(), limit(per="1d"), CHANGED),
        (limit(each="run"), limit(), CHANGED),
        ([limit(), {}], [{}, limit()], WIDER),
        (limit(), limit() | {"name": "renamed"}, None),
        (limit(), {"limits": [*limit()["limits"], *limit(per="1d", max=99)["limits"]]}, NARROWER),
        (limit(), limit() | {"enforce": False}, WIDER),
        (limit() | {"enforce": False}, limit(), NARROWER),
        (limit() | {"enforce": False}, limit(max=99) | {"enforce": False}, None),
        (limit(), limit() | {"always": False}, WIDER),
        (limit(), limit() | sparing("refund"), WIDER),
        (limit(), limit() | sparing("refund", profiles=["sales"]), None),
        (limit(), limit() | sparing("refund", arguments=["amount"]), None),
        (
            limit() | sparing("refund", until="2032-01-01"),
            limit() | sparing("refund", until="2033-01-01"),
            WIDER,
        ),
        (limit(), after(**limit()), WIDER),
        (after(**limit()), limit(), NARROWER),
        (after(**limit()), after(**limit(max=21)), WIDER),
        (after(**limit()), after("read", **limit()), CHANGED),
    ],
)
def test_impact_says_how_a_tools_limits_change(before, now, expected):
    assert effect(change(before, now)) == ({"limits": {"refund": expected}} if expected else {})


def test_tools_that_share_a_limit_change_together():
    both = limit(tools=["refund", "lookup"])

    assert effect(change(limit(), both)) == {"limits": {"refund": CHANGED, "lookup": NARROWER}}
    assert effect(change(both, both | sparing("lookup"))) == {"limits": {"refund": WIDER, "lookup": WIDER}}


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ({}, after(), NARROWER),
        (after(), [], WIDER),
        (after(), after("web_fetch", "read"), NARROWER),
        (after("web_fetch", "read"), after(), WIDER),
        (after(), after("read"), CHANGED),
        (after(), after("x/web_fetch"), None),
        (after(), after() | {"name": "renamed"}, None),
        (after(), after(deny=["send_email"]), NARROWER),
        (after(deny=["send_email"]), after(), WIDER),
        (after(deny=["send_email"]), after(deny=["send_email"], **rule(only=["a"])), None),
        (after(**rule(only=["a"])), after(**rule(only=["a", "b"])), WIDER),
        (after(**rule(only=["a"])), after(**rule(only=["a"])) | sparing("send_email", also=["b"]), WIDER),
        (after(), after(**rule(only=["a"])), CHANGED),
        (after(), after() | {"enforce": False}, WIDER),
        (after(), after() | sparing("send_email"), WIDER),
        (after(), after() | sparing("web_fetch"), WIDER),
        ({"preview": ["send_email"]}, after(), WIDER),
        (after(), {"preview": ["send_email"]}, NARROWER),
    ],
)
def test_impact_says_how_a_guardrail_with_after_changes(before, now, expected):
    assert effect(change(before, now)) == ({"after": {"send_email": expected}} if expected else {})


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ({"only_facts": ["a"]}, {"only_facts": ["a", "b"]}, WIDER),
        ({"only_facts": ["a"]}, {"only_facts": ["b"]}, CHANGED),
        ({"only": ["x"]}, {"only": ["x"], "only_facts": ["a"]}, WIDER),
        ({"only": ["x"], "only_facts": ["a"]}, {"only_facts": ["a"]}, NARROWER),
        ({"never": ["x"]}, {"never": ["x"], "only_facts": ["a"]}, NARROWER),
        ({"only": ["x"]}, {"only_facts": ["a"]}, CHANGED),
    ],
)
def test_a_change_to_only_facts_is_a_change_to_the_rules(before, now, expected):
    assert effect(change(rule(**before), rule(**now))) == {"rules": {"send_email": expected}}


def test_a_change_that_holds_from_the_start_is_not_told_twice():
    plan = change([after(), rule(only=["a"])], [after(), rule(only=["a", "b"])])

    assert effect(plan) == {"rules": {"send_email": WIDER}}


@pytest.mark.parametrize("guardrail", [after(), limit(tools=["send_email"], action="preview")])
def test_approvers_count_wherever_a_guardrail_asks(guardrail):
    few, many = guardrail | {"approvers": ["ana"]}, guardrail | {"approvers": ["ana", "bo"]}

    assert effect(change(few, many)) == {"approvers": {"send_email": WIDER}}
    assert effect(change(many, few)) == {"approvers": {"send_email": NARROWER}}


def test_a_list_that_is_dropped_shows_where_two_guardrails_with_after_both_ask():
    other = after("read") | {"approvers": ["bo"]}
    before, now = (policy(after() | {"approvers": names}, other) for names in (["ana"], []))
    own = {"profiles": [{"name": "support", "context": {"approvers": ["ana"]}}]}

    assert effect(applied(policy_of(before | own), now | own)) == {"approvers": {"send_email": WIDER}}


def projection(name, ability, **more):
    return {"projections": [{"name": name, "ability": f"x/{ability}", "modes": ["pipeline"], **more}]}


@pytest.mark.parametrize(
    ("guardrail", "edit", "expected"),
    [
        (limit(), projection("pay", "refund"), {"limits": {"pay": WIDER}}),
        (limit(tools=["x/refund"]), projection("pay", "refund"), {}),
        (limit(tools=["*"]), projection("pay", "lookup"), {}),
        (limit(), projection("pay", "refund", former_names=["refund"]), {}),
        (limit(tools=["ref*"]), projection("pay", "refund", former_names=["refund"]), {}),
        (
            limit(tools=["p*"]),
            projection("pay", "refund", former_names=["refund"]),
            {"limits": {"pay": NARROWER}},
        ),
        (limit(tools=["x/refund"]), projection("refund", "lookup"), {"limits": {"refund": WIDER}}),
        (after(), projection("browse", "web_fetch"), {"after": {"send_email": WIDER}}),
        (after("x/web_fetch"), projection("browse", "web_fetch"), {}),
        (after(), projection("browse", "web_fetch", former_names=["web_fetch"]), {}),
        (after(), projection("mail", "send_email"), {"after": {"mail": WIDER}}),
        (after(), projection("mail", "send_email", former_names=["send_email"]), {}),
        (
            after("b*"),
            projection("browse", "read", former_names=["read"]),
            {"after": {"send_email": NARROWER}},
        ),
    ],
)
def test_a_tool_that_is_added_or_renamed_may_escape_or_join(guardrail, edit, expected):
    assert effect(applied(policy_of(policy(guardrail)), edit)) == expected


def test_a_run_keeps_the_mark_of_a_deleted_tool():
    def without_the_tool(guardrail):
        document = policy(guardrail)
        document["projections"] = [one for one in document["projections"] if one["name"] != "web_fetch"]
        return effect(applied(policy_of(policy(after("web_fetch", "read"))), document, prune=True))

    assert without_the_tool(after("web_fetch", "read")) == {}
    assert without_the_tool(after("read")) == {"after": {"send_email": WIDER}}


def test_cautions_say_when_a_guardrail_starts_later_and_needs_a_runs_id():
    said = " ".join(change({"deny": ["send_email"]}, after(deny=["send_email"])).cautions)

    assert "'g0' will not apply until a run has called web_fetch." in said
    assert "Where a runtime gives no id for its run" in said
    assert change(after(), after("web_fetch", "read")).cautions == ()


NAMES = ["refund", "web_fetch", "send_email"]


def random_part(field, chance):
    def some(items, least=0):
        return chance.sample(items, chance.randint(least, 2))

    def a_limit():
        choices = {"max": [1, 2], "per": ["1h", "2h"], "each": ["all", "run"], "sum": [None, None, "amount"]}
        fields = {name: chance.choice(values) for name, values in choices.items()}
        return {"tools": some(NAMES, 1), "action": chance.choice(ACTIONS[1:])} | fields

    def a_rule():
        allowed = chance.choice(
            [{"only": ["a"]}, {"only_facts": ["f"]}, {"only": ["a"], "only_facts": ["f"]}]
        )
        return {"tools": some(NAMES, 1), "arguments": ["to"], "action": chance.choice(ACTIONS[1:])} | allowed

    return {
        "limits": lambda: [a_limit() for _ in range(chance.randint(0, 2))],
        "rules": lambda: [a_rule() for _ in range(chance.randint(0, 1))],
        "after": lambda: some(NAMES),
        "deny": lambda: chance.choice([[], [], [], some(NAMES)]),
        "preview": lambda: chance.choice([[], some(NAMES)]),
        "approvers": lambda: some(["ana", "bo"]),
        "enforce": lambda: chance.random() < 0.8,
        "exceptions": lambda: chance.choice([[], sparing(chance.choice(NAMES))["exceptions"]]),
    }[field]()


def random_change(chance):
    fields = ["limits", "rules", "after", "deny", "preview", "approvers", "enforce", "exceptions"]
    before = [{field: random_part(field, chance) for field in fields} for _ in range(chance.randint(1, 2))]
    now, field = deepcopy(before), chance.choice([*fields, "limits", "limits", "after"])
    other = random_part(field, chance)
    if field == "limits" and other and now[0][field]:
        key = chance.choice(sorted(other[0]))
        now[0][field][0][key] = other[0][key]
    else:
        now[0][field] = other
    return change(before, now)


class World:
    """The calls that were admitted, under one policy."""

    def __init__(self, decision):
        self.decision = decision
        self.spent, self.marks = defaultdict(list), defaultdict(set)

    def changed(self, decision, counters):
        world = World(decision)
        world.marks = deepcopy(self.marks)
        for meter, rows in self.spent.items():
            world.spent[meter._replace(counter=counters.heir(meter.counter))] = list(rows)
        return world

    def judge(self, call, run, hour):
        def used(meter):
            rows = self.spent[meter]
            return sum((n for at, n in rows if (hour - at) * 3600 < meter.span.total_seconds()), Fraction(0))

        past = Past("agent", run, self.marks[run])
        past.used, past.freed_at = used, lambda *_: START
        return judge(self.decision, call, past=past)

    def admit(self, verdict, run, hour):
        self.marks[run].update(verdict.marks)
        for meter, amount in {one.meter: one.amount for one in verdict.counts}.items():
            self.spent[meter].append((hour, amount))


def gives_more(was, now):
    if was.action == now.action == "preview" and was.approvers:
        newly = (
            may_answer(now.approvers, n, (), None) > may_answer(was.approvers, n, (), None)
            for n in ("ana", "bo")
        )
        return not now.approvers or any(newly)
    return ACTIONS.index(now.action) < ACTIONS.index(was.action)


def first_let_through(plan, decisions, chance):
    """Some calls come before the change. Each that is admitted after it is put to the old policy too."""
    worlds, hour, moment = [World(decisions[0])], 0, chance.choice([0, 4])
    for step in range(12):
        if step == moment:
            worlds.append(worlds[0].changed(decisions[1], plan.counters))
        hour += chance.choice([0, 0, 0, 0, 1])
        arguments = {"amount": chance.choice([0, 1, 2]), "to": chance.choice("aabc")}
        call, run = Call(chance.choice(NAMES), arguments, facts={"f": "b"}), chance.choice("rrs")
        verdicts = [world.judge(call, run, hour) for world in worlds]
        if gives_more(verdicts[0], verdicts[-1]):
            return call.tool
        if verdicts[-1].action != "forbidden":
            for world, verdict in zip(worlds, verdicts, strict=True):
                world.admit(verdict, run, hour)
    return None


def warned_of(impact):
    yield from impact.gained
    yield from (one.name for one in impact.actions if ACTIONS.index(one.after) < ACTIONS.index(one.before))
    yield from (name for changes in impact.directions.values() for name, how in changes if how != NARROWER)


@pytest.mark.full
def test_no_history_is_newly_let_through_unless_the_impact_warns_of_its_tool():
    found = quiet = 0
    for seed in range(scaled(500)):
        chance = random.Random(seed)
        plan = random_change(chance)
        decisions = [Decision.of_profile(p, p.find(Profile, "support")) for p in (plan.before, plan.after)]
        warned = {name for impact in plan.impact for name in warned_of(impact)}
        through = {first_let_through(plan, decisions, chance) for _ in range(10)} - {None}
        assert through <= warned, seed
        found, quiet = found + bool(through), quiet + (not warned)

    assert found > scaled(50)
    assert quiet > scaled(250)
