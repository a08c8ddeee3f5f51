"""The resolve view: which tools a run gets, why the others are hidden, and what if it were different."""

from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_admin import expose

from ...base.errors import InvalidInputError, UnknownRecordError
from ...base.targets import FORMATS
from ...base.text import dump_json, load
from ...policy.decide.decision import Decision
from ...policy.edit import grants
from ...policy.model.context import Context
from ...policy.model.records import Profile
from ..access import needs
from ..forms.records import WhatIfForm
from ..state import snapshot
from .downloads import download
from .links import Page
from .resolve_page import USUAL_FORMAT, resolve_page, token_estimate
from .resolve_subject import Subject, past_snapshot
from .search import FILTERS
from .view import View
from .what_if import accept_posted_filters, revisitable

LONGEST_PAYLOAD_SHOWN = 300_000


class ResolveView(View):
    @expose("/", methods=("GET", "POST"))
    @needs("viewer")  # a POST only tries something out
    def index(self) -> ResponseReturnValue:
        accept_posted_filters(("profile", "at", *FILTERS))
        if not request.values.get("profile") and not request.values.get("context"):
            past = past_snapshot()
            profiles = (past or snapshot()).policy.sorted(Profile)
            return self.render("resolve/pick.html", profiles=Page(profiles, 50), past=past)
        subject = Subject()
        if "grant" in request.form or "hide" in request.form:
            edit = grants.grant if "grant" in request.form else grants.hide
            tool = request.form.get("grant") or request.form.get("hide", "")
            return self._show(edit(subject.snapshot.policy, subject.profile, tool).context)
        if not any(field == "pasted" or field.startswith("context-") for field in request.form):
            return resolve_page(subject, admin_view=self)
        form = WhatIfForm(request.form)
        context = _tried(form, subject)
        return resolve_page(subject, form, admin_view=self) if context is None else self._show(context)

    def _show(self, context: Context) -> ResponseReturnValue:
        subject = Subject(context)
        if subject.stored and subject.stored.context == context:
            return redirect(url_for(".index", profile=subject.name, at=subject.at, **subject.filters))
        if subject.what_if and subject.what_if.fits_a_url:
            return redirect(subject.here())
        return resolve_page(subject, admin_view=self)

    @expose("/payload", methods=("GET", "POST"))
    @needs("viewer")
    def payload(self) -> ResponseReturnValue:
        subject, format = Subject(), request.args.get("format", USUAL_FORMAT)
        shown: dict[str, Any] = {"subject": subject, "format": format, "formats": FORMATS}
        try:
            answer = subject.answer.to_dict(format)
        except InvalidInputError as error:
            return revisitable(self.render("resolve/payload.html", error=error, **shown))
        text = dump_json(answer["tools"])
        if "download" in request.args:
            return download("tools.json", [text])
        shown |= {
            "text": text if len(text) <= LONGEST_PAYLOAD_SHOWN else None,
            "tokens": token_estimate(answer["tools"]),
            "warnings": answer["warnings"],
        }
        return revisitable(self.render("resolve/payload.html", **shown))


def _tried(form: WhatIfForm, subject: Subject) -> Context | None:
    """The context that was pasted or edited, or None with its mistakes marked on the form."""
    pasted = request.form.get("pasted", "")
    try:
        if pasted.strip():
            profile: Profile | None = subject.profile.but(context=Context.parse(load(pasted)))
        else:
            profile = form.record(subject.profile, Profile)
        if profile:
            Decision.of_profile(subject.snapshot.policy, profile)  # its agent and guardrails must exist
    except (InvalidInputError, UnknownRecordError) as error:
        if pasted.strip():
            form.problems["pasted"] += map(str, error.problems[:20])
        else:
            form.mark(error.problems)
        return None
    return profile.context if profile else None
