"""Calls, time and changes of policy in any order, held against a plain model of limits and `after`."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy.policy.model.records import Guardrail, Profile, Projection
from toolpolicy.service import approvals

from ..properties import scaled
from ..store.outside import sql
from .remembering import OWNER, Desk, policy

TOOLS = ["refund", "web_fetch", "send_email"]
SPANS = {"1h": timedelta(hours=1), "1d": timedelta(days=1)}
ORDER = ["direct", "preview", "forbidden"]

some_tools = st.lists(st.sampled_from(TOOLS), min_size=1, max_size=2, unique=True).map(sorted)
limits = st.fixed_dictionaries(
    {
        "tools": st.sampled_from([["refund"], ["refund", "send_email"], ["*"]]),
        "max": st.sampled_from([1, 2, 3, 0]),
        "per": st.sampled_from(list(SPANS)),
        "each": st.sampled_from(["all", "profile", "caller", "run"]),
        "action": st.sampled_from(["forbidden", "preview"]),
    },
    optional={"sum": st.just("amount")},
) | st.fixed_dictionaries(
    {"tools": some_tools, "max": st.integers(1, 3), "each": st.just("run"), "action": st.just("forbidden")}
)
guardrails = st.builds(
    lambda kind, enforce: kind | {"enforce": enforce},
    st.fixed_dictionaries({"limits": st.lists(limits, min_size=1, max_size=2)})
    | st.fixed_dictionaries(
        {"after": st.sampled_from([["web_fetch"], ["refund"]]), "preview": some_tools},
        optional={"deny": some_tools, "limits": st.lists(limits, min_size=1, max_size=1)},
    ),
    st.sampled_from([True, True, True, False]),
)
calls = st.fixed_dictionaries(
    {
        "tool": st.sampled_from(["refund", *TOOLS]),
        "amount": st.sampled_from([1, 0.1, 0.2, 0.7, 1, 2, 0, -1]),
        "caller": st.sampled_from(["agent", "agent", "other"]),
        "profile": st.sampled_from(["support", "support", "sales"]),
        "run": st.sampled_from(["r1", "r1", "r1", "r2", "r2", None]),
        "answer": st.sampled_from(["approved", "approved", "declined", None]),
        "how": st.sampled_from(["admit"] * 8 + ["dry_run", "check"]),
    }
)
steps = st.one_of(
    st.tuples(st.just("wait"), st.sampled_from([1, 30, 59, 60, 23 * 60, 24 * 60])),
    st.tuples(st.just("set_max"), st.integers(0, 1), st.integers(0, 4)),
    st.tuples(st.just("switch"), st.integers(0, 1)),
    st.tuples(st.just("rename"), st.sampled_from([Guardrail, Profile, Projection]), st.integers(0, 2)),
)
bursts = st.tuples(st.lists(calls, min_size=2, max_size=6), steps)


@dataclass
class Model:
    """It keeps every admitted call, and adds them up again for each answer. It knows nothing of renames."""

    guardrails: list
    spent: list = field(default_factory=list)  # (what it counts, call, time, amount)
    called: set = field(default_factory=set)  # (caller, run, tool)

    def objections(self, call, now):
        """Each is a guardrail, a code and an action."""
        for guardrail in self.guardrails:
            by_run = any(limit["each"] == "run" for limit in self.limits_on(guardrail, call))
            if not call["run"] and self.remembers(guardrail, call) and ("after" in guardrail or by_run):
                yield guardrail, "run_required", "forbidden"
        for index, guardrail in self.applying(call):
            if call["tool"] in guardrail.get("deny", ()):
                yield guardrail, "guardrail", "forbidden"
            elif call["tool"] in guardrail.get("preview", ()):
                yield guardrail, "needs_approval", "preview"
            for limit in self.limits_on(guardrail, call):
                if "sum" in limit and call["amount"] < 0:
                    yield guardrail, "limit_reached", "forbidden"
                elif self.used(index, limit, call, now) + amount(limit, call) > limit["max"]:
                    yield guardrail, "limit_reached", limit["action"]

    def action(self, call, now):
        actions = (action for one, _, action in self.objections(call, now) if one["enforce"])
        return max(actions, key=ORDER.index, default="direct")

    def admit(self, call, now):
        counted = {
            identity(index, limit): amount(limit, call)
            for index, guardrail in self.applying(call)
            for limit in self.limits_on(guardrail, call)
        }
        self.spent += [(what, call, now, spent) for what, spent in counted.items() if spent > 0]
        if call["run"]:
            self.called.add((call["caller"], call["run"], call["tool"]))

    def used(self, index, limit, call, now):
        shared = {"all": [], "run": ["caller", "run"]}.get(limit["each"], [limit["each"]])
        return sum(
            spent
            for what, earlier, at, spent in self.spent
            if what == identity(index, limit) and all(earlier[key] == call[key] for key in shared)
            if "per" not in limit or now - at < SPANS[limit["per"]]
        )

    def applying(self, call):
        for index, guardrail in enumerate(self.guardrails):
            marks = {(call["caller"], call["run"], tool) for tool in guardrail.get("after", ())}
            if not marks or marks & self.called:
                yield index, guardrail

    def limits_on(self, guardrail, call):
        return [limit for limit in guardrail.get("limits", ()) if {"*", call["tool"]} & set(limit["tools"])]

    def remembers(self, guardrail, call):
        listed = [tool for name in ("after", "deny", "preview") for tool in guardrail.get(name, ())]
        return call["tool"] in listed or bool(self.limits_on(guardrail, call))


def identity(index, limit):
    return index, str(limit["tools"]), limit.get("sum"), limit.get("per"), limit["each"]


def amount(limit, call):
    return Decimal(str(call["amount"])) if "sum" in limit else 1


class World:
    """Each method takes one step in the product and in the model."""

    def __init__(self, desk, guardrails, has_approvers, seen):
        self.desk, self.model, self.has_approvers, self.seen = desk, Model(guardrails), has_approvers, seen
        self.names = {name: name for name in (*TOOLS, "support", "sales", "g0", "g1")}
        self.calls = 0

    def call(self, call):
        self.calls += 1  # so that no call finds another's request for approval
        model, now, tool = self.model, self.desk.now, self.names[call["tool"]]
        asked = {"profile": self.names[call["profile"]], "run": call["run"]}
        asked["arguments"] = {"amount": call["amount"], "number": self.calls}
        if call["how"] == "check":
            fails_closed = any(one["enforce"] and model.remembers(one, call) for one in model.guardrails)
            assert bool(self.desk.check(tool, **asked)) != fails_closed
            return
        asked |= {"caller": call["caller"], "dry_run": call["how"] == "dry_run"}
        answer, action = self.desk.admit(tool, **asked), model.action(call, now)
        objections = list(model.objections(call, now))
        codes = {code for one, code, does in objections if one["enforce"] and does == action}
        assert answer.action == action
        assert codes & {reason.code for reason in answer.reasons} or not codes
        if action == "direct":
            assert bool(answer.watched) == bool(objections)
        self.seen.update([*codes, *(["watched"] if answer.watched else [])])
        if call["how"] == "dry_run":
            return
        if action == "preview" and call["answer"]:
            if self.has_approvers:
                said = approvals.Answer(id=answer.approval.id, state=call["answer"])
                approvals.answer(self.desk.service, OWNER, said)
            answer = self.desk.admit(tool, approval=call["answer"], **asked)
            assert bool(answer) == (call["answer"] == "approved")
            self.seen[call["answer"]] += 1
        if answer:
            model.admit(call, now)

    def wait(self, minutes):
        self.desk.wait(minutes=minutes)

    def set_max(self, index, most):
        def limits(stored):
            return {"limits": tuple(limit.but(max=most) for limit in stored.limits)}

        one = self.model.guardrails[index]
        self.change(index, limits, limits=[limit | {"max": most} for limit in one.get("limits", ())])

    def switch(self, index):
        enforce = not self.model.guardrails[index]["enforce"]
        self.change(index, lambda _: {"enforce": enforce}, enforce=enforce)

    def change(self, index, fields, **in_model):
        self.model.guardrails[index] = self.model.guardrails[index] | in_model
        stored = self.desk.service.reader.current().policy.get(Guardrail, self.names[f"g{index}"])
        self.desk.edit(lambda draft: draft.put(stored.but(**fields(stored))))

    def rename(self, kind, index):
        firsts = {Guardrail: ["g0", "g1"], Profile: ["support", "sales"], Projection: TOOLS}[kind]
        first = firsts[index % len(firsts)]
        old = self.names[first]
        self.names[first] = f"{old}_x"
        self.desk.edit(lambda draft: draft.rename(kind, {old: self.names[first]}))


def start_again(url, store, document):
    store.apply(document, prune=True)
    for table in ("spending", "marks", "approval_requests", "activity"):
        sql(url, f"DELETE FROM {table}")


@pytest.mark.full
def test_the_product_gives_the_models_answers(url, store):
    seen = Counter()

    @settings(max_examples=scaled(200))
    @given(
        st.lists(guardrails, min_size=2, max_size=2), st.booleans(), st.lists(bursts, min_size=3, max_size=6)
    )
    def check(guardrails, has_approvers, story):
        named = {"approvers": ["finance"]} if has_approvers else {}
        start_again(url, store, policy(*(one | named for one in guardrails)))
        with closing(Desk(url)) as desk:
            world = World(desk, list(guardrails), has_approvers, seen)
            for burst, (name, *more) in story:
                for call in burst:
                    world.call(call)
                getattr(world, name)(*more)

    check()
    wanted = (
        "limit_reached",
        "guardrail",
        "needs_approval",
        "run_required",
        "watched",
        "approved",
        "declined",
    )
    assert all(seen[what] for what in wanted), seen
