"""Requests, answers, time, policy changes and lost replies in any order, held against a plain model."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from toolpolicy import AccessDeniedError, ConflictError
from toolpolicy.policy.decide.request import AdmitRequest
from toolpolicy.service import approvals
from toolpolicy.service.admit import admit
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service

from ..properties import scaled
from ..store.outside import sql
from .approving import GUARDRAIL, SHOP, add_people

NAMED = {("finance", "ana"): {"ana", "ben"}, ("sales",): {"cy"}}

calls = st.sampled_from([("agent", 450), ("agent", 450), ("agent", 450), ("agent", 451), ("other", 450)])
people = st.sampled_from(["ana", "ben", "cy"])
steps = st.one_of(
    st.tuples(st.just("admit"), calls),
    st.tuples(st.just("answer"), calls, people, st.sampled_from(["approved", "declined"])),
    st.tuples(st.just("send_again"), calls),
    st.tuples(st.just("let_time_pass"), st.sampled_from([1, 13, 24])),
    st.tuples(st.just("name_approvers"), st.sampled_from(list(NAMED))),
    st.tuples(st.just("change_tool"), st.sampled_from(["enabled", "description"])),
)


@st.composite
def stories(draw):
    """Steps at random seldom get a call approved and used, so they come between those that would."""
    story = []
    for call, person in draw(st.lists(st.tuples(calls, people), min_size=1, max_size=3)):
        for step in (
            ("admit", call),
            ("answer", call, person, "approved"),
            ("admit", call),
            ("send_again", call),
        ):
            story += [step, *draw(st.lists(steps, max_size=2))]
    return story


@dataclass
class Question:
    id: str
    expires: datetime
    approvers: tuple
    state: str = "pending"


class World:
    """Each method takes one step in the product and in the model, and compares them."""

    def __init__(self, url, store, seen):
        self.store, self.seen, self.keys = store, seen, count()
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.service = Service(url, clock=lambda: self.now)
        self.approvers, self.is_enabled, self.tool_version = ("finance", "ana"), True, 0
        self.questions, self.last_key, self.used = {}, None, {}  # used: by a call and key, when that ends
        self.runs, self.approvals = Counter(), Counter()

    def admit(self, call, key=None):
        key = self.last_key = key or f"key {next(self.keys)}"
        request = AdmitRequest.parse({"tool": "refund", "profile": "plain", "arguments": {"amount": call[1]}})
        check = admit(self.service, Caller(call[0]), request, key)
        asked = self.questions.get(call)
        state = asked.state if asked and asked.expires > self.now else None
        if not self.is_enabled:
            assert check.action == "forbidden"
        elif self.used.get((call, key), self.now) > self.now:
            assert check  # the first reply was lost, so the call has not run yet
            self.seen["resent"] += 1
        elif state == "declined":
            assert (check.action, check.approval.id) == ("forbidden", asked.id)
        elif state == "approved":
            assert check and check.approval.id == asked.id
            asked.state, self.used[call, key] = "used", self.now + timedelta(minutes=5)
            self.runs[call] += 1
            self.seen["ran"] += 1
        else:
            assert check.action == "preview"
            assert (asked is not None and check.approval.id == asked.id) == (state == "pending")
            if state != "pending":
                expires = self.now + timedelta(hours=24)
                self.questions[call] = Question(check.approval.id, expires, self.approvers)
        assert self.runs[call] <= self.approvals[call]

    def send_again(self, call):
        """With the last key, which may have been another call's."""
        self.admit(call, self.last_key)

    def answer(self, call, person, state):
        if not (asked := self.questions.get(call)):
            return
        try:
            approvals.answer(
                self.service, Caller(person, "admin"), approvals.Answer(id=asked.id, state=state)
            )
            error = None
        except (AccessDeniedError, ConflictError) as raised:
            error = type(raised)
        if person not in NAMED[asked.approvers]:
            assert error is AccessDeniedError
        elif asked.state != "pending" or asked.expires <= self.now:
            assert error is ConflictError
        else:
            assert error is None
            asked.state = state
            self.approvals[call] += state == "approved"

    def let_time_pass(self, hours):
        self.now += timedelta(hours=hours)

    def void_open_questions(self):
        for asked in self.questions.values():
            if asked.state in ("pending", "approved"):
                self.seen["void"] += asked.state == "approved"
                asked.state = "cancelled"

    def name_approvers(self, approvers):
        if approvers != self.approvers:
            self.void_open_questions()
        self.approvers = approvers
        self.store.apply({"guardrails": [GUARDRAIL | {"approvers": list(approvers)}]})

    def change_tool(self, field):
        self.void_open_questions()
        self.tool_version += 1
        self.is_enabled ^= field == "enabled"
        described = {"description": f"Version {self.tool_version}"} if field == "description" else {}
        (stored,) = (one for one in self.store.export()["projections"] if one["name"] == "refund")
        self.store.apply({"projections": [stored | {"enabled": self.is_enabled} | described]})


def test_no_call_runs_but_once_for_each_approval_by_someone_who_was_named(url, store):
    store.apply(SHOP)
    add_people(url)
    seen = Counter()

    @settings(max_examples=scaled(60))
    @given(stories())
    def check(story):
        store.apply(SHOP)
        sql(url, "DELETE FROM approval_requests")
        world = World(url, store, seen)
        with closing(world.service):
            for name, *more in story:
                getattr(world, name)(*more)

    check()
    assert all(seen[what] for what in ("ran", "resent", "void")), seen
