"""The activity: what runtimes asked, and why each got its answer."""

from typing import Any

from flask import Response, request
from flask_admin import expose

from ...activity.export import EXPORTS
from ...activity.recorded import OUTCOMES
from ...policy.model.context import Context
from ...policy.model.records import Profile
from ...store.activity import reading, summaries
from ...store.activity.reading import Filter
from ...store.activity.tables import SINCE
from ..access import needs
from ..state import recorded, service, snapshot, user
from .downloads import download
from .view import View
from .what_if import WhatIf

ROWS_ON_A_PAGE = 50
STEPS_OF_A_RUN = 300


def _wanted() -> Filter:
    given = {key: request.args.get(key, "").strip() or None for key in Filter.model_fields}
    return Filter.parse(given | {"since": given["since"] or ("30d" if given["run"] else "7d")})


class ActivityView(View):
    @expose("/")
    @needs("viewer")
    def index(self) -> str:
        wanted, now = _wanted(), service().now()
        selection = wanted.at(now)
        size, before = STEPS_OF_A_RUN if wanted.run else ROWS_ON_A_PAGE, request.args.get("before", type=int)

        def read(connection: Any) -> dict[str, Any]:
            rows = reading.find(
                connection, selection.conditions(connection), size + 1, before and before % 2**62
            )
            return {
                "rows": rows[:size][:: -1 if wanted.run else 1],
                "next": rows[size - 1].id if len(rows) > size else None,
                "chart": summaries.chart(connection, selection, now),
                "dropped": reading.dropped(connection, selection),
                "callers": sorted(reading.last_seen(connection))[:500],
            }

        profiles = [profile.name for profile in snapshot().policy.sorted(Profile)]
        shown = {"wanted": wanted, "outcomes": OUTCOMES, "profiles": profiles, **(recorded(read) or {})}
        return self.render("activity/index.html", **shown)

    @expose("/export")
    @needs("viewer")
    def export(self) -> Response:
        format, values = "jsonl" if "jsonl" in request.args else "csv", user().sees_values
        wanted = _wanted().at(service().now())
        with service().database.reading(since=SINCE) as connection:
            wanted.conditions(connection)  # a fault must be found before the download starts
        rows = (row.to_dict(values=values) for row in reading.every(service().database, wanted))
        return download(f"activity.{format}", EXPORTS[format](rows))

    @expose("/<int:id>")
    @needs("viewer")
    def decision(self, id: int) -> str:
        with service().database.reading(since=SINCE) as connection:
            row = reading.get(connection, id)
        question, now = row.decision.question, snapshot()
        today = question.decide(now.policy)
        shown: dict[str, Any] = {"row": row, "today": today, "what_if": None}
        if question.context is not None:
            shown["what_if"] = WhatIf(Context.parse(question.context))
        if row.decision.action:
            then = question.decide(service().reader.at(min(row.decision.revision, now.revision)).policy)
            was, verdict = question.verdict(then), question.verdict(today)
            shown |= {
                "reasons_then": question.reasons(was, values=user().sees_values),
                "action_then": was.action if row.decision.rests_on_runtime else row.decision.action,
                "reasons_today": question.reasons(verdict, values=user().sees_values),
                "action_today": None if question.doubts(today, verdict) else verdict.action,
                "tool": today.verdict(question.tool) if today else None,
            }
        return self.render("activity/decision.html", **shown)
