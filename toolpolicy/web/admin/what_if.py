"""A what-if: the fields of a profile's context that differ, as JSON, small enough for a URL or a form."""

from ...base.errors import invalid
from ...base.jsondata import JsonText
from ...base.text import load_json
from ...policy.edit.diff import differences
from ...policy.model.context import Context
from ...policy.model.records import Profile


def between(stored: Context, tried: Context) -> str:
    """Empty when they are the same."""
    changed = {field: after for field, _, after in differences(stored.to_document(), tried.to_document())}
    return JsonText.of(changed) if changed else ""


def applied(profile: Profile, what_if: str) -> Profile:
    if not what_if:
        return profile
    changed = load_json(what_if)
    if not isinstance(changed, dict):
        raise invalid("what_if", "must be a JSON object")
    return profile.but(context=Context.parse(profile.context.to_document() | changed, "context"))
