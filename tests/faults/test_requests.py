"""A server or its database fails at each step of a request that writes."""

from contextlib import closing

import pytest

from toolpolicy import create_app
from toolpolicy.service import webhooks
from toolpolicy.store.accounts import tokens, users

from ..approver import Approver
from ..policy.policies import tools
from ..server import PASSWORD
from ..store.outside import connect
from ..web.pages import Visitor
from .striking import each_fault

pytestmark = [pytest.mark.full, each_fault]

ONCE = [
    {"tools": ["refund", "pay"], "max": 1, "per": "1h"},
    {"tools": ["refund", "pay"], "sum": "amount", "max": 1000, "each": "run"},
]
POLICY = tools("refund", "pay", "fetch", "send", delete={"action_policy": "preview"}) | {
    "guardrails": [
        {"name": "budget", "always": True, "limits": ONCE},
        {"name": "careful", "always": True, "after": ["fetch", "refund"], "deny": ["send"]},
        {"name": "payments", "always": True, "preview": ["pay"], "approvers": ["ana"]},
    ],
    "profiles": [{"name": "support"}],
}
KEPT = {
    "spending": "total",
    "marks": "tool",
    "done_once": "'done'",
    "used_approvals": "'used'",
    "approval_requests": "state",
    "webhook_messages": "type",
    "audit_events": "kind",
}


class Site:
    """The server's app, on a database that fails."""

    def __init__(self, url, fault):
        self.url, self.fault, self.app = url, fault, create_app(fault.url, record=False)
        self.service = self.app.extensions["toolpolicy"]
        self.token = tokens.create(self.service.reader, "bot")
        webhooks.turn_on(self.service)
        self.admit("send")
        self.service.last_seen.close()  # so that no other thread talks to the database from here on

    def admit(self, tool, key="first", **more):
        """The action and its last reason, or None if the database failed."""
        call = {"profile": "support", "run": "r1", "tool": tool, "arguments": {"amount": 5}}
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": key}
        reply = self.app.test_client().post("/api/v1/admit", json=call | more, headers=headers)
        if reply.status_code == 503:
            return None
        return " ".join([reply.json["action"], *(reason["code"] for reason in reply.json["reasons"][-1:])])

    def kept(self):
        """What each table holds, if anything."""
        with connect(self.url) as connection:
            found = {t: connection.execute(f"SELECT {c} FROM {t}").fetchall() for t, c in KEPT.items()}
        return {table: sorted(value for (value,) in rows) for table, rows in found.items() if rows}

    def forget(self):
        with connect(self.url) as connection:
            for table in KEPT:
                connection.execute(f"DELETE FROM {table}")

    def survives(self, send, answer, *, given=lambda: None, kept, then=lambda: None):
        """Whatever step fails, the request is kept whole or not at all, and sending it again does it once.

        `send` gives None for a failure. `kept` has the tables that it changes. `then` makes further checks.
        """

        def prepare():
            self.forget()
            given()

        prepare()
        before, outcomes = self.kept(), set()
        after = before | kept
        for result in self.fault.at_each_step(send, prepare):
            now = self.kept()
            if result is None:
                assert self.fault.struck and now in (before, after)
                outcomes.add("kept" if now == after else "undone")
            else:
                assert (result, now) == (answer, after)
            assert (send(), self.kept()) == (answer, after)
            then()
        assert outcomes == {"kept", "undone"}


@pytest.fixture
def site(url, store, fault):
    store.apply(POLICY)
    site = Site(url, fault)
    with closing(site.service):
        yield site


def test_a_call_spends_from_both_its_limits_and_marks_its_run_or_does_none_of_it(site):
    def no_room_is_left():
        assert site.admit("refund", key="second") == "forbidden limit_reached"
        assert site.admit("send") == "forbidden guardrail"

    kept = {"spending": ["1", "5"], "marks": ["refund"], "done_once": ["done"]}
    site.survives(lambda: site.admit("refund"), "direct", kept=kept, then=no_room_is_left)


def test_a_call_that_only_marks_is_never_let_through_unmarked(site):
    site.survives(lambda: site.admit("fetch"), "direct", kept={"marks": ["fetch"], "done_once": ["done"]})


def test_a_limit_that_is_reached_is_announced_once(site):
    site.survives(
        lambda: site.admit("refund", key="second"),
        "forbidden limit_reached",
        given=lambda: site.admit("refund"),
        kept={"done_once": ["done", "done"], "webhook_messages": ["limit.reached"]},
    )


def test_a_request_for_approval_is_opened_once_with_its_webhook(site):
    kept = {"approval_requests": ["pending"], "webhook_messages": ["approval.requested"]}
    site.survives(lambda: site.admit("pay"), "preview needs_approver", kept=kept)


def test_an_approver_s_answer_is_taken_once_with_its_line_in_the_audit_log(site, url):
    users.add(site.service.database, "ana", PASSWORD, "viewer")
    ana, form = Visitor(site.app, "ana"), {}

    def open_the_page():
        site.admit("pay")
        page = f"/admin/approvals/{Approver(url).pending().id}"
        form.update(path=f"{page}/answer", data=ana.get(page).fields("Approve"))

    def approve():
        status = ana.client.post(**form).status_code
        return None if status == 503 else status

    kept = {"approval_requests": ["approved"], "audit_events": ["approval.answered"]}
    site.survives(approve, 302, given=open_the_page, kept=kept)


def test_an_approval_is_used_once_and_only_together_with_its_limits(site, url):
    def approve():
        site.admit("pay", key="asking")
        Approver(url).answer()

    def no_other_call_runs():
        assert not site.admit("pay", key="second").startswith("direct")

    kept = {"approval_requests": ["used"], "spending": ["1", "5"], "done_once": ["done"]}
    site.survives(lambda: site.admit("pay"), "direct", given=approve, kept=kept, then=no_other_call_runs)


def test_an_approval_that_a_runtime_reports_is_good_once(site):
    def delete(key="first"):
        return site.admit("delete", key, approval="approved", call="c1")

    def it_is_used_up():
        assert delete("second") == "forbidden already_admitted"

    site.survives(delete, "direct", kept={"used_approvals": ["used"]}, then=it_is_used_up)
