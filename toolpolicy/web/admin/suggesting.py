"""Suggest: from a profile's activity to the review of a narrower profile."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from ...policy.edit.draft import Draft
from ...policy.edit.merge import merge_into
from ...policy.model.records import Profile
from ...service.suggest import SuggestRequest, suggestion
from ..state import service, snapshot, user
from .review import confirm


def review_suggestion() -> ResponseReturnValue:
    name = request.form.get("profile", "")
    found = suggestion(service(), user(), SuggestRequest.parse({"profile": name}))
    back, at = url_for("resolve.index", profile=name), snapshot().revision
    if found.profile is None:
        flash(" ".join(found.evidence), "warn")
        return redirect(back)
    opened, narrowed = snapshot().policy.find(Profile, name), found.profile

    def edit(draft: Draft) -> None:
        if found.guardrail:
            draft.put(found.guardrail)
        merge_into(draft, opened, narrowed, at)

    return confirm(edit, f"Narrow {opened.name} to what its runs did", back, evidence=found.evidence)
