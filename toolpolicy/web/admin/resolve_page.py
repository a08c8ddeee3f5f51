"""What the resolve view shows about one run."""

import math
from typing import Any

from flask import Response, render_template, request

from ...base.errors import UnknownRecordError
from ...base.jsondata import JsonText
from ...policy.decide.contracts import breaches
from ...policy.decide.gates import GATES
from ...policy.decide.notices import Spelling
from ...policy.decide.verdict import ToolVerdict
from ...policy.edit.diff import RecordChange
from ...policy.edit.impact import impact
from ...policy.model.records import Profile
from ...store.activity.reading import last_used
from ..forms.records import WhatIfForm
from ..state import recorded
from .effects import Effect
from .links import Page
from .resolve_subject import Subject
from .search import tool_filter
from .try_call import Trial
from .what_if import revisitable
from .words import GATE_WORDS

VISIBLE_ON_A_PAGE = 200
HIDDEN_ON_A_PAGE = 100  # for each reason
USUAL_FORMAT = "openai"
CHARACTERS_IN_A_TOKEN = 4


def token_estimate(payload: object) -> int:
    return math.ceil(len(JsonText.of(payload)) / CHARACTERS_IN_A_TOKEN)


def resolve_page(
    subject: Subject, form: WhatIfForm | None = None, status: int = 200, **shown: Any
) -> Response:
    """`form` is the what-if's form as it was sent, when it has mistakes to show."""
    form = WhatIfForm.showing(subject.profile) if form is None else form
    shown |= {"subject": subject, "form": form, "gate_words": GATE_WORDS}
    try:
        decision = subject.decision
    except UnknownRecordError as error:
        # The what-if names an agent or a guardrail that has gone. Its form lets the person mend that.
        if not form.problems:
            form.mark(error.problems)
        return revisitable(render_template("resolve/unanswered.html", **shown), 404)

    everything, passes = decision.verdicts(), tool_filter()
    found = [verdict for verdict in everything if passes(verdict.tool)]
    reason = request.args.get("reason")
    if reason:
        found = [verdict for verdict in found if any(gate.code == reason for gate in verdict.gates)]
    spelling, delivered = Spelling.of(decision), decision.delivered
    shown |= {
        "visible": Page([v for v in found if v.visible], VISIBLE_ON_A_PAGE, "visible_page"),
        "hidden": _by_reason([v for v in found if not v.visible], reason),
        "hidden_count": len(everything) - len(decision.names),
        "tokens": token_estimate(subject.answer.to(USUAL_FORMAT)),
        "reasons": [gate.code for gate in GATES if any(gate in v.gates for v in everything)],
        "missing": [
            (name, spelling.why_missing(delivered, name)) for name in delivered.missing_required[:50]
        ],
        "undelivered": {verdict.tool.name: verdict.reasons for verdict in decision.undelivered},
        "breaches": breaches(subject.profile, decision),
        "profiles": subject.snapshot.policy.sorted(Profile),
        "last_used": (subject.name and recorded(lambda read: last_used(read, subject.name))) or {},
        "trial": Trial.requested(delivered),
    }
    if subject.what_if and (stored := subject.stored):
        difference = impact(stored.name, subject.snapshot.decision(stored), decision, set(), {})
        forbidden = delivered.with_action("forbidden")
        shown["difference"] = Effect.of(difference, decision.policy.catalog, {}, forbidden=forbidden)
        shown["edited"] = RecordChange.between(stored, subject.profile)
    return revisitable(render_template("resolve/index.html", **shown), status)


def _by_reason(hidden: list[ToolVerdict], chosen: str | None) -> dict[str, Page[ToolVerdict]]:
    """Each tool once: under the reason that the filter chose, or else under its first."""
    groups: dict[str, list[ToolVerdict]] = {gate.code: [] for gate in GATES}
    for verdict in hidden:
        groups[chosen or verdict.gates[0].code].append(verdict)
    return {code: Page(group, HIDDEN_ON_A_PAGE, f"{code}_page") for code, group in groups.items() if group}
