"""The pickers' search."""

from collections.abc import Iterable
from heapq import nsmallest

from flask import request
from flask_admin import expose
from werkzeug.exceptions import BadRequest

from ...base.fields import BUILT_IN_MODES
from ...policy.model.records import Ability, Profile
from ..access import needs
from ..state import snapshot
from .view import View

MOST = 20


def _candidates(source: str, typed: str) -> Iterable[str]:
    policy = snapshot().policy
    if source == "abilities" or (source == "entries" and "/" in typed):
        return (ability.name for ability in policy.of(Ability).values())
    if source in ("tools", "entries"):
        return policy.catalog.names
    if source == "categories":
        return {ability.category for ability in policy.of(Ability).values()}
    if source == "profiles":
        return (profile.name for profile in policy.of(Profile).values())
    if source == "modes":
        return {*BUILT_IN_MODES, *policy.catalog.by_mode}
    raise BadRequest("There is no such source of suggestions.")


class PickersView(View):
    in_menu_for = None

    @expose("/")
    @needs("viewer")
    def index(self) -> dict[str, object]:
        source, typed = request.args.get("source", "tools"), request.args.get("q", "").strip().lower()[:200]
        if source == "entries" and "*" in typed:
            covered = snapshot().policy.catalog.matching([typed]).bit_count()
            return {"names": [], "note": f"This pattern matches {covered:,} of today's tools."}
        found = (name for name in _candidates(source, typed) if typed in name.lower())
        return {
            "names": nsmallest(MOST, found, key=lambda n: (not n.lower().startswith(typed), n)),
            "note": "",
        }
