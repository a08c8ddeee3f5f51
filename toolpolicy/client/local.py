"""The back end for a database that this process reads by itself."""

from collections.abc import Callable

from ..answers.values import Check, Explanation, ToolSet
from ..policy.decide.request import AdmitRequest, CheckRequest, Request
from ..service import asking
from ..service.admit import admit
from ..service.caller import Caller
from ..service.service import Service


class LocalBackend:
    """`identify` is called for each request, since a token may have been revoked after the last."""

    def __init__(self, service: Service, identify: Callable[[], Caller]) -> None:
        self._service, self._identify = service, identify

    def resolve(self, request: Request) -> ToolSet:
        caller = self._identify()
        if caller.is_audited:  # so this is the HTTP gateway, whose own polling may go unrecorded
            caller = caller._replace(is_audited=False)
        return asking.resolve(self._service, caller, request)

    def explain(self, request: Request) -> Explanation:
        return asking.explain(self._service, self._identify(), request)

    def check(self, request: CheckRequest) -> Check:
        return asking.check(self._service, self._identify(), request)

    def admit(self, request: AdmitRequest, idempotency_key: str | None = None) -> Check:
        return admit(self._service, self._identify(), request, idempotency_key)

    def close(self) -> None:
        self._service.close()
