"""The pickers' search."""

from collections.abc import Iterable
from heapq import nsmallest
from itertools import chain

from flask import request
from flask_admin import expose
from werkzeug.exceptions import BadRequest

from ...base.fields import BUILT_IN_MODES
from ...base.words import nearest
from ...policy.decide.approvers import OWNER
from ...policy.model.bits import select
from ...policy.model.records import KINDS, Ability, Guardrail, Profile
from ...policy.model.schemas import argument_names
from ...store.accounts import users
from ..access import needs
from ..forms.limits import LimitPart
from ..forms.rules import RulePart
from ..state import can, service, snapshot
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
    if source in ("profiles", "guardrails"):
        return (record.name for record in policy.of(Profile if source == "profiles" else Guardrail).values())
    if source == "records":
        return {record.name for kind in KINDS.values() for record in policy.of(kind).values()}
    if source == "arguments":
        entries = request.args.get("tools", "").split()[:100]
        tools = select(policy.catalog.tools, policy.catalog.matching(entries, removing=True))
        return {name for tool in tools[:200] for name in argument_names(tool.input_schema.value)}
    if source == "approvers":  # a viewer's what-if has this picker too, and a viewer is not told the users
        people = users.people(service().database) if can("editor") else {}
        return {OWNER, *people, *chain.from_iterable(people.values())}
    if source == "members" and can("editor"):
        people = users.people(service().database)
        return {*people, *chain.from_iterable(people.values())}
    if source == "groups" and can("admin"):
        return set(chain.from_iterable(users.people(service().database).values()))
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
        known = list(_candidates(source, typed))
        found = [name for name in known if typed in name.lower()]
        if not found and (meant := nearest(typed, known)):
            return {"names": [meant], "note": f"Did you mean {meant}?"}
        return {
            "names": nsmallest(MOST, found, key=lambda n: (not n.lower().startswith(typed), n)),
            "note": "",
        }

    @expose("/rule", methods=("GET", "POST"))
    @needs("viewer")
    def rule(self) -> dict[str, str]:
        """Says a rule or a limit back while it is being typed."""
        part = LimitPart if request.values.get("noun") == "limit" else RulePart
        return {"sentence": part(request.values).sentence}
