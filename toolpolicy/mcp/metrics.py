"""The HTTP gateway's metrics. They leave out its own readings of the policy, which it does not record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from time import perf_counter

from ..answers.values import Check, ToolSet
from ..client.local import LocalBackend
from ..metrics import Metrics
from ..policy.decide.request import AdmitRequest, Request
from ..service.caller import Caller
from ..service.service import Service


class GatewayMetrics(Metrics):
    def decided(self, request: Request, answer: ToolSet | Check) -> None:
        if request.record:
            super().decided(request, answer)


class TimedBackend(LocalBackend):
    def __init__(self, service: Service, identify: Callable[[], Caller], metrics: Metrics) -> None:
        super().__init__(service, identify)
        self._metrics = metrics

    def resolve(self, request: Request) -> ToolSet:
        with self._timing("resolve") if request.record else nullcontext():
            return super().resolve(request)

    def admit(self, request: AdmitRequest, idempotency_key: str | None = None) -> Check:
        with nullcontext() if request.dry_run else self._timing("admit"):
            return super().admit(request, idempotency_key)

    @contextmanager
    def _timing(self, kind: str) -> Iterator[None]:
        started = perf_counter()
        try:
            yield
        finally:
            self._metrics.took(kind, perf_counter() - started)
