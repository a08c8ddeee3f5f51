"""What a server or an HTTP gateway tells Prometheus. Every label's values are listed here."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest, values
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from .answers.values import Check, ToolSet
from .base.errors import AccessDeniedError
from .base.fields import ACTIONS
from .policy.decide.counting import LIMIT_REACHED
from .policy.decide.request import AdmitRequest, Request
from .service.caller import Caller
from .service.service import Service
from .store.runs import approval_requests

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
FOLDER = "PROMETHEUS_MULTIPROC_DIR"

_ACTIONS_BY_KIND = {"resolve": ("none",), "check": ACTIONS, "admit": ACTIONS}
_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

_log = logging.getLogger("toolpolicy.metrics")


class NoCountsError(Exception):
    def __init__(self) -> None:
        super().__init__(
            "The folder for the workers' counts is gone or cannot be written."
            f" Check TMPDIR, or {FOLDER} under a server of your own, and restart."
        )


@contextmanager
def shared_by_workers() -> Iterator[str]:
    """Processes that start inside this add up their counts, in a private folder that lasts as long."""
    try:
        folder = tempfile.mkdtemp(prefix="toolpolicy-metrics-")
    except OSError:  # such as in a read-only container, where all but the metrics still works
        folder = ""
    os.environ[FOLDER] = folder or os.devnull
    values.ValueClass = values.get_value_class()  # it chose once already, on import
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class _Counts:
    """Every series starts at zero, or an alert would miss its first rise."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        decisions = self._counter("decisions", "Decisions for runtimes.", "kind", "action")
        self.decisions = {
            (kind, action): decisions.labels(kind, action)
            for kind, actions in _ACTIONS_BY_KIND.items()
            for action in actions
        }
        seconds = Histogram(
            "toolpolicy_decision_duration_seconds",
            "The time to answer a runtime.",
            ["kind"],
            buckets=_BUCKETS,
            registry=self.registry,
        )
        self.seconds = {kind: seconds.labels(kind) for kind in _ACTIONS_BY_KIND}
        self.limits_reached = self._counter("limits_reached", "Calls that a limit refused or held.")
        self.dropped = self._counter("activity_dropped", "Decisions that could not be recorded.")
        self.webhook_failures = self._counter("webhook_failures", "Tries to post a webhook that failed.")

    def _counter(self, name: str, help: str, *labels: str) -> Counter:
        return Counter(f"toolpolicy_{name}_total", help, labels, registry=self.registry)


_counts_of_process = cache(_Counts)  # a process has one file, where two sets would overwrite each other


class Metrics:
    """It becomes the service's `tally`. A fault in the folder fails only the scrape."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._is_shared = values.ValueClass is not values.MutexValue
        self._is_broken = False
        try:
            self._counts = _counts_of_process() if self._is_shared else _Counts()
        except OSError:
            _log.warning("There will be no metrics. %s", NoCountsError())
            self._is_broken = True
        else:
            service.recorder.tally = self

    def decided(self, request: Request, answer: ToolSet | Check) -> None:
        if isinstance(answer, ToolSet):
            self._counts.decisions["resolve", "none"].inc()
        elif not isinstance(request, AdmitRequest):
            self._counts.decisions["check", answer.action].inc()
        else:
            self._counts.decisions["admit", answer.action].inc()
            if any(reason.code == LIMIT_REACHED for reason in answer.reasons):
                self._counts.limits_reached.inc()

    def dropped(self) -> None:
        self._counts.dropped.inc()

    def webhook_failed(self) -> None:
        self._counts.webhook_failures.inc()

    def took(self, kind: str, seconds: float) -> None:
        if not self._is_broken:
            self._counts.seconds[kind].observe(seconds)

    def scrape(self, caller: Caller) -> bytes:
        if not caller.can("viewer"):
            raise AccessDeniedError("This token cannot read the metrics. Make one with `--role viewer`.")
        return generate_latest(self)

    def collect(self) -> list[Metric]:
        return [*self._counted(), *self._stored()]

    def _counted(self) -> list[Metric]:
        if self._is_broken:
            raise NoCountsError
        try:
            source = MultiProcessCollector(None) if self._is_shared else self._counts.registry
        except ValueError:
            raise NoCountsError from None
        # Under another program's server, the folder has that program's metrics too.
        found = [metric for metric in source.collect() if metric.name.startswith("toolpolicy_")]
        if not found:
            raise NoCountsError
        for metric in found:  # only a single process would have these
            metric.samples = [sample for sample in metric.samples if not sample.name.endswith("_created")]
        return found

    def _stored(self) -> list[Metric]:
        revision, now = self._service.reader.current().revision, self._service.now()
        with self._service.database.reading() as connection:
            pending, oldest = approval_requests.backlog(connection, now)
        age = max(0, (now - oldest).total_seconds()) if oldest else 0
        return [
            GaugeMetricFamily("toolpolicy_approvals_pending", "Calls that wait for an approver.", pending),
            GaugeMetricFamily("toolpolicy_approvals_oldest_age_seconds", "The longest such wait.", age),
            GaugeMetricFamily("toolpolicy_revision", "The policy's revision.", revision),
        ]
