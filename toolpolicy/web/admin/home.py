"""The state of things: the home page and the lint findings."""

import math
from collections import Counter

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...policy.model.exceptions import GuardrailException
from ...policy.model.policy import Policy
from ...policy.model.records import Guardrail, Profile
from ...service.replay import if_enforced
from ...store.activity import summaries
from ...store.activity.reading import dropped, last_week
from ...store.revisions import history
from ..access import needs
from ..state import can, findings, recorded, service, snapshot, user
from .approvals import count_to_answer
from .links import Page
from .view import View

ROWS_REPLAYED = 1_000  # the home page must open at once; a guardrail's own page has the whole replay


def _open_exceptions(policy: Policy) -> list[tuple[Guardrail, GuardrailException]]:
    """Those that end soonest come first."""
    found = [(g, one) for g in policy.sorted(Guardrail) for one in g.exceptions if one.is_open(policy.now)]
    return sorted(found, key=lambda pair: pair[1].ends.timestamp() if pair[1].ends else math.inf)


class HomeView(View):
    @expose("/")
    @needs("member")
    def index(self) -> ResponseReturnValue:
        if not can("viewer"):
            return redirect(url_for("approvals.index" if count_to_answer() else "my_tokens.index"))
        now = snapshot()
        broken = {found.profile for found in now.breaches}
        profiles = sorted(now.policy.sorted(Profile), key=lambda profile: profile.name not in broken)
        week = last_week(service().now())
        with service().database.reading() as connection:
            revisions = history.find(connection, history.Search(), limit=3, rows=range(2))
        refusals = recorded(lambda read: (summaries.top_refusals(read, week), dropped(read, week)))
        watching = [guardrail for guardrail in now.policy.sorted(Guardrail) if not guardrail.enforce]
        return self.render(
            "home.html",
            refusals=refusals,
            watching=watching,
            exceptions=Page(_open_exceptions(now.policy), 10, "exceptions_page"),
            replay=if_enforced(service(), user(), now.policy, watching, ROWS_REPLAYED) if watching else None,
            profiles=Page(profiles, 25),
            revisions=revisions,
            findings=findings(),
        )


class LintView(View):
    @expose("/")
    @needs("viewer")
    def index(self) -> str:
        found, code = findings(), request.args.get("code")
        chosen = [finding for finding in found if not code or finding.code == code]
        return self.render("lint.html", findings=Page(chosen, 50), codes=Counter(f.code for f in found))
