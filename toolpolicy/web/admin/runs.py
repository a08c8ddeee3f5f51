"""A run's page with its stop button, and the list of stopped runs."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.words import counted
from ...service import runs, usage
from ...store.activity import reading
from ..access import needs
from ..state import recorded, service, snapshot, user
from .links import Page
from .view import View


def _named() -> runs.RunRequest:
    return runs.RunRequest.parse({"run": request.values.get("id")})


def _has_activity(run: str) -> bool:
    steps = reading.Filter(run=run).at(service().now())
    return bool(recorded(lambda connection: reading.find(connection, steps.conditions(connection), 1)))


class RunView(View):
    @expose("/")
    @needs("viewer")
    def index(self) -> str:
        """Any id has a page, so that a run can be stopped before anything of it is on record."""
        if not request.args.get("id", "").strip():
            stopped = Page(sorted(snapshot().stopped), 50)
            stops = usage.last_stops(service(), stopped.items)
            return self.render("runs/index.html", stopped=stopped, stops=stops)
        run = _named().run
        report = usage.of_run(service(), snapshot().policy, run)
        is_known = report.spent or report.marks or report.pending or _has_activity(run)
        return self.render("runs/one.html", run=run, report=report, is_unknown=not is_known)

    @expose("/stop", methods=("POST",))
    @needs("editor")
    def stop(self) -> ResponseReturnValue:
        state = runs.stop(service(), user(), _named())
        if not state.changed:
            flash("The run was already stopped.", "warn")
        elif state.cancelled_requests:
            flash(f"Cancelled {counted(state.cancelled_requests, 'request')} for approval.")
        return redirect(url_for(".index", id=state.run))

    @expose("/resume", methods=("POST",))
    @needs("editor")
    def resume(self) -> ResponseReturnValue:
        state = runs.resume(service(), user(), _named())
        if state.changed:
            flash("The run may go on.")
        else:
            flash("The run was not stopped.", "warn")
        return redirect(url_for(".index", id=state.run))
