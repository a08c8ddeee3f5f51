"""The resolve view: which tools a profile gets, why the others are hidden, and what if it were different."""

import re
from typing import Any

from flask import Response, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...answers.snapshot import Snapshot
from ...answers.telling import tool_set
from ...base.errors import InvalidInputError, UnknownRecordError, invalid
from ...base.text import dump_json, load
from ...base.words import quoted
from ...formats.outgoing import FORMATS
from ...policy.decide.contracts import breaches
from ...policy.decide.decision import Decision
from ...policy.decide.gates import GATES
from ...policy.decide.notices import Spelling
from ...policy.edit.diff import RecordChange
from ...policy.edit.impact import impact
from ...policy.model.context import Context
from ...policy.model.records import Profile
from ..access import needs
from ..forms.records import WhatIfForm
from ..state import reader, snapshot
from . import what_if
from .links import Page
from .review import Effect
from .search import FILTERS, tool_filter
from .view import View

TOOLS_ON_A_PAGE = 200
LONGEST_PAYLOAD_SHOWN = 300_000
LONGEST_URL = 6000  # proxies commonly refuse more than 8 KB
CHARACTERS_IN_A_TOKEN = 4


def _past() -> Snapshot | None:
    if not (at := request.args.get("at")):
        return None
    if not re.fullmatch("[0-9]{1,9}", at):
        raise invalid("at", f"must be a revision's number, not {quoted(at)}")
    return reader().at(int(at))


class _Subject:
    """The profile that the URL asks about, at its revision and with its what-if."""

    def __init__(self, changed: str | None = None) -> None:
        past = _past()
        self.snapshot, self.at = past or snapshot(), past.revision if past else None
        policy = self.snapshot.policy
        self.stored = policy.find(Profile, request.args.get("profile", ""))
        self.what_if = request.args.get("what_if", "") if changed is None else changed
        self.profile = what_if.applied(self.stored, self.what_if)
        self.stored_decision = self.snapshot.decision(self.stored)
        self.decision = Decision.of_profile(policy, self.profile) if self.what_if else self.stored_decision
        self.answer = tool_set(self.snapshot, self.decision)
        self.arguments: dict[str, Any] = {
            "profile": self.stored.name,
            "what_if": self.what_if or None,
            "at": self.at,
        }


class ResolveView(View):
    @expose("/", methods=("GET", "POST"))
    @needs("viewer")  # a POST only tries a what-if
    def index(self) -> ResponseReturnValue:
        if not request.args.get("profile"):
            past = _past()
            profiles = (past or snapshot()).policy.sorted(Profile)
            return self.render("resolve/pick.html", profiles=Page(profiles, 50), past=past)
        subject = _Subject()
        if request.method != "POST":
            return self._page(subject, WhatIfForm.showing(subject.profile))
        form = WhatIfForm(request.form)
        context = _tried(form, subject)
        if context is None:
            return self._page(subject, form)
        changed = what_if.between(subject.stored.context, context)
        url = url_for(".index", profile=subject.stored.name, what_if=changed or None, at=subject.at)
        if len(url) <= LONGEST_URL:
            return redirect(url)
        subject = _Subject(changed)
        return self._page(subject, WhatIfForm.showing(subject.profile), too_long=True)

    def _page(self, subject: _Subject, form: WhatIfForm, too_long: bool = False) -> str:
        decision, reason = subject.decision, request.args.get("reason")
        everything, passes = decision.verdicts(), tool_filter()
        found = [verdict for verdict in everything if passes(verdict.tool)]
        if reason:
            found = [verdict for verdict in found if any(gate.code == reason for gate in verdict.gates)]
        shown: dict[str, Any] = {
            "visible": Page([v for v in found if v.visible], TOOLS_ON_A_PAGE, "visible_page"),
            "hidden": Page([v for v in found if not v.visible], TOOLS_ON_A_PAGE, "hidden_page"),
            "filters": {key: value for key in FILTERS if (value := request.args.get(key))},
            "hidden_count": len(everything) - len(decision.names),
            "tokens": _estimate(decision),
            "reasons": [gate.code for gate in GATES if any(gate in v.gates for v in everything)],
            "missing": [
                (name, Spelling.of(decision).why_missing(decision, name))
                for name in decision.missing_required[:50]
            ],
            "breaches": breaches(subject.profile, decision),
            "profiles": subject.snapshot.policy.sorted(Profile),
        }
        if subject.what_if:
            difference = impact(subject.stored.name, subject.stored_decision, decision, set())
            shown["difference"] = Effect.of(difference, decision.policy.catalog, {})
            shown["edited"] = RecordChange.between(subject.stored, subject.profile)
        return self.render("resolve/index.html", subject=subject, form=form, too_long=too_long, **shown)

    @expose("/payload")
    @needs("viewer")
    def payload(self) -> ResponseReturnValue:
        subject, format = _Subject(), request.args.get("format", "openai")
        shown: dict[str, Any] = {"subject": subject, "format": format, "formats": FORMATS}
        try:
            answer = subject.answer.to_dict(format)
        except InvalidInputError as error:
            return self.render("resolve/payload.html", error=error, **shown)
        text = dump_json(answer["tools"])
        if "download" in request.args:
            disposition = {"Content-Disposition": "attachment; filename=tools.json"}
            return Response(text, content_type="application/json", headers=disposition)
        shown |= {"tokens": _estimate(subject.decision), "warnings": answer["warnings"]}
        return self.render(
            "resolve/payload.html", text=text if len(text) <= LONGEST_PAYLOAD_SHOWN else None, **shown
        )


def _tried(form: WhatIfForm, subject: _Subject) -> Context | None:
    """The context that was pasted or edited, or None with its mistakes marked on the form."""
    pasted = request.form.get("pasted", "")
    try:
        if pasted.strip():
            profile: Profile | None = subject.profile.but(context=Context.parse(load(pasted)))
        else:
            profile = form.record(subject.profile, Profile)
        if profile:
            Decision.of_profile(subject.snapshot.policy, profile)  # its agent must exist
    except (InvalidInputError, UnknownRecordError) as error:
        if pasted.strip():
            form.problems["pasted"] += map(str, error.problems[:20])
        else:
            form.mark(error.problems)
        return None
    return profile.context if profile else None


def _estimate(decision: Decision) -> int:
    tools = (verdict.tool for verdict in decision.usable_tools())
    return sum(len(t.name) + len(t.description) + len(t.input_schema) for t in tools) // CHARACTERS_IN_A_TOKEN
