"""The activity: what runtimes asked, and why each got its answer."""

from datetime import UTC, datetime
from typing import Any

from flask import Response, request
from flask_admin import expose
from sqlalchemy import Connection

from ...activity.export import EXPORTS
from ...activity.recorded import OUTCOMES
from ...activity.renamed import Renaming
from ...base.errors import InvalidInputError
from ...base.times import iso
from ...policy.decide.reasons import Reason
from ...policy.model.context import Context
from ...policy.model.policy import Policy
from ...policy.model.records import Guardrail, Profile
from ...service.asked import fewer_questions
from ...store.activity import names, reading, summaries
from ...store.activity.reading import Filter, Selection
from ...store.activity.tables import SINCE
from ...store.activity.trimming import DAY
from ..access import needs
from ..state import recorded, service, snapshot, user
from .downloads import chosen_format, download
from .links import Page, arguments
from .view import View
from .what_if import WhatIf

ROWS_ON_A_PAGE = 50
STEPS_OF_A_RUN = 300
OFFERS = 4
ROWS_FOR_OFFERS = 500  # few, because the page waits while each is judged again


def _wanted(now: datetime) -> Filter:
    """With no Since, a run is shown from its start, and anything else for a week up to Until."""
    wanted = Filter.parse(arguments(Filter.model_fields))
    if wanted.since or wanted.run:
        return wanted
    end = wanted.at(now).end
    return wanted.but(since=iso(max(end - 7 * DAY, 0)) if end < now.timestamp() else "7d")


def _latest(connection: Connection, selection: Selection, now: datetime) -> dict[str, Any]:
    before = request.args.get("before", type=int)
    before = before and before % 2**62  # a database cannot compare a larger number
    which = selection.conditions(connection)
    rows = reading.find(connection, which, ROWS_ON_A_PAGE + 1, before)
    return {
        "rows": rows[:ROWS_ON_A_PAGE],
        "next": rows[ROWS_ON_A_PAGE - 1].id if len(rows) > ROWS_ON_A_PAGE else None,
        "chart": summaries.chart(connection, selection, now),
    }


def _steps(connection: Connection, selection: Selection) -> dict[str, Any]:
    which = selection.conditions(connection)
    steps = Page(range(reading.count_rows(connection, which)), STEPS_OF_A_RUN)
    return {"rows": reading.in_order(connection, which, STEPS_OF_A_RUN, steps.span.start), "steps": steps}


def _by_enforcement(reasons: list[Reason], policy: Policy) -> dict[str, list[Reason]]:
    """The reasons that made the answer, and those of guardrails that only watch."""
    watching = {("guardrail", found.name) for found in policy.sorted(Guardrail) if not found.enforce}
    groups: dict[str, list[Reason]] = {"enforced": [], "watched": []}
    for reason in reasons:
        groups["watched" if reason.place and reason.place[:2] in watching else "enforced"].append(reason)
    return groups


class ActivityView(View):
    @expose("/")
    @needs("viewer")
    def index(self) -> tuple[str, int]:
        now = service().now()
        profiles = [profile.name for profile in snapshot().policy.sorted(Profile)][:1000]
        if (asked := request.args.get("profile")) and asked not in profiles:
            profiles.append(asked)  # such as a former name; the filter would otherwise read "All"
        shown: dict[str, Any] = {
            "outcomes": OUTCOMES,
            "profiles": profiles,
            "callers": recorded(lambda connection: reading.callers(connection)[:500]),
        }
        try:
            wanted = _wanted(now)
            selection = wanted.at(now)
        except InvalidInputError as error:
            return self.render(
                "activity/index.html", wanted=arguments(Filter.model_fields), error=error, **shown
            ), 422

        def read(connection: Connection) -> dict[str, Any]:
            found = _steps(connection, selection) if wanted.run else _latest(connection, selection, now)
            found["rows"] = reading.with_requests(connection, found["rows"], now)
            return found | {"dropped": reading.dropped(connection, selection)}

        shown |= recorded(read) or {}
        is_overview = not (wanted.run or request.args.get("before")) and wanted.outcome in (None, "asked")
        if shown.get("rows") and is_overview and user().sees_values:
            shown["fewer"] = fewer_questions(
                service(), user(), snapshot().policy, selection, OFFERS, ROWS_FOR_OFFERS
            )
        return self.render("activity/index.html", wanted=wanted, **shown), 200

    @expose("/export")
    @needs("viewer")
    def export(self) -> Response:
        format, values, now = chosen_format(), user().sees_values, service().now()
        wanted = _wanted(now).at(now)
        with service().database.reading(since=SINCE) as connection:
            wanted.conditions(connection)  # a fault must be found before the download starts
        rows = (row.to_dict(values=values) for row in reading.every(service().database, wanted))
        return download(f"activity.{format}", EXPORTS[format](rows))

    @expose("/<int:id>")
    @needs("viewer")
    def decision(self, id: int) -> str:
        with service().database.reading(since=SINCE) as connection:
            [row] = reading.with_requests(connection, [reading.get(connection, id)], service().now())
            renames = names.renames(connection)
        question, now = row.decision.question, snapshot()
        renamed = Renaming(renames, row.decision.revision, now.policy).of(question)
        today = renamed.decide(now.policy)
        shown: dict[str, Any] = {"row": row, "renamed": renamed, "today": today, "what_if": None}
        if question.context is not None:
            shown["what_if"] = WhatIf(Context.parse(question.context))
        if row.decision.action:
            policy_then = service().reader.at(min(row.decision.revision, now.revision)).policy
            policy_then = policy_then.at(datetime.fromtimestamp(row.at, UTC))  # an exception may have ended
            then, values = question.decide(policy_then), user().sees_values
            was, verdict = question.verdict(then), renamed.verdict(today)
            shown |= {
                "reasons_then": _by_enforcement(question.reasons(was, values=values), policy_then),
                "memory_then": [
                    line for tool in question.visible_tools(then) for _, said in tool.memory for line in said
                ],
                "action_then": was.action if row.decision.rests_on_runtime else row.decision.action,
                "reasons_today": _by_enforcement(renamed.reasons(verdict, values=values), now.policy),
                "action_today": None if renamed.doubts(today, verdict) else verdict.action,
                "needs_past": verdict.action != "forbidden" and any(g.enforce for g in verdict.remembered),
                "tool": today.verdict(renamed.tool) if today else None,
            }
        return self.render("activity/decision.html", **shown)
