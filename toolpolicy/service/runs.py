"""Stopping a run, and letting it go on."""

from dataclasses import dataclass

from pydantic import Field

from ..base.errors import AccessDeniedError
from ..base.fields import Model, Name
from ..store.events import announce, audit
from ..store.runs import approval_requests, stops
from .caller import Caller
from .service import Service

STOPPED, RESUMED = "run.stopped", "run.resumed"  # the kinds of their events in the audit log


class RunRequest(Model):
    run: Name = Field(description="The run's id. It stands for that run of every caller.")
    author: Name | None = Field(
        default=None, description="Who asks. A token is recorded under its own name, on behalf of this one."
    )


@dataclass(frozen=True)
class RunState:
    """`changed` is false if the run was in that state already."""

    run: str
    stopped: bool
    changed: bool
    cancelled_requests: int


def stop(service: Service, caller: Caller, request: RunRequest) -> RunState:
    """Refuse every later check and admit of a run, and cancel its requests for approval."""
    return _set(service, caller, request, stopped=True)


def resume(service: Service, caller: Caller, request: RunRequest) -> RunState:
    """Let a stopped run go on, with what it had spent and its marks."""
    return _set(service, caller, request, stopped=False)


def _set(service: Service, caller: Caller, request: RunRequest, *, stopped: bool) -> RunState:
    if not caller.can("editor"):
        raise AccessDeniedError("Stopping or resuming a run needs the role editor.")
    run, by = request.run, request.author if request.author and caller.can("owner") else caller.name
    with service.database.writing(since=stops.SINCE) as connection:
        runs, now, cancelled = stops.stopped(connection), service.now(), 0
        if (run in runs) == stopped:
            return RunState(run, stopped, False, 0)
        stops.save(connection, runs ^ {run})
        kind = STOPPED if stopped else RESUMED
        details = {} if request.author in (None, by) else {"on_behalf_of": request.author}
        audit.add(connection, audit.Event(now, by, caller.is_token, kind, run, details))
        if stopped:
            cancelled = approval_requests.cancel_open(connection, approval_requests.c.run == run, now)
            announce.run_stopped(connection, run, by, now)
    return RunState(run, stopped, True, cancelled)
