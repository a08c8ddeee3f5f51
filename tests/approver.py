"""Someone who answers the requests for approval while an enforcer waits."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from toolpolicy.service import approvals
from toolpolicy.service.caller import Caller
from toolpolicy.service.service import Service

PATIENCE = 60  # seconds


class Approver:
    def __init__(self, url):
        self._url = url

    def requests(self):
        """Oldest first."""
        with closing(Service(self._url)) as service:
            return approvals.listed(service)[::-1]

    def states(self):
        return [one.state for one in self.requests()]

    def pending(self):
        """The oldest pending request, as soon as there is one."""
        end = time.monotonic() + PATIENCE
        while not (found := [one for one in self.requests() if one.state == "pending"]):
            assert time.monotonic() < end, "nobody asked"
            time.sleep(0.05)
        return found[0]

    def answer(self, state="approved", note=""):
        given = approvals.Answer.parse({"id": self.pending().id, "state": state, "note": note})
        with closing(Service(self._url)) as service:
            approvals.answer(service, Caller("ana", "owner"), given)

    @contextmanager
    def answering(self, *answers):
        """Gives each answer in turn, as the requests come. An answer is the arguments of `answer`."""
        with ThreadPoolExecutor(1) as thread:
            given = [thread.submit(self.answer, *answer) for answer in answers]
            yield
            for one in given:
                one.result()
