"""A support desk with budgets, a customer for each ticket, and care after the web."""

from datetime import UTC, datetime, timedelta

from toolpolicy.policy.decide.request import AdmitRequest, CheckRequest
from toolpolicy.service import asking, runs
from toolpolicy.service.admit import admit
from toolpolicy.service.caller import Caller
from toolpolicy.service.changes import ChangeRequest, commit
from toolpolicy.service.service import Service

from ..policy.policies import tools

TOOLS = tools("refund", "lookup", "web_fetch", "send_email", "read")
START = datetime(2031, 3, 4, 12, tzinfo=UTC)
OWNER = Caller("ana", "owner")


def policy(*guardrails):
    """Guardrails that apply to every run, named g0, g1 and so on unless they say otherwise."""
    named = [{"name": f"g{index}", "always": True} | one for index, one in enumerate(guardrails)]
    return TOOLS | {"guardrails": named, "profiles": [{"name": "support"}, {"name": "sales"}]}


class Desk:
    """The service, with a clock that moves only when it is told to."""

    def __init__(self, url, **options):
        self.now = START
        self.service = Service(url, clock=lambda: self.now, **options)

    def wait(self, **span):
        self.now += timedelta(**span)

    def admit(self, tool, arguments=None, caller="agent", key=None, **more):
        request = {"tool": tool, "arguments": arguments or {}, "profile": "support", "run": "r1"} | more
        return admit(self.service, Caller(caller), AdmitRequest.parse(request), key)

    def check(self, tool, **more):
        request = {"tool": tool, "arguments": {}, "profile": "support", "run": "r1"} | more
        return asking.check(self.service, Caller("agent"), CheckRequest.parse(request))

    def edit(self, edit):
        return commit(self.service, OWNER, ChangeRequest(), edit)

    def stop(self, run="r1"):
        return runs.stop(self.service, OWNER, runs.RunRequest(run=run))

    def resume(self, run="r1"):
        return runs.resume(self.service, OWNER, runs.RunRequest(run=run))

    def close(self):
        self.service.close()
