"""Suggest: from a profile's activity to the review of a narrower profile, or of an exception."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ...activity.suggesting.offers import allow
from ...base.fields import ListOf, Model, Name, RevisionNumber, Text
from ...base.jsondata import JsonText
from ...base.read_json import load_json
from ...policy.edit.draft import Draft
from ...policy.edit.merge import merge_into
from ...policy.model.records import Guardrail, Profile
from ...policy.rules.kind import listed
from ...service.suggest import SuggestRequest, suggestion
from ..state import service, snapshot, user
from .review import confirm

MOST_SENTENCES = 200


class Shown(Model):
    """A suggestion as its review shows it.

    The review's form carries it, and Confirm stores that. Worked out again, it would change with each call.
    """

    revision: RevisionNumber
    opened: Profile
    narrowed: Profile
    guardrail: Guardrail | None = None
    evidence: ListOf[Text] = ()

    def edit(self, draft: Draft) -> None:
        # If it is there already, the same form was sent twice.
        if self.guardrail and draft.get(Guardrail, self.guardrail.name) != self.guardrail:
            draft.add(self.guardrail)
        merge_into(draft, self.opened, self.narrowed, self.revision)


def review_suggestion() -> ResponseReturnValue:
    name, now = request.form.get("profile", ""), snapshot()
    back = url_for("resolve.index", profile=name)
    if "shown" in request.form:
        shown = Shown.parse(load_json(request.form["shown"]), "shown")
    else:
        found = suggestion(service(), user(), now.policy, SuggestRequest.parse({"profile": name}))
        opened = now.policy.find(Profile, name)
        if found.profile is None:
            flash(" ".join(found.evidence), "warn")
            return redirect(back)
        evidence = tuple(found.evidence[:MOST_SENTENCES])
        if found.profile == opened:
            return render_template("nothing_to_narrow.html", profile=opened, evidence=evidence, back=back)
        shown = Shown(
            revision=now.revision,
            opened=opened,
            narrowed=found.profile,
            guardrail=found.guardrail,
            evidence=evidence,
        )
    posted = [("profile", name), ("shown", JsonText.of(shown.to_document()))]
    title = f"Narrow {shown.opened.name} to what its runs did"
    return confirm(shown.edit, title, back, evidence=shown.evidence, posted=posted)


class Taken(Model):
    """One row of the panel on Activity."""

    profile: Name
    guardrail: Name
    tool: Name
    patterns: ListOf[Text]


def review_offer() -> ResponseReturnValue:
    names = {key: request.form.get(key, "") for key in ("profile", "guardrail", "tool")}
    taken = Taken.parse(names | {"patterns": request.form.getlist("pattern")})

    def edit(draft: Draft) -> None:
        allow(draft, taken.profile, taken.guardrail, taken.tool, list(taken.patterns))

    title = f"Allow {listed(taken.patterns)} for {taken.profile}"
    return confirm(edit, title, url_for("activity.index", profile=taken.profile))
